"""The one loop: from a request, or a paused call, to a reply."""

import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import Any

from botplan.agent import account
from botplan.agent.calling import UNFINISHED, observed, run_call
from botplan.agent.events import Calling, Event, Observed, TextDelta
from botplan.agent.prompt.lines import NOT_RUN
from botplan.agent.protocols import Answer, Ask, Confirm, Pass, SendBack, Verdict
from botplan.agent.reading import read_attachments
from botplan.agent.responder import conclude
from botplan.agent.result import Result
from botplan.agent.store import AlreadySettledError
from botplan.agent.tracing import run_span
from botplan.agent.turn import Turn
from botplan.core.errors import BotplanError, CancelledError
from botplan.core.transcript import RAN, Call, Entry, Reason, Reply, Step
from botplan.core.waiting import wait_for

_SPARE_HOLDS = 2  # held calls, beyond one for each step that may run


class Loop:
    """Adds to the turn's entries, which end with a request or a step, and calls `save` after each change."""

    def __init__(self, turn: Turn, save: Callable[[], None] = lambda: None) -> None:
        self._turn = turn
        self._save = save
        self._value: Any = None
        self._waiting: Sequence[Call] = ()  # the calls of this step that are not in the transcript yet

    def events(self, approved: bool | None = None) -> Generator[Event, None, Result]:
        """`approved` is the user's word on the pending call that the entries end with."""
        with run_span(self._turn.config.planner.engine) as span:
            result = yield from span.around(self._events(approved))
            span.set_usage(result.usage)
            span.set({"botplan.status": result.status})
            if result.status == "failed":
                span.fail("failed")
        return result

    def _events(self, approved: bool | None) -> Generator[Event, None, Result]:
        turn = self._turn
        try:
            reply = yield from self._work(approved)
        except CancelledError:
            reply = account.stopped(turn) if turn.session.cancelled else account.ran_out(turn, "time")
        except AlreadySettledError:  # another process has the turn now
            raise
        except BaseException as error:  # Ctrl-C, a closed stream or an engine fault: history stays whole
            stopped = account.stopped(turn)
            self._close(replace(stopped, status="failed") if isinstance(error, Exception) else stopped)
            raise
        said = "".join(turn.said)
        reply = self._close(reply)
        if rest := reply.text[len(said) :]:
            yield TextDelta(rest)
        return self._result(reply)

    def _work(self, approved: bool | None) -> Generator[Event, None, Reply]:
        turn = self._turn
        if approved is None and (excerpts := (yield from read_attachments(turn))):
            turn.show(excerpts)
            self._save()
        reply = None if approved is None else (yield from self._resume(approved))
        while reply is None:
            if turn.session.should_stop():
                raise CancelledError
            decision = yield from turn.config.planning.next(turn)
            if isinstance(decision, Answer):
                reply, self._value = yield from conclude(turn, decision)
            else:
                reply = yield from self._take([replace(c, written_at=len(turn.entries)) for c in decision])
        return reply

    def _take(self, calls: Sequence[Call]) -> Generator[Event, None, Reply | None]:
        """One step's calls, as far as each succeeds. Returns the reply if the turn ends or pauses here."""
        turn = self._turn
        for index, call in enumerate(calls):
            self._waiting = calls[index:]
            ran = sum(step.outcome in RAN for step in turn.steps)
            held = sum(step.reason not in (None, Reason.STOPPED) for step in turn.steps)
            if max(ran, held - _SPARE_HOLDS) >= turn.config.limits.steps:
                yield from self._leave()
                return account.ran_out(turn, "steps", call.task)
            verdict, step = self._review(call), Step(call.task, call.tool, call.arguments, outcome="pending")
            self._waiting = following = tuple(calls[index + 1 :])
            if isinstance(verdict, SendBack | Ask):
                guessed = verdict.guessed if isinstance(verdict, SendBack) else ()
                step = _held(step, verdict.reason, verdict.why)
                self._add(replace(step, missing=verdict.missing, guessed=guessed))
                yield Observed(self._pending)
                yield from self._leave()
                return account.question(turn, verdict.question) if isinstance(verdict, Ask) else None
            if isinstance(verdict, Confirm):
                step = replace(step, reason=verdict.reason, observation=verdict.why, following=following)
                self._add(step)
                if turn.config.approve is None:
                    return account.paused(turn, step)
                return (yield from self._resume(self._ask_approval(turn.config.approve, step)))
            self._add(step)
            if not (yield from self._run()):
                yield from self._leave()
                return self._interrupted()
        return None

    def _review(self, call: Call) -> Verdict:
        """The user is asked to confirm only a call that no check would send back."""
        waiting: Verdict = Pass()
        for check in self._turn.config.checks:
            verdict = check.review(call, self._turn)
            if isinstance(verdict, SendBack | Ask):
                return verdict
            waiting = verdict if isinstance(waiting, Pass) else waiting
        return waiting

    def _ask_approval(self, approve: Callable[[Step], Any], step: Step) -> bool:
        asked = time.monotonic()
        allowed = wait_for(approve(step))
        self._turn.session.extend(time.monotonic() - asked)  # the user's thinking is not the agent's time
        if not isinstance(allowed, bool):
            raise BotplanError(f"approve returned {allowed!r}, so nothing ran. Return True or False.")
        return allowed

    def _resume(self, allowed: bool) -> Generator[Event, None, Reply | None]:
        pending = self._pending
        self._waiting = pending.following
        if not (allowed and pending.tool in self._turn.tools):
            why = "this agent does not have that tool." if allowed else "it was not approved."
            self._amend(_held(pending, Reason.DENIED, why))
            yield Observed(self._pending)
        elif (yield from self._run()):
            return (yield from self._take(pending.following))
        yield from self._leave()
        return self._interrupted()

    def _interrupted(self) -> Reply | None:
        turn = self._turn
        return account.stopped(turn) if turn.session.cancelled else account.interrupted(turn)

    def _run(self) -> Generator[Event, None, bool]:
        """Run the pending call. Returns whether it succeeded."""
        turn, step = self._turn, self._pending
        yield Calling(step.tool, step.arguments)
        if turn.session.should_stop():
            raise CancelledError
        # Saved first, so that even a crash cannot make a call that ran look like one that did not.
        self._amend(replace(step, outcome="unknown", observation=UNFINISHED, reason=None, following=()))
        self._amend(run_call(turn, self._pending))
        if self._pending.outcome == "ok":
            self._amend((yield from observed(turn, self._pending)))
        yield Observed(self._pending)
        return self._pending.outcome == "ok"

    def _leave(self) -> list[Event]:
        """Hold the calls whose turn never came."""
        waiting, self._waiting = self._waiting, ()
        left = [
            _held(Step(c.task, c.tool, c.arguments), Reason.STOPPED, "its step ended first.") for c in waiting
        ]
        for step in left:
            self._add(step)
        return [*map(Observed, left)]

    @property
    def _pending(self) -> Step:
        step = self._turn.entries[-1]
        assert isinstance(step, Step)
        return step

    def _add(self, entry: Entry) -> None:
        self._turn.entries.append(entry)
        self._save()

    def _amend(self, step: Step) -> None:
        if step is not self._turn.entries[-1]:
            self._turn.entries[-1] = step
            self._save()

    def _close(self, reply: Reply) -> Reply:
        """Join the reply to what was already streamed, and record it unless the turn is only paused."""
        reply = replace(reply, text="\n".join(filter(None, ["".join(self._turn.said), reply.text])))
        if reply.status != "needs_approval":
            last = self._turn.entries[-1]
            if isinstance(last, Step) and last.outcome == "pending":
                self._amend(_held(last, Reason.STOPPED, "the turn was stopped."))
            self._leave()
            self._add(reply)
        return reply

    def _result(self, reply: Reply) -> Result:
        steps = self._turn.steps
        return Result(
            reply.text,
            reply.status,
            steps=[step for step in steps if step.outcome in RAN],
            usage=self._turn.session.usage,
            output=self._value,
            held=[step for step in steps if step.outcome not in (*RAN, "pending")],
            pending=steps[-1] if reply.status == "needs_approval" else None,
        )


def _held(step: Step, reason: Reason, why: str) -> Step:
    return replace(step, outcome=reason.outcome, reason=reason, observation=NOT_RUN + why, following=())
