"""What a model sees of a transcript.

All roles share one text, which only grows at its end; each adds its own last line. So a token is read
once for all of them. What is left out to fit the context is a function of the transcript alone.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice, takewhile

from botplan.agent.citing import as_recalled, passages_in, search_lines
from botplan.agent.limits import Limits
from botplan.agent.planning.relevance import Relevance
from botplan.agent.planning.shortlist import Shortlist
from botplan.agent.prompt import demonstrations
from botplan.agent.prompt.lines import brief_parameters, definition_of, excerpt_lines, step_lines, tool_list
from botplan.agent.prompt.readings import date_readings, may_take_a_date
from botplan.core.errors import ContextOverflowError
from botplan.core.text import shorten
from botplan.core.transcript import Entry, Reason, Reply, Request, Step
from botplan.core.words import keywords
from botplan.engines.engine import Engine, Message, Prompt
from botplan.models.profiles import profile_of
from botplan.tools.tool import Tool

_MARKUP_TOKENS = 16  # an allowance for the template's text around one exchange
_MOST_KNOWN_STARTS = 256
_FACT_MARKUP_TOKENS = 7
_CHARACTERS_A_TOKEN = 16  # at the very most; a longer text is not worth counting
_ABRIDGED_LENGTH = 200  # characters
_CUT = "(cut to fit)"
_REMEMBERED = "You remember these facts about the user. Use one only where it matters."


@dataclass
class Exchange:
    request: Request
    previous: str
    position: int = 0  # of the request in the transcript
    entries: list[Step | Reply] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    cut: int = 0  # how many of its first steps have lost their text

    def shown(self) -> list[Step | Reply]:
        """Seeing itself repeat only teaches a model to do it again."""
        entries: list[Step | Reply] = []
        for index, entry in enumerate(self.entries):
            if isinstance(entry, Reply):
                text = as_recalled(entry.text)
                entries.append(replace(entry, text=shorten(text, 80) if index < self.cut else text))
            elif entry.reason not in (Reason.REPEATED, Reason.STOPPED):
                cut = replace(entry, observation=_CUT, outcome="unsourced", reason=None)
                entries.append(cut if index < self.cut else entry)
        return entries


@dataclass
class Page:
    """What fits the context. `notices` say what the latest entry pushed out."""

    prompt: Prompt
    tools: list[Tool]
    exchanges: list[Exchange]
    notices: list[str]

    @property
    def first_entry(self) -> int:
        return self.exchanges[0].position


class View:
    """With `is_direct`, room is kept for the tools' whole definitions instead of the demonstrations."""

    def __init__(
        self,
        engine: Engine,
        tools: Mapping[str, Tool],
        instructions: str,
        limits: Limits,
        is_direct: bool = False,
        facts: Callable[[], list[str]] = list,
    ) -> None:
        self.engine, self.facts = engine, facts
        self.instructions, self.is_direct = instructions, is_direct
        self._listed = _definitions if is_direct else tool_list
        self.count = lru_cache(maxsize=1024)(engine.count_tokens)
        self.tools = tools
        self._tools = list(tools.values())
        size = engine.context_size
        self.observation_tokens = int(min(limits.observation_tokens, size // 8))
        self.output_tokens = int(limits.reply_tokens)
        self.parameter_tokens = size // 8
        self._shortlists = self.count(self._listed(self._tools)) > size // (2 if is_direct else 4)
        self._examples = [] if is_direct else self._fitting_examples(size * 3 // 10)
        # The list is read once for all requests, and a line of parameters once for each call.
        explained = tool_list(self._tools, with_parameters=True)
        self._explains = not (is_direct or engine.is_tuned) and self.fits(explained, size // 8)
        whole = explained if self._explains else self._listed(self._tools)
        listed = [] if self._shortlists else [whole if tools else "Tools: none"]
        self._opening = _opening("\n\n".join(filter(None, [instructions, *listed])), engine.is_tuned)
        fixed = sum(self.count(m.content) + _MARKUP_TOKENS // 2 for m in (*self._examples, *self._opening))
        self._fact_tokens = 0 if facts is list else size // 16
        fixed += min(self.output_tokens, size // 8) + self.parameter_tokens + self._fact_tokens
        self._room = size - fixed
        self.attachment_tokens = int(max(min(limits.attachment_tokens, self._room // 2), 32))
        self._window_starts: dict[tuple[int, int], tuple[Request, int]] = {}
        self.relevance = Relevance(tools)
        self.shortlist = Shortlist(tools, self.relevance)
        self._reads_dates = any(map(may_take_a_date, self._tools))
        self._shortlisted = lru_cache(maxsize=256)(self._best_tools)

    def opening(self) -> Prompt:
        """The fixed text alone."""
        return self._prompt([Message("user", "")], "")

    def explains(self, tool: Tool) -> bool:
        """Whether the list of tools says all that there is to say of this one's parameters."""
        return self._explains and brief_parameters(tool) is not None

    def fits(self, text: str, budget: int) -> bool:
        return len(text) <= budget * _CHARACTERS_A_TOKEN and self.count(text) <= budget

    def remembered(self, request: Request) -> str:
        """Of more facts than fit, those that share words with the request, and then the newest."""
        if not (facts := self.facts()):
            return ""
        wanted = set(keywords(request.text))
        worth = {fact: (len(wanted.intersection(keywords(fact))), at) for at, fact in enumerate(facts)}
        room, kept = self._fact_tokens - self.count(_REMEMBERED), set[str]()
        for fact in sorted(worth, key=worth.__getitem__, reverse=True):
            if room > _FACT_MARKUP_TOKENS and (size := self.count(fact) + _FACT_MARKUP_TOKENS) <= room:
                room -= size
                kept.add(fact)
        said = [f'The user said: "{fact}"' for fact in facts if fact in kept]
        return "\n".join([_REMEMBERED, *said]) if said else ""

    def page(self, entries: Sequence[Entry], is_abridged: bool = False) -> Page:
        """An abridged page only names the files, and has little of the replies since the last call."""
        exchanges, notices = self._fit(entries)
        for exchange in takewhile(_is_talk, reversed(exchanges)) if is_abridged else ():
            exchange.entries = [_abridged(entry) for entry in exchange.entries if isinstance(entry, Reply)]
        messages: list[Message] = []
        facts = self.remembered(exchanges[-1].request)
        for exchange in exchanges:
            opening = f"{facts}\n\n" if facts and not messages else ""
            messages += [
                Message("user", opening + self._asked(exchange, not is_abridged)),
                Message("assistant", "".join(self._parts(exchange))),
            ]
        prefill = messages.pop().content
        offered = {tool.name: tool for exchange in exchanges for tool in exchange.tools}
        tools = list(offered.values()) if self._shortlists else self._tools
        return Page(self._prompt(messages, prefill), tools, exchanges, notices)

    def _prompt(self, messages: list[Message], prefill: str) -> Prompt:
        at = len(self._examples)
        after_examples = [(at, len(demonstrations.HANDOVER))] if at else []
        checkpoints = (*after_examples, (at + len(self._opening), 0))
        return Prompt(
            [*self._examples, *self._opening, *messages], prefill, checkpoints=checkpoints, dated=False
        )

    def _fitting_examples(self, budget: int) -> list[Message]:
        if self.engine.is_tuned:
            return []
        messages = [Message("system", demonstrations.PREAMBLE)]
        budget -= self.count(demonstrations.PREAMBLE)
        exchanges = demonstrations.EXCHANGES[: profile_of(self.engine.name).demonstrations]
        for index, (request, answer) in enumerate(exchanges):
            asked = request if index else f"{demonstrations.TOOLS}\n\n{request}"
            budget -= self.count(asked) + self.count(answer) + _MARKUP_TOKENS
            if budget < 0:
                break
            messages += [Message("user", asked), Message("assistant", answer)]
        return messages

    def informed(self, request: Request) -> str:
        """The request, with the days that its words can mean."""
        readings = date_readings(request) if self._reads_dates else ""
        return request.text + (f" ({readings})" if readings else "")

    def _asked(self, exchange: Exchange, shows_files: bool = True) -> str:
        listed = f"{self._listed(exchange.tools)}\n\n" if exchange.tools else ""
        return listed + excerpt_lines(exchange.request, shows_files) + self.informed(exchange.request)

    def _size(self, exchange: Exchange) -> int:
        parts = [self._asked(exchange), *self._parts(exchange)]
        return sum(map(self.count, parts)) + _MARKUP_TOKENS

    def _fit(self, entries: Sequence[Entry]) -> tuple[list[Exchange], list[str]]:
        """Replay the transcript. When the room runs out, half of it is freed at once, so that is rare."""
        kept: list[Exchange] = []
        notices: list[str] = []
        before = 0  # the size of all kept exchanges but the last
        start = self._known_start(entries)
        previous = next((e.text for e in reversed(entries[:start]) if isinstance(e, Request)), "")
        for index, entry in enumerate(entries[start:], start):
            if not (index and isinstance(entries[index - 1], Reply)):  # a reply's go with the next request
                notices = []
            if isinstance(entry, Request):
                before += self._size(kept[-1]) if kept else 0
                if kept and index == len(entries) - 1:
                    self._note_start(entry, index, kept[0].position)
                kept.append(Exchange(entry, previous, index))
                previous = entry.text
                self._offer_tools(kept, len(kept) - 1)
                if self._shortlists:
                    notices.append(
                        f"{len(self._tools)} tools do not fit the context; shortlisted the likeliest."
                    )
            else:
                kept[-1].entries.append(entry)
            if before + self._size(kept[-1]) > self._room:
                notices += self._make_room(kept)
                before = sum(map(self._size, kept[:-1]))
        return kept, notices

    def _known_start(self, entries: Sequence[Entry]) -> int:
        """Where the window began when a recent request arrived. A replay from there ends the same way."""
        requests = (i for i in reversed(range(len(entries))) if isinstance(entries[i], Request))
        for index in islice(requests, 1, None):  # not the latest: what its arrival pushed out must be told
            if known := self._window_starts.get((id(entries[index]), index)):
                return known[1]
        return 0

    def _note_start(self, request: Request, index: int, start: int) -> None:
        if len(self._window_starts) > _MOST_KNOWN_STARTS:
            self._window_starts = {}
        self._window_starts[id(request), index] = request, start  # held, so that its id is not reused

    def _make_room(self, kept: list[Exchange]) -> list[str]:
        notices = []
        if len(kept) > 1:
            notices.append(
                "The chat outgrew the context, so its oldest messages are no longer shown to the model."
            )
            del kept[0]
            while len(kept) > 1 and sum(map(self._size, kept)) > self._room // 2:
                del kept[0]
            for index in range(len(kept)):
                self._offer_tools(kept, index)
        current = kept[-1]
        if self._size(current) > self._room and current.entries:
            notices.append("This turn outgrew the context, so its oldest results were cut.")
            while current.cut < len(current.entries) - 1 and self._size(current) > self._room * 3 // 4:
                current.cut += 1
            if self._size(current) > self._room:
                current.cut = len(current.entries)
        return notices

    def require_room_for(self, request: Request) -> None:
        room = self._room - self.observation_tokens - self.attachment_tokens * bool(request.attachments)
        alone = [Exchange(request, "")]
        if len(request.text) < 64 * self.engine.context_size:
            self._offer_tools(alone, 0)
            if self._size(alone[0]) <= room:
                return
        raise ContextOverflowError(
            f"The request does not fit: beside the instructions and tools, the context of "
            f"{self.engine.context_size} tokens has room for {max(room, 0)}. "
            "Shorten it, or raise context_size."
        )

    def _offer_tools(self, kept: list[Exchange], index: int) -> None:
        if self._shortlists:
            shown = {tool.name for earlier in kept[:index] for tool in earlier.tools}
            wanted = self._shortlisted(kept[index].request.text, kept[index].previous)
            kept[index].tools = [tool for tool in wanted if tool.name not in shown]

    def _best_tools(self, request: str, previous: str) -> list[Tool]:
        best = self.shortlist.best(request, previous)
        beside_the_request = self._room - self.observation_tokens - self.count(request) - 4 * _MARKUP_TOKENS
        while len(best) > 1 and self.count(self._listed(best)) > min(self._room // 3, beside_the_request):
            best.pop()
        return best

    def _parts(self, exchange: Exchange) -> list[str]:
        return [self._part(entry, exchange.request) for entry in exchange.shown()]

    def _part(self, entry: Step | Reply, request: Request) -> str:
        if isinstance(entry, Reply):
            return "Answer: " + "\n ".join(entry.text.splitlines())  # so that no line can pose as a step
        is_a_search = passages_in(entry, self.tools) is not None
        return search_lines(entry) if is_a_search else step_lines(entry, request.text)


def _is_talk(exchange: Exchange) -> bool:
    return all(isinstance(entry, Reply) for entry in exchange.entries)


def _abridged(reply: Reply) -> Reply:
    """Its end can hold a question or an offer."""
    text, end = as_recalled(reply.text), _ABRIDGED_LENGTH // 2
    if len(text) <= 2 * _ABRIDGED_LENGTH:
        return reply
    return replace(reply, text=f"{text[:end].rpartition(' ')[0]} … {text[-end:].partition(' ')[2]}")


def _definitions(tools: Sequence[Tool]) -> str:
    """As the roomier templates write them."""
    return json.dumps([*map(definition_of, tools)], ensure_ascii=False, indent=1)


def _opening(setting: str, is_tuned: bool) -> list[Message]:
    if is_tuned:
        return [Message("system", setting or "Tools are listed with each request.")]
    return [
        Message("user", f"{demonstrations.HANDOVER}\n\n{setting}".strip()),
        Message("assistant", demonstrations.ACKNOWLEDGEMENT),
    ]
