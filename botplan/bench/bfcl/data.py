"""Reading BFCL's cases from the bfcl-eval wheel, or from a folder that holds its data."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from botplan.bench.suite import Function
from botplan.core.errors import BotplanError
from botplan.core.files import MAX_TEXT_BYTES, read_text

Language = Literal["python", "java", "javascript"]
Expected = dict[str, dict[str, list[Any]]]  # a function's name, then the values allowed for each argument

_HOW_TO_GET = "Get the data with `pip download --no-deps bfcl-eval`, and give --data the wheel."
_DATA_FILE = re.compile(r"BFCL_v\d+_(\w+)\.json")
_NOT_SINGLE_TURN = re.compile("multi_turn|memory|web_search|format_sensitivity")
_JSON_TYPES = {"dict": "object", "tuple": "array", "float": "number", "any": "string"}


class _Message(BaseModel):
    role: str
    content: str


class Declaration(BaseModel):
    name: str
    description: str = ""
    parameters: dict[str, Any]


class _Asked(BaseModel):
    id: str
    question: tuple[list[_Message]]
    function: list[Declaration]


class _Answered(BaseModel):
    id: str
    ground_truth: list[Expected] = Field(min_length=1)


Record = TypeVar("Record", _Asked, _Answered)


@dataclass(frozen=True)
class Entry:
    id: str
    category: str
    text: str
    instructions: str
    declarations: list[Declaration]
    expected: list[Expected]  # empty where all that counts is whether anything is called

    @property
    def language(self) -> Language:
        if "javascript" in self.category:
            return "javascript"
        return "java" if "java" in self.category else "python"

    @property
    def functions(self) -> tuple[Function, ...]:
        """The declarations in JSON Schema."""
        return tuple(
            Function(declared.name, declared.description, _parameters(declared.parameters, self.language))
            for declared in self.declarations
        )


def read_entries(source: Path, category: str) -> list[Entry]:
    try:
        return _read_category(_data_folder(source), category)
    except (zipfile.BadZipFile, zlib.error, UnicodeDecodeError, OSError) as error:
        raise BotplanError(f"Cannot read BFCL's data from {source}: {error}. {_HOW_TO_GET}") from error


def _data_folder(source: Path) -> Path | zipfile.Path:
    if source.is_file():
        return zipfile.Path(source, "bfcl_eval/data/")
    for folder in (source, source / "data", source / "bfcl_eval" / "data"):
        if any(folder.glob("BFCL_v*.json")):
            return folder
    if wheels := sorted(source.glob("bfcl_eval-*.whl")):
        return _data_folder(wheels[-1])
    raise BotplanError(f"{source} holds no BFCL data. {_HOW_TO_GET}")


def _read_category(folder: Path | zipfile.Path, category: str) -> list[Entry]:
    files = {
        match[1]: match[0]
        for name in sorted(file.name for file in folder.iterdir())
        if (match := _DATA_FILE.fullmatch(name)) and not _NOT_SINGLE_TURN.search(name)
    }
    if not files:
        raise BotplanError(f"{folder} holds no BFCL data. {_HOW_TO_GET}")
    if category not in files:
        raise BotplanError(f"{category!r} is not among BFCL's single-turn categories: {', '.join(files)}.")
    answers_file = folder / "possible_answer" / files[category]
    needs_answers = "relevance" not in category
    answers = {a.id: a.ground_truth for a in _records(answers_file, _Answered)} if needs_answers else {}
    entries = []
    for asked in _records(folder / files[category], _Asked):
        if needs_answers and asked.id not in answers:
            raise BotplanError(f"{answers_file} has no answer for {asked.id}. {_HOW_TO_GET}")
        system = [message.content for message in asked.question[0] if message.role == "system"]
        spoken = [message for message in asked.question[0] if message.role != "system"]
        text = "\n".join(m.content if len(spoken) == 1 else f"{m.role}: {m.content}" for m in spoken)
        expected = answers.get(asked.id, [])
        entries.append(Entry(asked.id, category, text, "\n".join(system), asked.function, expected))
    if not entries:
        raise BotplanError(f"{folder / files[category]} is empty. {_HOW_TO_GET}")
    return entries


def _records(file: Path | zipfile.Path, kind: type[Record]) -> Iterator[Record]:
    if isinstance(file, Path):
        text = read_text(file)
    elif not file.exists() or file.root.getinfo(file.at).file_size > MAX_TEXT_BYTES:
        raise BotplanError(f"{file} is missing or larger than {MAX_TEXT_BYTES:,} bytes. {_HOW_TO_GET}")
    else:
        text = file.read_text(encoding="utf-8-sig")
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield kind.model_validate_json(line)
            except ValidationError as error:
                raise BotplanError(f"{file}, line {number} is not a BFCL record: {_cause(error)}.") from error


def _cause(error: ValidationError) -> str:
    fault = error.errors()[0]
    return " ".join([*map(str, fault["loc"]), fault["msg"]])


def _parameters(declared: Mapping[str, Any], language: Language) -> dict[str, Any]:
    if language != "python":
        properties = {name: _as_source(p, language) for name, p in declared.get("properties", {}).items()}
        declared = {**declared, "properties": properties}
    return dict(_json_schema(declared))


def _as_source(parameter: Mapping[str, Any], language: Language) -> dict[str, Any]:
    """BFCL wants each Java or JavaScript argument as a string of source code."""
    kind = parameter.get("type", "any")
    if inner := parameter.get("items", {}).get("type") or parameter.get("properties"):
        kind = f"{kind} of {json.dumps(inner)}"
    note = f"{language.title()} source code for a value of type {kind}."
    return {"type": "string", "description": f"{parameter.get('description', '')} {note}"}


def _json_schema(node: Any) -> Any:
    if not isinstance(node, Mapping):
        return node
    schema = {key: value for key, value in node.items() if key != "optional"}
    if isinstance(kind := schema.get("type"), str):
        schema["type"] = _JSON_TYPES.get(kind, kind)
    if "items" in schema:
        schema["items"] = _json_schema(schema["items"])
    if isinstance(schema.get("properties"), Mapping):
        schema["properties"] = {name: _json_schema(value) for name, value in schema["properties"].items()}
    return schema
