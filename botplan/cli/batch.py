"""`botplan run --file`: many requests, side by side, with their results in the order of the input."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

from botplan.agent.agent import Agent
from botplan.agent.attachments import Attachment
from botplan.agent.events import Finished
from botplan.agent.result import Result
from botplan.cli.display import Display
from botplan.core.errors import BotplanError
from botplan.core.files import write_atomically
from botplan.core.locks import lock_or_refuse
from botplan.core.private import append
from botplan.core.text import json_line
from botplan.core.transcript import RAN, Step

Fields = dict[str, Any]
Keep = Callable[[Fields], None]
Numbered = Iterable[tuple[int, str]]


def fields_of(result: Result, request: str) -> Fields:
    return {"request": request, **asdict(result)}


def print_json(fields: Fields, stdout: TextIO) -> None:
    stdout.buffer.write(f"{json_line(fields)}\n".encode())
    stdout.buffer.flush()


class Batch:
    def __init__(self, agent: Agent, attached: list[Attachment], workers: int, display: Display) -> None:
        self.went_well = True
        self._agent, self._attached, self._workers, self._display = agent, attached, workers, display
        self._cancel = threading.Event()
        self._keeping = threading.Lock()

    def print_results(self, requests: Iterable[str], stdout: TextIO) -> None:
        early: dict[int, Fields] = {}
        due = 1

        def keep(fields: Fields) -> None:
            nonlocal due
            early[fields["number"]] = fields
            while due in early:
                print_json(early.pop(due), stdout)
                due += 1

        self._run_all(enumerate(requests, 1), keep)

    def save_results(self, requests: Iterable[str], path: Path) -> None:
        """Go on from what the file already holds."""
        listed = dict(enumerate(requests, 1))
        with _results_in(path, listed) as (done, keep):
            left = {n: text for n, text in listed.items() if n not in done or self._is_left_to_do(done[n])}
            if len(left) < len(listed):
                self._display.say(f"{len(listed) - len(left):,} of {len(listed):,} are done already.", "dim")
            self.went_well = not any("error" in done[n] for n in done if n not in left)
            self._run_all(left.items(), keep)

    def _is_left_to_do(self, fields: Fields) -> bool:
        """One that broke off is run again, unless that could repeat a write."""
        reads = {tool.name for tool in self._agent.tools if tool.only_reads}
        broke_off = "error" in fields or fields["status"] == "cancelled"
        return broke_off and all(step["tool"] in reads for step in fields["steps"])

    def _run_all(self, requests: Numbered, keep: Keep) -> None:
        """A worker keeps its own result, so neither a slow request nor a silent stdin holds the others up."""
        free = threading.Semaphore(self._workers)
        faults: list[BaseException] = []

        def work(number: int, request: str) -> None:
            fields = {"number": number, **self._run(request)}
            with self._keeping:
                keep(fields)
                if self._workers > 1:
                    self._display.say(f"{number}: {fields['status']}", "dim")
                if "error" in fields:
                    self._display.error(fields["error"])
                    self.went_well = False

        def ended(future: Future[None]) -> None:
            if fault := future.exception():
                faults.append(fault)
                self._cancel.set()
            free.release()

        with ThreadPoolExecutor(self._workers, "botplan-worker") as pool:
            try:
                for number, request in requests:
                    free.acquire()
                    if faults:
                        raise faults[0]
                    pool.submit(work, number, request).add_done_callback(ended)
                for _ in range(self._workers):
                    free.acquire()
            except KeyboardInterrupt:
                self._cancel.set()
                raise
        if faults:
            raise faults[0]

    def _run(self, request: str) -> Fields:
        """A request that raises gets its line too, with the calls that it had made by then."""
        chat, display = self._agent.chat(), self._display if self._workers == 1 else None
        try:
            with closing(chat.stream(request, attach=self._attached, cancel=self._cancel)) as events:
                if display:
                    display.say(f">>> {request}", "dim")
                for event in events:
                    if display:
                        display.show(event)
            assert isinstance(event, Finished)
            return fields_of(event.result, request)
        except BotplanError as error:
            ran = [entry for entry in chat.transcript if isinstance(entry, Step) and entry.outcome in RAN]
            return fields_of(Result("", "failed", ran), request) | {"error": str(error)}
        finally:
            if display:
                display.settle()


@contextmanager
def _results_in(path: Path, requests: dict[int, str]) -> Iterator[tuple[dict[int, Fields], Keep]]:
    """A result is added as soon as it is there, so that a kill loses none. The order is made at the end."""
    path = path.resolve()

    def keep(fields: Fields) -> None:
        append(path, f"{json_line(fields)}\n".encode())
        done[fields["number"]] = fields

    def put_in_order() -> None:
        write_atomically(path, "".join(f"{json_line(done[number])}\n" for number in sorted(done)))

    if path.exists() and not path.is_file():
        raise BotplanError(f"{path} is not an ordinary file. Give --results a file.")
    try:
        with lock_or_refuse(path.with_name(f".{path.name}.lock"), f"writing {path}"):
            done = _saved(path, requests) if path.exists() else {}
            put_in_order()
            try:
                yield done, keep
            finally:
                put_in_order()
    except OSError as error:
        raise BotplanError(f"Cannot use {path}: {error.strerror or error}.") from error


def _saved(path: Path, requests: dict[int, str]) -> dict[int, Fields]:
    done = {}
    with path.open("rb") as file:
        for place, line in enumerate(file, 1):
            try:
                fields = json.loads(line)
                fits = requests[fields["number"]] == fields["request"] and {"status", "steps"} <= {*fields}
            except (ValueError, LookupError, TypeError) as error:
                is_torn = not line.endswith(b"\n") and b'{"number": '.startswith(line[:11])
                if is_torn and isinstance(error, ValueError):  # by a kill
                    break
                fits = False
            if not fits:
                raise BotplanError(
                    f"Line {place} of {path} is not a result of these requests. Give --results a new file."
                )
            done[fields["number"]] = fields
    return done
