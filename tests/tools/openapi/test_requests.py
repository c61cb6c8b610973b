import email
import gzip
import json
from urllib.parse import parse_qsl, unquote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from botplan import Agent, ToolError
from botplan.testing import Call, ScriptedEngine
from botplan.tools.openapi import calling

LIST, OBJECT = ["a", "b,c"], {"x": 1, "y": True}


def parameter(name, place, schema=None, **more):
    return {"name": name, "in": place, "schema": {"type": "string"} if schema is None else schema, **more}


def body(schema, media_type="application/json"):
    return {"required": True, "content": {media_type: {"schema": schema}}}


@pytest.mark.parametrize(
    ("place", "style", "explode", "value", "expected"),
    [
        ("query", "form", True, LIST, "/t?v=a&v=b%2Cc"),
        ("query", "form", False, LIST, "/t?v=a,b%2Cc"),
        ("query", "form", True, OBJECT, "/t?x=1&y=true"),
        ("query", "form", False, OBJECT, "/t?v=x,1,y,true"),
        ("query", "spaceDelimited", False, LIST, "/t?v=a%20b%2Cc"),
        ("query", "pipeDelimited", False, LIST, "/t?v=a%7Cb%2Cc"),
        ("query", "deepObject", True, OBJECT, "/t?v%5Bx%5D=1&v%5By%5D=true"),
        ("query", "form", True, 7.0, "/t?v=7"),
        ("query", "form", True, None, "/t"),
        ("path", "simple", False, LIST, "/t/a,b%2Cc"),
        ("path", "simple", True, OBJECT, "/t/x=1,y=true"),
        ("path", "label", True, LIST, "/t/.a.b%2Cc"),
        ("path", "matrix", True, LIST, "/t/;v=a;v=b%2Cc"),
    ],
)
def test_a_parameter_is_written_in_its_style(one, site, place, style, explode, value, expected):
    label = "GET /t/{v}" if place == "path" else "GET /t"
    one(label, parameters=[parameter("v", place, {}, style=style, explode=explode)])(v=value)
    assert site.last.target == expected


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.text("./\\?#&=%;{}+ é\r\n\0a2Ff", min_size=1, max_size=6))
def test_any_text_arrives_as_one_value_or_is_not_sent(one, site, text):
    tool = one("GET /a/{p}/b", parameters=[parameter("q", "query"), parameter("c", "cookie")])
    if {".", ".."} & set(text.replace("\\", "/").split("/")):
        with pytest.raises(ToolError, match="cannot be empty, nor hold"):
            tool(p=text)
        return
    tool(p=text, q=text, c=text)
    path, query = site.last.target.split("?")
    assert list(map(unquote, path.split("/"))) == ["", "a", text, "b"]
    assert parse_qsl(query) == [("q", text)]
    assert [unquote(pair) for pair in site.last.headers["Cookie"].split(";")] == [f"c={text}"]


@pytest.mark.parametrize("value", ["", ".", "..", "../admin", []])
def test_a_path_value_cannot_step_up(one, site, value):
    with pytest.raises(ToolError):
        one("DELETE /users/{name}")(name=value)
    assert not site.requests


def test_headers_stay_one_line_and_reserved_ones_are_not_offered(one, site):
    names = ["X-Note", "Host", "Content-Length", "X-HTTP-Method-Override", "Authorization"]
    tool = one("GET /t", parameters=[parameter(name, "header") for name in names])
    assert list(tool.parameters["properties"]) == ["X_Note"]
    with pytest.raises(ToolError, match="one line"):
        tool(X_Note="a\r\nX-Admin: 1")
    tool(X_Note="Łódź")
    assert [r.headers["X-Note"].encode("latin-1").decode() for r in site.requests] == ["Łódź"]


