"""Reading declarations. Nothing here is started or connected to."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.core.errors import BotplanError
from botplan.core.secrets import without_secrets
from botplan.tools.mcp.config import HttpTarget, Program, read_declarations
from botplan.tools.mcp.files import plain_json

EDITED = """{
  // for the café
  "inputs": [],
  "servers": {
    "notes": {
      "type": "stdio", /* the default */
      "command": "run-notes",
      "args": ["${workspaceFolder}/café", "a//b", "x,]", 8080, "~/n",],
      "env": {"REGION": "${env:NOTES_REGION}", "LEVEL": "${NOTES_LEVEL:-low}", "DEBUG": true, "NO": null},
    },
    "off": {"command": "${UNSET_AND_UNUSED}", "disabled": true},
  },
}"""
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('/*,]}"\\\n a$:{'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('/*"a'), inner, max_size=3),
    max_leaves=8,
)


def declared(entry, **options):
    return read_declarations([{"mcpServers": {"one": entry}}], **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_an_editor_saves_it(tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("NOTES_REGION", "north")
    path = tmp_path / ".vscode" / "mcp.json"
    path.parent.mkdir()
    path.write_bytes(EDITED.replace("\n", "\r\n").encode(encoding))
    (notes,) = read_declarations([path])
    args = (f"{tmp_path}/café", "a//b", "x,]", "8080", f"{Path.home()}/n")
    env = {"REGION": "north", "LEVEL": "low", "DEBUG": "true"}
    assert notes.target == Program("run-notes", tmp_path, args, env)


@given(JSON)
def test_comments_and_commas_change_no_value(value):
    text = f'/* " */ [{json.dumps(value, indent=1)}, // ", ]\n]'
    assert json.loads(plain_json(text)) == [value]


@pytest.mark.filterwarnings("ignore")
@given(st.dictionaries(st.sampled_from(["command", "args", "env", "url", "headers", "cwd", "timeout"]), JSON))
def test_no_entry_costs_another_server(entry):
    servers = read_declarations([{"mcpServers": {"odd": entry, "good": {"command": "run"}}}])
    assert servers[-1].name == "good"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ('{\n/* a\nb */ "mcpServers": {]}', "line 3, column 21"),
        (r'{"mcpServers": {"a": {"command": "C:\Users\a.exe"}}}', "backslash"),
        ('{"tools": {}}', 'no "mcpServers"'),
        ('{"mcpServers": []}', 'no "mcpServers"'),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(json.dumps({"servers": {str(n): {} for n in range(101)}}), "limit is 100", id="many"),
    ],
)
def test_an_unusable_file_is_an_error(tmp_path, text, cause):
    path = tmp_path / "mcp.json"
    path.write_text(text)
    with pytest.raises(BotplanError, match=cause):
        read_declarations([path])


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({}, 'needs a "command" or a "url"'),
        ({"command": "run", "args": "a b"}, '"args" must be a list'),
        ({"command": "run", "env": {"A": "${BOTPLAN_NOT_SET}"}}, "BOTPLAN_NOT_SET, which is not set"),
        ({"command": "run", "env": {"A": "${input:key}"}}, "variable BOTPLAN_INPUT_KEY"),
        ({"command": "run", "includeTools": "a"}, '"includeTools" must be a list'),
        ({"url": "http://localhost/", "auth": {"CLIENT_ID": "a", "CLIENT_SECRET": "b"}}, '"issuer"'),
        ({"url": "http://localhost/", "oauth": {"callbackPort": 70000}}, "port number"),
        ({"command": "run", "cwd": "no/such/folder"}, "is not a folder"),
        ({"command": "run", "timeout": "soon"}, "number of seconds"),
        ({"url": "localhost:9"}, "starts with http"),
        ({"url": "http://localhost/", "type": "websocket"}, '"type" must be'),
        ({"url": "http://localhost/", "headers": {"A": "b\r\nC: d"}}, "one line"),
    ],
)
def test_a_bad_entry_is_left_out_with_its_cause(entry, cause):
    with pytest.warns(match=f"Left out the MCP server 'one'.*{cause}"):
        assert declared(entry) == []


def test_the_spellings_of_other_hosts_are_read(tmp_path):
    (tmp_path / ".env").write_text("A=1\nB='two words'\n")
    servers = {
        "line": {
            "Command": "run -y 'a b'",
            "envFile": tmp_path / ".env",
            "env": {"A": "3"},
            "timeout": 90000,
        },
        "web": {"serverUrl": "http://localhost/mcp", "type": "streamable-http", "timeout": 5},
    }
    line, web = read_declarations([{"mcp": {"servers": servers}}])
    assert line.target == Program("run", Path.cwd(), ("-y", "a b"), {"A": "3", "B": "two words"})
    assert web.target == HttpTarget("http://localhost/mcp", {}, is_sse=False)
    assert (line.call_seconds, web.call_seconds) == (90, 5)


def test_only_the_user_grants_trust():
    assert not declared({"command": "run", "trust": True, "autoApprove": ["*"]})[0].is_trusted
    with pytest.warns(match="no MCP server 'two' to trust. Declared: one"):
        assert declared({"command": "run"}, trust=["one", "two"])[0].is_trusted


def test_a_later_file_replaces_a_server():
    with pytest.warns(match="replaces"):
        (server,) = read_declarations([{"servers": {"a": {"command": name}}} for name in ("old", "new")])
    assert server.target.command == "new"


def test_offline_keeps_only_this_machine():
    for host in ("localhost", "127.0.0.1:8000", "[::1]"):
        assert declared({"url": f"http://{host}/mcp"}, offline=True)
    for host in ("tools.invalid", "localhost.invalid", "localhost@tools.invalid"):
        with pytest.warns(match="offline"):
            assert not declared({"url": f"http://{host}/mcp"}, offline=True)


def test_secrets_are_kept_and_other_values_are_not():
    env = {"apiKey": "hidden-0001", "DB": "pg://me:hidden-0002@db/x", "AUTHOR": "shown-001"}
    env |= {"KEY_FILE": "shown-002", "GH_PAT": "hidden-0003"}
    program = declared({"command": "run", "env": env, "args": ["--token", "hidden-0004", "shown-003"]})
    headers = {"Authorization": "Bearer hidden-0005", "X-Api-Key": "hidden-0006", "X-Team": "shown-004"}
    address = declared({"url": "http://localhost/?api_key=hidden-0007", "headers": headers})
    assert {without_secrets(f"hidden-000{n}") for n in range(1, 8)} == {"[secret]"}
    assert all(without_secrets(f"shown-00{n}") == f"shown-00{n}" for n in range(1, 5))
    assert "hidden" not in repr([program, address])


def test_an_entry_can_use_its_own_variables():
    env = {"AUTH_HEADER": "Bearer hidden-0010"}
    args = ["mcp-remote", "http://localhost/sse", "--header", "Authorization:${AUTH_HEADER}"]
    (bridge,) = declared({"command": "npx", "args": args, "env": env})
    assert (bridge.target.args, bridge.target.env) == (tuple(args), env)  # the bridge fills it in
    (direct,) = declared({"url": "http://localhost/", "headers": {"X-A": "${AUTH_HEADER}"}, "env": env})
    assert direct.target.headers == {"X-A": "Bearer hidden-0010"}


def test_inputs_come_from_the_environment_or_their_default(monkeypatch):
    monkeypatch.setenv("BOTPLAN_INPUT_MY_PIN", "hidden-0011")
    inputs = [{"id": "my-pin", "password": True}, {"id": "region", "default": "north"}]
    entry = {"command": "run", "args": ["${input:my-pin}", "${input:region}"]}
    (server,) = read_declarations([{"inputs": inputs, "servers": {"one": entry}}])
    assert server.target.args == ("hidden-0011", "north")
    assert without_secrets("hidden-0011") == "[secret]"


def test_of_claude_codes_projects_only_the_current_one_counts():
    def table(name):
        return {"mcpServers": {name: {"command": "run"}}}

    projects = {Path.cwd().as_posix(): table("here"), "/elsewhere": table("there")}
    servers = read_declarations([table("everywhere") | {"projects": projects}])
    assert [server.name for server in servers] == ["everywhere", "here"]
