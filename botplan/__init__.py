"""An agent runtime that makes small open models dependable tool users."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from botplan.agent.agent import Agent as Agent
    from botplan.agent.attachments import Attachment as Attachment
    from botplan.agent.chat import Chat as Chat
    from botplan.agent.limits import Limits as Limits
    from botplan.agent.result import Result as Result
    from botplan.core.errors import BotplanError as BotplanError
    from botplan.core.errors import ToolError as ToolError
    from botplan.core.transcript import Step as Step
    from botplan.engines.loading import load_model as load_model
    from botplan.tools.builtin.memory import Memory as Memory
    from botplan.tools.deps import Deps as Deps
    from botplan.tools.mcp import mcp_tools as mcp_tools
    from botplan.tools.openapi import openapi_tools as openapi_tools
    from botplan.tools.search import search_tools as search_tools
    from botplan.tools.tool import Tool as Tool
    from botplan.tools.tool import Translation as Translation
    from botplan.tools.tool import tool as tool

__version__ = "0.1.0"

# Names resolve on first use so that the command line starts quickly.
_MODULE_OF = {
    "Agent": "agent.agent",
    "Attachment": "agent.attachments",
    "BotplanError": "core.errors",
    "Chat": "agent.chat",
    "Deps": "tools.deps",
    "Limits": "agent.limits",
    "Memory": "tools.builtin.memory",
    "Result": "agent.result",
    "Step": "core.transcript",
    "Tool": "tools.tool",
    "ToolError": "core.errors",
    "Translation": "tools.tool",
    "load_model": "engines.loading",
    "mcp_tools": "tools.mcp",
    "openapi_tools": "tools.openapi",
    "search_tools": "tools.search",
    "tool": "tools.tool",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'botplan' has no attribute {name!r}")
    return getattr(import_module(f"botplan.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
