"""The observer: what the model is shown of a result."""

from botplan.agent.observer.excerpts import as_text, excerpt

__all__ = ["as_text", "excerpt"]
