"""A stateful world, scenarios over it, and a scorer: does an assistant get real tasks done?"""

from botplan.sandbox.cases import load_cases
from botplan.sandbox.conversation import play
from botplan.sandbox.interface import (
    CATEGORIES,
    VARIANTS,
    Assistant,
    AssistantFactory,
    Environment,
    Outcome,
    Turn,
)
from botplan.sandbox.scenario import Case

__all__ = [
    "CATEGORIES",
    "VARIANTS",
    "Assistant",
    "AssistantFactory",
    "Case",
    "Environment",
    "Outcome",
    "Turn",
    "load_cases",
    "play",
]
