"""A process for each configuration, so that peak memory is its own and a crash ends nothing else."""

import multiprocessing
import os
import re
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from botplan.bench.results import Record
from botplan.bench.strategies import open_engine
from botplan.bench.suite import Answer, Item, Player, Question, Strategy, Suite
from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.sandbox.interface import Assistant, Environment, Turn

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    suite: Suite
    items: tuple[Item, ...]
    strategy: Strategy
    model: Path
    user_model: Path | None
    home: Home


class StartError(BotplanError):
    """The worker did not get as far as its first case."""


def work_through(job: Job) -> Generator[tuple[Item, Record], None, None]:
    """Yield each case as it ends. If the process dies, that is the current case's error, and the last."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(job, sender, time.time()), daemon=True)
    process.start()
    sender.close()

    def receive() -> Any:
        try:
            return receiver.recv()
        except (EOFError, OSError):
            process.join()
            return f"The process crashed or ran out of memory (exit status {process.exitcode})."

    try:
        if fault := receive():
            raise StartError(fault)
        for item in job.items:
            record = receive()
            if isinstance(record, str):
                yield item, Record(error=record)
                return
            yield item, record
        process.join(timeout=5)
    finally:
        process.kill()
        process.join()
        receiver.close()


def _work(job: Job, sender: Connection, launched_at: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    warnings.simplefilter("ignore")
    with ExitStack() as stack:
        try:
            current = {item.fingerprint for item in job.suite.items()}
            if changed := [item.id for item in job.items if item.fingerprint not in current]:
                raise BotplanError(f"The case {changed[0]} was edited during the run. Run again.")
            startup_seconds = max(0.0, time.time() - launched_at)
            player = stack.enter_context(job.strategy.open(job.model, job.home))
            user = stack.enter_context(open_engine(job.user_model, job.home)) if job.user_model else None
        except Exception as error:
            sender.send(_explain(error))
            return
        sender.send("")
        since = time.perf_counter() - startup_seconds
        for item in job.items:
            timed = _TimedPlayer(player)
            user_before = getattr(user, "native_seconds", 0.0)
            try:
                outcome, fault = job.suite.play(item, timed, user), ""
            except Exception as error:
                outcome, fault = None, _explain(error)
            now = time.perf_counter()
            harness = now - since - timed.seconds - (getattr(user, "native_seconds", 0.0) - user_before)
            since = now
            sender.send(Record(outcome, fault, timed.seconds, harness, _peak_memory()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _explain(error: Exception) -> str:
    if isinstance(error, BotplanError):
        return str(error) or type(error).__name__
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})"


class _TimedPlayer:
    def __init__(self, player: Player) -> None:
        self._player = player
        self.seconds = 0.0

    def assistant(self, environment: Environment) -> Assistant:
        return _TimedAssistant(self, self.timed(self._player.assistant, environment))

    def answer(self, question: Question) -> Answer:
        return self.timed(self._player.answer, question)

    def timed(self, function: Callable[[Any], T], argument: Any) -> T:
        started = time.perf_counter()
        try:
            return function(argument)
        finally:
            self.seconds += time.perf_counter() - started


@dataclass(frozen=True)
class _TimedAssistant:
    player: _TimedPlayer
    assistant: Assistant

    def respond(self, text: str) -> Turn:
        return self.player.timed(self.assistant.respond, text)


def _peak_memory() -> int:
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    # On Linux, getrusage starts a new process off at its parent's peak.
    with suppress(OSError):
        if match := re.search(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes()):
            return int(match[1]) * 1024
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
