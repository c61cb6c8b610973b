"""Where a turn stands. All is derived from the transcript, so a resumed run acts like an unbroken one."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from botplan.agent.events import Notice
from botplan.agent.planning.relevance import acts_of, nouns, subject_of
from botplan.agent.prompt.view import Page, View
from botplan.agent.seen import Seen, scalars
from botplan.agent.session import Session
from botplan.agent.values import CODE
from botplan.core.transcript import NEEDS_A_READ, RAN, Entry, Excerpt, Reason, Reply, Request, Step
from botplan.language import acts_in
from botplan.tools.tool import Tool

if TYPE_CHECKING:
    from botplan.agent.config import AgentConfig

_MOST_FAILURES = 3  # of one tool in a turn
_RECENT_ENTRIES = 13
_BLOCKING = (Reason.INVALID, Reason.MISSING, Reason.UNTRACED, Reason.SLIP, *NEEDS_A_READ)


@dataclass
class Turn:
    """`steps` are this turn's. Its job also spans the earlier turns that ended in a question to the user.

    `offered` narrows the tools that may be called, and `must_call` rules out an answer.
    """

    config: "AgentConfig"
    entries: list[Entry]
    session: Session
    output: Any = None
    offered: frozenset[str] | None = None
    must_call: bool = False
    said: list[str] = field(default_factory=list)  # the pieces of the reply that were shown
    _noticed: set[str] = field(default_factory=set)
    _seen: tuple[int, Entry, Seen] | None = None

    def __post_init__(self) -> None:
        entries = self.entries
        self._opens = max(index for index, entry in enumerate(entries) if isinstance(entry, Request))
        ends = (i for i in reversed(range(self._opens)) if _ends_a_job(entries[i]))
        self._job_opens = next(ends, -1) + 1
        self.requests = [entry for entry in entries[self._job_opens :] if isinstance(entry, Request)]
        self.request = self.requests[-1]
        self.now = datetime.fromisoformat(self.request.sent_at)
        self.asked = "\n".join(request.text for request in self.requests)

    def show(self, excerpts: tuple[Excerpt, ...]) -> None:
        self.entries[self._opens] = self.requests[-1] = self.request = replace(
            self.request, excerpts=excerpts
        )

    @property
    def standing(self) -> str:
        """What holds in every chat: the instructions, and the facts that the user had remembered."""
        return f"{self.config.instructions}\n{self.config.planner.remembered(self.request)}".strip()

    @property
    def tools(self) -> Mapping[str, Tool]:
        return self.config.tools

    @property
    def steps(self) -> list[Step]:
        return [entry for entry in self.entries[self._opens :] if isinstance(entry, Step)]

    @property
    def job_steps(self) -> list[Step]:
        return [entry for entry in self.entries[self._job_opens :] if isinstance(entry, Step)]

    @property
    def done(self) -> list[Step]:
        return [step for step in self.steps if step.outcome == "ok"]

    @property
    def last(self) -> Step | None:
        return next((step for step in reversed(self.steps) if step.reason != Reason.STOPPED), None)

    @property
    def earlier(self) -> list[Entry]:
        """All before this job."""
        return self.entries[: self._job_opens]

    @property
    def usable(self) -> frozenset[str]:
        failed = [step.tool for step in self.steps if step.outcome != "ok" and step.reason != Reason.STOPPED]
        names = self.tools if self.offered is None else self.offered
        return frozenset(name for name in names if failed.count(name) <= _MOST_FAILURES - (not self.done))

    @property
    def blocked(self) -> list[Step]:
        """The latest failure of each tool that has not succeeded since, oldest tool first."""
        latest: dict[str, Step] = {}
        for step in (step for step in self.steps if step.tool in self.tools):
            if step.outcome == "error" or step.reason in _BLOCKING:
                latest[step.tool] = step
            elif step.outcome == "ok" and not self.is_write(step):
                latest = {name: held for name, held in latest.items() if held.reason not in NEEDS_A_READ}
            if (
                step.outcome == "ok"
                and step.tool in latest
                and not self._is_another_job(latest[step.tool], step)
            ):
                # The look-ups that failed on its behalf no longer matter.
                after = list(latest)[list(latest).index(step.tool) + 1 :]
                latest = {n: s for n, s in latest.items() if n not in after or self.is_write(s)}
                del latest[step.tool]
        return list(latest.values())

    def _is_another_job(self, failed: Step, succeeded: Step) -> bool:
        """Whether a write failed on a target that the user named, and then worked on another."""
        named = {v for v in map(str, scalars(failed.arguments)) if CODE.fullmatch(v) and v in self.asked}
        is_write = failed.outcome == "error" and self.is_write(failed)
        return is_write and not named <= set(map(str, scalars(succeeded.arguments)))

    @property
    def seen(self) -> Seen:
        """What a model no longer sees, it cannot have copied."""
        if not (self._seen and self._seen[0] == len(self.entries) and self._seen[1] is self.entries[-1]):
            start = self.config.translator.page(self.entries).first_entry
            self._seen = (
                len(self.entries),
                self.entries[-1],
                Seen(self.entries[start:], self.standing),
            )
        return self._seen[2]

    def page(self, view: View, is_abridged: bool = False) -> Generator[Notice, None, Page]:
        page = view.page(self.entries, is_abridged)
        yield from (Notice(text) for text in page.notices if text not in self._noticed)
        self._noticed.update(page.notices)
        return page

    def talk_since(self, is_a_boundary: Callable[[Step], bool] = bool) -> list[Request | Reply]:
        """The recent requests, this one last, and the replies between them, back to a call that ran."""
        talk: list[Request | Reply] = []
        for entry in reversed(self.entries[: self._opens + 1][-_RECENT_ENTRIES:]):
            if not isinstance(entry, Step):
                talk.insert(0, entry)
            elif entry.outcome in RAN and is_a_boundary(entry):
                break
        return talk

    def is_write(self, step: Step) -> bool:
        return step.tool not in self.tools or not self.tools[step.tool].only_reads

    def sent_back(self, tool: str, *reasons: Reason) -> list[Step]:
        """The calls of this tool that were held for one of these reasons since it last ran."""
        held: list[Step] = []
        for step in self.steps:
            if step.tool == tool:
                held = [] if step.outcome in RAN else held + [step] * (step.reason in reasons)
        return held

    def points_to(self, tool: Tool, text: str | None = None) -> bool:
        """Whether the text, else the job's requests, speak of the tool's act or of what it acts on."""
        text = self.asked if text is None else text
        return bool(acts_of(tool) & acts_in(text) or subject_of(tool) & nouns(text))


def _ends_a_job(entry: Entry) -> bool:
    return isinstance(entry, Reply) and entry.status != "needs_input"
