"""Whether a request goes back to an attachment. Asked for a query, a small model always writes one."""

from collections.abc import Generator

from botplan.agent.prompt.lines import one_line
from botplan.agent.session import Session
from botplan.core.text import shorten
from botplan.engines.constraints import Choice
from botplan.engines.engine import Engine, Message, Prompt, Reading

_LEAST_PROBABILITY = 0.2  # reading a file in vain is the lesser fault
_SHIPS = 'ships.csv: [{"ship": "Tern", "harbour": "Cork", "landed": "2019-05-02", "tonnes": 410}, …'
_BYLAWS = "bylaws.pdf: Bylaws of the rowing club. 1. Members pay their dues by March. …"
_EXAMPLES = [
    (_SHIPS, "How much came in May?", "and in June?", "Yes"),
    (_SHIPS, "How much came in May?", "great, thank you", "No"),
    (_BYLAWS, "Sum it up.", "when is my dentist appointment", "No"),
    (_SHIPS, "Tell me a joke.", "Which harbour was the busiest?", "Yes"),
    (_SHIPS, "Which is the heaviest?", "Write a poem and save it", "No"),
    (_BYLAWS, "Sum it up.", "Can guests use the boats?", "Yes"),
]


def is_about(
    file: str, before: str, request: str, engine: Engine, session: Session
) -> Generator[Reading, None, bool]:
    """`file` is its name and its first words."""
    messages = [Message("system", "Say whether the file must be read to answer the new request.")]
    for *asked, answer in _EXAMPLES:
        messages += [_question(*asked), Message("assistant", answer)]
    prompt = Prompt(
        [*messages, _question(file, before, request)],
        constraint=Choice(("Yes", "No")),
        checkpoints=((len(messages), 0),),
        role="observer",
        dated=False,
    )
    return (yield from session.ask(engine, prompt)).probabilities["Yes"] >= _LEAST_PROBABILITY


def _question(file: str, before: str, request: str) -> Message:
    file, before, request = (shorten(one_line(text[:1000]), 200) for text in (file, before, request))
    return Message("user", f"File {file}\nEarlier request: {before}\nNew request: {request}")
