"""The files that wait for a chat's next message."""

from collections.abc import Callable, Iterable
from pathlib import Path

from botplan.agent.attachments import Attachment, attachments_of
from botplan.cli.display import Display
from botplan.cli.paths import files_in, path_of
from botplan.core.errors import BotplanError


class Tray:
    def __init__(self, display: Display) -> None:
        self.waiting: dict[Path, Attachment] = {}
        self._display = display
        self._settled: set[tuple[Path, int]] = set()  # attached or declined, as they were then

    def add(self, paths: Iterable[Path]) -> None:
        read = {path: Attachment.from_file(path) for path in paths}
        waiting = self.waiting | {_version(path)[0]: file for path, file in read.items()}
        attachments_of(waiting.values())  # past the limit, every later message would be refused
        self.waiting = waiting
        self._settled.update(map(_version, read))

    def attach(self, argument: str) -> None:
        if argument == "off":
            self.clear()
        elif argument:
            files, is_all = files_in(argument)
            self.add(files if is_all else [path_of(argument)])
        self.show()

    def show(self) -> None:
        names = ", ".join(file.name for file in self.waiting.values())
        self._display.say(f"Your next message takes along: {names}" if names else "No file is waiting.")

    def offer(self, message: str, confirm: Callable[[str], bool], readable: list[Path]) -> bool:
        """Ask once about the files that a message names. Returns whether there is a request to send.

        The assistant opens those in the `readable` folders itself.
        """
        named, is_all = files_in(message)
        files = [path for path in named if is_all or not self._is_known(path, readable)]
        if not files:
            return True
        self._display.table([(str(path.absolute()),) for path in files])
        if not confirm("Attach?"):
            self._settled.update(map(_version, files))
            return True
        try:
            self.add(files)
        except BotplanError as error:
            raise BotplanError(f"{error} Your message was not sent; Up brings it back.") from error
        if is_all:
            self.show()
        return not is_all

    def clear(self) -> None:
        self.waiting = {}
        self.forget_answers()

    def forget_answers(self) -> None:
        self._settled.clear()

    def _is_known(self, path: Path, readable: list[Path]) -> bool:
        is_readable = any(path.resolve().is_relative_to(folder.expanduser().resolve()) for folder in readable)
        return is_readable or _version(path) in self._settled


def _version(path: Path) -> tuple[Path, int]:
    path = path.expanduser().resolve()
    return path, path.stat().st_mtime_ns
