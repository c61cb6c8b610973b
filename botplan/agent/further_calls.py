"""The same call again for the other things that a request names: "Rome" in "Oslo and Rome"."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise, product
from typing import Any

from botplan.agent.checks.given import Given, scalars
from botplan.agent.checks.progress import Progress
from botplan.agent.checks.verbs import DEEDS, READING
from botplan.agent.moves import Plan
from botplan.agent.relevance import described
from botplan.agent.wording import listing, one_line, parameter_list, parameter_schema
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Step
from botplan.core.words import STOP_WORDS, keywords
from botplan.tools.tool import Tool

_AGAIN = "Do the same for"
_JOINER = re.compile(
    r"(?:'s)?(?:,|(?P<last>,? (?:and|or|&|vs\.?|versus))) (?:(?:in|for|of|to|on|the) )*[$€£]?"
)
_BREAK = re.compile(r"[,;.?!]\s|\b(?:and|or|also|then|plus|versus|vs)\b")
_CLAUSE_END = re.compile(r"[.?!](?:\s|\"|$)|;|,? (?:and |but )?(?:then|also|another|finally|lastly)\b|$")
_LIST_END = r"(?=[,.?!]|$| (?:in|on|at|for|from|to|with|today|tomorrow|please)\b)"
_TEXTS = ("name", "quoted")
_LONGEST_TASK = 160


class FurtherCalls:
    def __init__(self, progress: Progress, tools: Mapping[str, Tool]) -> None:
        self._progress = progress
        self._tools = tools
        self._text = progress.request.text
        self._done = [step for step in progress.steps if step.outcome == "ok" and step.tool in tools]

    def next_read(self) -> Plan | None:
        """A read costs little if it is one too many, so code alone decides on it."""
        last = self._done[-1]
        reads = [step for step in self._done if not self._progress.is_write(step)]
        if last in reads and (plan := self._as_before(last)):
            return plan
        for step in reversed(reads):
            if step is not next(other for other in reads if other.tool == step.tool):
                continue
            plans = self._combinations(step) if self._tools[step.tool].effects == "read" else iter(())
            if plan := next(plans, None) or self._for_a_counterpart(step):
                return plan
        return None

    def has_listed_sibling(self, step: Step) -> bool:
        """Whether a value that nothing has used stands in one list with one of this write's."""
        unused = self._progress.unused_values
        used = self._progress.given.used_by(step.arguments)
        return any(other in unused for given in used for other in self._list_around(given, r"\bor\b"))

    def may_have_sibling(self, step: Step) -> bool:
        """Weaker signs: a value in the same setting, plain words in a list, or "each" after a search."""
        is_for_each = re.search(
            r"(?i)\b(?:each|every\w*|all|both)\b", self._text
        ) and self._progress.is_write(step)
        lists = (other.result for other in self._done if isinstance(other.result, list))
        return bool(self._counterparts(step) or self._other_words(step)) or bool(
            is_for_each and max(map(len, lists), default=0) > self._progress.count(step.tool, "ok")
        )

    def _as_before(self, last: Step) -> Plan | None:
        """A second look-up goes where the first one went."""
        first = next(step for step in self._done if step.tool == last.tool)
        found = set(scalars(first.result)).difference(scalars(first.arguments))
        after = self._done[self._done.index(first) + 1 :]
        user = next(
            (s for s in after if s.tool != last.tool and not found.isdisjoint(scalars(s.arguments))), None
        )
        if first is last or user is None or not last.task.startswith(_AGAIN) or not last.result:
            return None
        return Plan(last.task, user.tool)

    def _combinations(self, step: Step) -> Iterator[Plan]:
        """Calls that need no model, since they differ from this one only by the items of plain lists."""
        used = self._progress.given.used_by(step.arguments)
        choices: dict[str, list[Any]] = {}
        listed: list[Given] = []
        for name, value in step.arguments.items():
            own = next((given for given in used if given.value == value), None)
            items = self._list_around(own) if own else []
            if len(items) > 1 and sum(item in used for item in items) == 1:
                choices[name] = [item.value for item in items]
                listed += items
        is_paired = "respectively" in self._text
        if len(choices) <= is_paired or any(given not in listed for given in self._counterparts(step)):
            return
        made = [other.arguments for other in self._progress.steps if other.tool == step.tool]
        for values in zip(*choices.values(), strict=False) if is_paired else product(*choices.values()):
            arguments = step.arguments | dict(zip(choices, values, strict=True))
            if arguments not in made:
                yield Plan(f"{_AGAIN} {listing(list(map(str, values)))}.", step.tool, arguments)

    def _for_a_counterpart(self, step: Step) -> Plan | None:
        for wanted in [
            *map(self._clause_of, self._counterparts(step)[:1]),
            *self._other_words(step),
            *self._other_options(step),
        ]:
            task = f"{_AGAIN} {shorten(one_line(wanted), _LONGEST_TASK)}."
            if all(other.task != task for other in self._progress.steps):
                return Plan(task, step.tool)
        return None

    def _other_words(self, step: Step) -> list[str]:
        """The untried items of a list of plain words, as in "gold, silver and tin"."""
        tool = self._tools[step.tool]
        known = set(keywords(to_json([other.arguments for other in self._progress.job_steps])))
        known |= DEEDS.union(
            READING,
            keywords("other others more rest"),
            keywords(f"{described(tool)} {parameter_list(tool, 200)}"),
        )
        for value in step.arguments.values():
            if isinstance(value, str) and 2 < len(value) < 40 and value.replace(" ", "").isalpha():
                item = rf"(?:(?:the|an?|in|for|of) ){{0,2}}([^\W\d]+(?: [^\W\d]+){{0,{value.count(' ')}}})"
                rest = re.search(
                    rf"(?i)\b{value}((?:, {item}){{0,8}},? (?:and|or) {item}){_LIST_END}", self._text
                )
                items = re.findall(rf"(?:,? (?:and|or)|,) {item}", rest[1]) if rest else []
                if untried := [one for one in items if not known.issuperset(keywords(one))]:
                    return untried
        return []

    def _other_options(self, step: Step) -> list[str]:
        """Where the request names the option that was taken, the others that it names."""
        tried = set(scalars([other.arguments for other in self._progress.steps]))
        found = []
        for name, value in step.arguments.items():
            options = parameter_schema(self._tools[step.tool], name).get("enum", ())
            named = [o for o in options if isinstance(o, str) and self._names(o)]
            found += [option for option in named if value in named and option not in tried]
        return found if _BREAK.search(self._text) else []

    def _names(self, option: str) -> bool:
        flags = re.IGNORECASE if len(option) > 2 else 0
        return option.lower() not in STOP_WORDS and bool(
            re.search(rf"\b{re.escape(option)}\b", self._text, flags)
        )

    def _counterparts(self, step: Step) -> list[Given]:
        """The unused values that play the part of one that this call used."""
        used = self._progress.given.used_by(step.arguments)
        return [
            other
            for other in self._progress.unused_values
            if other.value != step.tool
            and any(other in self._list_around(given) or self._is_parallel(given, other) for given in used)
        ]

    def _is_parallel(self, first: Given, second: Given) -> bool:
        first, second = sorted((first, second), key=lambda given: given.start)
        if not _are_alike(first, second) or not _BREAK.search(self._text[first.end : second.start]):
            return False
        if first.kind in ("list", "code", "day", "time", "quoted") and second.kind == first.kind:
            return True
        (before, after), (other_before, other_after) = self._setting(first), self._setting(second)
        if first.kind == second.kind == "number" and all(
            re.fullmatch(r"(?:19|20)\d\d", g.text) for g in (first, second)
        ):
            return True
        return bool(before and before == other_before) or bool(after and after == other_after)

    def _setting(self, given: Given) -> tuple[str, str]:
        """The word before a value and the word or unit after it."""
        before = re.findall(r"[a-z]+|[$€£]", self._text[max(given.start - 40, 0) : given.start].lower())
        skipped = STOP_WORDS if given.kind == "number" else {"the", "a", "an", "of"}
        after = re.match(r" ?(%|[a-z]+(?:/\S*\w)?)", self._text[given.end : given.end + 24].lower())
        return (
            next((word for word in reversed(before) if word not in skipped), ""),
            after[1] if after and after[1] not in STOP_WORDS else "",
        )

    def _list_around(self, given: Given, unless: str = "^$") -> list[Given]:
        """The items of "A, B and C", or none if this value is in no such list."""
        values = self._progress.given.all
        runs, is_closed = [[values[0]]], [False]
        for before, item in pairwise(values):
            between = self._text[before.end : item.start]
            joiner = _JOINER.fullmatch(between) if not re.search(unless, between) else None
            if joiner and _are_alike(before, item) and self._is_money(before) == self._is_money(item):
                runs[-1].append(item)
                is_closed[-1] |= bool(joiner["last"])
            else:
                runs.append([item])
                is_closed.append(False)
        return next((run for run, closed in zip(runs, is_closed, strict=True) if closed and given in run), [])

    def _is_money(self, given: Given) -> bool:
        return self._text[: given.start].endswith(("$", "€", "£"))

    def _clause_of(self, given: Given) -> str:
        breaks = [match.end() for match in _BREAK.finditer(self._text, 0, given.start)]
        end = _CLAUSE_END.search(self._text, given.end)
        assert end is not None
        start = breaks[-1] if breaks and given.start - breaks[-1] < _LONGEST_TASK // 2 else given.start
        return re.sub(
            r"(?i)^(?:(?:and|also|then|for|with|in|but|can you|do the same) )+",
            "",
            self._text[start : end.start()].strip(),
        )


def _are_alike(first: Given, second: Given) -> bool:
    return first.kind == second.kind or (first.kind in _TEXTS and second.kind in _TEXTS)
