"""A second look at the names in a task. Token by token, a small model garbles a rare one."""

import re
from collections.abc import Generator
from dataclasses import replace
from difflib import get_close_matches

from botplan.agent.prompt.view import Page, View
from botplan.agent.session import Session
from botplan.core.words import fold
from botplan.engines.constraints import Choice
from botplan.engines.engine import Reading
from botplan.language import foreign_language

_LONGEST_REQUEST = 2000  # characters
_CLOSE = 0.65


def respelled(task: str, view: View, page: Page, session: Session) -> Generator[Reading, None, str]:
    """The model chooses between its word and the user's as wholes, so it can still mend a typo."""
    request = page.exchanges[-1].request.text[:_LONGEST_REQUEST]
    said, own = set(re.findall(r"\w{4,30}", request)), set(re.findall(r"\w+", task.lower()))
    left_out = [word for word in sorted(said) if word.islower() and word not in own]
    for name in [] if foreign_language(request) else re.findall(r"(?<= )\w{3,30}", task):
        if not name.istitle() or name.lower() in f"{request} {page.prompt.prefill}".lower():
            continue
        alike = [word for word in left_out if word[0] == fold(name)[0]]
        for typed in get_close_matches(fold(name), alike, 1, _CLOSE):
            before, _, after = task.partition(f" {name}")
            spellings = Choice((f" {name}", f" {typed}", f" {typed.title()}"))
            asking = replace(
                page.prompt, prefill=f"{page.prompt.prefill}Task: {before}", constraint=spellings
            )
            choice = yield from session.ask(view.engine, asking)
            task = task if choice.probabilities[f" {name}"] >= 0.5 else f"{before} {typed}{after}"
    return task
