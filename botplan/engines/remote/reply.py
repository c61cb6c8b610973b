"""A reply, put together from its events and rid of what comes before the answer."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from botplan.core.text import to_json, well_formed
from botplan.engines.engine import Prompt, Reading
from botplan.engines.remote.faults import Fault
from botplan.engines.remote.messages import split_prefill
from botplan.engines.remote.transport import DONE

THOUGHT_START, THOUGHT_END = "<think>", "</think>"


class ServerReply:
    """Reads both a stream's chunks and a whole completion. A part of the wrong type counts as absent."""

    def __init__(self) -> None:
        self.content = ""
        self.reasoning = ""
        self.finish = ""
        self.calls: dict[Any, tuple[str, str]] = {}  # name and arguments
        self._usage: Mapping[str, Any] = {}
        self._has_choice = False

    def add(self, event: Mapping[str, Any]) -> str:
        """The text that this event adds."""
        if event is DONE and self._has_choice:
            self.finish = self.finish or "stop"
        self._usage = _object(event.get("usage")) or self._usage
        choice = next(iter(_objects(event.get("choices"))), None)
        if choice is None:
            return ""
        message = _object(choice.get("delta")) or _object(choice.get("message"))
        is_whole = isinstance(choice.get("message"), dict) and "delta" not in choice
        self._has_choice |= bool(message)
        self.finish = _text(choice.get("finish_reason")) or ("stop" if is_whole else self.finish)
        self.reasoning += _text(message.get("reasoning_content")) or _text(message.get("reasoning"))
        for call in _objects(message.get("tool_calls")):
            self._add_call(call, is_whole)
        content = message.get("content") or message.get("refusal")
        text = _text(content) or "".join(_text(part.get("text")) for part in _objects(content))
        self.content += text
        return text

    def require_whole(self) -> None:
        if not (self._has_choice or self.finish):
            raise Fault("its reply holds no message")
        if not self.finish or self.finish in ("error", "abort"):
            raise Fault("its reply ended before it was finished")

    def tokens(self, name: str, details: str = "") -> int:
        count = (_object(self._usage.get(details)) if details else self._usage).get(name)
        return count if type(count) is int and count > 0 else 0

    @property
    def has_thought(self) -> bool:
        hidden = self.tokens("reasoning_tokens", "completion_tokens_details")
        return bool(hidden or self.reasoning or self.content.lstrip().startswith(THOUGHT_START))

    def _add_call(self, call: Mapping[str, Any], is_whole: bool) -> None:
        function = _object(call.get("function"))
        name, arguments = _text(function.get("name")), function.get("arguments")
        index = call.get("index")
        if is_whole or not isinstance(index, int):
            index = len(self.calls) - (not name)
        known, start = self.calls.get(index, ("", ""))
        more = to_json(arguments) if isinstance(arguments, dict) else _text(arguments)
        self.calls[index] = (known or name, start + more)


class Opening:
    """Holds text back until it is clear where the answer starts: after thinking, and after any echo."""

    def __init__(self, prompt: Prompt, starts_in_thought: bool) -> None:
        cue = split_prefill(prompt.prefill)[1]
        self._echoes = [prompt.prefill.strip(), f"**{cue}**", cue] if cue else []
        # A reply that starts with what should end it is going through the earlier lines again.
        self._detours = [stop.strip() for stop in prompt.stop if stop.strip()] if cue else []
        self._cue_line = f"\n{cue}"
        self._keeps_space = prompt.prefill[-1:].isalnum()
        self._skip_to = THOUGHT_END if starts_in_thought else ""
        self._is_guessing = starts_in_thought
        self._held = ""
        self._has_echoed = self._is_open = False

    def add(self, text: str) -> str:
        if self._is_open:
            return text
        searched = max(0, len(self._held) - len(self._skip_to))
        self._held += text
        if self._skip_to and self._skip_to not in self._held[searched:]:
            return ""
        return self._advance(is_final=False)

    def flush(self) -> str:
        if self._is_guessing and not self._held.lstrip().startswith(THOUGHT_START):
            self._skip_to = ""  # there was no thought after all
        return "" if self._is_open else self._advance(is_final=True)

    def _advance(self, is_final: bool) -> str:
        while True:
            if self._skip_to:
                _, found, rest = self._held.partition(self._skip_to)
                if not found:
                    return ""
                self._has_echoed = self._skip_to == self._cue_line
                self._held, self._skip_to, self._is_guessing = rest, "", False
            text = self._held.lstrip()
            starts = [] if self._has_echoed else [THOUGHT_START, *self._echoes, *self._detours]
            if not text or (not is_final and any(s.startswith(text) and s != text for s in starts)):
                return ""
            start = next((start for start in starts if text.startswith(start)), None)
            if start is None:
                self._is_open = True
                return self._held if self._has_echoed and self._keeps_space else text
            if start in self._echoes:
                self._held, self._has_echoed = text[len(start) :], True
            else:
                self._skip_to = THOUGHT_END if start == THOUGHT_START else self._cue_line


def progress_in(event: Mapping[str, Any]) -> Iterator[Reading]:
    """llama-server tells how far it has read."""
    progress = _object(event.get("prompt_progress"))
    total, cached, done = (progress.get(key) for key in ("total", "cache", "processed"))
    if isinstance(total, int) and isinstance(cached, int) and isinstance(done, int) and cached < done < total:
        yield Reading(done - cached, total - cached)


def _object(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> Iterable[Mapping[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _text(value: Any) -> str:
    return well_formed(value) if isinstance(value, str) else ""
