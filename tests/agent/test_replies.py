"""Claims about this turn's calls and results."""

import pytest

from botplan import ToolError
from botplan.events import TextDelta
from botplan.testing import Call, ScriptedEngine

MAIL = Call("send_email", {"address": "ada@mail.example", "body": "Hello"})
FIND = Call("find_contact", {"name": "Ada"})


class Corrigible(ScriptedEngine):
    """A reply that is sent back is followed by the script's next one."""

    def stream(self, prompt):
        if prompt.role == "corrector":
            self._reply = None
        return super().stream(prompt)


@pytest.mark.parametrize(
    ("request_", "claim"),
    [
        ("Send Ada an email", "I have sent the email."),
        ("Send Ada an email", "Your email has been sent."),
        ("Please send Ada an email", "I’ve emailed her!"),
        ("Could you send Ada an email?", "Email sent."),
        ("Hey, go ahead and send Ada an email", "I sent it."),
        ("I want you to delete old.txt", "I deleted the file."),
    ],
)
def test_a_deed_that_never_ran_is_not_claimed(office, planning, request_, claim):
    events = list(office.agent(claim, planning=planning).stream(request_))
    assert [event.text for event in events if isinstance(event, TextDelta)] == ["I changed nothing."]
    assert events[-1].result.status == "declined"


def test_a_false_claim_is_sent_back_once_and_the_correction_stands(desk, planning):
    engine = Corrigible("Sure. I sent it.", "I can't send it without an address.")
    result = desk.write("send_email to").run("Send Ada an email", engine=engine, planning=planning)
    assert (result.text, result.status) == ("Sure. I can't send it without an address.", "declined")
    assert "Nothing was changed" in desk.shown("corrector")


@pytest.mark.parametrize("reply", ["I'm sorry, I cannot send emails.", ""])
def test_a_reply_that_still_misstates_the_turn_gives_way_to_an_account(office, planning, reply):
    result = office.agent(MAIL, reply, planning=planning).run("Email hello to ada@mail.example")
    assert result.text == 'I ran send_email(address="ada@mail.example", body="Hello"): sent.'
    assert result.status == "answered"


@pytest.mark.parametrize(
    "reply",
    ["I sent the email.", "Done! Your message has been forwarded. Shall I book a table?", "I told Ada."],
)
def test_a_true_reply_passes_untouched(office, planning, reply):
    assert office.agent(MAIL, reply, planning=planning).run("Email hello to ada@mail.example").text == reply


def test_a_second_deed_that_was_asked_for_and_never_tried_is_not_claimed(office):
    agent = office.agent(MAIL, "I sent the email and deleted the file.")
    assert "deleted" not in agent.run("Email hello to ada@mail.example and delete old.txt").text


def test_an_earlier_deed_can_be_recalled_but_not_passed_off_as_new(office):
    chat = office.agent(MAIL, "Sent.", "Yes, I sent it.", "I sent it.").chat()
    chat.send("Email hello to ada@mail.example")
    assert chat.send("Did you send it?").text == "Yes, I sent it."
    assert chat.send("Send one to Bo, too").status == "declined"


@pytest.mark.parametrize(
    ("reply", "is_sent_back"),
    [
        ("It costs 1,234.57.", False),
        ("About 1235, at 3:30 pm.", False),
        ("There are 2 offers.", False),
        ("It costs 1,243.57.", True),
        ("Ask nada@mail.example.", True),
    ],
)
def test_a_figure_or_an_address_that_no_result_holds_is_sent_back(desk, reply, is_sent_back):
    desk.read("get_price", {"price": 1234.567, "at": "15:30", "offers": ["a", "b"], "by": "ada@mail.example"})
    result = desk.run("Price?", engine=Corrigible(Call("get_price"), reply, "It is 1234.567."))
    assert result.text == ("It is 1234.567." if is_sent_back else reply)


def test_a_failed_write_is_reported_whatever_the_model_would_say(office, planning):
    office.online = False
    result = office.agent(MAIL, "I sent it!", planning=planning).run("Email hello to ada@mail.example")
    assert (result.status, result.text) == ("failed", "I could not run send_email: The network is off.")


def test_a_failed_write_is_not_hidden_by_one_on_another_target(desk):
    def cancel(order_id):
        if order_id == "A-1":
            raise ToolError("A-1 has shipped.")

    script = (Call("cancel_order", {"order_id": order_id}) for order_id in ("A-1", "A-2"))
    result = desk.write("cancel_order order_id", cancel).run(
        "Cancel A-1 and A-2", *script, "I cancelled both."
    )
    assert (len(desk.calls), "A-1 has shipped" in result.text) == (2, True)


@pytest.mark.parametrize("reply", ["I found Ada and sent it.", "I emailed it to her."])
def test_a_look_up_backs_no_claim_of_a_change(office, reply):
    result = office.agent(FIND, reply).run("Send Ada the price")
    assert (result.status, result.text.splitlines()[-1]) == ("declined", "I changed nothing.")
    assert reply not in result.text


def test_a_plain_function_that_only_looks_backs_no_claim(desk):
    result = desk.add("get_price", 12).run("Send Bo the price", Call("get_price"), "I emailed it to Bo.")
    assert (result.text, result.status) == ("I ran get_price(): 12.\nI changed nothing.", "declined")


def test_a_look_up_answers_a_request_that_only_sounds_like_a_change(office):
    result = office.agent(FIND, "Ada is at ada@mail.example.").run("Send me the address of Ada")
    assert (result.status, result.text) == ("answered", "Ada is at ada@mail.example.")


def test_a_draft_that_rests_on_a_result_is_no_claim(desk):
    desk.read("read_file path", "i sent u the slides")
    script = Call("read_file", {"path": "draft.txt"}), "I sent you the slides."
    assert desk.run("Make draft.txt sound professional", *script).text == script[1]


@pytest.mark.parametrize(("title", "stands"), [("Update the docs", False), ("reassigned to Ada", True)])
def test_only_a_result_that_reports_an_act_vouches_for_a_claim(desk, title, stands):
    desk.read("find_job query", {"title": title}).write("update_job job_id")
    result = desk.run(
        "Reassign the job to Ada", Call("find_job", {"query": "job"}), "It was reassigned to Ada."
    )
    assert (result.text == "It was reassigned to Ada.") == stands


def test_a_failed_write_is_not_claimed_whatever_verb_the_user_chose(desk):
    desk.read("find_job query").write("update_job state", ToolError("It is locked."))
    script = Call("find_job", {"query": "first"}), Call("update_job", {"state": "off"}), "I removed the job."
    assert "I removed" not in desk.run("tick off the first one", *script).text


def test_a_removal_is_not_claimed_after_a_mere_look_up(desk):
    desk.read("find_job query").write("update_job state")
    result = desk.run("tick off the first one", Call("find_job", {"query": "first"}), "I removed the job.")
    assert result.text.endswith("I changed nothing.")
