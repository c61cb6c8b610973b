import json
import warnings

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from botplan import BotplanError, ToolError
from botplan.core.schema import problems
from botplan.engines.constraints import Json
from botplan.engines.grammar import compile_constraint
from botplan.tools.openapi import openapi_tools
from botplan.tools.openapi.parsing import parse

YAML = """openapi: 3.1
x-shared: &shared {in: query, required: true}
paths:
  /lamps:
    get:
      summary: Liste des lampes allumées à l'étage
      parameters:
        - <<: *shared
          name: on
          schema: {type: string, enum: [no, 18:40, 2024-01-02, 7]}
      responses:
        200: {description: ok}
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


def posting(schema):
    return {"post": {"requestBody": {"content": {"application/json": {"schema": schema}}}}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_yaml_as_people_save_it(tmp_path, site, encoding):
    (path := tmp_path / "SPEC.txt").write_text(YAML, encoding, newline="\r\n")
    (tool,) = openapi_tools(path, base_url=site.url)
    assert tool.description == "Liste des lampes allumées à l'étage"
    assert tool.parameters["properties"]["on"]["enum"] == ["no", "18:40", "2024-01-02", "7"]
    assert tool.parameters["required"] == ["on"]


DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.text("ab: #'\n-é"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab:"), inner, max_size=3),
    max_leaves=8,
)


@given(DATA)
def test_yaml_and_json_give_the_same_data(data):
    assert parse(yaml.safe_dump(data), "x") == parse(json.dumps(data), "x") == data


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BOMB, "aliases hold over"),
        ("a: &a [*a]", "no finished anchor"),
        ("[" * 100_000, "nested more than"),
        ("a: " + "[" * 100_000, "nested more than|nesting depth"),
        ("[" * 200 + "]" * 200, "nested more than"),
        ('{"openapi": "3.0.0", "paths": {', "not valid JSON"),
        ("a: b\n c: d", "not valid YAML.*line 2"),
        ("<html>Swagger UI</html>", "not an OpenAPI spec"),
        ("", "not an OpenAPI spec"),
        ("openapi: 4.0.0", "is OpenAPI 4.0.0"),
        ("openapi: 3.0.0\npaths: {/a: {get: {}}}", "Give its address as base_url"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_spec_names_its_fault(tmp_path, text, cause):
    (path := tmp_path / "spec.yaml").write_text(text)
    with pytest.raises(BotplanError, match=cause):
        openapi_tools(path)


def test_references_to_sibling_files_and_in_cycles(load, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/node.yaml").write_text(
        "Node: {required: [name], properties: {name: {$ref: 'name.json'}, next: {$ref: '#/Node'}}}"
    )
    (tmp_path / "parts/name.json").write_text('{"$ref": "../spec.json#/x-a~1b"}')
    tools = load({"/nodes": posting({"$ref": "parts/node.yaml#/Node"})}, {"x-a/b": {"type": "string"}})
    schema = tools["create_node"].parameters
    assert not problems(schema, {"name": "a", "next": {"name": "b", "next": {"name": "c"}}})
    assert problems(schema, {"name": "a", "next": {"name": "b", "next": {"name": 3}}})


def test_a_spec_from_an_address_stays_on_its_origin(site, elsewhere, tmp_path):
    (local := tmp_path / "local.json").write_text("{}")
    references = {"near": "near.json", "file": local.as_uri(), "far": f"{elsewhere.url}/far.json"}
    paths = {f"/{name}": posting({"$ref": reference}) for name, reference in references.items()}
    site.files["/docs/spec"] = {"openapi": "3.0.0", "servers": [{"url": "../v1"}], "paths": paths}
    site.files["/docs/near.json"] = {"properties": {"size": {"type": "integer"}}}
    with pytest.warns(UserWarning, match="only to its own origin") as caught:
        (tool,) = openapi_tools(f"{site.url}/docs/spec")
    tool(size=1)
    assert (len(caught), site.last.target, elsewhere.requests) == (2, "/v1/near", [])
    site.reply(404)
    with pytest.raises(BotplanError, match=r"/spec: HTTP 404"):
        openapi_tools(f"{site.url}/spec?key=hush")


def test_one_bad_operation_costs_only_that_tool(load, elsewhere):
    paths = {
        "/good": {"get": {}},
        "/dangling": posting({"$ref": "#/nothing"}),
        "/circle": {"$ref": "#/paths/~1circle"},
        "/endless": posting({"$ref": "#/x-self"}),
        "/typo": posting({"type": "strnig"}),
        "/fetch": posting({"$ref": f"{elsewhere.url}/a.json"}),
        "/upload": posting({"format": "binary"}),
        "/nameless": {"get": {"parameters": [{"in": "query"}]}},
    }
    with pytest.warns(UserWarning, match="Left out") as caught:
        assert list(load(paths, {"x-self": {"allOf": [{"$ref": "#/x-self"}]}})) == ["get_good"]
    assert (len(caught), elsewhere.requests) == (7, [])


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(st.integers(0, 999), DATA)
def test_junk_anywhere_in_an_operation_spares_the_others(load, index, junk):
    schema = {"type": "object", "required": ["a"], "properties": {"a": {"enum": [1], "format": "x"}}}
    schema["properties"]["b"] = {"allOf": [{"type": "array", "items": {"minimum": 1, "pattern": "a"}}]}
    item = posting(schema)
    item["post"] |= {"operationId": "a", "tags": ["t"], "security": [{"k": []}], "summary": "s"}
    item["post"]["responses"] = {"200": posting(schema)["post"]["requestBody"]}
    item["parameters"] = [{"name": "h", "in": "header", "style": "simple", "schema": {"type": "string"}}]
    everywhere = list(places(item))
    node, key = everywhere[index % len(everywhere)]
    node[key] = junk
    with warnings.catch_warnings(action="ignore"):
        tools = load({"/good": {"get": {}}, "/odd": item})
    assert "get_good" in tools


def test_a_header_name_that_cannot_be_sent_fails_in_words(one):
    with pytest.raises(ToolError):
        one("GET /t", parameters=[{"name": "a b", "in": "header"}])(a_b="x")


@pytest.mark.parametrize(
    ("label", "operation_id", "name"),
    [
        ("GET /shop/{shop_id}/hours", "GET_shop-shop_id-hours", "get_shop_hours"),
        ("GET /api/v2/categories/{id}", "", "get_category"),
        ("GET /search/book", "", "search_book"),
        ("POST /orders", "", "create_order"),
        ("POST /orders/{id}/cancel", "", "cancel_order"),
        ("GET /pets", "listPets", "list_pets"),
        ("GET /orgs/{org}/repos", "repos/list-for-org", "list_repos_for_org"),
        ("GET /items/{item_id}", "read_item_items__item_id__get", "read_item"),
        ("GET /u", "UserController_findAllUsingGET_1", "find_user_all"),
        ("GET /w", "forecast", "get_forecast"),
        ("POST /jobs/{id}/a", "archiveJob", "archive_job"),
    ],
)
def test_an_operation_gets_a_readable_name(one, label, operation_id, name):
    assert one(label, operationId=operation_id).name == name


def test_names_are_unique_whichever_operations_are_picked(load):
    paths = {"/news": {"get": {}}, "/news/{key}": {"get": {"tags": ["Keys"]}}, "/v2/news": {"get": {}}}
    assert list(load(paths)) == ["get_news", "get_news_by_key", "get_news_2"]
    for pattern in ("keys", "GET /news/*", "*_by_key"):
        assert list(load(paths, operations=[pattern])) == ["get_news_by_key"]
    with pytest.raises(BotplanError, match=r"no operation 'get_new'\. The closest: get_news"):
        load(paths, operations=["get_new"])


def test_descriptions_are_one_plain_sentence(one):
    text = "## Title\n<p>Get the **opening** [hours](#x) of a `shop`, e.g. today's.</p> More.\n\n| a |"
    tool = one("GET /t", summary="Get Hours", description=text)
    assert tool.description == "Get the opening hours of a shop, e.g. today's."


def test_a_web_of_schemas_gives_each_tool_a_bounded_part(load):
    schemas = {
        f"S{n}": {"properties": {f"p{k}": {"$ref": f"#/x/S{(n + k) % 500}"} for k in (1, 7)}}
        for n in range(500)
    }
    (tool,) = load({"/t": posting({"$ref": "#/x/S0"})}, {"x": schemas}).values()
    assert 10 < sum(map(bool, tool.parameters["$defs"].values())) <= 40
    assert problems(tool.parameters, {"p1": {"p7": {}}}) == []
    compile_constraint(Json(tool.parameters, tool.name))


def test_tools_share_the_schemas_that_they_reach(load):
    schemas = {"Pet": {"properties": {"tag": {"$ref": "#/x/Tag"}}}, "Tag": {"type": "string"}}
    tools = load({path: posting({"$ref": "#/x/Pet"}) for path in ("/a", "/b")}, {"x": schemas})
    first, second = (tool.parameters["$defs"] for tool in tools.values())
    assert first == {"Tag": {"type": "string"}} and first["Tag"] is second["Tag"]


def test_a_body_that_must_hold_itself_is_left_out(load):
    node = {"required": ["next"], "properties": {"next": {"$ref": "#/x-node"}}}
    with pytest.warns(UserWarning, match="Left out POST /t: .* without end"):
        assert list(load({"/t": posting(node), "/good": {"get": {}}}, {"x-node": node})) == ["get_good"]


def test_the_public_specs_load(public_data, site):
    counts = {}
    for path in sorted((public_data / "openapi").glob("*/*")):
        if "queries" not in path.name:
            with warnings.catch_warnings(record=True, action="always") as caught:
                counts[path.stem] = len(openapi_tools(path, base_url=site.url)), len(caught)
    assert counts == {
        "openapi-3.0-petstore-expanded": (4, 0),
        "openapi-3.0-petstore": (3, 0),
        "openapi-3.1-petstore": (19, 1),  # one uploads a file
        "openapi-3.1-tictactoe": (3, 0),
        "openapi-3.1-webhook-example": (0, 1),
        "swagger-2.0-petstore-expanded": (4, 0),
        "spotify_oas": (40, 0),
        "tmdb_oas": (54, 0),
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_served_spec_reads_the_same_in_any_encoding(site, encoding):
    summary = "Liste des cafés déjà réservés."
    spec = {"openapi": "3.1.0", "paths": {"/t": {"get": {"summary": summary}}}}
    site.reply(200, json.dumps(spec, ensure_ascii=False).encode(encoding))
    (tool,) = openapi_tools(f"{site.url}/spec.json", base_url=site.url)
    assert summary in tool.description
