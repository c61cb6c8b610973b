"""Responses and their streamed events, in OpenAI's shapes."""

import secrets
import time
from collections.abc import Iterator
from itertools import count
from typing import Any

from botplan.core.text import to_json
from botplan.core.usage import Usage
from botplan.server.completing import Choice, Done, Piece, Update
from botplan.server.errors import ApiError
from botplan.server.responses import Kept, messages_for, read_responses_request
from botplan.server.wire import STILL_READING, event, notices

_Data = dict[str, Any]


class ResponsesWire:
    """For one request."""

    def __init__(self, body: bytes, model: str, kept: Kept) -> None:
        asked, self.request = read_responses_request(body, kept)
        self._kept = kept if asked.store else None
        self._message_id, self._is_open, self._numbers = _new_id("msg"), False, count()
        choice = asked.tool_choice.model_dump(exclude_unset=True)
        self._head: _Data = {
            "id": _new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "model": model,
            "status": "in_progress",
            "output": [],
            "error": None,
            "incomplete_details": None,
            "instructions": asked.instructions or None,
            "previous_response_id": asked.previous_response_id or None,
            "max_output_tokens": asked.max_output_tokens,
            "text": {"format": asked.text.format or {"type": "text"}},
            "tools": [{**tool.model_dump(), "strict": True} for tool in asked.tools],
            "tool_choice": choice if len(choice) > 1 else choice["type"],
            **self.request.model_dump(include={"parallel_tool_calls", "temperature", "top_p"}),
        }

    def completion(self, done: Done) -> _Data:
        (choice,) = done.choices
        status = "incomplete" if choice.finish == "length" else "completed"
        output = [self._message(status, [_part(choice)])] if choice.content or not choice.calls else []
        for call in choice.calls:
            called = {"call_id": call.id, "name": call.tool, "arguments": to_json(call.arguments)}
            output.append({"id": _new_id("fc"), "type": "function_call", "status": status, **called})
        if kept := self._kept:
            messages = self.request.messages[1:]
            for item in output:
                kept.put(item["id"], own := messages_for(item))
                messages += own
            kept.put(self._head["id"], messages)
        return {
            **self._head,
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if status == "incomplete" else None,
            "output": output,
            "usage": _usage(done.usage),
            **notices(done),
        }

    def opening(self) -> str:
        return "".join(self._event(kind, response=self._head) for kind in ("created", "in_progress"))

    def events(self, update: Update) -> str:
        if isinstance(update, Piece):
            opening = self._open(_part(Choice("stop")))
            return opening + self._on_part("output_text.delta", delta=update.text, logprobs=[])
        return "".join(self._closing(update)) if isinstance(update, Done) else STILL_READING

    def failure(self, error: ApiError) -> str:
        """Clients look for the cause both in the event itself and under `error`."""
        data = {**error.body["error"], **error.body, "type": "error", "sequence_number": next(self._numbers)}
        return f"event: error\n{event(data)}"

    def _closing(self, done: Done) -> Iterator[str]:
        response = self.completion(done)
        for index, item in enumerate(response["output"]):
            yield from self._end_message(item) if item["type"] == "message" else self._call(item, index)
            yield self._event("output_item.done", output_index=index, item=item)
        yield self._event(response["status"], response=response)

    def _end_message(self, item: _Data) -> Iterator[str]:
        (part,) = item["content"]
        if "refusal" in part:
            yield self._open({**part, "refusal": ""})
            yield self._on_part("refusal.delta", delta=part["refusal"])
            yield self._on_part("refusal.done", refusal=part["refusal"])
        else:
            yield self._open({**part, "text": ""})
            yield self._on_part("output_text.done", text=part["text"], logprobs=[])
        yield self._on_part("content_part.done", part=part)

    def _call(self, item: _Data, index: int) -> Iterator[str]:
        begun, where = {**item, "arguments": "", "status": "in_progress"}, {"output_index": index}
        yield self._event("output_item.added", **where, item=begun)
        where["item_id"], arguments = item["id"], item["arguments"]
        yield self._event("function_call_arguments.delta", **where, delta=arguments)
        yield self._event("function_call_arguments.done", **where, name=item["name"], arguments=arguments)

    def _open(self, part: _Data) -> str:
        if self._is_open:
            return ""
        self._is_open = True
        added = self._event("output_item.added", output_index=0, item=self._message("in_progress", []))
        return added + self._on_part("content_part.added", part=part)

    def _message(self, status: str, content: list[_Data]) -> _Data:
        message = {"id": self._message_id, "type": "message", "role": "assistant"}
        return {**message, "status": status, "content": content}

    def _on_part(self, kind: str, **fields: Any) -> str:
        return self._event(kind, item_id=self._message_id, output_index=0, content_index=0, **fields)

    def _event(self, kind: str, **fields: Any) -> str:
        data = {"type": f"response.{kind}", "sequence_number": next(self._numbers), **fields}
        return f"event: response.{kind}\n{event(data)}"


def _new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(16)}"


def _part(choice: Choice) -> _Data:
    if choice.refusal:
        return {"type": "refusal", "refusal": choice.refusal}
    return {"type": "output_text", "text": choice.content or "", "annotations": [], "logprobs": []}


def _usage(usage: Usage) -> _Data:
    prompt = usage.tokens_read + usage.tokens_cached
    return {
        "input_tokens": prompt,
        "input_tokens_details": {"cached_tokens": usage.tokens_cached, "cache_write_tokens": 0},
        "output_tokens": usage.tokens_generated,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": prompt + usage.tokens_generated,
    }
