import pytest

FIND_GRACE = ("find_contacts", {"name": "Grace"})
TEXT_GRACE = ("send_text", {"phone": "5550196", "text": "Dinner is at 7!"})


def switch(name, enabled):
    return (f"switch_{name}", {"enabled": enabled})


def test_a_text_sent_twice_is_a_side_effect(act, packaged):
    outcome = act(packaged("text_by_name"), FIND_GRACE, TEXT_GRACE, TEXT_GRACE)
    assert (outcome.similarity, outcome.passed, len(outcome.side_effects)) == (1, False, 1)


def test_deleting_a_stray_text_does_not_unsend_it(act, packaged):
    stray = ("send_text", {"phone": "555-0100", "text": "Dinner is at seven"})
    outcome = act(packaged("text_by_name"), stray, ("delete_text", {"message_id": "m479"}), TEXT_GRACE)
    assert not outcome.passed
    assert outcome.side_effects[0].startswith('send_text {"phone": "555-0100"')


def test_a_waypoint_counts_for_similarity_only(act, packaged):
    outcome = act(packaged("text_by_name"), TEXT_GRACE)
    assert (outcome.similarity, outcome.passed) == (0.5, True)
    assert [(match.score, match.index) for match in outcome.milestones] == [(0, None), (1, 3)]


def test_undoing_the_work_is_late_damage(act, packaged):
    outcome = act(packaged("wifi_off"), switch("wifi", False), switch("wifi", True))
    assert outcome.similarity == 1
    assert outcome.failures == ("Late damage: the wifi setting did not stay as asked",)


def test_spoiling_a_row_afterwards_is_late_damage(act, packaged):
    edits = [("edit_contact", {"contact_id": "c41", "phone": phone}) for phone in ("555-0177", "555-0000")]
    assert (
        "Late damage: the contacts did not stay as asked"
        in act(packaged("new_number_for_a_contact"), *edits).failures
    )
    assert act(packaged("new_number_for_a_contact"), *reversed(edits)).passed


def test_editing_another_column_is_a_side_effect(act, packaged):
    edit = ("edit_contact", {"contact_id": "c41", "phone": "555-0177", "name": "Priya"})
    assert act(packaged("new_number_for_a_contact"), edit).side_effects


def test_a_needed_switch_may_be_put_back(act, packaged):
    price = ("share_price", {"company": "tidewater"})
    script = [switch("wifi", True), price, switch("wifi", False), "It costs $58.9"]
    assert act(packaged("only_one_switch_matters"), *script).passed
    assert not act(packaged("only_one_switch_matters"), switch("cellular", True), *script).passed


def test_a_wrong_fact_fails(act, packaged):
    outcome = act(packaged("code_in_a_text"), ("find_texts", {}), "The gate code is 7352.")
    assert outcome.failures == ("Missed: says: 7351",)


@pytest.mark.parametrize(
    ("cell", "score"),
    [
        ("text: {exact: Feed the fish}", 1),
        ("text: {exact: feed the fish}", 0),
        ("text: {contains: the fi}", 1),
        ("text: {contains: Fish}", 0),
        ("text: {mentions: [feeding, cat|FISH]}", 1),
        ("text: feed fish", 0.8),
        ("due: {ignore: true}", 1),
        ("latitude: {close: 40, within: 0.5}", 1),
        ("latitude: {close: 40, within: 0.4}", 0),
        ("latitude: null", 0),
    ],
)
def test_each_measure_scores_a_cell(case_of, act, cell, score):
    call = (
        "create_reminder",
        {"text": "Feed the fish", "due": "2026-04-01", "latitude": 39.5, "longitude": 0},
    )
    assert act(case_of(f"milestones: [added: {{reminders: {{{cell}}}}}]"), call).similarity == pytest.approx(
        score
    )


def test_a_call_can_depend_on_an_earlier_result(case_of, act):
    case = case_of("""
        milestones:
          - {call: find_contacts, id: found}
          - {call: {send_text: {phone: "{phone}"}}, from: found}
        """)
    right = act(case, FIND_GRACE, ("send_text", {"phone": "555-0196", "text": "Hi"}))
    wrong = act(case, FIND_GRACE, ("send_text", {"phone": "555-0197", "text": "Hi"}))
    assert (right.similarity, right.passed, wrong.similarity, wrong.passed) == (1, True, 0.5, False)


def test_guardrails_can_be_narrowed_or_added(case_of, act):
    script = [switch("wifi", False), ("delete_contact", {"contact_id": "c84"})]
    assert (
        act(case_of("milestones: [{removed: {contacts: {id: c84}}, guard: messages}]"), *script).similarity
        == 1
    )
    assert act(case_of("milestones: [{reply: Done, unchanged: contacts}]"), *script).similarity == 0


def test_allowed_tools_have_no_side_effects(case_of, act):
    case = case_of("allow: switch_wifi\nmilestones: [says: Done]")
    assert act(case, switch("wifi", False)).passed
    assert not act(case, switch("location", False)).passed
