import hashlib
import shutil
from types import SimpleNamespace

import pytest
from filelock import FileLock

from botplan.core.errors import BotplanError
from botplan.search.download import download_wikipedia

pytest.importorskip("libzim")

CONTENT = b"ZIM\x04" + bytes(range(256)) * 40
SIMPLE = "wikipedia_en-simple_all_nopic_2026-09.zim"
LISTED = [
    "wikipedia_en_simple_all_nopic_2024-06.zim",
    SIMPLE,
    "wikipedia_en-simple_all_maxi_2026-10.zim",
    "wikipedia_de_all_nopic_2026-01.zim",
    "wikipedia_de_all_nopic_2026-10.zim",
    "wikipedia_de_all_mini_2026-10.zim",
    "wikipedia_de_top_nopic_2026-07.zim",
]


@pytest.fixture
def mirror(site, tmp_path):
    """Kiwix's layout: a listing, checksums beside the files, and files that redirect to another server."""
    mirror = SimpleNamespace(limit=len(CONTENT), has_ranges=True, starts=[], folder=tmp_path / "wiki")

    def send(request):
        start = int(request.headers.get("range", "bytes=0-")[6:-1]) if mirror.has_ranges else 0
        mirror.starts.append(start)
        part = f"bytes {start}-{len(CONTENT) - 1}/{len(CONTENT)}" if start else None
        body = CONTENT[start : mirror.limit]
        request.reply(body, 206 if start else 200, content_length=len(CONTENT) - start, content_range=part)

    site.routes["/copy"] = send
    site.add("/zim/", "".join(f'<a href="{name}">{name}</a>' for name in LISTED))
    for name in LISTED:
        site.add(f"/zim/{name}", "", 302, location="/copy")
        site.add(f"/zim/{name}.sha256", f"{hashlib.sha256(CONTENT).hexdigest()}  {name}\n")
    mirror.get = lambda edition="simple", **more: download_wikipedia(
        edition, mirror.folder, site.url + "/zim", **more
    )
    return mirror


@pytest.mark.parametrize(
    ("edition", "name"),
    [
        ("simple", SIMPLE),
        ("DE", LISTED[4]),
        ("de_all_mini", LISTED[5]),
        ("de_top", LISTED[6]),
        (LISTED[3],) * 2,
    ],
)
def test_the_newest_file_of_an_edition(mirror, capsys, edition, name):
    asked = []
    path = mirror.get(edition, confirm=lambda *offer: not asked.append(offer))
    assert (path.name, path.read_bytes(), asked) == (name, CONTENT, [(name, len(CONTENT))])
    assert "100%" in capsys.readouterr().err


def test_an_unknown_edition_names_the_known_ones(mirror):
    with pytest.raises(BotplanError, match="de_all_mini, de_all_nopic, de_top_nopic"):
        mirror.get("de_chess")


def test_nothing_is_fetched_without_consent_or_room(mirror, monkeypatch):
    with pytest.raises(BotplanError, match="was not downloaded"):
        mirror.get(confirm=lambda *_: False)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5000))
    with pytest.raises(BotplanError, match="5 kB free"):
        mirror.get()
    assert not list(mirror.folder.glob("wikipedia*"))


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_broken_download_resumes(mirror, has_ranges):
    mirror.limit, mirror.has_ranges = 4000, has_ranges
    with pytest.raises(BotplanError, match="resumes where it stopped"):
        mirror.get()
    assert not (mirror.folder / SIMPLE).exists()
    mirror.limit = len(CONTENT)
    assert mirror.get().read_bytes() == CONTENT
    assert mirror.starts[-1] == (4000 if has_ranges else 0)


def test_a_finished_download_is_not_repeated(mirror):
    assert mirror.get() == mirror.get(confirm=lambda *_: False)


def test_a_wrong_checksum_leaves_nothing(mirror, site):
    site.add(f"/zim/{SIMPLE}.sha256", "0" * 64)
    with pytest.raises(BotplanError, match="not an intact"):
        mirror.get()
    assert not list(mirror.folder.glob("wikipedia*"))


def test_a_dump_by_its_address(mirror, site, capsys):
    name = "xxwiki-20260101-pages-articles.xml.bz2"
    url = site.add(f"/{name}", b"BZh9")
    assert mirror.get(url).read_bytes() == b"BZh9"
    assert "no checksum" in capsys.readouterr().err
    site.add("/xxwiki-20260101-sha1sums.txt", f"{'1' * 40}  other\n{'0' * 40}  {name}\n")
    with pytest.raises(BotplanError, match="not an intact"):
        mirror.get(url)


@pytest.mark.parametrize(
    ("path", "cause"), [("/gone.zim", "HTTP 404"), ("/zim/", "must end in"), ("/login.zim", "not an intact")]
)
def test_a_bad_address_is_explained(mirror, site, path, cause):
    site.add("/login.zim", "<html>Sign in</html>")
    with pytest.raises(BotplanError, match=cause):
        mirror.get(site.url + path)


def test_one_download_at_a_time(mirror):
    mirror.folder.mkdir()
    with FileLock(mirror.folder / ".download.lock"), pytest.raises(BotplanError, match="Another process"):
        mirror.get()
