"""The agent: models, tools and instructions, ready for requests."""

import os
import secrets
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from botplan.agent.attachments import Attachable
from botplan.agent.chat import Chat
from botplan.agent.config import AgentConfig, ReplyStyle
from botplan.agent.events import Event, Reading
from botplan.agent.history import History
from botplan.agent.limits import Limits
from botplan.agent.prompt.lines import NO_TOOL
from botplan.agent.prompt.messages import tool_chat
from botplan.agent.result import Result
from botplan.agent.store import ChatStore
from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.core.transcript import Request, Step
from botplan.engines.engine import Engine
from botplan.engines.loading import load_model
from botplan.engines.logged import LoggedEngine
from botplan.tools.builtin.memory import Memory
from botplan.tools.tool import Tool, as_tool

Model = Engine | str | os.PathLike[str] | None


class Agent:
    """Safe to share between threads: each run has its own history, and work on the model is queued."""

    def __init__(
        self,
        model: Model = None,
        tools: Iterable[Any] = (),
        instructions: str = "",
        *,
        planner: Model = None,
        translator: Model = None,
        observer: Model = None,
        responder: Model = None,
        approve: Callable[[Step], bool | Awaitable[bool]] | None = None,
        limits: Limits | None = None,
        clock: Callable[[], datetime] = datetime.now,
        home: str | os.PathLike[str] | Home | None = None,
        log: str | os.PathLike[str] | None = None,
        relax: Iterable[str] = (),
        planning: str | None = None,
        think: bool | None = None,
        memory: Memory | None = None,
    ) -> None:
        by_name = _by_name(tools)
        by_name |= {tool.name: tool for tool in (memory.tools if memory else ()) if tool.name not in by_name}
        self._home = Home.locate(home)
        self._clock = clock
        chosen = [model if own is None else own for own in (planner, translator, observer, responder)]
        loaded = {
            spec: spec if isinstance(spec, Engine) else load_model(spec, home=self._home)
            for spec in dict.fromkeys(chosen)
        }
        used = {engine: LoggedEngine(engine, log) if log else engine for engine in loaded.values()}
        engines = [used[loaded[spec]] for spec in chosen]
        settings = self._home.settings
        self._config = AgentConfig.of(
            engines,
            by_name,
            instructions,
            limits or Limits(),
            approve=approve,
            relax=relax,
            planning=planning or settings.planning,
            style=ReplyStyle(
                settings.temperature,
                settings.think if think is None else think,
                seed=secrets.randbits(31) if settings.temperature else 0,
            ),
            facts=memory.facts if memory else list,
        )
        self.model = loaded.get(model, loaded[chosen[0]])

    @property
    def tools(self) -> list[Tool]:
        return list(self._config.tools.values())

    def chat(
        self,
        name: str | None = None,
        *,
        history: History | None = None,
        save: Callable[[str], object] | None = None,
    ) -> Chat:
        """A conversation. One with a name is kept in the home, and goes on where it last stopped.

        To keep it yourself, give the `history` from `Chat.to_json`. `save` gets that text after each change.
        """
        if name is None:
            return Chat(self._config, self._clock, history=history, save=save)
        if history is not None or save is not None:
            raise BotplanError("Give a chat either a name, to keep it in the home, or history= and save=.")
        if not name.strip():
            raise BotplanError("A chat's name cannot be empty.")
        return Chat(self._config, self._clock, name, ChatStore(self._home.chats))

    def run(
        self,
        request: str,
        output: Any = None,
        *,
        attach: Iterable[Attachable] = (),
        deps: Any = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Serve one request. With `output`, a type or schema, the result holds such a value."""
        return self.chat().send(request, output, attach=attach, deps=deps, cancel=cancel)

    def stream(
        self,
        request: str,
        output: Any = None,
        *,
        attach: Iterable[Attachable] = (),
        deps: Any = None,
        cancel: threading.Event | None = None,
    ) -> Generator[Event, None, None]:
        return self.chat().stream(request, output, attach=attach, deps=deps, cancel=cancel)

    async def arun(
        self, request: str, output: Any = None, *, attach: Iterable[Attachable] = (), deps: Any = None
    ) -> Result:
        return await self.chat().asend(request, output, attach=attach, deps=deps)

    def astream(
        self, request: str, output: Any = None, *, attach: Iterable[Attachable] = (), deps: Any = None
    ) -> AsyncGenerator[Event, None]:
        return self.chat().astream(request, output, attach=attach, deps=deps)

    def warm(self) -> Iterator[Reading]:
        """Read the fixed start of the prompt ahead of the first request, reporting progress."""
        for view in self._config.views:
            if view.engine.has_logits and self._config.tools:
                blank = [Request("", self._clock().isoformat())]
                opening = tool_chat(view, view.page(blank)) if view.is_direct else view.opening()
                stream = view.engine.stream(replace(opening, max_tokens=1))
                yield from (item for item in stream if isinstance(item, Reading))


def _by_name(tools: Iterable[Any]) -> dict[str, Tool]:
    if isinstance(tools, str) or not isinstance(tools, Iterable):
        raise BotplanError("Give the tools as a list, as in tools=[my_function].")
    by_name: dict[str, Tool] = {}
    for tool in map(as_tool, tools):
        if tool.name in by_name:
            raise BotplanError(f"Two tools are named {tool.name!r}. Rename one, as in @tool(name=...).")
        if tool.name == NO_TOOL:
            raise BotplanError(f"The planner keeps the name {tool.name!r} for itself. Rename the tool.")
        by_name[tool.name] = tool
    return by_name
