import textwrap
from types import SimpleNamespace

import pytest

from botplan.sandbox import Turn, load_cases, play
from botplan.sandbox.interface import ToolCall


@pytest.fixture
def scenario_file(tmp_path):
    def write(text, name="scenarios.yaml"):
        path = tmp_path / name
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def case_of(scenario_file):
    """A case over all the phone's tools, from one scenario's keys."""

    def build(keys, request="Please help."):
        body = textwrap.indent(textwrap.dedent(keys).strip("\n"), "    ")
        text = f"version: 1\nvariants: all_tools\nscenarios:\n  - name: one\n    request: {request}\n{body}\n"
        return load_cases(scenario_file(text))[0]

    return build


@pytest.fixture(scope="session")
def packaged():
    cases = {case.id: case for case in load_cases()}
    return lambda name, variant="all_tools": cases[f"{name}/{variant}"]


@pytest.fixture(scope="session")
def act():
    """Play a script: a string is a reply, a (tool, arguments) pair a call, a list of pairs a batch."""

    def run(case, *script, user_engine=None):
        steps = iter(script)

        def factory(environment):
            def respond(text):
                for step in steps:
                    if isinstance(step, str):
                        return Turn(step)
                    batch = step if isinstance(step, list) else [step]
                    environment.call_many([ToolCall(*call) for call in batch])
                return Turn("Done")

            return SimpleNamespace(respond=respond)

        return play(case, factory, user_engine)

    return run
