"""The baseline: the model's own tool calling, with no grammar and no checks."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from botplan.agent.limits import Limits
from botplan.bench.dialects import Parsed, parse_output
from botplan.bench.suite import Answer, Function, Question
from botplan.core.errors import ContextOverflowError
from botplan.core.text import to_json
from botplan.core.usage import Usage
from botplan.engines.engine import Engine, Message, Prompt
from botplan.engines.engine import ToolCall as WrittenCall
from botplan.sandbox.interface import Assistant, Environment, ToolCall, ToolReply, Turn

# Word for word from the model card of HuggingFaceTB/SmolLM2-1.7B-Instruct (Apache-2.0): it was trained on it.
_CARD_PROMPT = (
    "You are an expert in composing functions. You are given a question and a set of possible functions. \n"
    "Based on the question, you will need to make one or more function/tool calls to achieve the purpose. \n"
    "If none of the functions can be used, point it out and refuse to answer. \n"
    "If the given question lacks the parameters required by the function, also point it out.\n\n"
    "You have access to the following tools:\n<tools>%s</tools>\n\n"
    "The output MUST strictly adhere to the following format, and NO other text MUST be included.\n"
    "The example format is as follows. Please make sure the parameter type is correct. "
    "If no function call is needed, please make the tool calls an empty list '[]'.\n"
    '<tool_call>[\n{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}},\n'
    "... (more tool calls as required)\n]</tool_call>"
)
# That prompt has no place for results or for words, so the loop has to ask for them.
_AFTER_RESULTS = "If the request needs another call, make it. Otherwise answer the user in plain words."
_ASK_FOR_WORDS = "Now reply to the user in plain words, without a tool call."
_ASK_AGAIN = "That tool call could not be read. Write it again in the required format."
_LIMITS = Limits()


def clock_line(now: datetime) -> str:
    return f"It is now {now:%A, %Y-%m-%d, %H:%M}."


class NativePlayer:
    def __init__(self, engine: Engine, output_tokens: int = _LIMITS.reply_tokens) -> None:
        self._engine, self._output_tokens = engine, output_tokens

    def assistant(self, environment: Environment) -> Assistant:
        return NativeAssistant(self._engine, environment, self._output_tokens)

    def answer(self, question: Question) -> Answer:
        chat = _NativeChat(
            self._engine, question.functions, question.instructions, question.now, self._output_tokens
        )
        chat.tell(question.text)
        parsed = chat.speak()
        return Answer(parsed.calls, chat.messages[-1].content, chat.usage, bad_steps=int(parsed.malformed))


class _NativeChat:
    def __init__(
        self,
        engine: Engine,
        functions: Sequence[Function],
        instructions: str,
        now: datetime,
        output_tokens: int = _LIMITS.reply_tokens,
    ) -> None:
        self._engine, self._output_tokens = engine, output_tokens
        self._functions = functions
        definitions = [{"type": "function", "function": vars(function)} for function in functions]
        self._native_tools = definitions if engine.has_native_tools else []
        tool_prompt = "" if engine.has_native_tools else _CARD_PROMPT % to_json(definitions)
        system = "\n\n".join(filter(None, [tool_prompt, instructions, clock_line(now)]))
        self.messages = [Message("system", system)]
        self.usage = Usage()

    def tell(self, text: str) -> None:
        if self.messages[-1].role == "user":  # the model's turn was cut short
            text = f"{self.messages.pop().content}\n\n{text}"
        self.messages.append(Message("user", text))

    def report(self, replies: Sequence[ToolReply]) -> None:
        texts = [reply.text if reply.ok else f"Error: {reply.text}" for reply in replies]
        if self._engine.has_native_tools:
            self.messages += [Message("tool", text) for text in texts]
        else:
            wrapped = [f"<tool_response>{text}</tool_response>" for text in texts]
            self.tell("\n".join([*wrapped, _AFTER_RESULTS]))

    def recall(self, call: ToolCall) -> None:
        if self._engine.has_native_tools:
            self.messages.append(Message("assistant", "", (WrittenCall(call.name, call.arguments),)))
        else:
            self.messages.append(Message("assistant", f"<tool_call>{to_json([vars(call)])}</tool_call>"))

    def speak(self) -> Parsed:
        completion = self._engine.complete(
            Prompt(
                tuple(self.messages),
                max_tokens=self._output_tokens,
                checkpoints=((0, len(self.messages[0].content)),),
                native_tools=self._native_tools,
                role="native",
            )
        )
        self.usage += completion.usage
        self.messages.append(Message("assistant", completion.text, completion.calls))
        if completion.calls:  # a server has read them
            return Parsed(tuple(ToolCall(call.name, call.arguments) for call in completion.calls))
        return parse_output(completion.text, self._functions)


class NativeAssistant:
    def __init__(
        self, engine: Engine, environment: Environment, output_tokens: int = _LIMITS.reply_tokens
    ) -> None:
        self._environment = environment
        functions = [
            Function(
                tool.name,
                tool.description,
                {key: value for key, value in tool.parameters.items() if key != "additionalProperties"},
            )
            # A suite with more schemas than any context holds offers a shortlist.
            for tool in getattr(environment, "shortlist", environment.tools)
        ]
        self._chat = _NativeChat(engine, functions, environment.instructions, environment.now, output_tokens)

    def recall(self, request: str, calls: Sequence[tuple[ToolCall, Any]], reply: str) -> None:
        """Put a recorded turn into the chat. Each call comes with its result."""
        self._chat.tell(request)
        for call, result in calls:
            self._chat.recall(call)
            self._chat.report([ToolReply(to_json(result), ok=True)])
        self._chat.messages.append(Message("assistant", reply))

    def respond(self, text: str) -> Turn:
        chat = self._chat
        chat.usage = Usage()
        chat.tell(text)
        bad_steps, asked_for_words = 0, False
        for step in range(_LIMITS.steps + 1):
            try:
                parsed = chat.speak()
            except ContextOverflowError:
                return Turn("(Context overflow.)", chat.usage, bad_steps, finished=False)
            if parsed.text or (asked_for_words and parsed == Parsed()):
                return Turn(parsed.text, chat.usage, bad_steps)
            if step == _LIMITS.steps or self._environment.exhausted:
                break
            if parsed.calls:
                chat.report(self._environment.call_many(parsed.calls))
                if (ended := getattr(self._environment, "ended", None)) and ended.is_set():
                    return Turn("", chat.usage, bad_steps)
            elif parsed.malformed:
                bad_steps += 1
                chat.tell(_ASK_AGAIN)
            else:
                asked_for_words = True
                chat.tell(_ASK_FOR_WORDS)
        return Turn("(Out of steps.)", chat.usage, bad_steps, finished=False)
