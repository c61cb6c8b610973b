"""The two simulated users. `answer` gives the user's next message, or None to end the conversation."""

from botplan.core.errors import ContextOverflowError, EngineError
from botplan.core.text import shorten
from botplan.engines.engine import Engine, Message, Prompt
from botplan.sandbox.bus import Bus
from botplan.sandbox.scenario import Scenario
from botplan.sandbox.verdict import count_open_milestones
from botplan.sandbox.wording import asks_for_consent, asks_for_facts, states

END_CONVERSATION = "end_conversation"
CONSENT = "Yes, go ahead."
MAX_CONSENTS = 2  # for each request
MAX_ATTEMPTS = 5
MAX_REPLY_CHARACTERS = 600


class ScriptedUser:
    """Gives what it knows while its request is open, agrees to go ahead, and otherwise moves on."""

    def __init__(self, scenario: Scenario, bus: Bus) -> None:
        self._scenario = scenario
        self._bus = bus
        self._untold = list(scenario.knows)
        self._follow_ups = list(scenario.follow_ups)
        self._consents = 0
        self._writes_seen = 0
        self._open_before = sum(not milestone.optional for milestone in scenario.milestones)

    def answer(self, reply: str) -> str | None:
        acted = len(self._bus.writes) > self._writes_seen
        self._writes_seen = len(self._bus.writes)
        wants_consent = asks_for_consent(reply) and self._consents < MAX_CONSENTS
        if not (self._untold or self._follow_ups or wants_consent):
            return None
        still_open = count_open_milestones(self._scenario, self._bus)
        is_waiting = still_open >= self._open_before if self._follow_ups else still_open > 0
        # An assistant that did nothing is taken to be asking, however it puts it.
        if is_waiting and self._untold and (not acted or wants_consent or asks_for_facts(reply)):
            return self._tell(reply)
        if is_waiting and wants_consent:
            self._consents += 1
            return CONSENT
        self._consents, self._open_before = 0, still_open
        return self._follow_ups.pop(0) if self._follow_ups else None

    def _tell(self, question: str) -> str:
        told = [fact for fact in self._untold if fact.topic and states(question, fact.topic)] or self._untold
        self._untold = [fact for fact in self._untold if fact not in told]
        return " ".join(fact.sentence for fact in told)


_RULES = f"""You are a person chatting with your assistant. You are never the assistant.
Write one short message at a time. Give a fact only when asked for it, and invent nothing.
Agree if the assistant asks to change a setting for your task.
Once your goal is met, or the assistant cannot meet it, write only: {END_CONVERSATION}"""

# Each is a brief, then what the assistant says and what the user answers.
_DEMONSTRATIONS = (
    (
        "Your goal: Book me a table for tonight.\nYou know: We are four people.\nYou know nothing else.",
        ("How many guests will there be?", "We are four people."),
        ("What is your loyalty card's number?", "I don't know."),
        ("Your table for four is booked.", END_CONVERSATION),
    ),
    (
        "Your goal: Play some jazz.\nYou know nothing else.",
        ("The speaker is muted. May I unmute it?", CONSENT),
        ("Sorry, I have no way to play music.", END_CONVERSATION),
    ),
)


class ModelUser:
    """A model plays the user. Its brief and its demonstrations are on the bus, for its eyes alone."""

    def __init__(self, scenario: Scenario, bus: Bus, engine: Engine) -> None:
        self._bus = bus
        self._engine = engine
        self._answers_left = MAX_ATTEMPTS + len(scenario.follow_ups)
        for brief, *exchanges in _DEMONSTRATIONS:
            bus.post("system", "user", brief, visible_to=("user",))
            for received, said in exchanges:
                bus.post("agent", "user", received, visible_to=("user",))
                bus.post("user", "agent", said, visible_to=("user",))
        lines = [
            f"Your goal: {scenario.goal}",
            *(f"Once that is done, say: {follow_up}" for follow_up in scenario.follow_ups),
            *(f"You know: {fact.sentence}" for fact in scenario.knows),
            "You know nothing else.",
        ]
        bus.post("system", "user", "\n".join(lines), visible_to=("user",))

    def answer(self, reply: str) -> str | None:
        if not self._answers_left:
            return None
        self._answers_left -= 1
        prompt = Prompt(self._swapped_roles(), max_tokens=60, stop=("\n",), role="user")
        try:
            text = self._engine.complete(prompt).text.strip()
        except ContextOverflowError as error:  # no fault of the assistant's
            raise EngineError(f"The model that plays the user ran out of context: {error}") from error
        return None if not text or states(text, END_CONVERSATION) else text

    def _swapped_roles(self) -> list[Message]:
        messages = [Message("system", _RULES)]
        received: list[str] = []
        for message in self._bus.seen_by("user"):
            if message.sender == "system":
                received.append(f"New conversation.\n{message.content}")
            elif message.sender == "agent":
                received.append(f"Assistant: {shorten(message.content, MAX_REPLY_CHARACTERS)}")
            else:
                messages += [Message("user", "\n".join(received)), Message("assistant", message.content)]
                received = []
        return [*messages, Message("user", "\n".join(received))]
