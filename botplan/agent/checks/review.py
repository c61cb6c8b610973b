"""The last look at a call before it may run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from typing import Any

from botplan.agent.checks.numbers import is_among, stated_numbers
from botplan.agent.checks.progress import NOT_RUN, Progress
from botplan.agent.checks.provenance import trace
from botplan.agent.checks.records import doubtful_ids, with_matching_fields, with_the_right_record
from botplan.agent.checks.sources import Sources
from botplan.agent.checks.units import in_own_units
from botplan.agent.wording import listing, parameter_schema
from botplan.core.schema import Problem, problems
from botplan.core.transcript import Step
from botplan.tools.tool import Tool

AMBIGUOUS = f"{NOT_RUN}it is not clear which one is meant."
_SWITCHES = ("on", "enabled", "enable", "active", "state", "power")
_SWITCHING = re.compile(r"(?i)\b(?:(on(?=\W*$|[,.]| and\b)|(?:turn|switch) on|enable)|(off|disable))\b")
IN_DOUBT = f"{NOT_RUN}I cannot tell whether"
UNMET = f"{NOT_RUN}the condition does not hold"


@dataclass(frozen=True)
class Verdict:
    step: Step  # "pending" if it may run; else its outcome says why not
    dropped: tuple[str, ...] = ()


def review(call: Step, tool: Tool, progress: Progress, sources: Sources, waived: frozenset[str]) -> Verdict:
    dropped: tuple[str, ...] = ()
    if "repairs" not in waived:
        call = replace(call, arguments=_mended(call, tool, progress, sources))
    faults = problems(tool.parameters, call.arguments)
    if refused := _refused_values(faults, call.arguments, sources):
        return Verdict(_invalid(call, faults, missing=refused))
    if "sources" not in waived:
        traced = trace(tool, call.arguments, sources)
        missing, dropped = traced.missing, traced.dropped
        remaining = problems(tool.parameters, traced.arguments) if dropped else faults
        if remaining and not faults:  # optional on their own, but the schema needs them together
            missing += tuple(dict.fromkeys(path.partition(".")[0] for path in dropped))
        if missing:
            why = f"{NOT_RUN}{listing(missing)} must be found first."
            return Verdict(replace(call, outcome="unsourced", observation=why, missing=missing))
        doubtful = doubtful_ids(call.arguments, progress.steps, sources, "steering" not in waived)
        if doubtful and progress.is_write(call):
            return Verdict(replace(call, outcome="unsourced", observation=AMBIGUOUS, missing=doubtful))
        call, faults = replace(call, arguments=traced.arguments), remaining
    if faults:
        return Verdict(_invalid(call, faults))
    if progress.repeats(tool, call.arguments):
        return Verdict(replace(call, outcome="repeated", observation=f"{NOT_RUN}this call was already made."))
    return Verdict(replace(call, outcome="pending"), dropped)


def _mended(call: Step, tool: Tool, progress: Progress, sources: Sources) -> dict[str, Any]:
    """With the slips put right for which code knows the one correct value."""
    request = "\n".join(request.text for request in progress.requests)
    call = replace(call, arguments=with_matching_fields(call.arguments, progress.job_steps, sources))
    arguments = _switched_as_told(
        with_the_right_record(call, progress.job_steps, request), call.task, request
    )
    return in_own_units(arguments, {name: parameter_schema(tool, name) for name in arguments}, request)


def _switched_as_told(arguments: dict[str, Any], task: str, request: str) -> dict[str, Any]:
    """Where both the request and the task say only "off", a switch is not set to on; and the reverse."""
    told = [{not way for _, way in _SWITCHING.findall(text)} for text in (task, request)]
    switches = [name for name, value in arguments.items() if isinstance(value, bool) and name in _SWITCHES]
    if (
        len(switches) != 1
        or told[0] != told[1]
        or len(told[0]) != 1
        or re.search(r"(?i)\bnot\b|n't", request)
    ):
        return arguments
    return arguments | {switches[0]: told[0].pop()}


def _invalid(call: Step, faults: Sequence[Problem], missing: tuple[str, ...] = ()) -> Step:
    why = "; ".join(fault.message for fault in faults[:3]).rstrip(".")
    return replace(call, outcome="invalid", observation=f"{NOT_RUN}{why}.", missing=missing)


def _refused_values(faults: Sequence[Problem], arguments: Any, sources: Sources) -> tuple[str, ...]:
    """Parameters for which the user gave a number that the tool does not take. Only they can mend that."""
    names = []
    for fault in faults:
        if fault.path and fault.keyword != "required":
            try:
                value = reduce(getitem, fault.path, arguments)
            except (LookupError, TypeError):
                continue
            is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**53
            if is_number and fault.keyword != "type" and is_among(value, stated_numbers(sources.request)):
                names.append(str(fault.path[0]))
    return tuple(dict.fromkeys(names))
