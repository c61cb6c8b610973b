import pytest

from botplan import Agent, tool
from botplan.events import TextDelta
from botplan.testing import Call, NoTool, ScriptedEngine

MAIL = Call("send_email", {"address": "ada@mail.example", "body": "Hello"})


@pytest.mark.parametrize(
    "claim",
    [
        "I have sent the email.",
        "I’ve emailed her!",
        "Your email has been sent.",
        "Email sent.",
        "Done!",
        "I will send it now.",
    ],
)
def test_a_deed_that_never_ran_is_not_claimed(office, claim):
    events = list(office.agent(claim, NoTool()).stream("Send Ada an email"))
    assert events[-1].result.status == "declined"
    assert [event.text for event in events if isinstance(event, TextDelta)] == [
        "I can't do that: I have no tool for it."
    ]


def test_a_model_that_claims_a_deed_is_sent_to_do_it(office):
    assert (
        office.agent("I sent it.", MAIL, "I sent it.").run("Email hello to ada@mail.example").text
        == "I sent it."
    )
    assert len(office.calls) == 1


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, I cannot send emails.",
        "The email was not sent.",
        "I sent the email and booked a table.",
        "I sent 3 emails.",
        "<tool_call>send_email</tool_call>",
        "",
    ],
)
def test_r13_a_reply_that_misstates_the_turn_gives_way_to_an_account(office, reply):
    result = office.agent(MAIL, reply, NoTool(), reply).run("Greet ada@mail.example")
    assert result.text.startswith('I ran send_email(address="ada@mail.example", body="Hello"): sent.')
    assert result.status == "answered"


@pytest.mark.parametrize(
    "reply",
    ["I sent the email.", "Done! Your message has been forwarded. Shall I book a table?", "I told Ada."],
)
def test_a_true_reply_passes_untouched(office, reply):
    assert office.agent(MAIL, reply).run("Greet ada@mail.example").text == reply


@pytest.mark.parametrize("request_", ["Who created Python?", "Tell me about Python"])
def test_facts_in_the_passive_are_no_claims(office, request_):
    reply = "Python was created by Guido van Rossum. It was published in 1991."
    assert office.agent(reply).run(request_).text == reply


def test_an_earlier_deed_can_be_recalled_but_not_passed_off_as_new(office):
    chat = office.agent(MAIL, "Sent.", "Yes, I sent it.", "I sent it.", NoTool()).chat()
    chat.send("Greet ada@mail.example")
    assert chat.send("Did you send it?").text == "Yes, I sent it."
    assert chat.send("Send one to Bo, too").status == "declined"


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("It costs 1,234.57.", True),
        ("About 1235, at 3:30 pm.", True),
        ("There are 2 offers.", True),
        ("It costs 1,243.57.", False),
    ],
)
def test_figures_must_come_from_the_results(reply, passes):
    price = tool(
        lambda: {"price": 1234.567, "at": "15:30", "offers": ["a", "b"]}, name="price", effects="read"
    )
    assert (Agent(ScriptedEngine(Call("price"), reply), [price]).run("Price?").text == reply) == passes


def test_a_failed_write_is_reported_whatever_the_model_would_say(office):
    office.online = False
    result = office.agent(MAIL, "I sent it!").run("Greet ada@mail.example")
    assert (result.status, result.text) == ("failed", "I could not run send_email: The network is off.")


def test_a_sentence_that_goes_on_and_on_is_streamed_in_stretches():
    counting = ", ".join(map(str, range(1, 100)))
    deltas = [e.text for e in Agent(ScriptedEngine(counting)).stream("Count") if isinstance(e, TextDelta)]
    assert "".join(deltas) == counting
    assert len(deltas) > 4


@pytest.mark.parametrize(
    "reply", ["I found Ada and sent it.", "I tracked Ada down and delivered it.", "I found Ada's address."]
)
def test_after_a_look_up_alone_the_reply_must_tell_what_was_found(office, reply):
    result = office.agent(Call("find_contact", {"name": "Ada"}), reply).run("What is Ada's address?")
    assert "ada@mail.example" in result.text
    assert "sent" not in result.text and "delivered" not in result.text


@pytest.mark.parametrize("reply", ["I emailed it to Bo.", "I sent it, anything else?", "Done!"])
def test_a_plain_function_that_only_looks_backs_no_claim(reply):
    def get_price():
        return 12

    result = Agent(ScriptedEngine(Call("get_price"), reply), [get_price]).run("Send Bo the price")
    assert result.text == "I ran get_price(): 12.\nI could not do the rest, and changed nothing."
    assert result.status == "declined"


@pytest.mark.parametrize(
    ("asked", "reply", "status"),
    [
        ("Rename Ada to Eve", "Ada is at ada@mail.example.", "declined"),
        ("Send me the address of Ada", "Ada is at ada@mail.example.", "answered"),
        ("Print the address of Ada", "Ada is at ada@mail.example.", "answered"),
    ],
)
def test_a_look_up_does_not_pass_for_the_change_that_was_asked_for(office, asked, reply, status):
    result = office.agent(Call("find_contact", {"name": "Ada"}), reply).run(asked)
    assert (result.status, result.text.startswith(reply)) == (status, True)
    assert result.text.endswith("changed nothing.") == (status == "declined")


def test_an_address_that_no_result_holds_is_not_shown(office):
    result = office.agent(Call("find_contact", {"name": "Ada"}), "It is nada@mail.example.").run("Find Ada")
    assert ("nada@" in result.text, "ada@mail.example" in result.text) == (False, True)
