import base64
import json
import logging

import pytest

from botplan import Agent, BotplanError, ToolError, openapi_tools
from botplan.testing import Call, ScriptedEngine

SECRET = "s3cret/value+1"
WITH_TOKEN = {"token_env": "PET_ACCESS"}
IN_QUERY = {"type": "apiKey", "in": "query", "name": "k"}
IN_HEADER = {"type": "apiKey", "in": "header", "name": "X-K"}


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("PET_ACCESS", SECRET)


def secured(**schemes):
    return {"components": {"securitySchemes": schemes}, "security": [{name: [] for name in schemes}]}


@pytest.mark.parametrize(
    ("spec", "header", "value"),
    [
        ({}, "Authorization", f"Bearer {SECRET}"),
        (secured(a={"type": "http", "scheme": "bearer"}), "Authorization", f"Bearer {SECRET}"),
        (secured(a={"type": "oauth2"}), "Authorization", f"Bearer {SECRET}"),
        (secured(a=IN_HEADER), "X-K", SECRET),
        (secured(a={"type": "apiKey", "in": "cookie", "name": "k"}), "Cookie", f"k={SECRET}"),
        (secured(a=IN_HEADER) | {"security": []}, "X-K", None),
    ],
)
def test_where_the_token_goes(one, site, spec, header, value):
    one("GET /t", spec, WITH_TOKEN)()
    assert site.last.headers[header] == value


def test_basic_auth_from_a_file_that_is_read_at_each_call(one, site, tmp_path):
    file = tmp_path / "token"
    file.write_text("ann:old\r\n", "utf-16")
    tool = one(
        "GET /t", {"swagger": "2.0", "securityDefinitions": {"a": {"type": "basic"}}}, {"token_file": file}
    )
    file.write_text("\ufeffann:new\n")
    tool()
    assert site.last.headers["Authorization"] == "Basic " + base64.b64encode(b"ann:new").decode()


def test_two_keys_at_once(one, site, monkeypatch):
    tool = one("GET /t", secured(a=IN_QUERY, b=IN_HEADER), WITH_TOKEN)
    with pytest.raises(ToolError, match="credentials by name"):
        tool()
    monkeypatch.setenv("PET_ACCESS", json.dumps({"a": "one", "b": "two"}))
    tool()
    assert (site.last.target, site.last.headers["X-K"]) == ("/t?k=one", "two")


@pytest.mark.parametrize(("spec", "name"), [(secured(a=IN_QUERY), "k"), ({}, "api_key")])
def test_no_prompt_or_log_holds_the_key(one, site, caplog, spec, name):
    tool = one("GET /pets", spec, WITH_TOKEN, parameters=[{"name": name, "in": "query", "required": True}])
    assert tool.parameters["properties"] == {}
    site.reply(401, {"message": f"{'x' * 170} {SECRET}"})
    site.reply(200, {"next": "/pets?k=s3cret%2Fvalue%2B1"})
    engine = ScriptedEngine(Call("get_pets"), "No.", Call("get_pets"), "Yes.")
    with caplog.at_level(logging.INFO):
        results = [Agent(engine, [tool]).run("Get the pets") for _ in range(2)]
    assert site.last.target == f"/pets?{name}=s3cret%2Fvalue%2B1"
    assert "HTTP Request" in caplog.text
    assert "s3cret" not in f"{engine.prompts} {results} {caplog.text} {tool}"


def test_a_redirect_keeps_the_token_at_home(one, site, elsewhere):
    tool = one("GET /t", secured(a=IN_QUERY), WITH_TOKEN)
    site.reply(302, Location="/moved")
    site.reply(307, Location=f"{elsewhere.url}/t?k={SECRET}")
    with pytest.raises(ToolError, match="another site") as error:
        tool()
    assert site.last.target == "/moved?k=s3cret%2Fvalue%2B1"
    assert not elsewhere.requests
    assert "s3cret" not in str(error.value)


