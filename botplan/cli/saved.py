"""Naming, finding and listing saved chats."""

import secrets

from botplan.agent.store import ChatStore
from botplan.core.errors import BotplanError


def new_chat_name() -> str:
    return secrets.token_hex(4)


def find_chat(store: ChatStore, name: str, other_than: str | None = None) -> str:
    """The chat whose name is, or alone begins with, `name`. With no name, the latest."""
    names = [summary.name for summary in store.list()]
    if name in names:
        return name
    matches = [known for known in names if known.startswith(name) and known != other_than]
    if len(matches) == 1 or (matches and not name):
        return matches[0]
    if not name:
        raise BotplanError(f"There is no chat to resume in {store.path.parent}. `botplan` starts a new one.")
    problem = "Several chats have names that begin with" if matches else "There is no saved chat named"
    raise BotplanError(f"{problem} {name!r}. `botplan chat --list` shows the names.")


def chat_rows(store: ChatStore) -> list[tuple[str, ...]]:
    return [(chat.name, f"{chat.updated_at:%Y-%m-%d %H:%M}", chat.title) for chat in store.list()]
