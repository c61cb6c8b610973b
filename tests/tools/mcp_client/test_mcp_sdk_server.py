"""Against the official SDK's server, in a process of its own, over each transport."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from botplan import Agent
from botplan.core.errors import ToolError, UnfinishedError
from botplan.testing import Call, ScriptedEngine
from botplan.tools.mcp import mcp_tools

pytest.importorskip("mcp")
SCRIPT = str(Path(__file__).with_name("sdk_server.py"))


class HttpServer:
    """The port stays ours from first to last, so that a restart finds it free."""

    def __init__(self):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.start()

    def start(self):
        descriptor = self.socket.fileno()
        self.process = subprocess.Popen([sys.executable, SCRIPT, str(descriptor)], pass_fds=[descriptor])

    def entry(self, path, token="parcel-token-1"):
        url = f"http://127.0.0.1:{self.socket.getsockname()[1]}{path}"
        return {"url": url, "headers": {"Authorization": f"Bearer {token}"}}


@pytest.fixture(scope="module")
def http():
    server = HttpServer()
    yield server
    server.process.kill()
    server.process.wait()
    server.socket.close()


@pytest.fixture(scope="module", params=["stdio", "/mcp", "/old", "/sse"])
def tools(request, http):
    is_stdio = request.param == "stdio"
    entry = {"command": sys.executable, "args": [SCRIPT]} if is_stdio else http.entry(request.param)
    with mcp_tools({"mcpServers": {"parcels": entry}}, offline=True) as tools:
        yield {tool.name: tool for tool in tools}


def test_results_arrive_as_data(tools):
    assert tools["add"].description == "Add two numbers."
    assert tools["add"].invoke({"a": 2, "b": 9}) == 11
    assert tools["cities"].invoke({"count": 600}) == ["Київ" * 250] * 600  # over a megabyte
    assert tools["label"].invoke({}) == {"type": "image", "mimeType": "image/png", "bytes": 5}


def test_null_and_absent_stay_distinct(tools):
    parcel = {"city": "Łódź", "kilos": 2}
    assert tools["ship"].invoke({"parcel": parcel}) == {"city": "Łódź", "note": "none given"}
    assert tools["ship"].invoke({"parcel": parcel, "note": None}) == {"city": "Łódź", "note": None}


def test_an_error_result_raises_its_message(tools):
    with pytest.raises(ToolError, match=r"^no parcel B7$"):
        tools["track"].invoke({"code": "B7"})


def test_an_agent_reads_at_once_and_asks_before_a_write(tools):
    parcel = {"parcel": {"city": "Oslo", "kilos": 11}}
    model = ScriptedEngine(Call("add", {"a": 2, "b": 9}), Call("ship", parcel), "Shipped.")
    result = Agent(model=model, tools=list(tools.values())).run(
        "Add 2 and 9, then ship that many kilos to Oslo"
    )
    assert (result.steps[0].observation, result.status) == ("11", "needs_approval")


def test_a_refused_token_and_a_closed_port_are_explained(http):
    with socket.socket() as unused, pytest.warns(UserWarning) as caught:
        unused.bind(("127.0.0.1", 0))
        servers = {
            "locked": http.entry("/mcp", "wrong-token-2"),
            "locked-sse": http.entry("/sse", "wrong-token-2"),
            "gone": {"url": f"http://127.0.0.1:{unused.getsockname()[1]}/mcp", "startupTimeout": 20},
        }
        with mcp_tools({"servers": servers}) as tools:
            assert not tools
    locked, locked_sse, gone = (str(warning.message) for warning in caught)
    assert "HTTP 401" in locked and "HTTP 401" in locked_sse and "wrong-token-2" not in locked
    assert "cannot be reached" in gone


def test_an_sse_server_that_is_declared_as_http_is_reached(http):
    with mcp_tools({"servers": {"parcels": http.entry("/sse") | {"type": "http"}}}) as tools:
        assert tools[0].invoke({"a": 1, "b": 2}) == 3
    with pytest.warns(match="HTTP 404"):
        assert not mcp_tools({"servers": {"parcels": http.entry("/nowhere")}})


def test_a_time_out_over_http(http):
    with mcp_tools({"servers": {"parcels": http.entry("/mcp") | {"timeout": 0.2}}}) as tools:
        hang = next(tool for tool in tools if tool.name == "hang")
        with pytest.raises(UnfinishedError, match=r"no answer in 0\.2 s"):
            hang.invoke({})


def test_an_http_server_that_dies_and_returns(http):
    with mcp_tools({"servers": {"new": http.entry("/mcp"), "old": http.entry("/old")}}) as listed:
        tools = {tool.name: tool for tool in listed}
        with pytest.raises(UnfinishedError, match="stopped before it answered"):
            tools["new_die"].invoke({})
        http.process.wait()
        http.start()
        assert tools["new_add"].invoke({"a": 1, "b": 2}) == 3
        assert tools["old_add"].invoke({"a": 3, "b": 4}) == 7  # its session is gone, and is made anew
