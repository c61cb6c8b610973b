"""From a conversation as a client keeps it, back to the transcript that the loop had."""

import hashlib
import json
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from botplan.agent.events import Notice, Reading, TextDelta
from botplan.agent.prompt.lines import NOT_RUN
from botplan.core.recent import Recent
from botplan.core.secrets import without_secrets
from botplan.core.text import shorten
from botplan.core.transcript import Entry, Reason, Reply, Request, Step
from botplan.language import verdict_in
from botplan.server.notes import Note, id_for, note_in
from botplan.server.offers import read_data
from botplan.server.questions import guessed_note, plain_task
from botplan.tools.tool import Tool

_MOST_REMEMBERED = 4096


@dataclass(frozen=True)
class Asked:
    text: str


@dataclass(frozen=True)
class Replied:
    text: str


@dataclass(frozen=True)
class Called:
    """A call, with the text that the client gave as its result."""

    id: str
    tool: str
    arguments: dict[str, Any]
    text: str = ""


Item = Asked | Replied | Called
ClientEvent = Notice | Reading | TextDelta  # the events that reach a client
# Settles the step that ends these entries, given the client's result.
Observe = Callable[[list[Entry], Any], Generator[ClientEvent, None, Step]]


@dataclass(frozen=True)
class Replayed:
    """`note` is of the latest call or reply. A question for approval is a refused step and a reply."""

    entries: list[Entry]
    place: str
    note: Note


class History:
    """A place in a conversation is named by a digest of all before it. Ids have no part in that."""

    def __init__(self) -> None:
        self._notes: Recent[Note] = Recent(_MOST_REMEMBERED)
        self._observed: Recent[Step] = Recent(_MOST_REMEMBERED)

    def record_reply(self, place: str, text: str, note: Note) -> None:
        self._notes.put(_after(place, Replied(text)), note)

    def record_calls(self, place: str, steps: Sequence[Step], note: Note) -> list[Called]:
        """The results between them are not known yet, so each call is noted after the bare one before it."""
        calls = []
        for step in steps:
            note = replace(note, task=step.task)
            call = Called(id_for(note), step.tool, step.arguments)
            self._notes.put(call.id, note)
            self._notes.put(place := _after(place, call), note)
            calls.append(call)
            note = replace(note, held=())
        return calls

    def replay(
        self,
        place: str,
        items: Sequence[Item],
        tools: Mapping[str, Tool],
        observe: Observe,
        now: str,
        longest_text: int,
    ) -> Generator[ClientEvent, None, Replayed]:
        """The first item is the user's."""
        places = list(accumulate(items, _after, initial=place))
        notes = list(self._notes_on(items, places, tools))
        approvals = _approvals(items, notes)
        entries: list[Entry] = []
        for at, (item, note, sent_at) in enumerate(zip(items, notes, _times(notes, now), strict=True)):
            if at in approvals:
                continue
            entries += note.held
            if isinstance(item, Asked):
                entries.append(Request(shorten(item.text, longest_text), sent_at))
            elif isinstance(item, Replied):
                entries += [_unapproved(note.pending, items[at + 1].text)] if note.pending else []
                status = "declined" if note.pending else note.status
                entries.append(Reply(shorten(item.text, longest_text), status))
            else:
                result, key = read_data(item.text), digest(places[at + 1], note.task)
                if seen := self._observed.get(key):
                    kept = without_secrets(result) if seen.outcome == "ok" else None
                    entries.append(replace(seen, arguments=item.arguments, result=kept))
                    continue
                step = yield from observe([*entries, Step(note.task, item.tool, item.arguments)], result)
                self._observed.put(key, replace(step, arguments={}, result=None))
                entries.append(step)
        is_answer = isinstance(items[-1], Asked) and len(items) > 1 and isinstance(items[-2], Replied)
        return Replayed(entries, places[-1], notes[-2] if is_answer else notes[-1])

    def _notes_on(
        self, items: Sequence[Item], places: Sequence[str], tools: Mapping[str, Tool]
    ) -> Iterator[Note]:
        key = ""  # under which the call before was noted
        for item, place in zip(items, places, strict=False):
            if isinstance(item, Asked):
                yield Note()
            elif isinstance(item, Replied):
                yield self._notes.get(_after(place, item)) or guessed_note(item.text, tools)
            else:
                keys = (_after(before, replace(item, text="")) for before in (place, key))
                key = next(filter(self._notes.get, keys), "")
                noted = self._notes.get(item.id) or note_in(item.id) or self._notes.get(key)
                yield noted or Note(task=plain_task(item.tool))


def _approvals(items: Sequence[Item], notes: Sequence[Note]) -> set[int]:
    """Where a question and a yes led to the call. As in a chat, they leave only that call behind."""
    found = set()
    for at, (note, answer, call) in enumerate(zip(notes, items[1:], items[2:], strict=False)):
        if note.pending and isinstance(call, Called) and verdict_in(answer.text):
            is_same = (call.tool, call.arguments) == (note.pending.tool, note.pending.arguments)
            found |= {at, at + 1} if is_same else set()
    return found


def _unapproved(step: Step, answer: str) -> Step:
    """After a yes, it was the client that no longer offered the tool."""
    reason = Reason.STOPPED if verdict_in(answer) else Reason.DENIED
    why = f"{NOT_RUN}it was not approved."
    return replace(step, outcome=reason.outcome, reason=reason, observation=why, following=())


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _after(place: str, item: Item) -> str:
    call = (item.tool, item.arguments) if isinstance(item, Called) else type(item).__name__
    return digest(place, call, item.text.strip())


def _times(notes: Sequence[Note], now: str) -> list[str]:
    """A request whose time is lost takes that of the next one."""
    times = []
    for note in reversed(notes):
        times.append(now := note.sent_at or now)
    return times[::-1]
