"""OpenAI messages as a conversation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from botplan.core.text import shorten
from botplan.server.errors import ApiError
from botplan.server.history import Asked, Called, Item, Replied
from botplan.server.offers import answer_text, is_answer_tool, read_data
from botplan.server.request import MAX_MESSAGES, ChatMessage, ToolCall
from botplan.tools.failures import failure_in
from botplan.tools.function_results import to_data

GO_ON = "Go on."
_MOST_CALLS_IN_A_ROW = 128  # all stay in the prompt until their request is answered
_RETRY = "Fix the errors and try again."  # how pydantic-ai sends an answer back
_CALLS = TypeAdapter(list[ToolCall])


def system_text(messages: Sequence[ChatMessage]) -> str:
    return "\n\n".join(m.content.strip() for m in messages if m.role in ("system", "developer")).strip()


def read_conversation(messages: Sequence[ChatMessage]) -> list[Item]:
    """Starts with the user. No role speaks twice in a row."""
    items: list[Item] = []
    in_a_row = 0
    for item in _items(messages):
        last = items[-1] if items else None
        if last and not isinstance(item, Called) and type(item) is type(last):
            items[-1] = replace(last, text=f"{last.text}\n\n{item.text}".strip())
        elif isinstance(last, Replied) and isinstance(item, Called):
            items[-1] = item  # words that only announce a call
        else:
            items.append(item)
        in_a_row = in_a_row + 1 if isinstance(item, Called) else 0
        if in_a_row > _MOST_CALLS_IN_A_ROW:
            raise ApiError(f"More than {_MOST_CALLS_IN_A_ROW} calls follow one user message.", "messages")
        if len(items) > MAX_MESSAGES:
            raise ApiError(f"There are more than {MAX_MESSAGES} messages and calls.", "messages")
    return items if items and isinstance(items[0], Asked) else [Asked("" if items else GO_ON), *items]


def _items(messages: Sequence[ChatMessage]) -> Iterator[Item]:
    spoken = [(at, m) for at, m in enumerate(messages) if m.role not in ("system", "developer")][::-1]
    while spoken:
        at, message = spoken.pop()
        text = (message.content or message.refusal).strip()
        if message.role == "tool":
            raise ApiError(
                "A message with role 'tool' must answer one of the 'tool_calls' just before it.",
                f"messages[{at}].role",
            )
        if message.role == "user":
            yield Asked(text)
        elif message.tool_calls:
            results = []
            while spoken and spoken[-1][1].role == "tool":
                results.append(spoken.pop()[1])
            yield from _answered_calls(message.tool_calls, results, at)
        elif spoken and spoken[-1][1].role == "user" and (calls := _printed_calls(text)):
            yield from _printed_steps(calls, spoken.pop()[1].content.strip())
        elif text:
            yield Replied(text)


def _called(call: ToolCall, result: str) -> Called:
    written = call.function.arguments
    arguments: Any = read_data(written.strip()) if isinstance(written, str) else to_data(written)
    return Called(
        call.id, call.function.name, arguments if isinstance(arguments, dict) else {}, result.strip()
    )


def _answered_calls(calls: Sequence[ToolCall], results: list[ChatMessage], at: int) -> Iterator[Item]:
    """Results are matched by id, and in their order where the ids are all alike."""
    for call in calls:
        result = next((result for result in results if result.tool_call_id == call.id), None)
        if result is None:
            raise ApiError(
                "A message with 'tool_calls' must be followed by a 'tool' message for each call. "
                f"None has the tool_call_id {shorten(call.id, 80)!r}.",
                f"messages[{at}].tool_calls",
            )
        results.remove(result)
        called = _called(call, result.content)
        if not is_answer_tool(called.tool):
            yield called
            continue
        yield Replied(answer_text(called.arguments).strip())
        if called.text.endswith(_RETRY) or failure_in(read_data(called.text)):
            yield Asked(called.text)
    if results:
        unknown = shorten(results[0].tool_call_id, 80)
        raise ApiError(f"No call awaits a result with the tool_call_id {unknown!r}.", f"messages[{at}]")


def _printed_calls(text: str) -> list[ToolCall]:
    """smolagents sends its calls back as text, and their results as the user's next message."""
    _, label, printed = text.rpartition("Calling tools:\n")
    try:
        return _CALLS.validate_python(read_data(printed)) if label else []
    except ValidationError:
        return []


def _printed_steps(calls: Sequence[ToolCall], following: str) -> Iterator[Item]:
    called = _called(calls[-1], following.removeprefix("Observation:"))  # it is sent one call at a time
    if is_answer_tool(called.tool):
        answer = answer_text(called.arguments).strip()
        yield Replied(answer)
        yield Asked(called.text.removeprefix(answer).strip().removeprefix("New task:").strip())
    else:
        yield called
