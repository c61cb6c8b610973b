import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.agent.account import call_text
from botplan.core.recent import Recent
from botplan.core.transcript import Call, Reason, Step
from botplan.server.clipping import Clipper
from botplan.server.conversation import read_conversation
from botplan.server.history import Asked, Replied
from botplan.server.notes import LONGEST_ID, Note, id_for, note_in
from botplan.server.offers import Offer, effects_of, read_data
from botplan.server.questions import guessed_note
from botplan.server.request import ChatMessage
from botplan.tools.failures import failure_in

SENT_AT = "2027-03-02T09:30:00"


@pytest.mark.parametrize(
    ("name", "description", "effects"),
    [
        ("get_order_status", "", "read"),
        ("github_list_issues", "", "read"),
        ("web_search", "", "read"),
        ("searchContacts", "Search by name or email.", "read"),
        ("weather", "Returns the forecast.", "read"),
        ("Person", "Correctly extracted `Person`.", "read"),
        ("get_or_create_user", "", "write"),
        ("check_out", "", "write"),
        ("purge_list", "", "write"),
        ("delete_search", "Search is deleted.", "write"),
        ("cleaner", "Finds and deletes old files.", "write"),
        ("frobnicate", "", "write"),
    ],
)
def test_effects(name, description, effects):
    assert effects_of(name, description) == effects


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Error: no such city", "no such city"),
        ("KeyError: 'x'", "KeyError: 'x'"),
        ("Traceback (most recent call last):\n  File x\nOSError: full", "OSError: full"),
        ("{'error': True, 'message': 'gone'}", "gone"),
        (
            '{"ok": false, "error": "not_in_channel", "warning": "w", "response_metadata": {}}',
            "not_in_channel",
        ),
        ('{"success": false, "code": 7}', '{"success": false, "code": 7}'),
        ('{"ok": true, "error": "none"}', None),
        ('{"id": 1, "name": "build", "seconds": 4, "success": false}', None),
        ("Error rate is 3%", None),
        ('{"error": null, "value": 1}', None),
        ('{"error": 0.03, "value": 1}', None),
        ('{"id": 1, "name": "build", "state": "red", "error": "tests failed"}', None),
    ],
)
def test_error_results(text, cause):
    assert failure_in(read_data(text)) == cause


@given(st.text("[]{}'\":,1a (-\\\0"))
def test_any_result_can_be_read(text):
    data = read_data(text)
    assert data == text or text.startswith(("[", "{", '"'))


@given(
    st.text(max_size=20), st.dictionaries(st.text(max_size=5), st.integers(), max_size=3), st.integers(1, 60)
)
def test_an_id_carries_its_note_or_nothing(task, arguments, cut):
    held = Step("Do it.", "book", arguments, "Not run.", "unsourced", missing=("a",), reason=Reason.MISSING)
    evidence = {"probability": 0.5, "value_probabilities": (("to", 0.25),), "verdict": ("no", "3 left")}
    following = Call("Pay.", "pay", {"sum": 6}, ((6.0, "2 * 3"),), is_reminded=True, **evidence)
    note = Note(SENT_AT, task, (held,), (following,))
    assert note_in(id_for(note)) == note
    assert note_in(id_for(note)[:-cut]) is None


def test_an_id_of_the_first_format_is_read():
    note = note_in(
        "call_bp10123456789abeNo1jLEKAjEQRH9l2dqTJVccprPQ0souiEQ3BwEvgWy2Ev_dPTmne8PMC-jITQONA7krHfxIngh3"
        "gOdcGI4c9wYh4GmJ-fVnlFT4ntbK6P2x5lI7NC0eInNLIrCodHgkmKuaaM5N-u-qRaq2Z-LVi9sab5YvfZMp7w"
    )
    why = "Not run: address must be found first."
    held = Step(
        "Email Ada.", "send_email", {}, why, "unsourced", missing=("address",), reason=Reason.UNTRACED
    )
    assert note == Note(SENT_AT, "Find Ada.", (held,))


ANY_TOOLS = {name: Offer(name, "", '{"additionalProperties": true}').as_tool() for name in ("f", "g")}
PIECES = st.lists(st.sampled_from(["May I run g(", ")?", "a=", '"', ", ", "1", "\n"]), max_size=6).map(
    "".join
)


@given(PIECES, st.dictionaries(st.sampled_from("ab"), PIECES | st.integers() | st.lists(PIECES)))
def test_a_question_gives_back_the_call_that_it_shows(before, arguments):
    question = f"{before}\nMay I run {call_text(Step('', 'f', arguments))}?"
    pending = guessed_note(question, ANY_TOOLS).pending
    assert (pending.tool, pending.arguments) == ("f", arguments)
    assert guessed_note(question[:-1], ANY_TOOLS).pending is None


def test_an_id_is_bounded_and_so_is_the_memory():
    held = Step(
        "Do it.", "book", {"text": str(list(range(2000)))}, "Not run.", "invalid", reason=Reason.INVALID
    )
    call_id = id_for(Note(SENT_AT, "Go.", (held,)))
    assert len(call_id) <= LONGEST_ID
    assert note_in(call_id).held[0].task == "Do it."
    recent = Recent(2)
    for key in "abac":
        recent.put(key, key)
    assert [recent.get(key) for key in "abc"] == ["a", None, "c"]


@given(st.lists(st.text("ab ", max_size=4)), st.text("ab", min_size=1, max_size=3))
def test_clipping_does_not_depend_on_the_pieces(pieces, stop):
    clipper = Clipper([stop], None, len)
    sent = "".join(map(clipper.add, pieces)) + clipper.add("", is_last=True)
    assert sent == clipper.text == "".join(pieces).partition(stop)[0].strip()


@given(st.lists(st.tuples(st.sampled_from(["system", "user", "assistant"]), st.text(max_size=3))))
def test_any_order_of_roles_alternates_from_the_user_on(said):
    items = read_conversation([ChatMessage(role=role, content=text) for role, text in said])
    assert [type(item) for item in items] == ([Asked, Replied] * len(items))[: max(len(items), 1)]
