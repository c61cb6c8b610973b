import runpy
import sys
from pathlib import Path

import pytest

from botplan import ToolError
from botplan.testing import Call, ScriptedEngine
from botplan.tools.openapi import openapi_tools

FOLDER = Path(__file__).parents[2] / "examples" / "movies"


@pytest.fixture
def tools():
    with runpy.run_path(str(FOLDER / "stand_in.py"))["serving"]() as address:
        yield {tool.name: tool for tool in openapi_tools(FOLDER / "tmdb.yaml", base_url=address)}


def test_the_catalogue_fits_together(tools):
    movies = tools["list_top_rated_movies"]()["results"]
    assert len(movies) == 4
    for movie in movies:
        assert tools["search_movie"](query=movie["title"].upper())["results"] == [movie]
        assert tools["get_movie_details"](movie_id=movie["id"]).items() >= movie.items()
        credits = tools["get_movie_credits"](movie_id=movie["id"])
        for part in ("cast", "crew"):
            for person in credits[part]:
                assert tools["search_person"](query=person["name"])["results"][0]["id"] == person["id"]
                assert tools["get_person_details"](person_id=person["id"])["name"] == person["name"]
                works = tools["list_movies_of_person"](person_id=person["id"])[part]
                assert movie["id"] in [work["id"] for work in works]
    with pytest.raises(ToolError, match="HTTP 404 Not Found: Nothing has this id"):
        tools["get_movie_credits"](movie_id=1)


def test_the_demo_answers_from_the_stand_in_without_a_token(monkeypatch, capsys):
    engine = ScriptedEngine(
        Call("search_movie", {"query": "The Salt Orchard"}),
        Call("get_movie_credits", {"movie_id": 4101}),
        "Ilse Varnhout directed it.",
    )
    monkeypatch.delenv("TMDB_TOKEN", raising=False)
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setattr(sys, "argv", ["demo.py", engine, "Who directed The Salt Orchard?"])
    result = runpy.run_path(str(FOLDER / "demo.py"), run_name="__main__")["result"]
    assert result.steps[-1].result["crew"][0]["name"] == "Ilse Varnhout"
    assert "answered: Ilse Varnhout directed it." in capsys.readouterr().out
