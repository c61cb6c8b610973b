"""Every reader of users' files gives the same result however the file was saved."""

import json

import pytest

from botplan import openapi_tools
from botplan.core.settings import read_settings
from botplan.sandbox import load_cases
from botplan.search.readers import read_documents
from botplan.testing import RecordedEngine
from botplan.tools.loader import load_tools
from botplan.tools.mcp.config import read_declarations

TEXT = "Le café est à côté de la crèmerie"
SPEC = {
    "openapi": "3.0.0",
    "servers": [{"url": "http://127.0.0.1:9"}],
    "paths": {"/cafes": {"get": {"operationId": "listCafes", "summary": TEXT}}},
}
MODEL = {"name": TEXT, "context_size": 512, "has_logits": False, "has_native_tools": False, "is_tuned": False}


def as_json(value, indent=1):
    return json.dumps(value, ensure_ascii=False, indent=indent) + "\n"


def documents(path):
    return [document.text for document in read_documents(path, pytest.fail)]


READERS = {
    "settings.toml": (f'threads = 1\ninstructions = "{TEXT}"\n', read_settings),
    "scenarios.yaml": (
        f"version: 1\nscenarios:\n- name: a\n  request: {TEXT}\n  milestones:\n  - says: oui\n",
        lambda path: load_cases(path)[0].definition.request,
    ),
    "spec.json": (as_json(SPEC), lambda path: [tool.description for tool in openapi_tools(path)]),
    "spec.yaml": (as_json(SPEC), lambda path: [tool.description for tool in openapi_tools(path)]),
    "mcp.json": (
        as_json({"mcpServers": {"a": {"command": "echo", "args": [TEXT]}}}),
        lambda path: [server.target.args for server in read_declarations([path])],
    ),
    "tools.py": (
        f'def visit():\n    """{TEXT}"""\n',
        lambda path: [tool.description for tool in load_tools(path)],
    ),
    "notes.txt": (f"{TEXT}\n", documents),
    "notes.md": (f"# Lieux\n\n{TEXT}\n", documents),
    "page.html": (f"<html><body>\n<p>{TEXT}</p>\n</body></html>\n", documents),
    "table.csv": (f"id,text\n1,{TEXT}\n2,Rien\n", documents),
    "corpus.jsonl": (as_json({"_id": "1", "text": TEXT}, None), documents),
    "recording.jsonl": (
        as_json({"version": 1, "key": "model", "value": MODEL}, None),
        lambda path: RecordedEngine(path).name,
    ),
}
WAYS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Latin-1": lambda text: text.encode("latin-1"),
    "empty rows": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "semicolons": lambda text: (text.replace(",", ";") if text.startswith("id,") else text).encode(),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", READERS)
def test_the_result_is_that_of_a_clean_file(name, way, tmp_path):
    text, read = READERS[name]
    (tmp_path / name).write_text(text, encoding="utf-8")
    clean = repr(read(tmp_path / name))
    assert TEXT in clean
    saved = tmp_path / "mes données" / f"Élan {name.upper()}"
    saved.parent.mkdir()
    saved.write_bytes(WAYS[way](text))
    assert repr(read(saved)) == clean
