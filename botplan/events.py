"""The events that `Agent.stream` and `Chat.stream` yield."""

from botplan.agent.events import Calling, Event, Finished, Notice, Observed, Planned, Reading, TextDelta

__all__ = ["Calling", "Event", "Finished", "Notice", "Observed", "Planned", "Reading", "TextDelta"]
