"""The one loop: from a request, or a paused call, to a reply."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import Any

from botplan.agent import wording
from botplan.agent.calling import UNFINISHED, observe, run_call
from botplan.agent.checks.claims import ReplyCheck
from botplan.agent.checks.conditions import Finding
from botplan.agent.checks.progress import NOT_RUN, RAN, Progress
from botplan.agent.checks.requests import only_asks
from botplan.agent.crew import Crew
from botplan.agent.drafting import drafted, needs_approval
from botplan.agent.events import Calling, Event, Notice, Observed, Planned, Reading, TextDelta
from botplan.agent.gate import Gate
from botplan.agent.judge import judged
from botplan.agent.moves import ANSWER, Brief, Plan, Stop
from botplan.agent.planner import plan
from botplan.agent.policy import Policy
from botplan.agent.responder import (
    nothing_to_word,
    report,
    respond,
    rest_of_reply,
    typed_reply,
    with_question,
)
from botplan.agent.result import Result
from botplan.agent.routing import Routing
from botplan.agent.session import Session
from botplan.agent.situation import Situation
from botplan.agent.view import Page, View
from botplan.core.errors import CancelledError
from botplan.core.transcript import Entry, Reply, Status, Step
from botplan.core.waiting import wait_for


class Turn:
    """Adds to `entries`, which end with a request or a step, and calls `save` after each change.

    With `must_use`, the next step is a call of one of those tools.
    """

    def __init__(
        self,
        crew: Crew,
        entries: list[Entry],
        save: Callable[[], None],
        output: Any,
        cancel: threading.Event | None,
        must_use: frozenset[str] = frozenset(),
    ) -> None:
        self._must_use = must_use
        self._crew = crew
        self._entries = entries
        self._save = save
        self._output = output
        self._value: Any = None
        self._said: list[str] = []
        self._noticed: set[str] = set()
        self._session = Session(crew.limits.seconds, cancel)

    def events(self, approved: bool | None) -> Generator[Event, None, Result]:
        try:
            reply = yield from self._work(approved)
        except CancelledError:
            reply = self._report(Stop("cancelled" if self._session.cancelled else "out_of_time"))
        except BaseException as error:  # Ctrl-C, a closed stream or an engine fault: history stays whole
            stopped = self._report(Stop("cancelled"))
            self._close(replace(stopped, status="failed") if isinstance(error, Exception) else stopped)
            raise
        said = "".join(self._said)
        reply = self._close(reply)
        if rest := reply.text[len(said) :]:
            yield TextDelta(rest)
        return self._result(reply)

    def _work(self, approved: bool | None) -> Generator[Event, None, Reply]:
        if approved is not None:
            yield from self._settle(approved)
        sent_back = False
        while True:
            move = yield from self._decide(sent_back)
            if isinstance(move, Stop):
                if reply := (yield from self._conclude(move, may_send_back=not sent_back)):
                    return reply
                sent_back = True
                continue
            sent_back = False
            yield Planned(move.task, move.tool)
            page = yield from self._page(self._crew.translator)
            step = yield from drafted(move, page, self._crew, self._entries, self._session)
            self._add(step)
            if step.outcome != "pending":
                yield Observed(step)
            elif not needs_approval(step, self._crew, self._entries):
                yield from self._settle(True)
            elif self._crew.approve:
                yield from self._settle(self._ask_approval(self._crew.approve, step))
            else:
                done = wording.account_of(filter(self._progress.is_write, self._progress.steps))
                return Reply(f"{done}\nMay I run {wording.call_text(step)}?".strip(), "needs_approval")

    def _decide(self, sent_back: bool) -> Generator[Event, None, Plan | Stop]:
        """Code decides what it can, and the planner the rest."""
        if self._session.should_stop():
            raise CancelledError
        view, now = self._crew.planner, self._situation
        policy = Policy(now, self._crew.steers)
        move = Brief(now.waiting, threshold=0.0) if sent_back else policy.next_move()
        if is_insisted := bool(self._must_use):
            move, self._must_use = Brief(self._must_use, threshold=0.0, may_decline=False), frozenset()
        if isinstance(move, Finding):
            verdict = policy.after_finding((yield from self._judged(now.gate, move)))
            if isinstance(verdict, Step):
                self._add(verdict)
                yield Observed(verdict)
                return (yield from self._decide(sent_back=False))
            move = verdict
        if isinstance(move, Brief):
            move = yield from plan(view, (yield from self._page(view)), move, self._session)
            if self._crew.steers and not is_insisted:
                move = yield from Routing(now).first_step(move, self._crew.judge, self._session)
        if isinstance(move, Stop):
            return move
        if move.tool in (ANSWER, wording.NO_TOOL):
            return Stop("finished" if move.tool == ANSWER else "no_tool", move.task)
        steps, most = now.progress.steps, self._crew.limits.steps
        ran = sum(step.outcome in RAN for step in steps)
        return Stop("out_of_steps", move.task) if max(ran, len(steps) - ran - 2) >= most else move

    def _judged(self, gate: Gate, finding: Finding) -> Generator[Reading, None, Finding]:
        if finding.holds is not None or not self._crew.steers:
            return finding
        return (yield from judged(gate.condition.test, finding, self._crew.judge, self._session))

    def _ask_approval(self, approve: Callable[[Step], Any], step: Step) -> bool:
        asked = time.monotonic()
        allowed = wait_for(approve(step))
        self._session.extend(time.monotonic() - asked)  # the user's thinking is not the agent's time
        return bool(allowed)

    def _settle(self, allowed: bool) -> Iterator[Event]:
        """Run the pending call, or record that it may not run."""
        step = self._entries[-1]
        assert isinstance(step, Step)
        if allowed and step.tool in self._crew.tools:
            yield Calling(step.tool, step.arguments)
            if self._session.should_stop():
                raise CancelledError
            # Saved first, so that even a crash cannot make a call that ran look like one that did not.
            started = replace(step, outcome="unknown", observation=UNFINISHED)
            self._amend(started)
            ended, is_long = run_call(self._crew, started, self._session)
            self._amend(ended)
            if is_long:
                self._amend((yield from observe(self._crew, self._entries, self._session)))
                yield Notice(f"The result of {step.tool} was cut to fit the model's context.")
        else:
            self._amend(replace(step, outcome="denied", observation=f"{NOT_RUN}it was not approved."))
        settled = self._entries[-1]
        assert isinstance(settled, Step)
        yield Observed(settled)

    def _conclude(self, stop: Stop, may_send_back: bool) -> Generator[Event, None, Reply | None]:
        """The reply; or None if the model claims a deed too early, and should be sent to do it."""
        progress, view, tools = self._progress, self._crew.responder, self._crew.tools
        if shortfall := report(stop, progress, tools):
            return shortfall
        if self._output is not None:
            page = yield from self._page(view)
            reply, self._value = typed_reply(view, page, self._output, progress, self._session)
            return reply
        if refusal := nothing_to_word(stop, progress, tools):
            return refusal
        page = with_question((yield from self._page(view)), progress, tools)
        sources = self._crew.sources(page, self._entries, lenient=True)
        check = ReplyCheck(progress, tools, sources, "replies" not in self._crew.relaxed)
        worded = yield from respond(view, page, check, self._session, self._said)
        if worded.is_cut:
            yield Notice(f"The reply reached its limit of {view.output_tokens} tokens.")
        is_idle_claim = worded.fault == "claim" and not worded.text and stop.reason == "finished"
        may_send_back = may_send_back and not only_asks(progress.request.text)
        if is_idle_claim and may_send_back and self._situation.waiting:
            return None
        return rest_of_reply(worded, check, progress, tools)

    def _page(self, view: View) -> Generator[Notice, None, Page]:
        page = view.page(self._entries)
        yield from (Notice(text) for text in page.notices if text not in self._noticed)
        self._noticed.update(page.notices)
        return page

    @property
    def _progress(self) -> Progress:
        return Progress(self._entries, self._crew.tools)

    @property
    def _situation(self) -> Situation:
        return Situation(self._entries, self._crew)

    def _report(self, stop: Stop) -> Reply:
        reply = report(stop, self._progress, self._crew.tools)
        assert reply is not None
        return reply

    def _add(self, entry: Entry) -> None:
        self._entries.append(entry)
        self._save()

    def _amend(self, step: Step) -> None:
        self._entries[-1] = step
        self._save()

    def _close(self, reply: Reply) -> Reply:
        """Join the reply to what was already streamed, and record it unless the turn is only paused."""
        reply = replace(reply, text="\n".join(filter(None, ["".join(self._said), reply.text])))
        if reply.status != "needs_approval":
            last = self._entries[-1]
            if isinstance(last, Step) and last.outcome == "pending":
                self._amend(replace(last, outcome="denied", observation=f"{NOT_RUN}the turn was stopped."))
            self._add(reply)
        return reply

    def _result(self, reply: Reply) -> Result:
        status: Status = reply.status
        steps = self._progress.steps
        return Result(
            reply.text,
            status,
            steps=[step for step in steps if step.outcome in RAN],
            usage=self._session.usage,
            output=self._value,
            held=[step for step in steps if step.outcome not in (*RAN, "pending")],
            pending=steps[-1] if status == "needs_approval" else None,
        )
