"""A conversation as its model's template writes it, with markup and content kept apart."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from botplan.core.errors import ModelError
from botplan.core.text import to_json
from botplan.engines.prompts import Message
from botplan.engines.template.calls import PROBE_TOOLS, call_format_of, call_id, listed_calls, lists_tools
from botplan.engines.template.running import ANSWER, LATER, SYSTEM, TAG, USER, Template, Turn, between, turn
from botplan.engines.template.slots import Piece, Slots
from botplan.engines.template.thinking import thinking_of

_CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_PROBE_CHAT = (Message("user", USER), Message("assistant", ANSWER), Message("user", LATER))


@dataclass(frozen=True)
class Style:
    """What shapes a prompt besides its messages."""

    thinking: bool = False
    dated: bool = True
    tools: Sequence[Mapping[str, Any]] = ()
    has_raw_turns: bool = False  # the assistant's turns hold their calls as the model wrote them


class ChatFormat:
    def __init__(self, template: Template, special: Collection[str]) -> None:
        self._template, self._special = template, special
        chat = template.render([turn(message.role, message.content) for message in _PROBE_CHAT])
        if not (after_answer := between(chat, ANSWER, LATER)) or USER not in chat:
            raise ValueError("it leaves out a message")
        self.turn_end = after_answer  # the markup that follows an assistant's turn
        tag = TAG.match(after_answer.lstrip())
        self.end_marker = tag[0] if tag else after_answer.rstrip() or after_answer
        self.thinking = thinking_of(template)
        self.has_native_tools = lists_tools(template)
        self.calls = call_format_of(template, self.end_marker) if self.has_native_tools else None
        asked = template.render([turn("user", USER)])
        # Whether an answer is introduced differently once it is in the past.
        self.rewrites_last_turn = self.thinking.is_own or not chat.startswith(asked)
        self._cue_end = chat[max(chat.rfind("<"), chat.rfind(LATER) + len(LATER)) :]
        self._instructs_on_tools, self._instructs_on_thinking = self._find_default_instructions()

    @classmethod
    def from_template(
        cls, template: str | None, bos: str, eos: str, special: Collection[str] = ()
    ) -> "ChatFormat":
        """Models without a template get ChatML. `special` holds the spellings of the special tokens."""
        try:
            chat = cls(Template(template or _CHATML, bos, eos), special)
            chat._first_faithful(_PROBE_CHAT, Style())
        except Exception as error:  # a template is a program, and can fail in any way
            raise ModelError(
                f"The model's chat template does not work ({error}). "
                "Use a chat model, or another GGUF file of this one."
            ) from error
        return chat

    def pieces(self, messages: Sequence[Message], style: Style = Style()) -> list[Piece]:
        """Up to where the assistant's thought or answer begins, or where its last message ends."""
        if not messages:
            raise ModelError("A prompt needs at least one message.")
        try:
            pieces = self._first_faithful(messages, style)
        except Exception as error:
            raise ModelError(
                f"The model's chat template cannot write this conversation ({error}). "
                "Let the user's and the assistant's turns alternate, or use another model."
            ) from error
        if messages[-1].role == "assistant":
            return pieces[:-1]
        return [*pieces[:-1], Piece(pieces[-1].text + self._lead(pieces[-1].text, style), True)]

    def _lead(self, cue: str, style: Style) -> str:
        thinking = self.thinking
        if style.thinking:
            return thinking.markers.opening
        could_bar_calls = style.tools and self.calls is None and not thinking.is_always_on
        return thinking.to_answer if cue.endswith(self._cue_end) and not could_bar_calls else ""

    def _first_faithful(self, messages: Sequence[Message], style: Style) -> list[Piece]:
        """A role that the template refuses or leaves out is given to the user."""
        faults = []
        for has_tool_turns, has_system_turn in product((self.has_native_tools, False), (True, False)):
            slots = Slots(self._special)
            variables = {"dated": style.dated, **(self.thinking.switch if style.thinking else {})}
            if style.tools:
                variables["tools"] = slots.data(list(style.tools))
            turns = list(self._turns(messages, slots, style.has_raw_turns, has_tool_turns))
            if turns[0]["role"] == "system":
                turns[0] = turn("system", self._instructions(style, variables) + turns[0]["content"])
            if not (has_system_turn and has_tool_turns):
                turns = _as_user(turns, ["system"] * (not has_system_turn) + ["tool"] * (not has_tool_turns))
            try:
                return slots.filled(self._template.render(turns, **variables))
            except Exception as fault:
                faults.append(fault)
        raise faults[0]

    def _turns(
        self, messages: Sequence[Message], slots: Slots, has_raw_turns: bool, has_tool_turns: bool
    ) -> Iterator[Turn]:
        form = self.calls if has_tool_turns else None
        waiting: list[dict[str, Any]] = []
        for index, message in enumerate(messages):
            is_raw = has_raw_turns and message.role == "assistant" and not message.calls
            # Words beside calls have no index, as a template may write the calls alone.
            content = slots.content(message.content, -1 if message.calls else index, is_raw)
            calls = (
                slots.data([(call.name, call.arguments) for call in message.calls]) if message.calls else []
            )
            if message.role == "tool" and waiting:
                call = waiting.pop(0)
                if form and not form.separator and messages[index - 1].role == "tool":
                    yield turn("assistant", "", tool_calls=[call])
                yield turn("tool", content, tool_call_id=call["id"], name=call["function"]["name"])
            elif message.role == "tool":
                yield turn("tool", content, tool_call_id=call_id(index, 0))
            elif not calls:
                yield turn(message.role, content)
            elif form and not form.is_described_only:
                waiting = listed_calls(calls, index)
                yield turn("assistant", content, tool_calls=waiting[: None if form.separator else 1])
            else:
                listed = (to_json({"name": name, "arguments": arguments}) for name, arguments in calls)
                written = form.write(calls) if form else "\n".join(listed)
                yield turn("assistant", f"{content}\n{written}" if content.strip() else written)

    def _instructions(self, style: Style, variables: Mapping[str, Any]) -> str:
        """What the template tells the model about tools or thinking only when it has no system message."""
        if (style.tools and self._instructs_on_tools) or (style.thinking and self._instructs_on_thinking):
            return f"{self._template.default_system_text(**variables)}\n\n"
        return ""

    def _find_default_instructions(self) -> tuple[bool, bool]:
        template, switch = self._template, self.thinking.switch
        with_tools = template.default_system_text(tools=PROBE_TOOLS)
        told = [turn("system", SYSTEM), turn("user", USER)]
        ignores_switch = template.probe(told, dated=False) == template.probe(told, dated=False, **switch)
        return (
            bool(self.calls and self.calls.marker and self.calls.marker in with_tools),
            ignores_switch and self.thinking.markers.end in template.default_system_text(**switch),
        )


def _as_user(turns: Sequence[Turn], roles: Collection[str]) -> list[Turn]:
    """Turns that become the user's are joined to their neighbours, as many templates want alternation."""
    joined: list[Turn] = []
    was_changed = False
    for one in turns:
        is_changed = one["role"] in roles
        if (
            (is_changed or (was_changed and one["role"] == "user"))
            and joined
            and joined[-1]["role"] == "user"
        ):
            joined[-1] = turn("user", f"{joined[-1]['content']}\n\n{one['content']}")
        else:
            joined.append(turn("user", one["content"]) if is_changed else one)
        was_changed = is_changed
    return joined
