"""What one server takes, learnt from what it refuses, and the requests that follow from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from botplan.core.text import to_json
from botplan.engines.constraints import Calls, Choice, Constraint
from botplan.engines.engine import Prompt
from botplan.engines.prompts import Adjustments
from botplan.engines.remote.discovery import LLAMA_SERVER, OLLAMA, VLLM, Served
from botplan.engines.remote.faults import Fault
from botplan.engines.remote.forms import Form, forms_of
from botplan.engines.remote.messages import chat_messages, split_prefill
from botplan.engines.remote.tokens import many_tokens
from botplan.engines.remote.tool_calls import ToolFormat

THINKING_TOKENS = 4_096
_WRAPPER_TOKENS = 16  # for JSON around a value, or a repeated cue
_MOST_STOPS = 4  # OpenAI's limit. The engine watches for all of them itself
_MOST_REMEMBERED = 512
_LIMITS = ("max_tokens", "max_completion_tokens")
_SAMPLING = ("temperature", "top_p", "top_k", "seed", *vars(Adjustments()))
_THINKING = ("chat_template_kwargs", "reasoning_effort")
_OPTIONAL = (*_LIMITS, *_SAMPLING, *_THINKING, "stop", "stream_options", "stream", "tool_choice")
_ABOUT_FORM = "response.format|schema|grammar|structured|json|pattern|strict|failed to parse"
_NO_SUCH_FORM = (
    r"response.format.{0,40}(not supported|unsupported|unavailable|must be|not permitted)"
    r"|(unknown|unrecognized|unsupported).{0,40}response.format"
)


@dataclass
class Attempt:
    """How one prompt is being asked at present."""

    prompt: Prompt
    forms: list[Form]
    advice: str = ""
    must_call: bool = False
    left_out: set[str] = field(default_factory=set)  # of this request alone
    blamed: set[str] = field(default_factory=set)  # left out for good, if that turns out to help

    @property
    def form(self) -> Form:
        return self.forms[0]


def text_constraint(prompt: Prompt) -> Constraint | None:
    return None if isinstance(prompt.constraint, Calls) else prompt.constraint


class Dialect:
    """Shared between threads without a lock: it only ever learns, and a lesson lost is learnt again."""

    def __init__(self, served: Served) -> None:
        self._served = served
        self._refused: set[str] = set()  # parameters, kinds of form, and "system"
        self._refused_forms: set[str] = set()
        self.thinks = False  # whether or not it is asked to
        self.starts_in_thought = False  # its template writes the opening tag

    def attempt(self, prompt: Prompt) -> Attempt:
        forms = [
            form
            for form in forms_of(
                text_constraint(prompt), split_prefill(prompt.prefill)[1], self._served.owner
            )
            if form.kind not in self._refused and to_json(form.fields) not in self._refused_forms
        ]
        return Attempt(
            prompt, forms, must_call=isinstance(prompt.constraint, Calls) and prompt.constraint.required
        )

    def token_limit(self, attempt: Attempt) -> int:
        prompt = attempt.prompt
        limit = prompt.max_tokens
        if isinstance(prompt.constraint, Choice):  # an option is never cut short
            limit = max(map(many_tokens, prompt.constraint.options)) + _WRAPPER_TOKENS
        thinking = max(prompt.think_tokens, THINKING_TOKENS if self.thinks else 0)
        return limit + thinking + _WRAPPER_TOKENS * bool(attempt.form.is_wrapped or prompt.prefill)

    def body(self, attempt: Attempt, tools: ToolFormat) -> dict[str, Any]:
        prompt, form = attempt.prompt, attempt.form
        refused = self._refused | attempt.blamed
        messages = chat_messages(prompt, form.instruction, attempt.advice, "system" not in refused)
        body: dict[str, Any] = {
            "model": self._served.address.model,
            "messages": tools.turns(messages),
            _LIMITS["max_tokens" in refused]: self.token_limit(attempt),
            "temperature": prompt.temperature,
            **form.fields,
        }
        if "stream" not in refused:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if prompt.temperature:
            body["seed"] = abs(prompt.seed)
            cuts = {"top_p": prompt.top_p, "top_k": prompt.top_k}
            body |= {key: value for key, value in cuts.items() if value is not None}
        body |= prompt.adjustments.given if text_constraint(prompt) is None else {}
        # A server would also stop inside a thought, an echo or a wrapper.
        if prompt.stop and not (prompt.prefill or prompt.constraint or prompt.think_tokens or self.thinks):
            body["stop"] = prompt.stop[:_MOST_STOPS]
        if self._served.owner in (LLAMA_SERVER, VLLM):
            body["chat_template_kwargs"] = {"enable_thinking": prompt.think_tokens > 0}
        if self._served.owner == OLLAMA and not prompt.think_tokens:
            body["reasoning_effort"] = "none"
        if self._served.owner == LLAMA_SERVER:
            body["return_progress"] = True  # or a CPU that reads a long prompt would seem dead
        if tools.definitions:
            body["tools"] = tools.definitions
            if attempt.must_call:
                body["tool_choice"] = "required"
        unwanted = refused | attempt.left_out
        return {key: value for key, value in body.items() if key not in unwanted}

    def confirm(self, attempt: Attempt) -> None:
        self._refused |= attempt.blamed

    def adapt(self, attempt: Attempt, body: Mapping[str, Any], fault: Fault) -> bool:
        """Give up what the fault blames. False if it blames nothing that the request can do without."""
        limit = next((key for key in _LIMITS if key in body), None)
        blames_limit = fault.mentions("max_(completion_|new_)?tokens|in the completion|output tokens")
        if limit and blames_limit and (fault.is_overflow or fault.mentions("too large|at most|less than")):
            attempt.left_out.add(limit)  # the prompt may fit, and the server then gives the room that is left
            return True
        if fault.is_overflow or not fault.blames_request:
            return False
        has_system_turn = body["messages"][0]["role"] == "system"
        if has_system_turn and fault.mentions(
            r"system.{0,20}(role|message|turn)|role.{0,40}system|alternate"
        ):
            attempt.blamed.add("system")
            return True
        blames_form = bool(attempt.form.fields) and fault.mentions(_ABOUT_FORM)
        named = [key for key in _OPTIONAL if key in body and fault.mentions(rf"\b{key}\b")]
        # A complaint about a schema may quote a field called "temperature".
        if named and not (blames_form and fault.mentions("response.format|schema|grammar|failed to parse")):
            attempt.blamed.add(min(named, key=lambda key: f"{fault.message} {key}".index(key)))
            return True
        if not blames_form:
            return False
        self._refuse_form(attempt, fault)
        return True

    def _refuse_form(self, attempt: Attempt, fault: Fault) -> None:
        form = attempt.forms.pop(0)
        if fault.mentions(_NO_SUCH_FORM) and not fault.mentions("invalid schema|strict"):
            self._refused.add(form.kind)
            attempt.forms = [other for other in attempt.forms if other.kind != form.kind]
        elif not fault.mentions("failed to parse input"):  # that one depends on what the model wrote
            if len(self._refused_forms) > _MOST_REMEMBERED:
                self._refused_forms = set()
            self._refused_forms.add(to_json(form.fields))
