"""Puts the assistant together from the command line's options and the home."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property

from botplan.agent.agent import Agent
from botplan.agent.limits import Limits
from botplan.cli.options import AssistantOptions
from botplan.cli.toolbox import Toolbox, gather_tools
from botplan.core.home import HOME_VARIABLE
from botplan.engines.engine import Engine
from botplan.engines.loading import load_model
from botplan.tools.builtin.memory import Memory

ROLES = ("planner", "translator", "observer", "responder")
RETRY_TEMPERATURE = 0.7  # at 0, the same request would get the same words


class AssistantSetup:
    """An agent with its tools and models. A change to either makes a new `agent`."""

    def __init__(self, options: AssistantOptions, warn: Callable[[str], None]) -> None:
        os.environ[HOME_VARIABLE] = str(options.home.root)  # tools keep their files in the same home
        self.options = options
        self.memory = Memory(options.home)
        self.memory.tools = []  # they come from the toolbox, so that they can be turned off
        self.thinks = options.home.settings.think
        self.role_models: dict[str, Engine] = {}  # of the roles that have a model of their own
        self._warn = warn
        with ExitStack() as self._opened:
            self.offered = set() if options.no_tools else set(self.toolbox.tools)
            names = {
                role: name for role in ROLES if (name := getattr(options, role)) and name != options.model
            }
            for name in set(names.values()):
                engine = self._opened.enter_context(closing(load_model(name, home=options.home)))
                self.role_models |= {role: engine for role in names if names[role] == name}
            self.agent = self._agent_on(self._load(options.model))
            self._opened = self._opened.pop_all()

    @cached_property
    def toolbox(self) -> Toolbox:
        """Under --no-tools, nothing is loaded or started until the user asks for tools."""
        return gather_tools(self.options, self._warn, self._opened)

    def offer(self, names: Iterable[str]) -> None:
        before, self.offered = self.offered, set(names)
        try:
            self.agent = self._agent_on(self.agent.model)
        except BaseException:
            self.offered = before
            raise

    def think(self, thinks: bool) -> None:
        self.thinks = thinks
        self.agent = self._agent_on(self.agent.model)

    def rewording_agent(self) -> Agent:
        """One that words its replies more freely. Its plans and calls are as strict as ever."""
        return self._agent_on(self.agent.model, RETRY_TEMPERATURE)

    def switch_model(self, model: str) -> None:
        """Load another model. The present one stays if that fails."""
        previous, self.agent = self.agent, self._agent_on(self._load(model))
        if previous.model not in self.role_models.values():
            previous.model.close()

    def close(self) -> None:
        with self._opened:
            self.agent.model.close()

    def _load(self, model: str | None) -> Engine | None:
        return load_model(model, home=self.options.home) if len(self.role_models) < len(ROLES) else None

    def _agent_on(self, model: Engine | None, least_temperature: float = 0.0) -> Agent:
        options, home = self.options, self.options.home
        if home.settings.temperature < least_temperature:
            home = replace(home, overrides=(*home.overrides, ("temperature", least_temperature)))
        planner, translator, observer, responder = map(self.role_models.get, ROLES)
        tools = self.toolbox.tools.values() if self.offered else ()
        return Agent(
            model=model,
            tools=[tool for tool in tools if tool.name in self.offered],
            instructions=home.settings.instructions if options.instructions is None else options.instructions,
            planner=planner,
            translator=translator,
            observer=observer,
            responder=responder,
            limits=Limits(steps=options.max_steps) if options.max_steps else Limits(),
            home=home,
            log=options.log,
            relax=options.relax or home.settings.relax,
            think=self.thinks,
            memory=self.memory,
        )
