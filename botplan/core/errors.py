"""Errors whose message names the cause and, where there is one, the fix."""


class BotplanError(Exception):
    """A fault that the user can mend. The command line prints it without a traceback."""


class ModelError(BotplanError):
    """A model cannot be found, fetched, converted or loaded."""


class EngineError(BotplanError):
    """The engine failed while running, which says nothing about the model's skill."""


class ContextOverflowError(BotplanError):
    """A prompt does not fit the model's context."""


class SchemaError(BotplanError):
    """A tool's or an output's schema cannot be used."""


class OutputError(BotplanError):
    """The model gave no valid value of the requested type."""


class ToolError(Exception):
    """Raised by a tool to tell the model, in the message's words alone, why the call failed."""


class UnfinishedError(ToolError):
    """A call was sent and no answer came, so it may have had an effect."""


class CancelledError(Exception):
    """The caller stopped the work, or its time ran out."""
