"""Assistants to play cases with: botplan's own agent, two floors, and the reference solution."""

from botplan.engines.engine import Engine
from botplan.sandbox.interface import Assistant, AssistantFactory, Case, Environment


def botplan_assistant(engine: Engine) -> AssistantFactory:
    """Returns a factory."""
    raise NotImplementedError


def refusing_assistant(environment: Environment) -> Assistant:
    """Is itself a factory: play(case, refusing_assistant)."""
    raise NotImplementedError


def echoing_assistant(environment: Environment) -> Assistant:
    """Is itself a factory: play(case, echoing_assistant)."""
    raise NotImplementedError


def reference_assistant(case: Case) -> AssistantFactory:
    """Returns a factory: play(case, reference_assistant(case))."""
    raise NotImplementedError