def test_body_fields_stand_beside_parameters_and_clashes_are_renamed(one, site):
    fields = {
        "name": {"type": "string"},
        "made": {"readOnly": True},
        "note": {"type": "string", "nullable": True},
    }
    schema = {"allOf": [{"properties": fields}, {"required": ["name", "made"]}]}
    tool = one("PUT /pets/{name}", parameters=[parameter("name", "query")], requestBody=body(schema))
    assert list(tool.parameters["properties"]) == ["name", "body_name", "query_name", "note"]
    assert tool.parameters["required"] == ["name", "body_name"]
    tool(name="a", body_name="b", query_name="c", note=None)
    assert (site.last.target, json.loads(site.last.body)) == ("/pets/a?name=c", {"name": "b", "note": None})


def test_a_body_is_sent_in_its_media_type(one, site):
    one("POST /t", requestBody=body({"type": "array"}))(body=[1, "é"])
    assert json.loads(site.last.body) == [1, "é"]
    one("POST /t", requestBody=body({"type": "string"}, "text/plain"))(body="a\nb")
    assert (site.last.body, site.last.headers["Content-Type"]) == (b"a\nb", "text/plain")
    form = {"properties": {"a": {"type": "string"}, "b": {"type": "array"}, "f": {"format": "binary"}}}
    one("POST /t", requestBody=body(form, "application/x-www-form-urlencoded"))(a="x&y=z", b=[1, 2])
    assert parse_qsl(site.last.body.decode()) == [("a", "x&y=z"), ("b", "1"), ("b", "2")]
    tool = one("POST /t", requestBody=body(form, "multipart/form-data"))
    assert list(tool.parameters["properties"]) == ["a", "b"]
    tool(a="x\r\n--y", b=[1])
    head = f"Content-Type: {site.last.headers['Content-Type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(head + site.last.body).get_payload()
    assert [(p.get_param("name", header="Content-Disposition"), p.get_payload()) for p in parts] == [
        ("a", "x\r\n--y"),
        ("b", "1"),
    ]


def test_an_operation_of_swagger_2_can_be_called(one, site):
    spec = {
        "swagger": "2.0",
        "host": site.url.removeprefix("http://"),
        "basePath": "/v2",
        "schemes": ["http"],
    }
    parameters = [
        {"name": "tags", "in": "query", "type": "array", "items": {"type": "string"}},
        {"name": "ids", "in": "query", "type": "array", "collectionFormat": "multi"},
        {"name": "size", "in": "formData", "type": "integer", "required": True},
    ]
    tool = one("POST /t", spec, {"base_url": None}, parameters=parameters)
    assert tool.parameters["properties"]["size"] == {"type": "integer"}
    tool(tags=["a", "b"], ids=[1, 2], size=3)
    assert (site.last.target, site.last.body) == ("/v2/t?tags=a,b&ids=1&ids=2", b"size=3")
    one("POST /t", spec, parameters=[parameter("pet", "body", {"properties": {"a": {}}})])(a=1)
    assert json.loads(site.last.body) == {"a": 1}


def test_what_has_one_value_is_filled_in_and_noise_is_left_out(one, site):
    parameters = [
        parameter("page", "query", description="Which page."),
        parameter("api-version", "query", {"enum": ["7"]}, required=True),
        parameter("unit", "query", {"default": "km"}, required=True),
        parameter("old", "query", deprecated=True),
        parameter("prettyPrint", "query"),
        parameter("city", "query", description="The **city**. See [this](#x)."),
    ]
    tool = one("GET /t", parameters=parameters)
    described = [(name, schema.get("description")) for name, schema in tool.parameters["properties"].items()]
    assert described == [("unit", None), ("city", "The city."), ("page", None)]
    tool()
    assert site.last.target == "/t?api-version=7&unit=km"


