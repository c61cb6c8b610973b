"""A model's chat template, reduced to the markup between turns.

Rendering a whole conversation anew can change its past (some templates drop old thinking) and mixes
markup with content. So the template is rendered once around markers, and what stands between them is
reused: transcripts then only grow at the end, and content is never mistaken for markup.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, NoReturn

from botplan.core.errors import ModelError
from botplan.engines.engine import Message

_CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_MARKER = re.compile(r"BOTPLAN(\d+)TURN")
_PROBE_TOOL = {
    "type": "function",
    "function": {"name": "probe_tool", "description": "", "parameters": {"type": "object", "properties": {}}},
}


class Piece(NamedTuple):
    text: str
    is_markup: bool


@dataclass(frozen=True)
class _Frame:
    before_user: str  # when there is no system message
    around_system: tuple[str, str] | None  # None where the template has no system turn
    before_assistant: str
    before_thinking: str
    after_assistant: str


class ChatFormat:
    def __init__(self, render: Callable[..., str]) -> None:
        self._render = render
        self._frame = self._probe()

    @classmethod
    def from_template(cls, template: str | None, bos: str, eos: str) -> "ChatFormat":
        """Models without a template get ChatML."""
        try:
            return cls(_compile(template or _CHATML, bos, eos))
        except Exception as error:  # a template is a program, and can fail in any way
            raise ModelError(
                f"The model's chat template does not work ({error}). Use another GGUF file of this model."
            ) from error

    @property
    def turn_end(self) -> str:
        """The markup that follows an assistant's turn."""
        return self._frame.after_assistant

    @property
    def has_native_tools(self) -> bool:
        try:
            return "probe_tool" in self._render([{"role": "user", "content": "x"}], tools=[_PROBE_TOOL])
        except Exception:
            return False

    def pieces(self, messages: Sequence[Message], thinking: bool = False) -> list[Piece]:
        """Markup and content in alternation, ending where the last message ends or the assistant begins."""
        frame = self._frame
        pieces: list[Piece] = []
        markup = frame.before_user
        for message in messages:
            if message.role == "system" and frame.around_system:
                markup, following = frame.around_system
            elif message.role == "system":
                following = "\n\n"
            elif message.role == "assistant":
                following = frame.after_assistant
            else:
                following = frame.before_assistant
            pieces += [Piece(markup, True), Piece(message.content, False)]
            markup = following
        if messages and messages[-1].role != "assistant":
            pieces.append(Piece(frame.before_thinking if thinking else markup, True))
        return pieces

    def native_pieces(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]]) -> list[Piece]:
        """The whole template with its own tool format. The assistant's turns are that format's markup."""
        parts = self._between([message.role for message in messages], tools=list(tools))
        pieces = [Piece(parts[0], True)]
        for message, markup in zip(messages, parts[1:], strict=True):
            pieces += [Piece(message.content, message.role == "assistant"), Piece(markup, True)]
        return pieces

    def _between(self, roles: Sequence[str], **variables: Any) -> list[str]:
        turns = [{"role": role, "content": f"BOTPLAN{index}TURN"} for index, role in enumerate(roles)]
        parts = _MARKER.split(self._render(turns, **variables))
        if parts[1::2] != [str(index) for index in range(len(roles))]:
            raise ValueError("it drops or reorders messages")
        return parts[::2]

    def _probe(self) -> _Frame:
        before_user, before_assistant = self._between(["user"])
        try:
            before_system, after_system, _ = self._between(["system", "user"])
            around_system = (before_system, after_system)
        except Exception:
            around_system = None
        thinking = self._between(["user"], enable_thinking=True)[1]
        if not thinking.rstrip().endswith("<think>"):
            thinking += "<think>\n"
        after_assistant = self._between(["user", "assistant", "user"])[2]
        return _Frame(before_user, around_system, before_assistant, thinking, after_assistant)


def _compile(source: str, bos: str, eos: str) -> Callable[..., str]:
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    def raise_exception(message: str) -> NoReturn:
        raise ValueError(message)

    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(
        value, **{"ensure_ascii": False, **options}
    )
    # These tags only mark the assistant's text for trainers.
    template = environment.from_string(re.sub(r"(\{%-?\s*(?:end)?)generation(?=\s*-?%\})", r"\1with", source))
    defaults = {
        "add_generation_prompt": True,
        "enable_thinking": False,
        "bos_token": bos,
        "eos_token": eos,
        "raise_exception": raise_exception,
        "strftime_now": datetime.now().strftime,
    }
    return lambda messages, **variables: template.render(defaults | variables, messages=messages)
