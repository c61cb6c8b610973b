"""No call acts on a value that the model made up."""

import re

from botplan import language
from botplan.agent.account import question_for
from botplan.agent.checks.schema import missing
from botplan.agent.checks.tracing import has_any_like, is_traced
from botplan.agent.prompt.lines import listing
from botplan.agent.protocols import Ask, Confirm, Pass, SendBack, Verdict
from botplan.agent.turn import Turn
from botplan.agent.values import UNKNOWN, Value, values_in
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Call, Reason, Step
from botplan.core.words import keywords
from botplan.models.profiles import profile_of
from botplan.tools.tool import Tool

_PLACEHOLDER = re.compile(rf"\s*(|{UNKNOWN}|\?+|\.\.\.|<[^<>]*>|\[[\w ]*\])\s*", re.IGNORECASE)
_QUOTED = re.compile(r"""['"`](\w+)['"`]""")
_LONGEST_TERM = 2  # words


class Sources:
    name = "sources"

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool = turn.tools[call.tool]
        values = [] if call.is_own else values_in(call.arguments, tool.parameters)
        if asking := _ambiguous_day(values, turn):
            return asking
        untraced = [value for value in values if not _is_sourced(value, call, turn)]
        guesses = [value for value in values if _is_a_guess(value, value in untraced, call, turn)]
        required = [value for value in values if not value.is_optional]
        if lacking := [
            v for v in required if v in guesses or _is_lacking(v, v in untraced, values, tool, turn)
        ]:
            return missing(
                _names([v for v in values if v in lacking or (v in untraced and not v.is_optional)])
            )
        earlier = turn.sent_back(tool.name, Reason.UNTRACED)
        suspects = [
            value for value in values if value in (*untraced, *guesses) or _is_unprompted(value, turn)
        ]
        told = {name for step in earlier for name in step.arguments}
        if not earlier or (len(earlier) == 1 and any(str(value.path[0]) not in told for value in suspects)):
            return _sent_back(suspects, guesses, tool)
        if unknown := [
            value
            for value in values
            if value.value == UNKNOWN and _is_lacking(value, False, values, tool, turn)
        ]:
            return missing(_names(unknown))  # an optional one, which the model still wants
        if not untraced or tool.only_reads:
            return Pass()
        shown = listing([f"{value.name} {shorten(to_json(value.value), 60)}" for value in untraced])
        before = values_in(earlier[-1].arguments, tool.parameters)
        if guessed := _names([value for value in untraced if not value.is_optional and value not in before]):
            return Ask(Reason.UNTRACED, f"nobody gave {shown}.", guessed, question_for(tool, guessed))
        return Confirm(Reason.UNTRACED, f"Nobody gave {shown}.")


def _names(values: list[Value]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(value.path[0]) for value in values))


def suspect_values(held: Step, turn: Turn) -> list[Value]:
    """Those for which a call was sent back."""
    call = Call(held.task, held.tool, held.arguments)
    values = values_in(call.arguments, turn.tools[call.tool].parameters)
    return [value for value in values if not _is_sourced(value, call, turn) or _is_unprompted(value, turn)]


def _is_sourced(value: Value, call: Call, turn: Turn) -> bool:
    """A read for which no day was named can be about today."""
    is_today = value.value == str(turn.now.date()) and not (value.is_optional or turn.seen.has_days)
    return is_traced(value, call, turn.seen) or (is_today and turn.tools[call.tool].only_reads)


def _is_a_guess(value: Value, is_untraced: bool, call: Call, turn: Turn) -> bool:
    """A model is sure of "Lima" for "the capital of Peru", and unsure of a city that it makes up."""
    profile = profile_of(turn.config.translator.engine.name)
    probability = dict(call.value_probabilities).get(str(value.path[0]), 1.0)
    if value.kind == "choice":
        is_spoken_of = set(keywords(str(value.value))) <= turn.seen.keywords.union(keywords(call.task))
        return value.is_optional and probability < profile.guessed_choice and not is_spoken_of
    if probability >= profile.guessed_name or str(value.value) in call.task:
        return False
    # A name that only looks like a code. A real id can be looked up.
    is_coded = value.kind == "id" and value.is_optional and not value.role
    is_made_up = is_untraced and (value.kind == "name" or is_coded)
    return is_made_up or _is_unprompted(value, turn) or _is_a_term_of_its_own(value, call, turn)