def test_only_reads_run_without_approval(load, site):
    tools = load({"/notes": {method: {} for method in ("get", "post", "put", "patch", "delete")}})
    assert [(tool.effects, tool.confirm) for tool in tools.values()] == [("read", False)] + [
        ("write", True)
    ] * 4
    chat = Agent(ScriptedEngine(Call("delete_notes"), "Done."), tools.values()).chat()
    assert (chat.send("Delete the notes").status, site.requests) == ("needs_approval", [])
    chat.approve()
    assert site.last.method == "DELETE"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"status_code": 34, "status_message": "No such pet."}, "HTTP 404 Not Found: No such pet."),
        ({"error": {"code": 1, "message": "Gone"}}, "HTTP 404 Not Found: Gone."),
        ({"detail": [{"loc": ["query", "n"], "msg": "too big"}]}, "HTTP 404 Not Found: n: too big."),
        ({"name": ["is taken"]}, "HTTP 404 Not Found: name: is taken."),
        (b"<html><title>Lost</title>" + b"<p>x" * 9000, "HTTP 404 Not Found: Lost."),
        (b"", "HTTP 404 Not Found."),
    ],
    ids=range(6),
)
def test_errors_are_short(one, site, content, message):
    site.reply(404, content)
    with pytest.raises(ToolError) as error:
        one("GET /t")()
    assert str(error.value) == message


def test_each_kind_of_reply_becomes_data(one, site):
    site.reply(200, gzip.compress(b'{"a": 1}'), Content_Encoding="gzip")
    site.reply(204)
    site.reply(201, Location="/t/7")
    site.reply(200, "é".encode("latin-1"), Content_Type="text/plain; charset=latin-1")
    site.reply(200, b"\x89PNG\0", Content_Type="image/png")
    tool = one("POST /t")
    assert [tool() for _ in range(5)] == [
        *({"a": 1}, None, {"location": "/t/7"}, "é"),
        "A file of 5 bytes (image/png), which cannot be shown.",
    ]


@pytest.mark.parametrize(
    ("method", "status", "after", "tries"),
    [
        ("GET", 429, "0", 3),
        ("GET", 503, "Wed, 21 Oct 2015 07:28:00 GMT", 3),
        ("GET", 429, "3600", 1),
        ("GET", 500, "0", 1),
        ("POST", 429, "0", 3),
        ("POST", 429, "soon", 1),
        ("POST", 503, "0", 1),
    ],
)
def test_a_request_is_repeated_only_where_that_is_safe(one, site, method, status, after, tries):
    for _ in range(4):
        site.reply(status, Retry_After=after)
    with pytest.raises(ToolError, match=f"HTTP {status}"):
        one(f"{method} /t")()
    assert len(site.requests) == tries


def test_the_pause_is_the_one_asked_for(one, site, monkeypatch):
    pauses = []
    monkeypatch.setattr("botplan.tools.openapi.transport.time.sleep", pauses.append)
    site.reply(429, Retry_After="7")
    assert (one("GET /t")(), pauses) == ({}, [7])


def test_a_write_that_times_out_is_not_repeated(one, site):
    site.reply(None)
    with pytest.raises(ToolError, match=r"did not answer within 0.3 seconds. It may have taken effect"):
        one("POST /t", options={"timeout_seconds": 0.3})()
    assert len(site.requests) <= 1


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nx: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_an_endless_trickle_meets_the_deadline(one, site, start):
    site.reply("trickle", start)
    with pytest.raises(ToolError, match=r"did not answer within 0\.3 seconds"):
        one("GET /t", options={"timeout_seconds": 0.3})()


def test_a_reply_is_bounded_after_unpacking(one, site, monkeypatch):
    monkeypatch.setattr(calling, "MAX_RESPONSE_BYTES", 1000)
    site.reply(200, gzip.compress(b"0" * 5000), Content_Encoding="gzip")
    with pytest.raises(ToolError, match="larger than 1,000 bytes"):
        one("GET /t")()


def test_the_agent_does_not_repeat_a_write_of_unknown_outcome(one, site):
    site.reply(504)
    engine = ScriptedEngine(Call("create_order"), Call("create_order"), "Done.")
    result = Agent(engine, [one("POST /orders")], approve=lambda step: True).run("Create an order")
    assert ([step.outcome for step in result.steps], len(site.requests)) == (["unknown"], 1)


