"""Ollama's own API. Its OpenAI-compatible one can neither set the context nor forbid cutting a prompt."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from botplan.core.errors import ModelError
from botplan.engines.prompts import Adjustments
from botplan.engines.remote.connection import ServerConnection
from botplan.engines.remote.faults import Fault
from botplan.engines.remote.transport import Event
from botplan.models.address import Address

_OPTIONS = ("temperature", "top_p", "top_k", "seed", "stop", *vars(Adjustments()))


@dataclass(frozen=True)
class Ollama:
    root: str  # the path that /api is under
    model: str
    wanted_context: int  # 0: Ollama's own choice
    capabilities: tuple[str, ...]

    @classmethod
    def find(cls, address: Address, connection: ServerConnection, wanted_context: int) -> "Ollama | None":
        """None where this API is out of reach, as behind a proxy for /v1 alone."""
        root = address.path.removesuffix("/v1")
        try:
            shown = connection.ask(f"{root}/api/show", {"model": address.model})
        except Fault as fault:
            if fault.status == 404 and fault.mentions("model .* not found"):
                name = connection.clean(address.model)
                raise ModelError(
                    f"Ollama at {address.origin} has no model {name}. Fetch it with `ollama pull {name}`, "
                    "or choose one from `ollama list`."
                ) from None
            if fault.may_pass and fault.status != 200:  # /v1 would then cut prompts without a word
                raise ModelError(connection.explain(fault)) from None
            return None
        capabilities = shown.get("capabilities")
        if not isinstance(capabilities, list):
            return None
        return cls(root, address.model, wanted_context, tuple(capabilities))

    @property
    def chat_path(self) -> str:
        return f"{self.root}/api/chat"

    def load(self, connection: ServerConnection) -> Mapping[str, Any]:
        """What Ollama tells of the running model, its context included. Nothing, for one in its cloud."""
        connection.ask(self.chat_path, self.request({"messages": [], "reasoning_effort": "none"}))
        names = (self.model.lower(), f"{self.model.lower()}:latest")
        running = connection.ask(f"{self.root}/api/ps").get("models")
        entries = [entry for entry in running if isinstance(entry, dict)] if isinstance(running, list) else []
        return next((entry for entry in entries if str(entry.get("name")).lower() in names), {})

    def request(self, body: Mapping[str, Any]) -> Event:
        """From a chat completion's request."""
        options = {name: body[name] for name in _OPTIONS if name in body}
        sizes = {"num_predict": body.get("max_tokens"), "num_ctx": self.wanted_context}
        request = {
            "model": self.model,
            "messages": _turns(body["messages"]),
            "options": options | {name: size for name, size in sizes.items() if size},
            "think": "thinking" in self.capabilities and body.get("reasoning_effort") != "none",
            "truncate": False,
            "shift": False,
        }
        if form := body.get("response_format"):
            request["format"] = form["json_schema"]["schema"] if "json_schema" in form else "json"
        if "tools" in body:
            request["tools"] = body["tools"]
        return request


def as_chunk(event: Event) -> Event:
    """One line of Ollama's reply, as a chunk of a chat completion."""
    message = event["message"] if isinstance(event.get("message"), dict) else {}
    finish = (event.get("done_reason") or "stop") if event.get("done") else None
    return {
        "choices": [{"delta": {**message, "reasoning": message.get("thinking")}, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": event.get("prompt_eval_count"),
            "completion_tokens": event.get("eval_count"),
        },
    }


def _turns(messages: Iterable[Mapping[str, Any]]) -> list[Event]:
    """Arguments are objects here, and templates know a result by its tool's name."""
    turns, names = [], {}
    for message in messages:
        turn = dict(message)
        if calls := message.get("tool_calls"):
            names = {call["id"]: call["function"]["name"] for call in calls}
            turn["tool_calls"] = [
                {
                    **call,
                    "function": {**call["function"], "arguments": json.loads(call["function"]["arguments"])},
                }
                for call in calls
            ]
        if "tool_call_id" in message:
            turn["tool_name"] = names[message["tool_call_id"]]
        turns.append(turn)
    return turns
