"""The checks that every call passes, whoever wrote it. None of them changes a call."""

from collections.abc import Iterable

from botplan.agent.checks.conditions import Conditions
from botplan.agent.checks.consent import Consent
from botplan.agent.checks.dry_run import DryRun
from botplan.agent.checks.found_text import FoundText
from botplan.agent.checks.own_words import OwnWords
from botplan.agent.checks.picks import Picks
from botplan.agent.checks.privacy import Privacy
from botplan.agent.checks.repairs import Repairs
from botplan.agent.checks.repeats import Repeats
from botplan.agent.checks.schema import Schema
from botplan.agent.checks.sources import Sources
from botplan.agent.checks.suitability import Suitability
from botplan.agent.protocols import Check
from botplan.core.errors import BotplanError

# The first to hold a call gives its reason.
CHECKS: tuple[Check, ...] = (
    Suitability(),
    Schema(),
    Repeats(),
    OwnWords(),
    Sources(),
    Repairs(),
    Conditions(),
    FoundText(),
    Privacy(),
    DryRun(),
    Picks(),
    Consent(),
)
RELAXABLE = ("sources", "suitability", "conditions", "repairs", "replies", "steering")


def relaxable(names: Iterable[str]) -> frozenset[str]:
    chosen = frozenset([names] if isinstance(names, str) else names)
    if unknown := [name for name in chosen if name not in (*RELAXABLE, "all")]:
        raise BotplanError(
            f"There is no check {unknown[0]!r} to relax. Choose from: {', '.join(RELAXABLE)}, all."
        )
    return frozenset(RELAXABLE) if "all" in chosen else chosen


def checks_without(relaxed: frozenset[str]) -> list[Check]:
    return [check for check in CHECKS if check.name not in relaxed]
