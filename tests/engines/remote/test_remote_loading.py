import json
import socket

import pytest
from chat_server import ChatServer, Raw, error
from click.testing import CliRunner

from botplan import load_model
from botplan.cli.main import main
from botplan.core.errors import EngineError, ModelError
from botplan.core.secrets import without_secrets
from botplan.engines.remote.keys import key_variables
from botplan.models.address import Address


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1/chat/completions", "#tiny", "/v1#tiny "])
def test_a_url_is_taken_as_people_write_it(server, connect, ending):
    engine = connect(server.origin + ending)
    server.play("Hi.")
    assert engine.generate("Hello") == "Hi."
    assert (server.paths[-1], server.bodies[0]["model"]) == ("/v1/chat/completions", "tiny")
    assert (engine.name, engine.has_logits, engine.context_size) == (f"{server.url}#tiny", False, 4096)


@pytest.mark.parametrize(("served", "written"), [("", ""), ("/api/v1", "/api"), ("/v2/openai", "/v2/openai")])
def test_an_api_at_another_path_is_found(server, connect, served, written):
    server.serve_models({"id": "tiny"}, path=served)
    server.pages.setdefault("/v1/models", Raw("<html>The front page</html>"))
    assert connect(server.origin + written).name == f"{server.origin}{served}#tiny"


def test_several_models_are_listed_and_a_wrong_name_is_explained(server, connect):
    server.serve_models({"id": "big:70b"}, {"id": "org/small"})
    with pytest.raises(ModelError, match=r"several models: big:70b, org/small\. Name one"):
        connect()
    server.play(error(404, 'model "smal" not found'))
    with pytest.raises(EngineError, match="It has: big:70b, org/small"):
        connect(f"{server.url}#smal").generate("Hello")
    server.serve_models({"id": "a.gguf", "owned_by": "llamacpp"})
    with pytest.raises(ModelError, match=r"does not serve b\.gguf"):
        connect(f"{server.url}#b.gguf")


def test_a_server_without_a_list_needs_the_name(server, connect):
    server.pages = {}
    with pytest.raises(ModelError, match="no list of models"):
        connect()
    assert connect(f"{server.origin}#mine").name == f"{server.url}#mine"


def test_a_port_where_nothing_listens_is_explained():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match=r"Cannot reach .* is running"):
            load_model(f"http://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize(
    "url",
    [
        "http://",
        "http://h:port",
        "http://me:hunter22@h",
        "http://h/v1?key=hunter22",
        "http://[",
        "http://h/m.gguf",
    ],
)
def test_a_faulty_url_is_refused_without_being_quoted(url):
    with pytest.raises(ModelError) as caught:
        Address.parse(url)
    assert "hunter22" not in str(caught.value)


def test_the_context_is_the_settings_or_the_servers_or_the_homes(server, connect, home):
    (home / "botplan.toml").write_text("context_size = 3000")
    assert connect().context_size == 3000
    server.serve_models({"id": "tiny", "max_model_len": 9000})
    assert connect().context_size == 9000
    assert connect(context_size=20000).context_size == 9000
    server.serve_models({"id": "tiny", "owned_by": "llamacpp"})
    server.pages["/props?model=tiny"] = Raw({"default_generation_settings": {"n_ctx": 7000}})
    assert connect().context_size == 7000
    (home / "botplan.toml").write_text(f'[[remote]]\nurl = "{server.origin}"\ncontext_size = 2000')
    assert connect().context_size == 2000


def test_settings_name_the_server_its_model_and_its_keys(server, connect, home, monkeypatch):
    server.serve_models({"id": "a"}, {"id": "b"})
    (home / "botplan.toml").write_text(
        f'model = "{server.url}"\n[[remote]]\nurl = "{server.origin}/"\nmodel = "b"\nkey_env = ["ONE", "TWO"]'
    )
    with pytest.raises(ModelError, match="No variable named in the key_env"):
        connect(None)
    monkeypatch.setenv("TWO", "second-key")
    monkeypatch.setenv("BOTPLAN_API_KEY", "not-for-this-server")
    server.play("Hi.", "Hi.")
    connect(None).generate("Hello")
    connect(f"{server.url}#a").generate("Hello")
    assert [body["model"] for body in server.bodies] == ["b", "a"]
    assert server.keys == ["second-key"] * 2
    assert without_secrets("is second-key") == "is [secret]"
    assert f"Default: {server.url}, on a server" in CliRunner().invoke(main, ["models", "list"]).stdout


