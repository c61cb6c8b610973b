"""A conversation: turns that share a history."""

import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from botplan.agent.attachments import Attachable, attachments_of
from botplan.agent.config import AgentConfig
from botplan.agent.events import Event, Finished
from botplan.agent.history import History, dump_history, load_history
from botplan.agent.loop import Loop
from botplan.agent.result import Result
from botplan.agent.session import Session
from botplan.agent.store import AlreadySettledError, ChatStore
from botplan.agent.turn import Turn
from botplan.core.errors import BotplanError
from botplan.core.secrets import without_secrets
from botplan.core.text import well_formed
from botplan.core.transcript import Entry, Request, Step
from botplan.core.waiting import wait_for
from botplan.engines.engine import Message
from botplan.engines.typed import OutputType
from botplan.language import verdict_in


class Chat:
    """Made by `Agent.chat`. A named chat is saved after every step."""

    def __init__(
        self,
        config: AgentConfig,
        clock: Callable[[], datetime],
        name: str | None = None,
        store: ChatStore | None = None,
        *,
        history: History | None = None,
        save: Callable[[str], object] | None = None,
    ) -> None:
        self.name = name
        self._config = config
        self._clock = clock
        self._store = store
        self._save_json = save
        self._entries: list[Entry] = store.load(name) if store and name else []
        if history is not None:
            self._entries = load_history(history)
        self._saved = len(self._entries)
        self._output: Any = None
        self._lock = threading.Lock()
        self._running_on: int | None = None

    @property
    def transcript(self) -> list[Entry]:
        return list(self._entries)

    @property
    def pending(self) -> Step | None:
        """The call that awaits approval, if the chat is paused at one."""
        last = self._entries[-1] if self._entries else None
        return last if isinstance(last, Step) and last.outcome == "pending" else None

    def send(
        self,
        text: str,
        output: Any = None,
        *,
        attach: Iterable[Attachable] = (),
        deps: Any = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Make a request, or answer a question. A plain yes or no also answers a call for approval."""
        return _result_of(self.stream(text, output, attach=attach, deps=deps, cancel=cancel))

    def stream(
        self,
        text: str,
        output: Any = None,
        *,
        attach: Iterable[Attachable] = (),
        deps: Any = None,
        cancel: threading.Event | None = None,
    ) -> Generator[Event, None, None]:
        if not isinstance(text, str) or not text.strip():
            raise BotplanError("The request is empty. Give it as text.")
        self._require(output, deps)
        files = attachments_of(attach)
        with self._one_at_a_time():
            verdict = verdict_in(text) if self.pending and not files else None
            if verdict is None:
                sent_at = self._clock().isoformat(timespec="seconds")
                request = Request(without_secrets(well_formed(text.strip())), sent_at, files)
                for view in self._config.views:
                    view.require_room_for(request)
                if self.pending:
                    list(self._turn(False, cancel, deps))
                self._entries.append(request)
                self._output = output
                self._save()
            result = yield from self._turn(verdict, cancel, deps, output)
        yield Finished(result)  # after the lock is released: a consumer may well stop here

    def approve(self, allowed: bool = True, *, output: Any = None, deps: Any = None) -> Result:
        """Run the pending call, or refuse it, and go on. A resumed chat needs its `output` type again."""
        return _result_of(self.stream_approval(allowed, output=output, deps=deps))

    def stream_approval(
        self,
        allowed: bool = True,
        cancel: threading.Event | None = None,
        *,
        output: Any = None,
        deps: Any = None,
    ) -> Generator[Event, None, None]:
        if not isinstance(allowed, bool):
            raise BotplanError(f"Approve with True or False, not {allowed!r}.")
        self._require(output, deps)
        with self._one_at_a_time():
            if not self.pending:
                raise BotplanError("No call awaits approval in this chat.")
            result = yield from self._turn(allowed, cancel, deps, output)
        yield Finished(result)

    def to_json(self) -> str:
        """The history, a pending call included, for `Agent.chat(history=...)`."""
        return dump_history(self.transcript)

    def undo(self) -> list[Entry]:
        """Take the last request and all that followed it out of the chat. What its calls did stays done."""
        with self._one_at_a_time():
            opens = max((i for i, e in enumerate(self._entries) if isinstance(e, Request)), default=0)
            removed = self._entries[opens:]
            if self._store and self.name:
                self._store.remove_turn(self.name, opens)
            del self._entries[opens:]
            self._saved = opens
            self._hand_over()
            return removed

    def astream(
        self, text: str, output: Any = None, *, attach: Iterable[Attachable] = (), deps: Any = None
    ) -> AsyncGenerator[Event, None]:
        from botplan.agent.aio import in_background

        return in_background(
            lambda cancel: self.stream(text, output, attach=attach, deps=deps, cancel=cancel)
        )

    async def asend(
        self, text: str, output: Any = None, *, attach: Iterable[Attachable] = (), deps: Any = None
    ) -> Result:
        from botplan.agent.aio import result_of

        return await result_of(self.astream(text, output, attach=attach, deps=deps))

    def astream_approval(
        self, allowed: bool = True, *, output: Any = None, deps: Any = None
    ) -> AsyncGenerator[Event, None]:
        from botplan.agent.aio import in_background

        return in_background(lambda cancel: self.stream_approval(allowed, cancel, output=output, deps=deps))

    async def aapprove(self, allowed: bool = True, *, output: Any = None, deps: Any = None) -> Result:
        from botplan.agent.aio import result_of

        return await result_of(self.astream_approval(allowed, output=output, deps=deps))

    def _require(self, output: Any, deps: Any) -> None:
        """A faulty type, or missing deps, must fail before any tool runs."""
        if output is not None:
            OutputType.of(output)
        for tool in self._config.tools.values():
            tool.require(deps)

    def _turn(
        self, approved: bool | None, cancel: threading.Event | None, deps: Any, output: Any = None
    ) -> Generator[Event, None, Result]:
        self._output = self._output if output is None else output
        turn = Turn(
            self._config, self._entries, Session(self._config.limits.seconds, cancel, deps), self._output
        )
        result = yield from Loop(turn, self._save).events(approved)
        if self._store:
            for view in self._config.views:
                prompt = view.page(self._entries).prompt
                view.engine.remember([*prompt.messages, Message("assistant", prompt.prefill)])
        return result

    def _hand_over(self) -> None:
        if self._save_json:
            wait_for(self._save_json(self.to_json()))

    def _save(self) -> None:
        self._hand_over()
        if self._store and self.name:
            try:
                self._store.save(self.name, self._entries, max(self._saved - 1, 0))
            except AlreadySettledError:
                self._entries[:] = self._store.load(self.name)
                self._saved = len(self._entries)
                raise
            self._saved = len(self._entries)

    @contextmanager
    def _one_at_a_time(self) -> Iterator[None]:
        if self._running_on == threading.get_ident():
            raise BotplanError("This chat is in the middle of a turn. Finish or close that stream first.")
        self._lock.acquire()
        self._running_on = threading.get_ident()
        try:
            yield
        finally:
            self._running_on = None
            self._lock.release()


def _result_of(events: Iterator[Event]) -> Result:
    (result,) = [event.result for event in events if isinstance(event, Finished)]
    return result
