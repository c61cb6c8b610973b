import pytest

from botplan import Agent, Tool
from botplan.testing import Call
from botplan.tools.tool import Background

KINDS = {"author": ["born", "biography", "country"], "book": ["pages", "genre", "year"]}


def operation(name, description, required, fields):
    schema = {
        "type": "object",
        "properties": {key: {"type": "string"} for key in required},
        "required": required,
    }
    background = Background(description, tuple(tuple(field.split(".")) for field in fields))
    result = {"id": f"{name[-4:]}7", "name": "Found"}
    return Tool(name, description, schema, lambda **_: result, "read", _background=background)


def library():
    tools = [
        operation("get_book_reviews", "Get the reviews of a book.", ["book_id"], ["stars", "text"]),
        operation("get_author_books", "Get an author's books.", ["author_id"], ["books.id", "books.name"]),
        operation("list_book_bestsellers", "List the bestsellers.", [], ["books.id", "books.name"]),
    ]
    for kind, fields in KINDS.items():
        tools.append(operation(f"search_{kind}", f"Search for a {kind}.", ["query"], ["id", "name"]))
        tools.append(operation(f"get_{kind}_details", "Get the details.", [f"{kind}_id"], ["id", *fields]))
    return tools


@pytest.mark.parametrize(
    ("request_", "kind", "route"),
    [
        ("How many pages has Emma?", "book", ["search_book", "get_book_details"]),
        ("Which country is Ibsen from?", "author", ["search_author", "get_author_details"]),
        (
            "Show reviews of a book by Ibsen",
            "author",
            ["search_author", "get_author_books", "get_book_reviews"],
        ),
        ("Show the reviews of the book Emma", None, ["search_book", "get_book_reviews"]),
        ("Show the reviews of a bestseller", None, ["list_book_bestsellers", "get_book_reviews"]),
    ],
)
def test_code_leads_from_a_name_to_the_read_that_answers(small_model, request_, kind, route):
    tools = {tool.name: tool for tool in library()}
    name = "Emma" if "Emma" in request_ else "Ibsen"
    script, found = [], name
    for step in route:
        if required := tools[step].parameters.get("required"):
            script.append(Call(step, dict.fromkeys(required, found)))
        found = f"{step[-4:]}7"
    engine = small_model(*script, "Found it.", verdicts=[{f" {kind}": 1.0}] * bool(kind))
    result = Agent(engine, tools.values()).run(request_)
    assert [step.tool for step in result.steps] == route
    planned = [prompt for prompt in engine.prompts if prompt.role == "planner" and prompt.constraint is None]
    assert (len(planned), engine.verdicts) == (1, [])


def test_an_id_from_the_user_needs_no_route(small_model):
    engine = small_model(Call("get_book_reviews", {"book_id": "B77"}), "Found it.")
    assert len(Agent(engine, library()).run("Show the reviews of Emma, id B77").steps) == 1
