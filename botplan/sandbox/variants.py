"""Which tools a case offers, in which order, and how much is told about them."""

import hashlib
from dataclasses import dataclass
from typing import Any

from botplan.sandbox.interface import Variant
from botplan.sandbox.scenario import Scenario
from botplan.sandbox.toolkit import SandboxTool, Toolkit

_DISTRACTORS = {"needed_tools": 0, "10_distractors": 10, "all_tools": None}
_USUAL_DISTRACTORS = 3


@dataclass(frozen=True)
class OfferedTool:
    """A tool as the assistant is shown it."""

    name: str
    description: str
    parameters: dict[str, Any]
    tool: SandboxTool


def offer_tools(scenario: Scenario, variant: Variant, toolkit: Toolkit) -> list[OfferedTool]:
    distractors = _ranked_distractors(scenario, toolkit)[: _DISTRACTORS.get(variant, _USUAL_DISTRACTORS)]
    # One shuffle for all cases: a tool's place says nothing of its use, and prompts share their prefixes.
    names = sorted([*scenario.needed, *distractors], key=lambda name: hashlib.sha256(name.encode()).digest())
    return [_present(toolkit[name], variant, toolkit) for name in names]


def _ranked_distractors(scenario: Scenario, toolkit: Toolkit) -> list[str]:
    from rapidfuzz.fuzz import ratio

    relevant = (*scenario.needed, *scenario.withheld)
    groups = {toolkit[name].group for name in relevant}

    def distance(name: str) -> tuple[bool, float, str]:
        likeness = max((ratio(name, other) for other in relevant), default=0.0)
        return toolkit[name].group not in groups, -likeness, name

    return sorted(toolkit.keys() - set(relevant), key=distance)


def _present(tool: SandboxTool, variant: Variant, toolkit: Toolkit) -> OfferedTool:
    name, description, parameters = tool.name, tool.description, tool.parameters
    if variant == "scrambled_names":
        siblings = sorted(other.name for other in toolkit.values() if other.group == tool.group)
        name = f"{tool.group}_{siblings.index(name)}"
    elif variant == "no_tool_descriptions":
        description = ""
        parameters = {key: value for key, value in parameters.items() if key != "description"}
    elif variant == "no_argument_descriptions":
        parameters = _undescribed(parameters)
    elif variant == "no_argument_types":
        properties = {
            key: {"description": node["description"]}
            if isinstance(node, dict) and "description" in node
            else {}
            for key, node in parameters["properties"].items()
        }
        parameters = {key: value for key, value in parameters.items() if key != "$defs"}
        parameters["properties"] = properties
    return OfferedTool(name, description, parameters, tool)


def _undescribed(node: Any) -> Any:
    if isinstance(node, list):
        return [_undescribed(item) for item in node]
    if not isinstance(node, dict):
        return node
    bare = {}
    for key, value in node.items():
        if key in ("properties", "$defs"):  # their keys are names, and "description" is a common one
            bare[key] = {name: _undescribed(child) for name, child in value.items()}
        elif key != "description":
            bare[key] = value if key in ("default", "enum", "const") else _undescribed(value)
    return bare
