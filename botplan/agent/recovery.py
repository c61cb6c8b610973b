"""What follows a call that failed or was held back: mend it, clear the way, look a value up, or stop."""

import re

from botplan.agent.checks.progress import UNSUITED
from botplan.agent.checks.provenance import is_free_text, is_moment
from botplan.agent.checks.requests import only_gives_a_value
from botplan.agent.checks.review import AMBIGUOUS
from botplan.agent.checks.verbs import DEEDS
from botplan.agent.moves import EAGER, NEUTRAL, RELUCTANT, Brief, Plan, Stop
from botplan.agent.situation import Situation
from botplan.agent.wording import as_task, parameter_list, parameter_schema
from botplan.core.text import to_json
from botplan.core.transcript import Step
from botplan.core.words import keywords, words

MOST_LOOKUPS = 2  # for one tool's values
_NOT_FOUND = re.compile(
    r"(?i)\b(?:no \w+|not (?:be )?(?:found|exist|known|valid|an?\b)|unknown|invalid|KeyError)"
)


class Recovery:
    def __init__(self, situation: Situation) -> None:
        self._now = situation
        self._progress = situation.progress

    def after_setback(self, last: Step) -> Brief | Plan | Stop:
        now, progress = self._now, self._progress
        if last.outcome == "unsourced":
            if progress.is_stray(last):
                return Stop("no_tool" if last.observation == UNSUITED else "finished")
            return self._look_up(last, last.missing)
        setbacks = progress.count(last.tool, "error", "invalid", "repeated")
        failure = next((step for step in progress.blocked if step.tool == last.tool), None)
        if last.outcome != "repeated" and setbacks == 1 and now.tools[last.tool].parameters["properties"]:
            if (name := self._given_by_name(last)) and isinstance(
                search := self._look_up(last, (name,)), Brief
            ):
                return search
            if owners := self._owners_of_its_id(last):
                return Brief(owners, 0.0, f"Find the {next(iter(last.arguments))}", may_decline=False)
            if last.outcome != "error" or not (
                self._is_clearly_obstructed(last) or self._is_unknown_id(last)
            ):
                return Plan(last.task, last.tool)
        if any(step.outcome == "unsourced" for step in progress.blocked) and not self._remedies(failure):
            return Stop()
        if failure and progress.count(last.tool, "repeated") < 2:
            return self._after_failure(failure, last)
        # A repeat mostly means that the work is done, unless a part of the request is still open.
        if sum(step.outcome == "repeated" for step in progress.steps) == 1 and now.waiting:
            return Brief(now.waiting, NEUTRAL)
        return Stop()

    def resume(self, blocked: Step, last: Step) -> Brief | Plan:
        """After a step that succeeded while a call was waiting."""
        now = self._now
        wanted = blocked.missing[0] if blocked.missing else self._given_by_name(blocked)
        if not wanted and last.tool in self._owners_of_its_id(blocked):
            wanted = next(iter(blocked.arguments))
        is_filtered = bool(last.arguments) and not now.tools[last.tool].parameters.get("required")
        if (
            wanted
            and "id" in words(wanted)
            and last.result == []
            and is_filtered
            and last.tool in now.readers
        ):
            return Plan(last.task, last.tool, {})  # the filter was the model's guess; the record may be there
        takers = now.pointed_to_by(last)
        if wanted and takers and blocked.tool not in takers and not _has(last, wanted):
            return Brief(takers, 0.0, f"Find the {wanted}", may_decline=False)
        if blocked.outcome == "unsourced" or wanted:
            return Plan(blocked.task, blocked.tool)
        if blocked.outcome == "error" and self._progress.is_write(last):
            return Plan(blocked.task, blocked.tool, blocked.arguments)
        return Brief(now.usable - now.unasked, NEUTRAL)

    def _given_by_name(self, failure: Step) -> str | None:
        """The parameter for which a tool did not know the user's word: it wants an id or the like."""
        if failure.outcome != "error" or not _NOT_FOUND.search(failure.observation):
            return None
        said, told = (
            set(keywords(" ".join(self._progress.all_requests[-3:]))),
            set(keywords(failure.observation)),
        )
        for name, value in failure.arguments.items():
            own = set(keywords(value)) if isinstance(value, str) and not re.search(r"\d", value) else set()
            if own and own <= said and (own <= told or "id" in words(name)) and not is_free_text(name, {}):
                return name
        return None

    def _is_unknown_id(self, failure: Step) -> bool:
        """Whether a tool does not know an id just as the user wrote it. Any other would be a guess."""
        codes = (given for given in self._progress.given.used_by(failure.arguments) if given.kind == "code")
        is_named = any(code.text in failure.observation for code in codes)
        return is_named and bool(
            re.search(r"(?i)\bno \w+|not (?:be )?(?:found|exist)|unknown", failure.observation)
        )

    def _owners_of_its_id(self, failure: Step) -> frozenset[str]:
        """If "parcel P-4" was given where a customer's id belongs: the reads that take a parcel's id."""
        now, text = self._now, self._progress.request.text
        if len(failure.arguments) != 1 or failure.outcome != "error" or not self._is_unknown_id(failure):
            return frozenset()
        labels = {
            word
            for code in self._progress.given.used_by(failure.arguments)
            for word in keywords(text[: code.start])[-1:]
        }
        labels -= now.ids.needs[failure.tool]
        return frozenset(name for name in now.readers if set() < now.ids.needs[name] <= labels)

    def _after_failure(self, failure: Step, last: Step) -> Brief:
        now = self._now
        is_obstructed = self._is_clearly_obstructed(failure)
        is_settled = last.outcome == "repeated" or is_obstructed or self._is_unknown_id(failure)
        allowed = now.usable - {failure.tool} if is_settled else now.usable
        more_was_asked = now.waiting & now.relevance.about(now.beyond(failure.tool))
        remedies = self._remedies(failure)
        threshold = EAGER if remedies else NEUTRAL if more_was_asked else RELUCTANT
        return Brief(allowed - now.unasked, threshold, favoured=remedies - now.readers)

    def _is_clearly_obstructed(self, failure: Step) -> bool:
        """Whether the error is about a state that a tool can change, rather than about the arguments."""
        names_a_parameter = not set(words(failure.observation)).isdisjoint(failure.arguments)
        is_about_values = names_a_parameter or _NOT_FOUND.search(failure.observation)
        return bool(self._remedies(failure) - self._now.readers) and not is_about_values

    def _remedies(self, failure: Step | None) -> frozenset[str]:
        """The tools for what the error names outside the call, such as a switch, or the request allows."""
        if failure is None:
            return frozenset()
        now, tool = self._now, self._now.tools[failure.tool]
        own = keywords(f"{tool.name} {parameter_list(tool, 200)} {to_json(failure.arguments)} error")
        told = set(keywords(failure.observation))
        said = DEEDS.intersection(keywords(self._progress.request.text)).difference(keywords(tool.name))
        invited = now.relevance.about(said) & now.relevance.about(told) & now.usable - now.readers
        return (now.usable & now.relevance.about(told.difference(own)) | invited) - {failure.tool}

    def _look_up(self, step: Step, missing: tuple[str, ...]) -> Brief | Stop:
        now, name, tool = self._now, missing[0], self._now.tools[step.tool]
        waiting = {blocked.tool for blocked in self._progress.blocked}
        if self._progress.count(step.tool, "unsourced") > MOST_LOOKUPS or len(waiting) > MOST_LOOKUPS:
            return Stop()
        if step.observation == AMBIGUOUS:
            return Stop()
        # A look-up that itself lacks a value is mostly a wrong turn, unless that value is an id.
        if len(waiting) > 1 and "id" not in words(name):
            return Stop()
        if any(is_free_text(one, parameter_schema(tool, one)) for one in missing):
            return Stop()
        clues = now.beyond(tool.name)
        if is_moment(step.arguments.get(name)) or type(step.arguments.get(name)) in (int, float):
            # Words that went into the call say nothing about when or how much.
            clues -= DEEDS.union(
                keywords(f"make new {to_json(step.arguments)}"), self._progress.used_words(step)
            )
        readers = frozenset(
            other
            for other in now.readers - waiting
            if name not in now.tools[other].parameters.get("required", ())
        )
        if not clues and "id" not in words(name):
            related = now.relevance.matching(keywords(name))
            readers &= {other for other in related if not now.tools[other].parameters["properties"]}
        suppliers = readers & now.ids.suppliers_for(tool.name) if "id" in words(name) else frozenset()
        if any(given.kind == "code" for given in self._progress.unused_values):  # an id is not searched for
            suppliers |= {other for other in readers if now.ids.needs[other]}
        answer = self._progress.request.text if len(self._progress.requests) > 1 else ""
        task = f"Find the {name}" + (f" for: {as_task(answer)}" if only_gives_a_value(answer) else "")
        return Brief(readers, 0.0, task, favoured=suppliers) if readers else Stop()


def _has(step: Step, parameter: str) -> bool:
    """Whether a result has a field for this parameter."""
    return set(keywords(parameter)) <= set(keywords(f"{step.tool} {step.observation}"))
