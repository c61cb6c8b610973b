"""A process for each configuration, so that peak memory is its own and a crash ends nothing else."""

import os
import pickle
import re
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

from botplan.bench.results import Record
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
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-c", _PROGRAM]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdin and process.stdout
        jobs, results = process.stdin, process.stdout

        def receive() -> Any:
            try:
                return pickle.load(results)
            except (EOFError, pickle.UnpicklingError):
                return f"The process crashed or ran out of memory (exit status {process.wait()})."

        try:
            with suppress(BrokenPipeError):
                _send(jobs, (job, time.time()))
            if fault := receive():
                raise StartError(fault)
            for item in job.items:
                record = receive()
                if isinstance(record, str):
                    yield item, Record(error=record)
                    return
                yield item, record
        finally:
            process.kill()
            with suppress(BrokenPipeError):
                jobs.close()


def serve(jobs: IO[bytes], results: IO[bytes]) -> None:
    """The worker's side. It sends why it cannot start, or an empty string and then a record for each case."""
    job, launched_at = pickle.load(jobs)
    threading.Thread(target=_end_with_parent, args=(jobs.fileno(),), daemon=True).start()
    _work(job, partial(_send, results), launched_at)


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _work(job: Job, send: Callable[[Record | str], None], launched_at: float) -> None:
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
            send(Record(outcome, fault, timed.seconds, harness, _peak_memory()))


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)  # returns when the parent's end closes, even if it was killed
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