def _is_a_term_of_its_own(value: Value, call: Call, turn: Turn) -> bool:
    """A genre or a topic, say, that nobody spoke of. A message is the model's to word."""
    if value.kind != "text" or value.role == "prose" or language.foreign_language(turn.asked):
        return False
    own = keywords(value.value)
    return 0 < len(own) <= _LONGEST_TERM and turn.seen.keywords.union(keywords(call.task)).isdisjoint(own)


def _sent_back(values: list[Value], guesses: list[Value], tool: Tool) -> Verdict:
    if not values:
        return Pass()
    if to_find := _names([value for value in values if not value.is_optional and value.kind == "id"]):
        return SendBack(Reason.UNTRACED, missing(to_find).why, to_find)
    why = f"nobody gave that {listing(_names(values))}."
    # Without the name that it was to be filtered by, a read gives somebody else's rows.
    needed = [v for v in values if tool.only_reads and v.kind in ("id", "name") and v not in guesses]
    spare = [value for value in values if value.is_optional and value not in needed]
    if optional := _names(spare):
        why += f" Leave out {listing(optional)}."
    if required := _names([value for value in values if not value.is_optional]):
        why += f' Write "{UNKNOWN}" for {listing(required)}, unless the user said it in other words.'
    return SendBack(
        Reason.UNTRACED, why, guessed=_names([v for v in guesses if len(v.path) == 1 or v.kind == "choice"])
    )


def _is_lacking(value: Value, is_untraced: bool, values: list[Value], tool: Tool, turn: Turn) -> bool:
    """Whether there is nothing that the value could have been worked out from, or worded after."""
    if value.kind != "choice" and isinstance(value.value, str) and _PLACEHOLDER.fullmatch(value.value):
        return bool(value.value.strip() or value.kind != "text") and not turn.seen.quotes(value.value)
    if not language.is_known(turn.asked):
        return False
    if tool.only_reads:  # a model knows no day but those that it was told
        return is_untraced and value.kind == "moment" and not turn.seen.has_days
    if is_untraced:
        return not has_any_like(value, turn.seen)
    if value.kind != "text" or turn.earlier:
        return False
    # "Set a reminder for noon" gives nothing to word.
    others = " ".join(str(other.value) for other in values if other is not value)
    known = set(
        keywords(f"{tool.name} {tool.description} {' '.join(tool.parameters['properties'])} {others}")
    )
    rest = turn.asked
    for words in language.moments_named(rest, turn.now):
        rest = rest.replace(words, " ")
    spare = [word for word in keywords(rest) if word not in known and not language.acts_in(word)]
    return not spare and known.issuperset(set(keywords(value.value)) & turn.seen.keywords)


def _is_unprompted(value: Value, turn: Turn) -> bool:
    """An optional text that has no word of what was seen. A small model fills in whatever it is shown."""
    if not (
        value.is_optional and value.kind == "text" and turn.seen.keywords.isdisjoint(keywords(value.value))
    ):
        return False
    if turn.seen.quotes(value.value) and value.value in _QUOTED.findall(value.schema.get("description", "")):
        return False  # an option such as "all", which is no keyword
    rest = value.value
    for mention in language.days_in(value.value, turn.now):  # "2027-03-05" for the user's "March 5th"
        if any(turn.seen.has_day(first) for first, _ in mention.spans):
            rest = rest.replace(mention.words, " ")
    is_only_days = rest != value.value and not keywords(rest)
    return not is_only_days


def _ambiguous_day(values: list[Value], turn: Turn) -> Ask | None:
    """03/04 is two days. An answer to the question settles it, as does any other mention of one of them."""
    mentions = language.days_in(turn.request.text, turn.now)
    plain = {str(first) for one in turn.seen.mentions if not one.is_ambiguous for first, _ in one.spans}
    for mention in (one for one in mentions if one.is_ambiguous):
        days = {str(first): f"{first.day} {first:%B}" for first, _ in mention.spans}
        for value in values:
            day = value.value[:10] if value.kind == "moment" else ""
            if day in days and day not in plain and day not in turn.seen.results:
                readings = " or ".join(dict.fromkeys(days.values()))
                why = f"{mention.words} can be {readings}."
                return Ask(Reason.AMBIGUOUS, why, _names([value]), f"{why} Which one do you mean?")
    return None
