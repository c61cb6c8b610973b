"""What Tab offers at the prompt."""

from collections.abc import Iterable

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter, WordCompleter
from prompt_toolkit.document import Document

_ATTACH = "/attach "


class CommandCompleter(Completer):
    def __init__(self, commands: Iterable[str]) -> None:
        self._commands = WordCompleter(list(commands), sentence=True)
        self._paths = PathCompleter(expanduser=True)

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        typed = document.text_before_cursor
        if typed.startswith(_ATTACH):
            return self._paths.get_completions(Document(typed.removeprefix(_ATTACH)), complete_event)
        return self._commands.get_completions(document, complete_event)
