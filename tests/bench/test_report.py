import csv
import json
import shutil

import pytest

from botplan.bench.report.advice import caveats, recommend
from botplan.bench.report.files import write_reports
from botplan.bench.report.terminal import print_summary

MARKUP = '=1+1 </div><img src="x"><script>document.title="ran"</script> [bold] \x1b[2J Київ'


def marks(passed, count, offset=0):
    return ("0" * offset + "1" * passed).ljust(count, "0")


def test_rows_hold_means_and_shares(make_summary):
    summary = make_summary({"a": (100, "1010e-")})
    (row,) = summary.rows
    assert (row.passed.mean, row.passed.count, row.similarity.mean, row.errors) == (0.5, 4, 0.75, 1)
    assert (row.categories["even"].passed, row.categories["odd"].passed) == (2, 0)
    assert (row.side_effect_rate, row.bad_step_rate, row.seconds, row.tokens_read) == (0.5, 0.25, 1, 100)
    assert summary.harness_share == pytest.approx(0.01)
    assert "has run 5 of 6" in caveats(summary)[0]


def test_differences_use_only_shared_cases(make_summary):
    (difference,) = make_summary({"a": (100, "111101"), "b": (100, "10e-1-")}).differences
    assert (difference.passed.count, difference.wins, difference.losses, difference.passed.mean) == (
        3,
        1,
        1,
        0,
    )


@pytest.mark.parametrize(
    ("models", "floor", "words"),
    [
        ({"big": (900, marks(30, 40)), "small": (300, marks(8, 40))}, None, "Use big botplan: it passes 75%"),
        ({"big": (900, marks(22, 40)), "small": (300, marks(20, 40, 5))}, None, "cannot tell it from small"),
        ({"big": (900, marks(301, 500)), "small": (300, marks(300, 500))}, None, "Use small botplan"),
        ({"big": (900, marks(20, 40)), "small": (300, marks(21, 40))}, None, "none of those is smaller"),
        ({"big": (900, marks(9, 40))}, marks(8, 40), "cannot recommend"),
        ({"big": (900, marks(20, 40)), "begun": (300, "11" + "-" * 38)}, None, "big botplan passes 50%"),
        ({"big": (900, "ee")}, None, "No case has a score"),
    ],
)
def test_the_recommendation_claims_no_more_than_the_data(make_summary, models, floor, words):
    assert words in recommend(make_summary(models, floor))


def test_text_stays_text_in_the_terminal_json_and_csv(make_summary, tmp_path, capsys):
    summary = make_summary({"@[red]\x1b[2J": (100, "10e"), "none": (100, "eee")}, text=MARKUP)
    print_summary(summary)
    printed = capsys.readouterr().out
    assert "@[red]\\x1b[2J" in printed
    assert "\x1b" not in printed
    write_reports(summary, tmp_path)
    assert json.loads((tmp_path / "results.json").read_bytes())["cases"][1]["outcome"]["failures"] == [MARKUP]

    def read(name):
        return list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines()))

    passed, failed, error, *_ = read("cases.csv")
    assert (passed["passed"], failed["passed"], error["passed"]) == ("1", "0", "")
    assert failed["failures"].startswith("'=1+1")
    assert [row["configuration"][:2] for row in read("summary.csv")] == ["'@", "al"]


def test_the_page_in_a_browser(make_summary, tmp_path):
    browser_path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not browser_path:
        pytest.skip("Chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    write_reports(make_summary({"big": (900, "1110"), "<i>small": (300, "100e")}, text=MARKUP), tmp_path)
    address = (tmp_path / "report.html").as_uri()
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_page()
        requests, messages = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.goto(address)
        assert (requests, messages, page.title()) == ([address], [], "botplan bench sandbox")
        assert page.locator("script, img, i").count() == 0

        for chart in page.locator("svg").all():
            small, big = (point.bounding_box() for point in chart.locator("circle").all())
            assert small["x"] < big["x"]
            assert small["y"] > big["y"]
        assert page.locator("svg").count() == 2
        assert page.evaluate(
            "[...document.querySelectorAll('.scroll')].every(t => t.scrollWidth <= t.clientWidth)"
        )

        page.locator(".run > summary").first.click()
        case = page.locator(".case").first
        assert not case.locator(".milestone").is_visible()
        case.locator("summary").click()
        assert "Milestone 1, 1.00: the lamp is on" in case.inner_text()
        assert '<img src="x">' in case.locator(".message").last.inner_text()
        assert case.locator(".message").last.locator(".met").inner_text() == "Milestone 1"

        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.get_by_label("Hide the cases that passed").check()
        assert page.locator(".case:visible").count() == 1
