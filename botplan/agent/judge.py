"""Small questions for the model, where code cannot tell. The answers come with odds."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from botplan.agent.checks.conditions import Finding
from botplan.agent.checks.requests import is_question
from botplan.agent.session import Session
from botplan.agent.wording import one_line
from botplan.core.text import shorten
from botplan.engines.constraints import Choice
from botplan.engines.engine import Engine, Message, Prompt, Reading

_SURE = 0.65
_LONGEST_FACTS = 600
_EXAMPLES = [
    ('{"tide": "falling", "wind": "calm"}', "it is stormy", "No"),
    ('{"title": "Emma", "state": "on the shelf"}', "Emma can be borrowed", "Yes"),
    ("[]", "anyone has reserved it", "No"),
    ('{"kiosk": "out of paper"}', "the kiosk has a problem", "Yes"),
    ('{"title": "Dune", "state": "lent out"}', "it is on the shelf", "No"),
    ("[]", "the reading room is free", "Yes"),
]


def judged(
    test: str, finding: Finding, engine: Engine, session: Session
) -> Generator[Reading, None, Finding]:
    """The finding with the model's verdict, if the model is sure enough."""
    if finding.rivals:
        question = f'Which field tells whether "{test}"? The fields: {", ".join(finding.rivals)}.'
        prompt = Prompt([Message("user", question)], "The field:", role="judge")
        options = {f" {name}": rival for name, rival in finding.rivals.items()}
    else:
        messages = [Message("system", "Answer from the facts alone, with Yes or No.")]
        for facts, claim, answer in _EXAMPLES:
            messages += [Message("user", _question(facts, claim)), Message("assistant", answer)]
        asked = Message("user", _question(finding.evidence, test))
        prompt = Prompt([*messages, asked], checkpoints=((len(messages), 0),), role="judge")
        options = {"Yes": Finding(True, finding.evidence), "No": Finding(False, finding.evidence)}
    choice = yield from session.ask(engine, replace(prompt, constraint=Choice(tuple(options))))
    best = options[choice.text]
    agreeing = sum(
        odds
        for option, odds in (choice.odds or {choice.text: 1}).items()
        if options[option].holds == best.holds
    )
    return best if agreeing >= _SURE else finding


def kind_of(
    name: str, request: str, kinds: Sequence[str], engine: Engine, session: Session
) -> Generator[Reading, None, str]:
    """Which of these kinds of thing a name in the request stands for."""
    question = f"Someone asks: {shorten(request, _LONGEST_FACTS)}\nWhich is {name}: {', '.join(kinds)}?"
    options = Choice(tuple(f" {kind}" for kind in kinds))
    prompt = Prompt([Message("user", question)], f"{name} is the name of a", options, role="judge")
    return (yield from session.ask(engine, prompt)).text.removeprefix(" ")


def _question(facts: str, claim: str) -> str:
    asked = claim if is_question(claim) else f"Is it true that {claim}"
    return f"Facts: {shorten(one_line(facts), _LONGEST_FACTS)}\n{asked}?"
