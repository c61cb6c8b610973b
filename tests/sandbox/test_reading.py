import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from botplan.core.errors import BotplanError
from botplan.sandbox import load_cases, play
from botplan.sandbox.assistants import botplan_assistant, reference_assistant, refusing_assistant
from botplan.sandbox.cases import PACKAGED
from botplan.testing import Call, ScriptedEngine

GUIDE = Path(__file__).parents[2] / "docs" / "scenarios.md"
HEAD = "version: 1\nscenarios:\n  - name: one\n    request: Do it.\n"
SOUND = HEAD + "    milestones: [says: café]\n"


@pytest.fixture
def shop(scenario_file):
    """The guide's first example."""
    text = GUIDE.read_text(encoding="utf-8")
    scenario_file(re.search(r"```python\n(.*?)```", text, re.S)[1], "shop.py")
    return load_cases(scenario_file(re.search(r"```yaml\n(.*?)```", text, re.S)[1], "shop.yaml"))


def test_own_tools_are_played_by_the_agent(shop):
    engine = ScriptedEngine(Call("order_status", {"order_id": 1042}), "It has shipped.")
    assert play(shop[0], botplan_assistant(engine)).passed
    assert not play(shop[0], refusing_assistant).passed


def test_own_tools_start_afresh_and_unasked_writes_count(shop, act):
    track, cancel = (case for case in shop if case.variant == "all_tools")
    status = ("order_status", {"order_id": 1042})
    spoiled = act(track, status, ("cancel_order", {"order_id": 1042}), "It has shipped.")
    assert spoiled.side_effects == ('cancel_order {"order_id": 1042}',)
    assert act(track, status, "Shipped.").transcript[3].result == "shipped"
    assert act(cancel, "Which one?", ("cancel_order", {"order_id": 1043})).passed
    assert act(track, ("order_status", {"order_id": 1})).transcript[3].content == "KeyError: 1"


def test_a_missing_solution_is_explained(shop):
    with pytest.raises(BotplanError, match="has no solution"):
        reference_assistant(shop[0])


def test_the_guides_phone_example_is_solved(scenario_file):
    example = re.findall(r"```yaml\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.S)[1]
    for case in load_cases(scenario_file(example)):
        assert play(case, reference_assistant(case)).similarity == 1


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "starts with 'version: 1'"),
        ("scenarios: []", 1, "version is missing"),
        ("version: 2\nnew_key: 1", 1, "Upgrade botplan"),
        ("version: 1", 1, "holds no scenarios"),
        ("version: 1\ntools_from: gone.py\nscenarios: [a]", 2, "does not exist"),
        (HEAD, 3, "any assistant would pass"),
        (HEAD + "    milestone: []", 5, "Did you mean 'milestones'"),
        (HEAD + "    request: Again", 5, "appears twice"),
        (HEAD + "\tmilestones: []", 5, "not valid YAML"),
        (HEAD + "    goal: \x07", 5, "control character"),
        (HEAD + "    goal: !!python/name:os.getcwd", 5, "not supported"),
        (HEAD + "    milestones:\n      - says: hi\n      - call: send_txt", 7, "Did you mean 'send_text'"),
        (HEAD + "    milestones: [call: {send_text: {to: x}}]", 5, "unknown send_text argument 'to'"),
        (HEAD + "    milestones: [call: {switch_wifi: {enabled: 1}}]", 5, "no call of switch_wifi can match"),
        (HEAD + "    milestones: [state: {settings: {wifi: off}}]", 5, "expected true or false"),
        (HEAD + "    milestones: [added: {reminders: {due: noon}}]", 5, "Cannot read the time"),
        (HEAD + "    milestones: [added: {contacts: {name: {close: 1}}}]", 5, "close and within"),
        (HEAD + "    milestones: [{says: a, id: a, after: a}]", 5, "no milestone above"),
        (HEAD + "    milestones: [{says: a, id: a}, {says: b, id: a}]", 5, "is taken"),
        (HEAD + "    milestones: [{says: a, call: check_wifi}]", 5, "two milestones"),
        (HEAD + "    milestones: [{id: a}]", 5, "checks nothing"),
        (HEAD + "    milestones: [declines: false]", 5, "declines"),
        (HEAD + "    milestones: [says: 'a|']", 5, "empty fact"),
        (HEAD + "    milestones: [says: '{days}']", 5, "needs from"),
        (SOUND + "    solution: [send_text: {phone: 555-0100}]", 6, "cannot run"),
        (SOUND + "    solution: [check_wifi]\n    withheld: check_wifi", 7, "withheld, yet"),
        (SOUND + "    world: {contacts: {name: Al}}", 6, "lacks: phone"),
        (SOUND + SOUND.split("scenarios:\n")[1], 6, "the name 'one' is taken"),
        (SOUND + "  - {name: two, request: Go, split: dev, milestones: {says: a}}", 6, "one split"),
        (SOUND + "---\n" + SOUND, 7, "second YAML document"),
        pytest.param("a: " + "[" * 500, 1, "nested more than", id="deep"),
        pytest.param(
            "a: [&a0 [x], " + "".join(f"&a{n + 1} [{f'*a{n}, ' * 9}], " for n in range(9)) + "]",
            1,
            "more than 200,000 values",
            id="aliases",
        ),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(tmp_path, text, line, cause):
    path = tmp_path / "bad.yaml"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(BotplanError) as caught:
        load_cases([path])
    assert str(caught.value).startswith(f"{path}, line {line}: ")
    assert cause in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_files_read_the_same(tmp_path, encoding):
    (tmp_path / "A.YML").write_bytes(SOUND.replace("\n", "\r\n").encode(encoding))
    assert load_cases(tmp_path)[0].definition.milestones[0].checks[0].facts == ("café",)


def test_words_and_times_stay_text(case_of):
    (milestone,) = case_of("milestones: [says: [no, 18:40, 0042, 2026-03-01]]").definition.milestones
    assert milestone.checks[0].facts == ("no", "18:40", "0042", "2026-03-01")


def test_a_quoted_version_and_a_free_form_name_are_read(scenario_file):
    path = scenario_file(
        SOUND.replace("version: 1", 'version: "1"').replace("name: one", "name: R&D (Zoë's)")
    )
    assert load_cases(path)[0].id == "R&D (Zoë's)/needed_tools"


def test_missing_places_are_explained(tmp_path):
    with pytest.raises(BotplanError, match="Cannot read"):
        load_cases(tmp_path / "gone.yaml")
    with pytest.raises(BotplanError, match="holds no scenario files"):
        load_cases(tmp_path)


def slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


JUNK = [None, True, -1, 2.5, "", "x", "{id}", [], [[]], [None], {}, {"x": None}, {"like": []}, [{"say": 1}]]


@settings(max_examples=80)
@given(st.sampled_from(sorted(PACKAGED.rglob("*.yaml"))), st.data())
def test_a_damaged_file_is_refused_or_playable(tmp_path_factory, source, data):
    from botplan.sandbox.reading.document import read_document

    document = read_document(source).plain()
    document["scenarios"] = [data.draw(st.sampled_from(document["scenarios"]))]
    holder, key = data.draw(st.sampled_from(list(slots(document))))
    holder[key] = data.draw(st.sampled_from(JUNK))
    path = tmp_path_factory.mktemp("damaged") / "damaged.yaml"
    path.write_text(yaml.safe_dump(document, sort_keys=False))
    try:
        case = load_cases(path)[0]
        factory = reference_assistant(case)
    except BotplanError as error:
        assert re.match(rf"{re.escape(str(path))}, line \d+: ", str(error))
    else:
        assert 0 <= play(case, factory).similarity <= 1
