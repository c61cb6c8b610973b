"""Where requests and approvals come from: a person at a terminal, or lines on a pipe."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path
from typing import Protocol, cast

from botplan.core.decoding import decode_lines
from botplan.core.files import MAX_TEXT_BYTES

FENCE = '"""'
_KEYS = {"y": True, "n": False, "": False}


class Input(Protocol):
    def request(self) -> str:
        """The next request or command. Raises EOFError when there are no more."""

    def confirm(self, question: str = "Allow?") -> bool: ...


def is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def piped_text() -> Iterable[str]:
    return decode_lines(cast(BufferedIOBase, sys.stdin.buffer), "The piped input", MAX_TEXT_BYTES)


@contextmanager
def without_echo() -> Iterator[None]:
    """What is typed meanwhile appears at the next prompt, rather than in the middle of a reply."""
    if sys.platform == "win32" or not is_terminal():
        yield
        return
    import termios

    before = termios.tcgetattr(sys.stdin)
    termios.tcsetattr(sys.stdin, termios.TCSANOW, [*before[:3], before[3] & ~termios.ECHO, *before[4:]])
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


class Pipe:
    """One request a line. A line that answers an approval with neither yes nor no is the next request."""

    def __init__(self) -> None:
        self._lines = iter(piped_text())
        self._unread: list[str] = []

    def request(self) -> str:
        text = self._unread.pop() if self._unread else next(self._lines, None)
        if text is None:
            raise EOFError
        lines = [text]
        if _is_unfinished(text):
            for line in self._lines:
                lines.append(line)
                if line.rstrip().endswith(FENCE):
                    break
        return unfenced("".join(lines))

    def confirm(self, question: str = "Allow?") -> bool:
        line = next(self._lines, None)
        if line is None:
            raise EOFError
        if (verdict := _verdict(line)) is None:
            self._unread.append(line)
        return bool(verdict)


class Keyboard:
    def __init__(
        self, history: Path | None = None, commands: Iterable[str] = (), current_chat: Callable[[], str] = str
    ) -> None:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.filters import is_searching
        from prompt_toolkit.history import History, InMemoryHistory
        from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
        from prompt_toolkit.output import create_output
        from prompt_toolkit.shortcuts import CompleteStyle

        from botplan.cli.completing import CommandCompleter
        from botplan.cli.history import TypedHistory

        keys = KeyBindings()

        @keys.add("enter", filter=~is_searching)
        def send(event: KeyPressEvent) -> None:
            if _is_unfinished(event.current_buffer.text):
                event.current_buffer.insert_text("\n")
            else:
                event.current_buffer.validate_and_handle()

        @keys.add("escape", "enter")
        def new_line(event: KeyPressEvent) -> None:
            event.current_buffer.insert_text("\n")

        kept: History = InMemoryHistory()
        if history:
            with suppress(OSError):  # a read-only home still has this session's history
                kept = TypedHistory(history, current_chat)
        output = create_output(sys.stderr)
        self._requests: PromptSession[str] = PromptSession(
            ">>> ",
            multiline=True,
            prompt_continuation="... ",
            placeholder=[("fg:ansibrightblack", "Send a message (/help for help)")],
            history=kept,
            key_bindings=keys,
            completer=CommandCompleter(commands),
            complete_while_typing=False,
            complete_style=CompleteStyle.READLINE_LIKE,
            enable_suspend=True,
            output=output,
        )
        self._answers: PromptSession[str] = PromptSession(output=output)

    def request(self) -> str:
        while True:
            try:
                return unfenced(self._requests.prompt())
            except KeyboardInterrupt:
                if not self._requests.default_buffer.text:
                    print("Use Ctrl-D or /bye to leave.", file=sys.stderr)

    def confirm(self, question: str = "Allow?") -> bool:
        self._discard_early_keys()
        while True:
            try:
                verdict = _verdict(self._answers.prompt(f"{question} [y/N] "))
            except (KeyboardInterrupt, EOFError):
                return False
            if verdict is not None:
                return verdict

    def _discard_early_keys(self) -> None:
        """What was typed before the call was shown cannot be an answer to it."""
        from prompt_toolkit.input.typeahead import clear_typeahead

        clear_typeahead(self._answers.input)
        if sys.platform != "win32":
            import termios

            termios.tcflush(sys.stdin, termios.TCIFLUSH)


def _verdict(answer: str) -> bool | None:
    from botplan.language import verdict_in

    return _KEYS.get(answer.strip().lower(), verdict_in(answer))


def _is_unfinished(text: str) -> bool:
    text = text.strip()
    return text.startswith(FENCE) and not text.removeprefix(FENCE).endswith(FENCE)


def unfenced(text: str) -> str:
    text = text.strip()
    return text.removeprefix(FENCE).removesuffix(FENCE).strip("\n") if text.startswith(FENCE) else text
