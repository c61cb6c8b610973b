"""Puts the assistant together from the command line's options and the home."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing

from botplan.agent.agent import Agent
from botplan.agent.limits import Limits
from botplan.cli.options import AssistantOptions
from botplan.cli.toolbox import gather_tools
from botplan.core.home import HOME_VARIABLE
from botplan.engines.engine import Engine
from botplan.engines.loading import load_model

ROLES = ("planner", "translator", "observer", "responder")


class Assistant:
    """An agent with its tools and models, whose main model can be exchanged."""

    def __init__(self, options: AssistantOptions, warn: Callable[[str], None]) -> None:
        os.environ[HOME_VARIABLE] = str(options.home.root)  # tools keep their files in the same home
        self.options = options
        self.role_models: dict[str, Engine] = {}  # of the roles that have a model of their own
        with ExitStack() as opened:
            self._tools = gather_tools(options, warn, opened)
            names = {
                role: name for role in ROLES if (name := getattr(options, role)) and name != options.model
            }
            for name in set(names.values()):
                engine = opened.enter_context(closing(load_model(name, home=options.home)))
                self.role_models |= {role: engine for role in names if names[role] == name}
            self.agent = self._agent_on(options.model)
            self._opened = opened.pop_all()

    def switch_model(self, model: str) -> None:
        """Load another model. The present one stays if that fails."""
        previous, self.agent = self.agent, self._agent_on(model)
        if previous.model not in self.role_models.values():
            previous.model.close()

    def close(self) -> None:
        with self._opened:
            self.agent.model.close()

    def _agent_on(self, model: str | None) -> Agent:
        options, home = self.options, self.options.home
        planner, translator, observer, responder = map(self.role_models.get, ROLES)
        return Agent(
            model=load_model(model, home=home) if len(self.role_models) < len(ROLES) else None,
            tools=self._tools,
            instructions=home.settings.instructions if options.instructions is None else options.instructions,
            planner=planner,
            translator=translator,
            observer=observer,
            responder=responder,
            limits=Limits(steps=options.max_steps) if options.max_steps else Limits(),
            home=home,
            log=options.log,
            relax=options.relax or home.settings.relax,
        )
