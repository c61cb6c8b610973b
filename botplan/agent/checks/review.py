"""The last look at a call before it may run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from typing import Any

from botplan.agent.checks.numbers import is_among, stated_numbers
from botplan.agent.checks.progress import Progress
from botplan.agent.checks.provenance import trace
from botplan.agent.checks.records import doubtful_ids, with_matching_fields
from botplan.agent.checks.sources import Sources
from botplan.agent.wording import listing
from botplan.core.schema import Problem, problems
from botplan.core.transcript import Step
from botplan.tools.tool import Tool

NOT_RUN = "Not run: "
AMBIGUOUS = f"{NOT_RUN}it is not clear which one is meant."


@dataclass(frozen=True)
class Verdict:
    step: Step  # "pending" if it may run; else its outcome says why not
    dropped: tuple[str, ...] = ()


def review(call: Step, tool: Tool, progress: Progress, sources: Sources, is_trusted: bool) -> Verdict:
    dropped: tuple[str, ...] = ()
    if not is_trusted:
        call = replace(call, arguments=with_matching_fields(call.arguments, progress.job_steps, sources))
    faults = problems(tool.parameters, call.arguments)
    if refused := _refused_values(faults, call.arguments, sources):
        return Verdict(_invalid(call, faults, missing=refused))
    if not is_trusted:
        traced = trace(tool, call.arguments, sources)
        missing, dropped = traced.missing, traced.dropped
        remaining = problems(tool.parameters, traced.arguments) if dropped else faults
        if remaining and not faults:  # optional on their own, but the schema needs them together
            missing += tuple(dict.fromkeys(path.partition(".")[0] for path in dropped))
        if missing:
            why = f"{NOT_RUN}{listing(missing)} must be found first."
            return Verdict(replace(call, outcome="unsourced", observation=why, missing=missing))
        if tool.effects == "write" and (doubtful := doubtful_ids(call.arguments, progress.steps, sources)):
            return Verdict(replace(call, outcome="unsourced", observation=AMBIGUOUS, missing=doubtful))
        call, faults = replace(call, arguments=traced.arguments), remaining
    if faults:
        return Verdict(_invalid(call, faults))
    if progress.repeats(tool, call.arguments):
        return Verdict(replace(call, outcome="repeated", observation=f"{NOT_RUN}this call was already made."))
    return Verdict(replace(call, outcome="pending"), dropped)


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
