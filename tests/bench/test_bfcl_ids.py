import json
import pickle

import pytest

from botplan.bench.bfcl.ids import read_ids
from botplan.bench.bfcl.suite import BfclSuite
from botplan.core.errors import BotplanError

CATEGORIES = ("simple_python", "irrelevance")
LISTED = frozenset({"simple_python_3", "irrelevance_1", "parallel_9"})


def ids_of(suite):
    return [item.id for item in pickle.loads(pickle.dumps(suite)).items()]


def test_only_and_without_split_the_cases_between_them(bfcl_data):
    whole = BfclSuite(bfcl_data, CATEGORIES)
    only = BfclSuite(bfcl_data, CATEGORIES, only=LISTED)
    rest = BfclSuite(bfcl_data, CATEGORIES, without=LISTED)
    assert ids_of(only) == ["simple_python_3", "irrelevance_1"]
    assert sorted(ids_of(only) + ids_of(rest)) == sorted(ids_of(whole))
    assert len({whole.scope, only.scope, rest.scope}) == 3


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"only": LISTED | {"irrelevance_99"}}, "has no case irrelevance_99"),
        ({"without": frozenset({"irrelevance_99"})}, "has no case irrelevance_99"),
        ({"only": frozenset({"parallel_9"})}, "No case is left"),
        ({"only": LISTED, "without": LISTED}, "No case is left"),
    ],
)
def test_ids_that_do_not_fit_the_data_are_explained(bfcl_data, choice, message):
    with pytest.raises(BotplanError, match=message):
        BfclSuite(bfcl_data, CATEGORIES, **choice).items()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_ids_file_is_read_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "ids.json"
    path.write_text(json.dumps({"version": 1, "ids": sorted(LISTED)}, indent=1), encoding, newline="\r\n")
    assert read_ids(path) == LISTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("multiple_7", "not valid JSON"),
        pytest.param("[" * 200_000, "not valid JSON", id="deep"),
        ('["multiple_7"]', "known version"),
        ('{"version": 2}', "newer botplan"),
        ('{"version": 1, "ids": []}', "no list of BFCL ids"),
        ('{"version": 1, "ids": [7]}', "no list of BFCL ids"),
    ],
)
def test_a_bad_ids_file_is_explained(tmp_path, content, message):
    path = tmp_path / "ids.json"
    path.write_text(content)
    with pytest.raises(BotplanError, match=message):
        read_ids(path)
