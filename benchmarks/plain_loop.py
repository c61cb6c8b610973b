"""The tool loop that a careful user would write on llama-cpp-python: the model's template, greedy decoding,
no thinking, and the prefix that `Llama` keeps between calls."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from botplan import Tool, ToolError
from botplan.bench.dialects import parse_output
from botplan.bench.suite import Function
from botplan.core.text import to_json
from botplan.models.native import import_llama_cpp

STEPS = 8


class PlainLoop:
    def __init__(self, path: Path, threads: int, tools: Sequence[Tool]) -> None:
        llama_cpp = import_llama_cpp()
        self._llama = llama = llama_cpp.Llama(
            str(path), n_ctx=4096, n_threads=threads, n_threads_batch=threads, n_gpu_layers=-1, verbose=False
        )
        eos, bos = (
            llama.detokenize([token], special=True).decode() if token >= 0 else ""
            for token in (llama.token_eos(), llama.token_bos())
        )
        template = llama.metadata["tokenizer.chat_template"]
        self._format = llama_cpp.llama_chat_format.Jinja2ChatFormatter(template, eos, bos)
        self._tools = {tool.name: tool for tool in tools}
        self._functions = [Function(tool.name, tool.description, tool.parameters) for tool in tools]
        self._prefixes: dict[bool, Any] = {}

    def prompt(self, messages: Sequence[dict[str, str]], with_tools: bool) -> str:
        tools = [{"type": "function", "function": vars(one)} for one in self._functions if with_tools]
        # SmolLM3's template takes its tools as xml_tools.
        return self._format(
            messages=messages, tools=tools or None, xml_tools=tools, enable_thinking=False
        ).prompt

    def warm(self, with_tools: bool) -> None:
        """Leave the fixed prompt read, as in a process that serves only this kind of request."""
        if with_tools not in self._prefixes:
            hello = [{"role": "user", "content": "Hello"}]
            if with_tools and self.prompt(hello, True) == self.prompt(hello, False):
                raise SystemExit("The plain loop needs a model whose chat template takes tools.")
            list(self.stream(hello, with_tools, max_tokens=1))
            self._prefixes[with_tools] = self._llama.save_state()
        self._llama.load_state(self._prefixes[with_tools])

    def stream(
        self, messages: Sequence[dict[str, str]], with_tools: bool, max_tokens: int = 512
    ) -> Iterator[str]:
        tokens = self._llama.tokenize(self.prompt(messages, with_tools).encode(), add_bos=False, special=True)
        for chunk in self._llama.create_completion(tokens, max_tokens=max_tokens, temperature=0, stream=True):
            yield chunk["choices"][0]["text"]

    def run(self, request: str) -> list[dict[str, str]]:
        """The messages, of which the last is the reply."""
        messages = [{"role": "user", "content": request}]
        for _ in range(STEPS):
            text = "".join(self.stream(messages, with_tools=True))
            messages.append({"role": "assistant", "content": text})
            # After a result, JSON without the template's marker is that result, quoted in the reply.
            is_reply = messages[-2]["role"] == "tool" and "tool_call" not in text
            if is_reply or not (calls := parse_output(text, self._functions).calls):
                break
            for call in calls:
                try:
                    result = to_json(self._tools[call.name].function(**call.arguments))
                except (ToolError, LookupError, TypeError) as error:
                    result = f"Error: {error}"
                messages.append({"role": "tool", "content": result})
        return messages