def test_openais_key_goes_to_openai_alone(server, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-openai")
    server.play("Hi.")
    connect().generate("Hello")
    assert server.keys == [""]
    assert key_variables(Address.parse("https://API.openai.com:443/v1"), ()) == ("OPENAI_API_KEY",)
    for url in ("http://api.openai.com/v1", "https://api.openai.com.invalid", "https://api.openai.com:8443"):
        assert key_variables(Address.parse(url), ()) == ()
    with pytest.raises(ModelError, match="sent only to"):
        key_variables(Address.parse(server.url), ["OPENAI_API_KEY"])


def test_the_default_key_goes_only_to_the_server_that_it_is_tied_to(server, connect, monkeypatch, request):
    other = ChatServer()
    request.addfinalizer(other.stop)
    other.respond = lambda body: error(401, "a key, please")
    server.respond = lambda body: "Hi."
    monkeypatch.setenv("BOTPLAN_API_KEY", "for-one-server")
    connect().generate("Hello")
    monkeypatch.setenv("BOTPLAN_API_URL", server.origin)
    connect().generate("Hello")
    with pytest.raises(EngineError, match=f"set BOTPLAN_API_URL={other.origin}"):
        connect(other.url).generate("Hello")
    assert (server.keys, other.keys) == (["", "for-one-server"], [""])
    assert key_variables(Address.parse("https://api.openai.com/v1"), ()) == ("OPENAI_API_KEY",)
    monkeypatch.setenv("BOTPLAN_API_URL", "gpu-box")
    with pytest.raises(ModelError, match="BOTPLAN_API_URL is faulty"):
        connect()


def test_a_key_that_would_break_a_header_is_refused_unquoted(server, connect, monkeypatch):
    monkeypatch.setenv("BOTPLAN_API_URL", server.url)
    monkeypatch.setenv("BOTPLAN_API_KEY", "first-half\nX-Other: 1")
    with pytest.raises(ModelError, match="Copy the key again") as caught:
        connect()
    assert "first-half" not in str(caught.value)


def test_offline_allows_only_loopback(server, connect, home, monkeypatch):
    hosts = {
        "localhost": True,
        "127.0.0.9": True,
        "[::1]": True,
        "localhost.invalid": False,
        "192.0.2.1": False,
    }
    assert {host: Address.parse(f"http://{host}:1").is_loopback for host in hosts} == hosts
    (home / "botplan.toml").write_text("offline = true")
    connect()
    server.paths.clear()
    monkeypatch.setattr(Address, "is_loopback", False)
    with pytest.raises(ModelError, match="offline"):
        connect()
    assert not server.paths
    monkeypatch.setenv("HF_ENDPOINT", server.origin)
    with pytest.raises(ModelError, match="would have to be fetched, and botplan is offline"):
        load_model("smollm2-135m")


def test_the_command_line_takes_urls_for_the_model_and_the_planner(server, tmp_path):
    server.serve_models({"id": "small"}, {"id": "large"})
    tools = tmp_path / "bells.py"
    tools.write_text('def ring_bell(times: int):\n    "Ring the bell."\n    return "rung"\n')
    plans = iter([{"task": "Ring the bell.", "tool": "ring_bell"}, {"task": "", "tool": "(answer)"}])

    def respond(body):
        if body["model"] == "small":
            return json.dumps(next(plans))
        return '{"times": 3}' if "response_format" in body else "Answer: I rang the bell."

    server.respond = respond
    options = ["--model", f"{server.url}#large", "--planner", f"{server.url}#small", "--tools", str(tools)]
    result = CliRunner().invoke(main, ["run", "Ring the bell 3 times.", "--json", *options])
    reply = json.loads(result.stdout)
    assert (reply["text"], reply["steps"][0]["arguments"]) == ("I rang the bell.", {"times": 3})