def test_a_failure_reported_with_status_200_is_an_error(site, one):
    site.reply(200, {"ok": False, "error": "channel_not_found"})
    with pytest.raises(ToolError, match=r"^channel_not_found$"):
        one("POST /messages")()
    for content in ({"errors": [{"message": "no"}], "data": None}, {"status": "error", "message": "no"}):
        site.reply(200, content)
        with pytest.raises(ToolError, match=r"^no$"):
            one("GET /t")()
    site.reply(200, job := {"id": 7, "status": "error", "message": "disk full"})
    assert one("GET /job")() == job
    site.reply(200, b"Error: disk full\nRetrying", Content_Type="text/plain")
    assert one("GET /log")() == "Error: disk full\nRetrying"


@pytest.mark.parametrize(
    ("placeholder", "written", "keeps"),
    [
        ("{+name}", {}, True),
        ("{name=projects/*/topics/*}", {}, True),
        ("{name}", {"x-ms-skip-url-encoding": True}, True),
        ("{name}", {"schema": {"pattern": "^projects/[^/]+/topics/[^/]+$"}}, True),
        ("{name}", {"description": "Format is `projects/{project}/topics/{topic}`."}, True),
        ("{name}", {"schema": {"pattern": "^[^/]+$"}, "description": "See https://a.test/b/{id}."}, False),
    ],
)
def test_a_path_value_keeps_its_slashes_where_the_spec_says_so(one, site, placeholder, written, keeps):
    tool = one(f"GET /v1/{placeholder}:get", parameters=[parameter("name", "path", **written)])
    tool(name="projects/p?/topics/t")
    assert site.last.target == "/v1/" + ("/" if keeps else "%2F").join(
        ["projects", "p%3F", "topics", "t:get"]
    )
    with pytest.raises(ToolError, match="cannot be empty, nor hold"):
        tool(name="projects/../admin")


NEXT = '<https://a.test/t?page=2&q=a,b&key=hush>; rel="next", <https://a.test/t?page=9>; rel="last"'
SOME = {"total_count": 263, "notes": "This is only one page. There are 263 in all.", "items": [1, 2]}
MORE = {"notes": "This is only one page. More exist.", "next_page": {"page": 2}}


@pytest.mark.parametrize(
    ("content", "headers", "result"),
    [
        ([1, 2], {"X_Total_Count": "263"}, SOME),
        ([1, 2], {"Content_Range": "items 0-1/263"}, SOME),
        ([1, 2], {"Link": NEXT}, MORE | {"items": [1, 2]}),
        ({"rows": [1]}, {"Link": NEXT}, MORE | {"rows": [1]}),
        ([1], {"Link": "</t?page=8>; rel=prev"}, {"notes": "This is only the last page.", "items": [1]}),
        ([1, 2], {"X_Total_Count": "2", "Link": "</docs>; rel=help"}, [1, 2]),
        ([1, 2], {"X_Total_Count": "many", "Content_Range": "bytes 0-5/99"}, [1, 2]),
    ],
)
def test_a_page_says_that_it_is_not_the_whole_list(one, site, content, headers, result):
    site.reply(200, content, **headers)
    tool = one(
        "GET /t", parameters=[parameter("page", "query", {"type": "integer"}), parameter("q", "query")]
    )
    assert tool(q="a,b") == result


def test_the_model_sees_the_total_beside_a_page_that_is_too_long_to_show(one, site):
    site.reply(200, [{"id": n, "title": f"Issue {n} " * 30} for n in range(30)], X_Total_Count="263")
    engine = ScriptedEngine(Call("get_issues"), "There are 263.")
    (step,) = Agent(engine, [one("GET /issues")]).run("How many issues are there?").steps
    assert "263 in all" in step.observation
