"""A stdio server of the 2025 protocol without the SDK: it starts at once, and can break the rules."""

import json
import os
import signal
import subprocess
import sys
import time

MODES = sys.argv[1:]
OBJECT = {"type": "object"}
READ = {"readOnlyHint": True}
TOOLS = [
    *({"name": name, "inputSchema": OBJECT, "annotations": READ} for name in ("state", "wait", "fall")),
    *({"name": name, "inputSchema": OBJECT} for name in ("reply", "hang", "die", "refuse", "spawn")),
]
ODD_TOOLS = [
    {"name": "say hello!", "inputSchema": {"type": "object", "properties": []}, "description": 5},
    {"name": "bare", "annotations": {"readOnlyHint": "yes"}, "outputSchema": "none"},
    {"name": "bare", "description": "again"},
    {"name": "dangling", "inputSchema": {"properties": {"a": {"$ref": "#/nowhere"}}, "required": ["a"]}},
    {"name": "listed", "inputSchema": [1]},
    {"name": "scalar", "inputSchema": {"type": "string"}},
    {"description": "nameless"},
    7,
]
cancelled = []
calls = []


def list_tools(cursor):
    start = int(cursor or 0)
    if "endless" in MODES:
        return {"tools": [{"name": f"tool{start}", "inputSchema": OBJECT}], "nextCursor": str(start + 1)}
    if "circular" in MODES:
        return {"tools": TOOLS[:1], "nextCursor": "0"}
    tools = ODD_TOOLS + TOOLS if "odd" in MODES else TOOLS
    more = {"nextCursor": str(start + 3)} if start + 3 < len(tools) else {}
    return {"tools": tools[start : start + 3], **more}


def call(name, arguments):
    calls.append(name)
    if name in ("hang", "wait"):
        return None
    if name in ("die", "fall"):
        print("out of memory", file=sys.stderr, flush=True)
        os._exit(3)
    if name == "refuse":
        return {"error": {"code": -32602, "message": "no such folder"}}
    if name == "reply":
        return {"result": arguments}
    data = {"name": name, "arguments": arguments, "pid": os.getpid(), "modes": MODES, "calls": calls}
    if name == "spawn":
        data["child"] = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"]).pid
    data |= {"cancelled": cancelled, "cwd": os.getcwd(), "env": dict(os.environ)}  # noqa: PTH109
    return {"result": {"content": [{"type": "text", "text": json.dumps(data)}]}}


def answer(method, params):
    if method == "initialize":
        info = {"name": "plain", "version": "1"}
        return {
            "result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        }
    if method == "tools/list":
        return {"result": list_tools(params.get("cursor"))}
    if method == "tools/call":
        return call(params["name"], params.get("arguments"))
    return {"error": {"code": -32601, "message": "Method not found"}}


if "crash" in MODES:
    sys.exit("noise\n" * 20_000 + f"\x1b[2Jthe key {os.environ.get('SERVICE_KEY')} was refused")
if "meet" in MODES:  # goes on only once a second server has started in the same folder
    os.mkdir(str(os.getpid()))  # noqa: PTH102
    while sum(name.isdigit() for name in os.listdir()) < 2:  # noqa: PTH208
        time.sleep(0.01)
print("a banner where only JSON belongs", flush=True)
print("chatter " * 20_000, file=sys.stderr, flush=True)
for line in sys.stdin:
    message = json.loads(line)
    if message.get("method") == "notifications/cancelled":
        cancelled.append(message["params"]["requestId"])
    elif "id" in message and "mute" not in MODES:
        reply = answer(message["method"], message.get("params") or {})
        if reply:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
if "stubborn" in MODES:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(60)
