"""`botplan bench` with a third strategy, smolagents' ToolCallingAgent on the same GGUF file.

pip install smolagents
python benchmarks/smolagents_bench.py sandbox --model smollm2-1.7b --strategy botplan,native,smolagents
"""

import re
import sys
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

import smolagents
from smolagents_peer import CONTEXT_SIZE, LlamaCppModel, agent_for

from botplan.bench.native import clock_line
from botplan.bench.strategies import STRATEGIES
from botplan.bench.suite import PLACEHOLDER_RESULT, Answer, Strategy, digest
from botplan.cli.main import main
from botplan.core.errors import EngineError, ToolError
from botplan.core.usage import Usage
from botplan.engines.llama_context import default_threads
from botplan.sandbox.interface import ToolCall, Turn


class SchemaTool(smolagents.Tool):
    """Any tool with a JSON Schema. `call` takes a ToolCall."""

    output_type = "any"
    skip_forward_signature_validation = True

    def __init__(self, function, call):
        super().__init__()
        self._real_name, self._call = function.name, call
        self.name = re.sub(r"\W", "_", function.name)
        self.description = function.description
        required = function.parameters.get("required", ())
        self.inputs = {
            name: {"type": "any", "description": ""}
            | schema
            | ({} if name in required else {"nullable": True})
            for name, schema in function.parameters.get("properties", {}).items()
        }

    def forward(self, *values, **arguments):
        arguments |= dict(zip(self.inputs, values, strict=False))
        # To smolagents an optional argument is a nullable one.
        return self._call(ToolCall(self._real_name, {k: v for k, v in arguments.items() if v is not None}))


class Peer:
    def __init__(self, model, functions, call, instructions, now):
        self._model = model
        tools = [SchemaTool(function, call) for function in functions]
        self._agent = agent_for(model, tools, f"{instructions}\n{clock_line(now)}".strip())

    def respond(self, text):
        before, earlier_steps = self._model.usage, len(self._agent.memory.steps)
        try:
            result = self._agent.run(text, reset=False, return_full_result=True)
            reply, finished = result.output, result.state == "success"
        except smolagents.AgentGenerationError as error:
            if "exceed context window" not in str(error):
                raise EngineError(str(error)) from error
            reply, finished = "", False
        if isinstance(reply, list):  # when it runs out of steps, the reply can be a list of content parts
            reply = " ".join(str(part.get("text", "") if isinstance(part, dict) else part) for part in reply)
        errors = [getattr(step, "error", None) for step in self._agent.memory.steps[earlier_steps:]]
        never_ran = sum(
            isinstance(error, smolagents.AgentParsingError | smolagents.AgentToolCallError)
            or str(error).startswith("Unknown tool")
            for error in errors
        )
        usage = Usage(
            *(now - then for now, then in zip(astuple(self._model.usage), astuple(before), strict=True))
        )
        return Turn(str(reply), usage, never_ran, finished)


class SmolagentsPlayer:
    def __init__(self, model):
        self._model = model

    def assistant(self, environment):
        def call(tool_call):
            (reply,) = environment.call_many([tool_call])
            if not reply.ok:
                raise ToolError(reply.text)
            return reply.text

        return Peer(self._model, environment.tools, call, environment.instructions, environment.now)

    def answer(self, question):
        calls = []

        def call(tool_call):
            calls.append(tool_call)
            return PLACEHOLDER_RESULT

        peer = Peer(self._model, question.functions, call, question.instructions, question.now)
        turn = peer.respond(question.text)
        return Answer(tuple(calls), turn.text, turn.usage, turn.bad_steps, turn.finished)


@contextmanager
def open_smolagents(path, home):
    model = LlamaCppModel(path, home.settings.threads or default_threads())
    with closing(model.llama):
        yield SmolagentsPlayer(model)


if __name__ == "__main__":
    import smolagents_bench  # the worker process finds a strategy by its module's name

    adapter = digest(*(path.read_text() for path in sorted(Path(__file__).parent.glob("smolagents_*.py"))))
    version = f"{smolagents.__version__} (adapter {adapter[:8]}, context {CONTEXT_SIZE})"
    STRATEGIES["smolagents"] = Strategy("smolagents", smolagents_bench.open_smolagents, version)
    main(["bench", *sys.argv[1:]], prog_name="botplan")
