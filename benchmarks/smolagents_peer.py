"""smolagents' ToolCallingAgent on a GGUF file, for benchmarks to compare against.

Needs `pip install smolagents`, which has no llama.cpp model of its own.
"""

import math
import os
import time
from collections.abc import Callable, Sequence
from typing import Any

import smolagents
from smolagents.models import ChatMessage, MessageRole, TokenUsage

from botplan.agent.limits import Limits
from botplan.core.usage import Usage
from botplan.models.native import import_llama_cpp

# Its system prompt alone takes about a quarter of botplan's default context.
CONTEXT_SIZE = 8192


class LlamaCppModel(smolagents.Model):
    """Greedy chat completion. `usage` is the running total of tokens."""

    def __init__(self, model_path: str | os.PathLike[str], threads: int | None = None) -> None:
        super().__init__(model_id=os.fspath(model_path), flatten_messages_as_text=True)
        llama_cpp = import_llama_cpp()
        self.llama = llama_cpp.Llama(
            os.fspath(model_path),
            n_ctx=CONTEXT_SIZE,
            n_threads=threads,
            n_threads_batch=threads,
            n_gpu_layers=-1,
            verbose=False,
        )
        self.llama.set_cache(llama_cpp.LlamaRAMCache())
        self.usage = Usage()
        self.deadline = math.inf  # by time.monotonic
        self._first_batch = 0
        self._evaluate = self.llama.eval
        self.llama.eval = self._counting_eval

    def _counting_eval(self, tokens: Sequence[int]) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError
        self._first_batch = self._first_batch or len(tokens)
        self._evaluate(tokens)

    def generate(self, messages: Any, stop_sequences: list[str] | None = None, **_: Any) -> ChatMessage:
        # The agent's system prompt already lists the tools, so they are not passed to the template again.
        request = self._prepare_completion_kwargs(messages, stop_sequences=stop_sequences)
        self._first_batch = 0  # the part of the prompt that was not cached
        reply = self.llama.create_chat_completion(**request, temperature=0, max_tokens=Limits().reply_tokens)
        prompt, generated = reply["usage"]["prompt_tokens"], reply["usage"]["completion_tokens"]
        self.usage += Usage(self._first_batch, prompt - self._first_batch, generated)
        return ChatMessage(
            role=MessageRole.ASSISTANT,
            content=reply["choices"][0]["message"]["content"],
            token_usage=TokenUsage(prompt, generated),
        )


def agent_for(
    model: LlamaCppModel, tools: Sequence[smolagents.Tool], instructions: str | None = None
) -> smolagents.ToolCallingAgent:
    return smolagents.ToolCallingAgent(
        tools=list(tools),
        model=model,
        instructions=instructions,
        max_steps=Limits().steps,
        verbosity_level=smolagents.LogLevel.OFF,
    )


def make_agent(
    model_path: str | os.PathLike[str], functions: Sequence[Callable[..., Any]], threads: int | None = None
) -> smolagents.ToolCallingAgent:
    """smolagents wants type hints on each function, and a docstring with an `Args:` entry per parameter."""
    return agent_for(LlamaCppModel(model_path, threads), [smolagents.tool(f) for f in functions])
