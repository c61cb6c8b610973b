"""A model's outputs kept in a JSON Lines file, so that the same prompts need no model again."""

import hashlib
import json
import os
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError, CancelledError, EngineError
from botplan.core.files import read_text
from botplan.core.private import append
from botplan.core.secrets import without_secrets
from botplan.core.text import json_line
from botplan.core.usage import Usage
from botplan.engines.engine import Completion, Engine, Prompt, Reading, ToolCall

FORMAT_VERSION = 1
MAX_BYTES = 200_000_000
_FACTS = ("name", "context_size", "has_logits", "has_native_tools", "is_tuned")
_LATER_FACTS = ("can_call",)  # false where a recording does not say


class RecordedEngine(Engine):
    """Answers from the file at `path` where it can. The rest goes to `model` and is added to the file."""

    def __init__(self, path: str | os.PathLike[str], model: Engine | None = None) -> None:
        self._path = Path(path).expanduser().absolute()
        self._model = model
        self._lock = threading.Lock()
        self._records = _read(self._path) if model is None or self._path.exists() else {}
        facts = self._records.get("model")
        if model is not None:
            if facts and facts["name"] != model.name:
                raise BotplanError(
                    f"{self._path} records {facts['name']}, not {model.name}. Use another file."
                )
            facts = {fact: getattr(model, fact) for fact in (*_FACTS, *_LATER_FACTS)}
            self._keep("model", facts)
        if facts is None:
            raise BotplanError(f"{self._path} is empty. Give a model as well, to record it.")
        for fact in (*_FACTS, *_LATER_FACTS):
            setattr(self, fact, facts.get(fact, False))

    def count_tokens(self, text: str) -> int:
        key = _key("count", text)
        if key not in self._records:
            self._keep(key, self._live("a text").count_tokens(text))
        return int(self._records[key])

    def stream(self, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        key = _key(replace(prompt, should_stop=bool, checkpoints=()), *_beyond_repr(prompt))
        known = self._records.get(key, {"pieces": []})
        for piece in known["pieces"]:
            if prompt.should_stop():
                raise CancelledError
            yield piece
        if "finish" in known:
            calls = tuple(ToolCall(**call) for call in deepcopy(known.get("calls", ())))
            text, usage = "".join(known["pieces"]), Usage(**known["usage"])
            tokens = [(start, probability) for start, probability in known.get("tokens", ())]
            return Completion(text, known["finish"], usage, known["odds"], calls, tokens)
        return (yield from self._record(key, prompt, list(known["pieces"])))

    def close(self) -> None:
        if self._model is not None:
            self._model.close()

    def _record(
        self, key: str, prompt: Prompt, pieces: list[str]
    ) -> Generator[Reading | str, None, Completion]:
        """`pieces` were played already: the start of a reply that a check cut short when it was recorded."""
        ending: dict[str, Any] = {}
        to_skip = sum(map(len, pieces))
        try:
            with closing(self._live(f"a prompt of the {prompt.role}").stream(prompt)) as stream:
                while True:
                    item = next(stream)
                    if isinstance(item, str):
                        item, to_skip = item[to_skip:], max(to_skip - len(item), 0)
                        pieces += [item] * bool(item)
                    if item:
                        yield item
        except StopIteration as end:
            completion: Completion = end.value
            ending = {
                "finish": completion.finish,
                "usage": asdict(completion.usage),
                "odds": {**completion.probabilities},
            }
            if completion.token_probabilities:
                ending["tokens"] = [*map(list, completion.token_probabilities)]
            if completion.calls:
                ending["calls"] = [asdict(call) for call in completion.calls]
            return completion
        finally:
            if pieces or ending:
                self._keep(key, {"pieces": pieces, **ending})

    def _live(self, what: str) -> Engine:
        if self._model is None:
            raise EngineError(f"{self._path} has no record of {what}. Give the model too, to add it.")
        return self._model

    def _keep(self, key: str, value: Any) -> None:
        with self._lock:
            if self._records.get(key) == value:
                return
            self._records[key] = value
            # The line break comes first, so that a line which a crash left unfinished harms no other.
            line = "\n" + json_line({"version": FORMAT_VERSION, "key": key, "value": without_secrets(value)})
            try:
                append(self._path, line.encode())
            except OSError as error:
                raise BotplanError(f"Cannot write the recording {self._path}: {error.strerror}.") from error


def _beyond_repr(prompt: Prompt) -> list[tuple[int, str, object]]:
    """The fields that a repr leaves out, where they are set: a prompt that sets none keeps its old key."""
    parts: list[Any] = [prompt, *prompt.messages]
    return [
        (index, field.name, value)
        for index, part in enumerate(parts)
        for field in fields(part)
        if not field.repr and (value := getattr(part, field.name)) != field.default
    ]


def _key(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def _read(path: Path) -> dict[str, Any]:
    records, text = {}, read_text(path, MAX_BYTES)
    for line in text.split("\n"):
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            record = json.loads(line)
            if record["version"] > FORMAT_VERSION:
                raise BotplanError(f"{path} was recorded by a newer botplan. Upgrade botplan to play it.")
            records[record["key"]] = record["value"]
    if text.strip() and not (isinstance(facts := records.get("model"), dict) and facts.keys() >= set(_FACTS)):
        raise BotplanError(f"{path} is not a recording. Name another file.")
    return records
