"""Finding tool calls in free text, in the forms that models write them."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from botplan.bench.suite import Function
from botplan.sandbox.interface import ToolCall

_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
_MARKER = re.compile(r"</?\|?(?:tool_calls?(?:_start|_end)?|python_tag)\|?>|\[TOOL_CALLS\]")
_FENCE = re.compile(r"```\w*")
_XML_CALL = re.compile(r"<function(?:=| name=)\"?([^\s\">]+)\"?>(.*?)(?:</function>|\Z)", re.DOTALL)
_XML_ARGUMENT = re.compile(r"<(param(?:eter)?)(?:=| name=)\"?([^\s\">]+)\"?>\n?(.*?)\n?</\1>", re.DOTALL)
_NAME_THEN_JSON = re.compile(r"([\w.-]+)\[ARGS\]")
_BRACE_OR_STRING = re.compile(r"""[{}]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_JSON_WORDS = {"true": True, "false": False, "null": None}
_UNREADABLE = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Parsed:
    calls: tuple[ToolCall, ...] = ()
    text: str = ""  # the words for the user, where there are no calls
    malformed: bool = False  # it set out to call something, and no call can be read


def parse_output(output: str, functions: Sequence[Function]) -> Parsed:
    output = _THINKING.sub("", output)
    bare = _MARKER.sub("\n", output).strip()
    properties = {function.name: function.parameters.get("properties", {}) for function in functions}
    calls = (
        tuple(_xml_calls(bare, properties))
        or tuple(_named_json_calls(bare))
        or tuple(_python_calls(_FENCE.sub("", bare).strip(), properties))
        or tuple(_json_calls(bare, properties))
    )
    if calls:
        return Parsed(calls)
    if bare != output.strip() and re.search(r"[{(]", bare) and not re.search(r"\[\s*\]\s*\n", bare + "\n"):
        return Parsed(malformed=True)
    return Parsed(text=re.sub(r"^[ \t]*\[\s*\][ \t]*$", "", bare, flags=re.MULTILINE).strip())


def _xml_calls(text: str, properties: Mapping[str, Any]) -> Iterator[ToolCall]:
    for name, body in _XML_CALL.findall(text):
        arguments = {}
        for _, key, written in _XML_ARGUMENT.findall(body):
            is_text = properties.get(name, {}).get(key, {}).get("type") == "string"
            arguments[key] = written if is_text else _value(written)
        yield ToolCall(name, arguments or next(_objects(body), {}))


def _named_json_calls(text: str) -> Iterator[ToolCall]:
    for match in _NAME_THEN_JSON.finditer(text):
        yield ToolCall(match[1], next(_objects(text[match.end() :]), {}))


def _python_calls(text: str, properties: Mapping[str, Any]) -> list[ToolCall]:
    calls = []
    try:
        for statement in _syntax_tree(text).body:
            if not isinstance(statement, ast.Expr):
                return []
            listed = statement.value
            for node in listed.elts if isinstance(listed, ast.List | ast.Tuple) else [listed]:
                if not isinstance(node, ast.Call):
                    return []
                name = ast.unparse(node.func)
                # "Sure (really)" is a call to Python, but not to its writer.
                if name not in properties and not node.keywords:
                    return []
                written = dict(zip(properties.get(name, ()), node.args, strict=False))
                written |= {str(keyword.arg): keyword.value for keyword in node.keywords}
                calls.append(ToolCall(name, {key: _literal(value) for key, value in written.items()}))
    except _UNREADABLE:
        return []
    return calls


def _json_calls(text: str, properties: Mapping[str, Any]) -> Iterator[ToolCall]:
    for found in _objects(text):
        listed = found.get("tool_calls")
        for entry in listed if isinstance(listed, list) else [found]:
            if isinstance(entry, dict) and (call := _call_from(entry, properties)):
                yield call


def _call_from(entry: dict[str, Any], properties: Mapping[str, Any]) -> ToolCall | None:
    if isinstance(entry.get("function"), dict):
        entry = entry["function"]
    name = next((entry[key] for key in ("name", "function", "tool") if key in entry), None)
    given = [entry[key] for key in ("arguments", "parameters", "args") if key in entry]
    if not isinstance(name, str) or not (given or name in properties):
        return None
    arguments = given[0] if given else {}
    return ToolCall(name, (_value(arguments) if isinstance(arguments, str) else arguments) or {})


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """The outermost objects that can be read, as JSON or with Python's quotes and trailing commas."""
    start = text.find("{")
    while start >= 0:
        end, depth = start + 1, 0
        for token in _BRACE_OR_STRING.finditer(text, start):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth == 0:
                if isinstance(value := _value(text[start : token.end()]), dict):
                    yield value
                    end = token.end()
                break
        start = text.find("{", end)


def _value(text: str) -> Any:
    """The value that the text spells, or else the text."""
    try:
        return json.loads(text, strict=False)
    except _UNREADABLE:
        pass
    try:
        (statement,) = _syntax_tree(text.strip()).body
        return _literal(statement.value) if isinstance(statement, ast.Expr) else text
    except _UNREADABLE:
        return text


def _syntax_tree(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


class _JsonWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.Constant:
        return ast.Constant(_JSON_WORDS.get(node.id, node.id))


def _literal(node: ast.expr) -> Any:
    return json.loads(json.dumps(ast.literal_eval(_JsonWords().visit(node))))
