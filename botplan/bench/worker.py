"""Processes for each configuration, so that peak memory is its own and a crash ends nothing else."""

import os
import pickle
import re
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, TypeVar

from botplan.bench.results import CaseRecord
from botplan.bench.strategies import open_engine
from botplan.bench.suite import Answer, Item, Player, Question, Strategy, Suite
from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.sandbox.interface import Assistant, Environment, Turn

# Not multiprocessing, which would run the caller's main script again. Ctrl-C is left to the parent,
# and the pipes are moved to where a tool's print() or input() cannot reach them.
_PROGRAM = """
import os, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
jobs, results = open(os.dup(0), "rb"), open(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
from botplan.bench.worker import serve
serve(jobs, results)
"""

T = TypeVar("T")


@dataclass(frozen=True)
class WorkerJob:
    suite: Suite
    items: tuple[Item, ...]
    strategy: Strategy
    model: Path | str
    user_model: Path | str | None
    home: Home


class StartError(BotplanError):
    """The worker did not get as far as its first case."""


def work_through(job: WorkerJob, workers: int = 1) -> Generator[tuple[Item, CaseRecord], None, None]:
    """Yield each case as it ends. If a process dies, that is its current case's error, and its last."""
    waiting, workers = deque(job.items), min(workers, len(job.items))
    ended: SimpleQueue[tuple[Item, CaseRecord] | Exception | None] = SimpleQueue()

    def supervise(process: "subprocess.Popen[bytes]") -> None:
        try:
            _hand_out(job, waiting, process, lambda item, record: ended.put((item, record)))
            ended.put(None)
        except Exception as error:
            ended.put(error)

    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-c", _PROGRAM]
    with ExitStack() as stack:
        for _ in range(workers):
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
            )
            stack.enter_context(suppress(BrokenPipeError))
            stack.enter_context(process)
            supervisor = threading.Thread(target=supervise, args=(process,), daemon=True)
            supervisor.start()
            stack.callback(supervisor.join)
            stack.callback(process.kill)
        for _ in range(workers):
            while (news := ended.get()) is not None:
                if isinstance(news, Exception):
                    raise news
                yield news[0], replace(news[1], workers=workers)


def _hand_out(
    job: WorkerJob,
    waiting: deque[Item],
    process: "subprocess.Popen[bytes]",
    report: Callable[[Item, CaseRecord], None],
) -> None:
    """Give one process the next waiting case whenever it is free."""

    def exchange(message: Any) -> Any:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            _send(process.stdin, message)
        try:
            return pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError):
            return f"The process crashed or ran out of memory (exit status {process.wait()})."

    if fault := exchange((job, time.time())):
        raise StartError(fault)
    while True:
        try:
            item = waiting.popleft()
        except IndexError:
            return
        record = exchange(item)
        if isinstance(record, str):
            report(item, CaseRecord(error=record))
            return
        report(item, record)


def serve(jobs: IO[bytes], results: IO[bytes]) -> None:
    """The worker's side. It sends why it cannot start, or an empty string and then a record for each case."""
    job, launched_at = pickle.load(jobs)
    items: SimpleQueue[Item] = SimpleQueue()
    threading.Thread(target=_listen, args=(jobs, items.put), daemon=True).start()
    _work(job, iter(items.get, None), partial(_send, results), launched_at)
    os._exit(1)  # it could not start, and an orderly exit would wait for the listener's pipe


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _work(
    job: WorkerJob, items: Iterable[Item], send: Callable[[CaseRecord | str], None], launched_at: float
) -> None:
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
            send(_explain(error))
            return
        send("")
        since = time.perf_counter() - startup_seconds
        for item in items:
            timed = _TimedPlayer(player)
            user_before = getattr(user, "native_seconds", 0.0)
            try:
                outcome, fault = job.suite.play(item, timed, user), ""
            except Exception as error:
                outcome, fault = None, _explain(error)
            now = time.perf_counter()
            harness = now - since - timed.seconds - (getattr(user, "native_seconds", 0.0) - user_before)
            since = now
            send(CaseRecord(outcome, fault, timed.seconds, harness, _peak_memory()))


def _listen(jobs: IO[bytes], put: Callable[[Item], None]) -> None:
    try:
        while True:
            put(pickle.load(jobs))
    finally:  # the parent's end has closed, even if it was killed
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
