"""Checking a reply, a sentence at a time, against what really happened."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from botplan.agent.checks import numbers
from botplan.agent.checks.progress import Progress
from botplan.agent.checks.requests import (
    asks_for_a_change,
    asks_for_a_deed,
    asks_for_words,
    clauses,
    is_question,
)
from botplan.agent.checks.sources import Sources
from botplan.agent.checks.verbs import BASE_OF, DEEDS, READING, kin_of_any
from botplan.agent.citing import copies_the_result, passages_in
from botplan.agent.relevance import only_looks, things
from botplan.agent.wording import as_task
from botplan.core.text import to_json
from botplan.core.transcript import Step
from botplan.core.words import keywords, stem
from botplan.tools.tool import Tool

Fault = Literal["claim", "denial", "figure", "name", "markup"]

_MOST_STEPS = 100
_NAME_ROOT = 4  # so that "Norman" vouches for "Normandy"
_EMAIL_ADDRESS = re.compile(r"(?<![\w.+-])\w[\w.+-]*@[\w-]+(?:\.[\w-]+)+")
_PLACES_SEARCHED = set(keywords("Wikipedia Web Internet"))
_PAST, _BASE = "|".join(BASE_OF), "|".join(sorted(set(BASE_OF.values()) - {"tell", "share", "start"}))
_FILLER = r"(?: (?:just|now|also|already|successfully|gone ahead and))*"
_OWN_DEED = re.compile(
    rf"\b(?:i|we)(?:'ve| have)?{_FILLER} ({_PAST})\b|\bi(?:'ll| will){_FILLER} ({_BASE})\b"
)
_FURTHER_DEED = re.compile(rf"(?:\band|,)(?: then)?{_FILLER} ({_PAST}|(?:{_BASE})(?= (?:him|her|them)\b))\b")
_OWN_LOOKING = re.compile(r"\bi(?:'ve| have)? (?:found|checked|looked|searched)\b(?! that)")
_PASSIVE_DEED = re.compile(
    rf"(?:\b(?:been|was|were|is|are|will be|successfully)|'s|^\W*\w*){_FILLER} ?"
    rf"\b({_PAST})\b(?! (?:by|in \d))"
)
_ANY_PAST = re.compile(rf"(?:\bi(?:'ve| have)?|\band){_FILLER} (\w{{2,}}ed)\b")
_HARMLESS = READING | set(
    keywords(
        "calculated computed compared converted noticed noted tried used needed wanted asked received learned"
    )
)
_ALL_DONE = re.compile(r"^\W*(?:all |it's |it is |that's )?(?:done|all set)\b|\b(?:is|are) now (?:on|off)\b")
_INABILITY = re.compile(
    r"\b(?:i|we)(?:'m| am| was| were|'re)? (?:sorry,? (?:but )?i )?(?:can't|cannot|can not|couldn't|could not"
    r"|unable|not able|wasn't able|failed"
    r"|(?:don't|do not) have (?:access|the (?:ability|capab)|a tool|any tool)"
    r"|have no (?:tool|access|way))"
)
_NOT_DONE = re.compile(
    rf"(?:n't|\bnot|\bnever|\bnothing \w+)(?: (?:been|be|yet|actually))* (?:{_PAST}|{_BASE}|done)\b"
    r"|\bfailed\b|\bunsuccessful|\ban error\b"
)
_NOTHING_FOUND = re.compile(r"\b(?:find|see|locate)\b")
_MARKUP = re.compile(r"</?(?:think|tool_call|tool_response|function|invoke|param)\b|<\|\w+\|>|\[tool_calls\]")


def is_refusal(reply: str) -> bool:
    return bool(_INABILITY.search(_plain(reply)))


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")


class ReplyCheck:
    def __init__(
        self, progress: Progress, tools: Mapping[str, Tool], sources: Sources, is_on: bool = True
    ) -> None:
        self._is_on = is_on
        self._sources = sources
        self._request = sources.request
        self._ran = [step for step in progress.steps if step.outcome == "ok"]
        self._is_from_passages = any(passages_in(step, tools) for step in self._ran)
        self._results = _plain(" ".join(step.observation for step in self._ran))
        # "Did you send it?" is about earlier turns; "send another" is not.
        steps = progress.all_steps if is_question(self._request) else progress.job_steps
        self._writes: list[set[str]] = []  # the keywords of each
        self._done: set[str] = set()  # the keywords of every call, with its arguments
        for step in steps[-_MOST_STEPS:]:
            if step.outcome == "ok" and step.tool in tools:
                about = set(keywords(f"{step.tool} {tools[step.tool].description} {step.observation}"))
                self._done |= about.union(keywords(to_json(step.arguments)))
                self._writes += [about] * progress.is_write(step)
        self._verbs = {word for step in self._ran for word in keywords(step.tool)[:1]}
        # What only the unused tools could have changed, as "light" for switch_light.
        changeable = {thing for tool in tools.values() if not only_looks(tool) for thing in things(tool.name)}
        self._untouched = (changeable - self._done - DEEDS).intersection(keywords(self._request))

    def fault(self, sentence: str) -> Fault | None:
        plain = _plain(sentence).strip()
        if any(tag not in self._sources.text.lower() for tag in _MARKUP.findall(plain)):
            return "markup"
        if not self._is_on:
            return None
        if self._is_from_passages and copies_the_result(sentence):
            return "markup"
        if self._claims_too_much(plain):
            return "claim"
        if self._ran and self._denies(plain):
            return "denial"
        if self._ran and not self._figures_hold(sentence):
            return "figure"
        if self._ran and not all(map(self._sources.quotes, _EMAIL_ADDRESS.findall(sentence))):
            return "name"
        if self._is_from_passages and not self._names_hold(sentence):
            return "name"
        return None

    def is_quoted(self, text: str) -> bool:
        return not self._is_on or text in self._sources.text

    def tells_nothing(self, reply: str) -> bool:
        """Whether a reply to look-ups leaves out all that they found, as "I found the number" does."""
        if self._is_from_passages or self._writes or not self._ran or any(map(_found_nothing, self._ran)):
            return False
        return (
            self._is_on and self._says_none_of(self._results, reply) and not re.match(r"(?:Yes|No)\b", reply)
        )

    def leaves_the_deed_unsaid(self, reply: str) -> bool:
        """Whether a change was asked for, only look-ups ran, and the reply reads as if that were all."""
        is_explained = re.search(r"\b(?:not|no|already|cannot|unable|sorry)\b|n't|\?", _plain(reply))
        is_served = self._writes or self._verbs & kin_of_any(keywords(self._request)[:1])
        return self._is_on and asks_for_a_change(self._request) and not is_served and not is_explained

    def left_out(self, reply: str) -> list[Step]:
        """The look-ups for a question of its own in the request, where the reply has nothing of them."""
        asked = {as_task(clause) for _, clause in clauses(self._request) if asks_for_words(clause)}
        own = (step for step in self._ran if step.task in asked and self._writes and not _found_nothing(step))
        return [step for step in own if self._is_on and self._says_none_of(_plain(step.observation), reply)]

    def _says_none_of(self, results: str, reply: str) -> bool:
        values = re.sub(r'"[^"]*": |\b(?:true|false)\b', " ", results)
        found = set(keywords(values)).difference(keywords(self._request))
        has_a_figure = set(numbers.written_numbers(reply)) - numbers.stated_numbers(self._request)
        return bool(found) and found.isdisjoint(keywords(reply)) and not has_a_figure

    def _claims_too_much(self, sentence: str) -> bool:
        if sentence.startswith("if "):
            return False
        if not self._writes and (self._says_done(sentence) or self._claims_an_unlisted_deed(sentence)):
            return True
        verbs, said = self._claimed_verbs(sentence), set(keywords(sentence))
        if verbs and said & self._untouched:
            return True
        return not all(self._was_done(verb, said) for verb in verbs)

    def _says_done(self, sentence: str) -> bool:
        nothing_to_report = asks_for_a_deed(self._request) if self._ran else not is_question(self._request)
        return nothing_to_report and bool(_ALL_DONE.search(sentence))

    def _claims_an_unlisted_deed(self, sentence: str) -> bool:
        """Any "I ...ed" that no call accounts for. A story told in the first person is no claim."""
        if not re.match(r"\W*i\b", sentence) or (not self._ran and asks_for_words(self._request)):
            return False
        verbs = {stem(verb) for verb in _ANY_PAST.findall(sentence) if verb not in self._results}
        verbs -= self._done | _HARMLESS
        return bool(verbs if self._ran else verbs & self._sources.keywords)

    def _claimed_verbs(self, sentence: str) -> list[str]:
        own = [match for match in _OWN_DEED.finditer(sentence) if match[0] not in self._results]
        if opening := own[0] if own else _OWN_LOOKING.search(sentence):
            further = _FURTHER_DEED.findall(sentence, opening.end())
            return [match[1] or match[2] for match in own] + [
                v for v in further if own or v not in self._results
            ]
        if is_question(self._request) or is_question(sentence) or _NOT_DONE.search(sentence):
            return []
        # The passive also states facts ("it was created in 1991"), so it counts only for what was asked.
        asked = set(keywords(self._request)) - {"tell"}
        return [v for v in _PASSIVE_DEED.findall(sentence) if v not in self._results and asked & _kin(v)]

    def _was_done(self, verb: str, sentence: set[str]) -> bool:
        # A tool described with none of the known verbs is recognised by its other words.
        return any(write & _kin(verb) or (not write & DEEDS and write & sentence) for write in self._writes)

    def _denies(self, sentence: str) -> bool:
        denial = _INABILITY.search(sentence) or (_NOT_DONE.search(sentence) if self._writes else None)
        if not denial or denial[0] in self._results:
            return False
        said = set(keywords(sentence[denial.end() :]))
        if (deeds := said & DEEDS) and not any(
            write & kin_of_any(deeds) or write & said for write in self._writes
        ):
            return False  # it owns up to a part that was not done
        return not (_NOTHING_FOUND.search(sentence) and any(map(_found_nothing, self._ran)))

    def _names_hold(self, sentence: str) -> bool:
        """A reply that will cite its sources may name only what they, or the user, named."""
        names = re.findall(r"(?<=[\w,;] )[\"“]?([A-Z][A-Za-z]{2,})", sentence)
        named = {word[:_NAME_ROOT] for word in self._sources.keywords | _PLACES_SEARCHED}
        return all(word[:_NAME_ROOT] in named for word in keywords(" ".join(names)))

    def _figures_hold(self, sentence: str) -> bool:
        evidence = " ".join([self._sources.text, *(to_json(step.arguments) for step in self._ran)])
        known = {abs(number) for number in self._sources.numbers | numbers.stated_numbers(evidence)}
        known |= {hour - 12 for hour in known if 12 < hour < 24 and ":" in evidence} | {0}
        known |= {number * 100 for number in known if number < 1}
        known |= {count for step in self._ran for count in _counts(step.result)}
        known |= {part for day in self._sources.days for part in (day.year, day.month, day.day)}
        for number in known.copy():
            if 10**9 <= number < 4 * 10**9:
                moment = self._sources.moment_of(int(number))
                known |= {*moment.timetuple()[:6], moment.hour % 12 or 12}
        for number in map(abs, numbers.written_numbers(re.sub(r"^\s*\d+[.)]\s", "", sentence))):
            places = len(f"{number:.10f}".rstrip("0").partition(".")[2])
            if not numbers.is_among(number, (round(value, places) for value in known)):
                return False
        return True


def _kin(verb: str) -> set[str]:
    return kin_of_any([stem(verb)])


def _found_nothing(step: Step) -> bool:
    return not step.result or bool(re.search(r"(?i)\b(no|not|none|null|nothing)\b|\[\]", step.observation))


def _counts(result: object) -> Sequence[int]:
    parts = [result, *result.values()] if isinstance(result, dict) else [result]
    return [len(part) for part in parts if isinstance(part, list)]
