"""Puts the assistant together from the command line's options and the home."""

import os
from collections.abc import Callable
from pathlib import Path

from botplan.agent.agent import Agent
from botplan.agent.limits import Limits
from botplan.cli.options import AssistantOptions
from botplan.core.errors import BotplanError
from botplan.core.home import HOME_VARIABLE
from botplan.engines.loading import load_model
from botplan.tools.builtin import builtin_tools
from botplan.tools.loader import load_tools, tool_files
from botplan.tools.tool import Tool


class Assistant:
    """An agent with its tools and models, whose main model can be exchanged."""

    def __init__(self, options: AssistantOptions, warn: Callable[[str], None]) -> None:
        os.environ[HOME_VARIABLE] = str(options.home.root)  # tools keep their files in the same home
        self.options = options
        self._tools = gather_tools(options, warn)
        has_own_planner = options.planner and options.planner != options.model
        self.planner = load_model(options.planner, home=options.home) if has_own_planner else None
        self.agent = self._agent_on(options.model)

    def switch_model(self, model: str) -> None:
        """Load another model. The present one stays if that fails."""
        previous, self.agent = self.agent, self._agent_on(model)
        previous.model.close()

    def close(self) -> None:
        self.agent.model.close()
        if self.planner:
            self.planner.close()

    def _agent_on(self, model: str | None) -> Agent:
        options, home = self.options, self.options.home
        return Agent(
            model=load_model(model, home=home),
            tools=self._tools,
            instructions=home.settings.instructions if options.instructions is None else options.instructions,
            planner=self.planner,
            limits=Limits(steps=options.max_steps) if options.max_steps else Limits(),
            home=home,
        )


def gather_tools(options: AssistantOptions, warn: Callable[[str], None]) -> list[Tool]:
    """The built-in tools, the home's and those of --tools. Of two with one name, the later is kept."""
    home = options.home
    folders = list(options.allow)
    for written in home.settings.allowed_folders:
        folder = home.root / os.path.expanduser(written)  # noqa: PTH111 (Path's raises on an unknown user)
        if written and folder.is_dir():
            folders.append(folder)
        else:
            warn(f"Left out {written!r} of allowed_folders in botplan.toml: there is no such folder.")
    tools = {tool.name: tool for tool in builtin_tools(folders)}
    drop_ins = tool_files(home.tools) if home.tools.is_dir() else []
    origins: dict[str, Path] = {}
    for path in [*drop_ins, *options.tools]:
        try:
            loaded = load_tools(path)
        except BotplanError as error:
            if path in options.tools:
                raise
            warn(f"Left out {path.name}: {error}")
            continue
        for tool in loaded:
            earlier = origins.get(tool.name)
            if earlier and not earlier.resolve().is_relative_to(path.resolve()):
                warn(f"The tool {tool.name} of {path} replaces that of {earlier}.")
            tools[tool.name], origins[tool.name] = tool, path
    return list(tools.values())
