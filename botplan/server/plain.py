"""A conversation as the bare model sees it: the messages that fit its context."""

from collections.abc import Sequence
from dataclasses import replace

from botplan.core.text import shorten, to_json
from botplan.engines.engine import Engine, Message
from botplan.server.history import Asked, Called, Item

CHARACTERS_A_TOKEN = 16  # at the very most
_MARKUP_TOKENS = 8  # an allowance for the template's text around a message
_LONGEST_RESULT = 1500  # characters


def messages_of(conversation: Sequence[Item]) -> list[Message]:
    """They alternate, from the user's to the user's. A result joins the request that it served."""
    messages: list[Message] = []
    for item in conversation:
        text = item.text
        if isinstance(item, Called):
            text = f"[{item.tool} {to_json(item.arguments)} returned: {shorten(text, _LONGEST_RESULT)}]"
        message = Message("user" if isinstance(item, Asked | Called) else "assistant", text)
        if messages and messages[-1].role == message.role:
            message = replace(message, content=f"{messages.pop().content}\n{text}")
        messages.append(message)
    return messages


def first_shown(messages: Sequence[Message], engine: Engine, room: int, beside: str) -> int:
    """Where the messages begin that fit in `room` tokens, along with the text `beside`.

    When the room runs out, half of it is freed at once, so that most requests find their prompt cached.
    """
    room -= _size(beside, engine)
    sizes = [_size(message.content, engine) for message in messages]
    start = used = 0
    for at, size in enumerate(sizes):
        used += size
        if used > room and messages[at].role == "user":
            while start < at and used > room // 2:
                used -= sizes[start] + sizes[start + 1]
                start += 2
    return start


def _size(text: str, engine: Engine) -> int:
    return engine.count_tokens(text[: CHARACTERS_A_TOKEN * engine.context_size]) + _MARKUP_TOKENS
