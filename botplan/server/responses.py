"""A request of the Responses API, as the chat completion request that it amounts to."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from cachetools import LRUCache
from pydantic import Field, field_validator

from botplan.core.text import shorten
from botplan.engines.prompts import Adjustments
from botplan.server.errors import ApiError
from botplan.server.request import (
    MAX_MESSAGES,
    MAX_TOOLS,
    BaseChoice,
    ChatMessage,
    ChatRequest,
    Function,
    Name,
    Part,
    Text,
    read_body,
    validated,
)

MOST_KEPT_CHARACTERS = 32_000_000
_LEAST_COUNTED = 1000  # characters for each entry, which bounds their number too
_UNSUPPORTED = {
    "conversation": "Send the history in input, or give previous_response_id.",
    "background": "Wait for the response, or stream it.",
    "prompt": "Send its text in instructions.",
    "top_logprobs": "This server gives no log probabilities.",
}
_OWN_TERMS = {"messages": "input", "response_format": "text.format", "tools": "tools"}
_SHARED = ("parallel_tool_calls", "stream", "temperature", "top_p", "top_k", "seed", *vars(Adjustments()))
_ItemType = Literal["message", "function_call", "function_call_output", "item_reference", "reasoning"]


class _Item(Part):
    type: _ItemType = "message"
    id: Text = ""
    role: Literal["system", "developer", "user", "assistant"] | None = None
    content: str | list[Any] | None = None
    call_id: Text = ""
    name: Name | None = None
    arguments: Text = ""
    output: Text = ""


class _Tool(Function):
    type: Literal["function"]


class _Choice(BaseChoice):
    name: Name | None = None
    mode: Literal["auto", "required"] = "auto"
    tools: list[_Tool] = Field(default=[], max_length=MAX_TOOLS)


class _TextOptions(Part):
    format: dict[str, Any] | None = None


class ResponsesRequest(Part):
    input: list[_Item] = Field([], max_length=MAX_MESSAGES)
    instructions: Text = ""
    previous_response_id: Text = ""
    store: bool = True
    tools: list[_Tool] = Field(default=[], max_length=MAX_TOOLS)
    tool_choice: _Choice = _Choice(type="auto")
    text: _TextOptions = _TextOptions()
    max_output_tokens: int | None = Field(None, ge=1)

    @field_validator("input", mode="before")
    @classmethod
    def _as_items(cls, value: Any) -> Any:
        return [{"role": "user", "content": value}] if isinstance(value, str) else value

    @field_validator("tools", mode="before")
    @classmethod
    def _only_functions(cls, tools: Any) -> Any:
        for tool in tools if isinstance(tools, list) else ():
            if isinstance(tool, dict) and (kind := tool.get("type")) != "function":
                raise ValueError(f"this server takes only function tools, not {shorten(repr(kind), 40)}")
        return tools


class Kept:
    """The messages behind the latest responses and their items, by id. They are in memory only."""

    def __init__(self) -> None:
        self._entries: LRUCache[str, Sequence[ChatMessage]] = LRUCache(MOST_KEPT_CHARACTERS, _size)
        self._lock = threading.Lock()

    def put(self, key: str, messages: Sequence[ChatMessage]) -> None:
        with self._lock, suppress(ValueError):  # one that is over the whole limit is not kept
            self._entries[key] = messages

    def get(self, key: str, param: str) -> Sequence[ChatMessage]:
        with self._lock:
            if key in self._entries:
                return self._entries[key]
        raise ApiError(
            f"{shorten(key, 80)!r} is not known. The server keeps only its latest responses, in memory, and "
            "none that was made with store=false. Send the whole history in 'input'.",
            param,
            "previous_response_not_found",
        )


def _size(messages: Sequence[ChatMessage]) -> int:
    return _LEAST_COUNTED + sum(len(message.model_dump_json()) for message in messages)


def read_responses_request(body: bytes, kept: Kept) -> tuple[ResponsesRequest, ChatRequest]:
    """The chat request's first message holds the instructions, which a later response does not inherit."""
    data = read_body(body, _UNSUPPORTED)
    request = validated(ResponsesRequest, data)
    earlier = request.previous_response_id
    messages: list[ChatMessage] = []
    for message in kept.get(earlier, "previous_response_id") if earlier else ():
        _add(messages, message)
    for at, item in enumerate(request.input):
        where = f"input[{at}]"
        for message in kept.get(item.id, where) if item.type == "item_reference" else _messages(item, where):
            _add(messages, message)
    if not (messages or request.instructions):
        raise ApiError.missing("input")
    choice, form = request.tool_choice, request.text.format or {"type": "text"}
    chat = {
        **{key: data[key] for key in _SHARED if key in data},
        "messages": [ChatMessage(role="system", content=request.instructions), *messages],
        "tools": _as_chat_tools(request.tools),
        "tool_choice": {
            "type": choice.type,
            "function": {"name": choice.name} if choice.name else None,
            "allowed_tools": {"mode": choice.mode, "tools": _as_chat_tools(choice.tools)},
        },
        "response_format": {"type": form.get("type"), "json_schema": form},
        "max_tokens": request.max_output_tokens,
    }
    return request, validated(ChatRequest, chat)


def in_own_terms(error: ApiError) -> ApiError:
    """The error, with its field as the Responses API names it."""
    field = (error.param or "").partition(".")[0].partition("[")[0]
    error.param = _OWN_TERMS.get(field, error.param)
    return error


def messages_for(item: dict[str, Any]) -> Sequence[ChatMessage]:
    """An item of the server's own output, as it would be read if the client sent it back."""
    return _messages(_Item.model_validate(item), "output")


def _messages(item: _Item, param: str) -> Sequence[ChatMessage]:
    if item.type == "reasoning":
        return []
    if item.type == "function_call_output":
        return [ChatMessage(role="tool", tool_call_id=item.call_id, content=item.output)]
    if not getattr(item, needed := "role" if item.type == "message" else "name"):
        raise ApiError.missing(f"{param}.{needed}")
    if item.type == "message":
        return [validated(ChatMessage, {"role": item.role, "content": item.content}, param)]
    call = {"id": item.call_id, "function": {"name": item.name, "arguments": item.arguments}}
    return [validated(ChatMessage, {"role": "assistant", "tool_calls": [call]})]


def _add(messages: list[ChatMessage], message: ChatMessage) -> None:
    """The calls of one turn, and the words beside them, are one message."""
    last = messages[-1] if messages else message
    if messages and last.role == message.role == "assistant" and (last.tool_calls or message.tool_calls):
        calls = [*(messages.pop().tool_calls or ()), *(message.tool_calls or ())]
        message = validated(ChatMessage, {"role": "assistant", "tool_calls": calls}, "messages")
    messages.append(message)


def _as_chat_tools(tools: Sequence[_Tool]) -> list[dict[str, Any]]:
    return [{"type": "function", "function": tool} for tool in tools]
