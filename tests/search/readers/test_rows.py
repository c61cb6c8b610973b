import csv
import io
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.core.errors import BotplanError
from botplan.search.readers import read_documents, rows

CITIES = "City,Note\nKöln,près du Rhin\nMálaga,très ensoleillée\n"
CITY_TEXTS = ["City: Köln; Note: près du Rhin", "City: Málaga; Note: très ensoleillée"]


@pytest.mark.parametrize(
    "content",
    [
        CITIES,
        *(CITIES.replace(",", separator) for separator in (";", "\t", "|", ", ")),
        *(CITIES.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        *(CITIES.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", "\n,\n")),
        "sep=:\n" + CITIES.replace(",", ":"),
        "Our cities\n\n" + CITIES + "City,Note\n",
    ],
)
def test_csv_as_people_save_it(read, content):
    assert [document.text for document in read("a.csv", content)] == CITY_TEXTS


def test_title_and_text_columns(read):
    (row,) = read("a.csv", 'ID,Title,Body,Year,URL\n7,Tea,"Green,\nor black",2020,https://x.test/tea\n')
    assert (row.id, row.title, row.source) == ("7", "Tea", "https://x.test/tea")
    assert row.text == "Green,\nor black\n\nYear: 2020"


def test_one_column_with_commas(read):
    texts = [row.text for row in read("a.csv", "Note\nCall Ann, then Bo\nBuy milk\n")]
    assert texts == ["Note: Call Ann, then Bo", "Note: Buy milk"]


def test_a_first_row_of_values_is_kept(read):
    assert [row.text for row in read("a.csv", "1,bolt\n2,nut\n")] == ["1; bolt", "2; nut"]


def test_a_lone_quote_between_tabs_is_text(read):
    texts = [row.text for row in read("a.tsv", 'id\ttext\n1\t"Hi, she said\n2\tBye\n')]
    assert texts == ['"Hi, she said', "Bye"]


def test_the_first_accent_may_come_late(read):
    content = "text\n" + ("plain words " * 50 + "\n") * 400 + "Crème brûlée à la française\n"
    assert read("a.csv", content.encode("cp1252"))[-1].text == "Crème brûlée à la française"


def test_json_lines_keep_their_ids(read):
    lines = [
        {"_id": "d1", "id": "other", "title": "Tea", "text": "Green.", "metadata": {"x": 1}},
        {"id": 0, "text": "Black."},
        {"_id": "d1", "text": "Again."},
        {"size": 1.5, "tags": ["a", "b"], "gone": None},
    ]
    documents = read("a.jsonl", "\n".join(map(json.dumps, lines)))
    assert [(document.id, document.title, document.text) for document in documents] == [
        ("d1", "Tea", "Green."),
        ("0", "", "Black."),
        ("d1:3", "", "Again."),
        ("a.jsonl:4", "", "size: 1.5; tags: a, b"),
    ]


def test_bad_rows_are_named_and_skipped(read):
    documents = read("a.jsonl", '{"text": "ok"},\n' + "[" * 100_000 + "1\n" + "{oops\n" * 20)
    assert [document.text for document in documents] == ["ok"]
    assert "line 2: it is nested too deeply" in read.warnings[0]
    assert len(read.warnings) == 11 and "11 more bad rows" in read.warnings[-1]


def test_a_file_of_nothing_but_bad_rows_is_refused(read):
    with pytest.raises(BotplanError, match=r"a\.jsonl, line 1"):
        read("a.jsonl", '{\n "text": "spread over lines"\n}')


def test_a_line_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROW_CHARACTERS", 100)
    with pytest.raises(BotplanError, match="limit of 100"):
        read("a.jsonl", "x" * 200)


@given(
    st.lists(st.from_regex(r'[a-zя][a-zя,;|"]{0,9}', fullmatch=True), min_size=1), st.sampled_from(",;\t|")
)
def test_what_a_csv_writer_wrote_comes_back(texts, separator):
    csv.writer(content := io.StringIO(), delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        path.write_bytes(content.getvalue().encode())
        assert [document.text for document in read_documents(path)] == texts
