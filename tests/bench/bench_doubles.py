"""Strategies for the runner's tests. They live in a module so that a worker process can import them.

A "model" is a GGUF file whose chat template holds JSON: what to do for each request.
"""

import json
import os
import time
from contextlib import contextmanager
from pathlib import Path

from botplan.bench.native import NativePlayer
from botplan.bench.suite import Answer, Strategy
from botplan.core.errors import ContextOverflowError, EngineError, ModelError
from botplan.core.usage import Usage
from botplan.models.info import read_info
from botplan.sandbox.interface import ToolCall
from botplan.testing import ScriptedEngine


class Puppet:
    def __init__(self, path):
        self.script = json.loads(read_info(path).chat_template)
        self.log = path.with_suffix(".log")
        self.mended = path.with_suffix(".mended").exists()
        self.ballast = b"x" * self.script.get("ballast", 0)

    def assistant(self, environment):
        return NativePlayer(ScriptedEngine(*self.script["outputs"])).assistant(environment)

    def answer(self, question):
        with self.log.open("a") as log:
            log.write(question.text + "\n")
        number = int(question.text.split()[-1])
        action = self.script.get(str(number), self.script.get("else", "right"))
        if self.mended:
            action = "right"
        if action == "engine error":
            raise EngineError("the engine broke")
        if action == "overflow":
            raise ContextOverflowError("the prompt is too long")
        if action == "crash":
            os._exit(9)
        if action == "hang":
            self.log.with_suffix(".pid").write_text(str(os.getpid()))
            time.sleep(60)
        call = ToolCall("math.double", {"number": number if action == "right" else -1})
        return Answer((call,), usage=Usage(10, 20, 5))


@contextmanager
def open_puppet(path: Path, home):
    puppet = Puppet(path)
    if puppet.script.get("unloadable"):
        raise ModelError("the model cannot be loaded")
    yield puppet


PUPPET = Strategy("puppet", open_puppet)
