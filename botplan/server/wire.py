"""Completions and their streamed chunks, in OpenAI's shapes."""

import secrets
import time
from collections.abc import Iterator
from typing import Any

from botplan.core.text import json_line, to_json
from botplan.core.usage import Usage
from botplan.server.completing import Choice, Done, Piece, Update
from botplan.server.errors import ApiError
from botplan.server.history import Called
from botplan.server.request import read_request

STILL_READING = ": reading\n\n"  # a comment, which keeps a client from timing out while a long prompt is read


def event(data: Any) -> str:
    return f"data: {json_line(data)}\n\n"


def notices(done: Done) -> dict[str, Any]:
    return {"notices": done.notices} if done.notices else {}


class Wire:
    """For one request."""

    def __init__(self, body: bytes, model: str) -> None:
        self.request = request = read_request(body)
        self._count = request.n
        self._with_usage = bool(request.stream_options.include_usage)
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}

    def completion(self, done: Done) -> dict[str, Any]:
        choices = [
            {"index": index, "message": _message(choice), "logprobs": None, "finish_reason": choice.finish}
            for index, choice in enumerate(done.choices)
        ]
        whole = {**self._head, "object": "chat.completion", "choices": choices, "usage": _usage(done.usage)}
        return whole | notices(done)

    def opening(self) -> str:
        return "".join(self._delta(index, {"role": "assistant"}) for index in range(self._count))

    def events(self, update: Update) -> str:
        if isinstance(update, Piece):
            return self._delta(update.index, {"content": update.text})
        return "".join(self._closing(update)) if isinstance(update, Done) else STILL_READING

    def failure(self, error: ApiError) -> str:
        return event(error.body)

    def _closing(self, done: Done) -> Iterator[str]:
        self._head |= notices(done)
        for index, choice in enumerate(done.choices):
            if choice.calls:
                for at, call in enumerate(choice.calls):
                    yield self._delta(index, {"tool_calls": [{"index": at, **_tool_call(call)}]})
            elif choice.refusal:
                yield self._delta(index, {"refusal": choice.refusal})
            elif not choice.content:
                yield self._delta(index, {"content": ""})
            yield self._delta(index, {}, choice.finish)
        if self._with_usage:
            yield self._chunk([], _usage(done.usage))
        yield "data: [DONE]\n\n"

    def _delta(self, index: int, delta: dict[str, Any], finish: str | None = None) -> str:
        return self._chunk([{"index": index, "delta": delta, "logprobs": None, "finish_reason": finish}])

    def _chunk(self, choices: list[Any], usage: dict[str, Any] | None = None) -> str:
        chunk = {**self._head, "object": "chat.completion.chunk", "choices": choices}
        return event({**chunk, "usage": usage} if self._with_usage else chunk)


def _message(choice: Choice) -> dict[str, Any]:
    message = {"role": "assistant", "content": choice.content, "refusal": choice.refusal}
    return {**message, "tool_calls": [*map(_tool_call, choice.calls)]} if choice.calls else message


def _tool_call(call: Called) -> dict[str, Any]:
    function = {"name": call.tool, "arguments": to_json(call.arguments)}
    return {"id": call.id, "type": "function", "function": function}


def _usage(usage: Usage) -> dict[str, Any]:
    prompt = usage.tokens_read + usage.tokens_cached
    return {
        "prompt_tokens": prompt,
        "completion_tokens": usage.tokens_generated,
        "total_tokens": prompt + usage.tokens_generated,
        "prompt_tokens_details": {"cached_tokens": usage.tokens_cached},
    }
