"""Streaming a model's words to the user. Where they could misstate something, a sentence at a time."""

import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from botplan.agent.checks.replies import ReplyCheck
from botplan.agent.events import Event, Notice, Reading, TextDelta
from botplan.agent.prompt.view import View
from botplan.core.usage import Usage
from botplan.engines.engine import Completion, Prompt, ToolCall

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_SENTENCE = re.compile(r"\s*\S.*?(?:[.!?](?=\s)|[。！？]|(?=\n))", re.DOTALL)
_ANY_TEXT = re.compile(r".*\S", re.DOTALL)
_THINKING_TOKENS = 1024


@dataclass(frozen=True)
class Speech:
    calls: tuple[ToolCall, ...] = ()
    fault: str = ""  # of the sentence that was not shown, in words for the model


def speak(
    turn: "Turn", view: View, prompt: Prompt, is_shown: bool = True, is_final: bool = False
) -> Generator[Event, None, Speech]:
    """`is_final` is for a reply that was sent back: only a misstatement of what was done stops it now."""
    style, check = turn.config.style, ReplyCheck(turn, is_final)
    prompt = replace(
        prompt,
        max_tokens=view.output_tokens,
        # A local engine writes the calls themselves greedily, whatever the temperature.
        temperature=style.temperature if prompt.constraint is None or view.engine.has_logits else 0.0,
        top_p=style.top_p,
        seed=style.seed,
        think_tokens=min(_THINKING_TOKENS, view.engine.context_size // 4) * style.thinks,
    )
    unit = _SENTENCE if check.is_needed else _ANY_TEXT
    written = waiting = ""
    is_first, ended, fault = True, None, ""
    with closing(turn.session.stream(view.engine, prompt)) as stream:
        while ended is None:
            try:
                item = next(stream)
            except StopIteration as end:
                item, ended = "\n", end.value
            if isinstance(item, Reading):
                yield item
                continue
            written, waiting = written + item, waiting + item
            if not is_shown and written.strip() and view.engine.has_logits:
                break  # it is no call, so nobody needs it
            while is_shown and not fault and (match := unit.match(waiting)):
                if is_final and match[0].strip() in "".join(turn.said):  # it began anew
                    waiting = waiting[match.end() :]
                    continue
                if fault := check.fault(match[0]):
                    break
                piece = " " * bool(turn.said) + match[0].lstrip() if is_first else match[0]
                is_first, waiting = False, waiting[match.end() :]
                turn.said.append(piece)  # first, so that a stopped turn knows what was said
                yield TextDelta(piece)
            if fault and (prompt.constraint is None or view.engine.has_logits):  # a server's calls come last
                turn.session.charge(Usage(tokens_generated=0 if ended else view.count(written)))
                break
    if is_shown and isinstance(ended, Completion) and ended.finish == "length":
        yield Notice(f"The reply reached its limit of {view.output_tokens} tokens.", is_cut=True)
    return Speech(ended.calls if ended else (), fault)