def test_an_operation_on_another_origin_gets_no_token(load, site, elsewhere):
    server = {
        "url": "http://127.0.0.1:{port}/v1",
        "variables": {"port": {"default": site.server.server_port}},
    }
    paths = {"/own": {"get": {}}, "/far": {"get": {"servers": [{"url": elsewhere.url}]}}}
    with pytest.warns(UserWarning, match="gets no token"):
        tools = load(paths, {"servers": [server]}, base_url=None, **WITH_TOKEN)
    assert [tool() for tool in tools.values()] == [{}, {}]
    assert (site.last.target, site.last.headers["Authorization"]) == ("/v1/own", f"Bearer {SECRET}")
    assert elsewhere.last.headers["Authorization"] is None
    load(paths)["get_far"]()
    assert site.last.target == "/far"


def test_a_missing_or_misplaced_token_is_named_without_showing_it(one, monkeypatch):
    with pytest.raises(BotplanError, match="the environment variable NOT_SET"):
        one("GET /t", options={"token_env": "NOT_SET"})
    with pytest.raises(BotplanError, match="the variable that token_env names"):
        one("GET /t", options={"token_env": SECRET})
    monkeypatch.setenv("PET_ACCESS", "a\nb")
    with pytest.raises(BotplanError, match="on one line"):
        one("GET /t", options=WITH_TOKEN)


@pytest.mark.parametrize("naming", ["servers", "operation", "host"])
def test_a_fetched_spec_cannot_choose_where_the_token_goes(site, elsewhere, naming):
    servers = {"servers": [{"url": elsewhere.url}]}
    site.files["/spec"] = {
        "servers": {"openapi": "3.0.0", "paths": {"/t": {"get": {}}}, **servers},
        "operation": {"openapi": "3.0.0", "paths": {"/t": {"get": servers}}, "servers": [{"url": "{x}"}]},
        "host": {
            "swagger": "2.0",
            "paths": {"/t": {"get": {}}},
            "host": elsewhere.url.removeprefix("http://"),
        },
    }[naming]
    with pytest.raises(BotplanError, match=f'another origin.*base_url = "{elsewhere.url}'):
        openapi_tools(f"{site.url}/spec", **WITH_TOKEN)
    openapi_tools(f"{site.url}/spec")[0]()
    openapi_tools(f"{site.url}/spec", base_url=elsewhere.url, **WITH_TOKEN)[0]()
    assert [request.headers["Authorization"] for request in elsewhere.requests] == [None, f"Bearer {SECRET}"]
    assert not any(request.headers["Authorization"] for request in site.requests)


def test_the_origin_of_a_fetched_spec_gets_the_token(site):
    site.files["/spec"] = {"openapi": "3.0.0", "paths": {"/t": {"get": {}}}}
    openapi_tools(f"{site.url}/spec", **WITH_TOKEN)[0]()
    assert (site.last.target, site.last.headers["Authorization"]) == ("/t", f"Bearer {SECRET}")


def test_among_alternatives_a_header_wins_and_gets_the_word_that_the_spec_asks_for(one, site):
    said = 'Token-based authentication with required prefix "Token"'
    schemes = {
        "cookieAuth": {"type": "apiKey", "in": "cookie", "name": "sessionid"},
        "basicAuth": {"type": "http", "scheme": "basic"},
        "tokenAuth": {"type": "apiKey", "in": "header", "name": "Authorization", "description": said},
    }
    one("GET /t", secured(**schemes), WITH_TOKEN, security=[{name: []} for name in schemes])()
    assert (site.last.headers["Authorization"], site.last.headers["Cookie"]) == (f"Token {SECRET}", None)


@pytest.mark.parametrize("spec", [{}, {"security": []}, secured(a=IN_HEADER)])
def test_a_required_authorization_parameter_gets_the_token(one, site, monkeypatch, spec):
    parameters = [{"name": "authorization", "in": "header", "required": True}]
    tool = one("GET /t", spec, WITH_TOKEN, parameters=parameters)
    tool()
    monkeypatch.setenv("PET_ACCESS", "Bot own-word")
    tool()
    sent = [request.headers.get_all("Authorization") for request in site.requests]
    assert sent == [[f"Bearer {SECRET}"], ["Bot own-word"]]
