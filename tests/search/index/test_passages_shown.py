"""What the model is shown of the user's notes."""

import os
from datetime import datetime

import pytest

from botplan import search_tools
from botplan.agent.citing import shown
from botplan.search.index import table_files

MAIL = "From: a@example.org\nDate: {}\nSubject: Boiler\n\nThe boiler leaks.\n"


def observation(query):
    tool = search_tools(offline=True)[0]
    return shown(tool.invoke({"query": query}), tool)


def saved_on(path, *day):
    os.utime(path, (datetime(*day, 12).timestamp(),) * 2)


@pytest.mark.parametrize(
    ("name", "text", "day"),
    [
        ("a.md", "---\ntitle: Heat\ndate: 2021-03-04T10:00\n---\nThe boiler leaks.", "2021-03-04"),
        ("a.md", "---\ncreated: 2021-03-04\nupdated: '2022-01-02'\n---\n" + "A boiler. " * 300, "2022-01-02"),
        ("2020-01-01.md", "---\ndate: March 4, 2021\n---\nThe boiler leaks.", "2021-03-04"),
        ("a.eml", MAIL.format("Thu, 4 Mar 2021 23:30:00 -0800"), "2021-03-04"),
        ("a.mbox", "From a Thu\n" + MAIL.format("4 Mar 2021 10:00 +0100"), "2021-03-04"),
        ("a.eml", MAIL.format("soon"), "2024-06-07"),
        ("call_20210304.txt", "The boiler leaks.", "2021-03-04"),
        ("order 20219999.txt", "The boiler leaks.", "2024-06-07"),
        ("a.md", "# Treffen am 4. März 2021\n\nThe boiler leaks.", "2021-03-04"),
        ("a.md", "# Plans for 2021, as of today\n\nThe boiler leaks.", "2024-06-07"),
        ("a.md", "# Visit on 4 March 2031\n\nThe boiler leaks.", "2024-06-07"),
        ("a.csv", "item,bought\nboiler,2019-01-01\n", ""),
        ("a.jsonl", '{"text": "boiler"}\n{"text": "sink"}', ""),
    ],
)
def test_a_document_is_dated_by_what_it_states_or_else_by_its_file(library, name, text, day):
    saved_on(library.write(name, text), 2024, 6, 7)
    library.add()
    assert library.search("boiler")[0].date == day


def test_the_later_of_two_notes_comes_last_and_is_marked(library):
    saved_on(library.write("kickoff.md", "The report's deadline is 3 May."), 2024, 2, 1)
    saved_on(
        library.write("call.md", "After some talk we moved the report's deadline to 9 June."), 2024, 3, 1
    )
    library.add()
    assert observation("report deadline") == (
        "[kickoff, written 2024-02-01, older] The report's deadline is 3 May. | "
        "[call, written 2024-03-01, the latest] After some talk we moved the report's deadline to 9 June."
    )
    assert observation("talk").startswith("[call, written 2024-03-01] ")


def test_a_later_note_is_heard_though_it_has_few_of_the_words(library):
    filler = "The Atlas deadline was discussed by team {}. "
    library.write("Atlas 2024-02-01.md", "The deadline is 3 May. " + "".join(map(filler.format, range(20))))
    library.write("2024-03-01.md", "We spoke of Atlas. The client is slow. So it moves to 9 June.")
    library.write("2024-04-01.md", "The car needs tyres.")
    library.add()
    assert observation("Atlas deadline").endswith(
        "the latest] We spoke of Atlas. The client is slow. So it moves to 9 June."
    )


def test_a_paraphrase_reaches_the_model_without_a_reranker(library, models):
    library.configure('reranker = "none"')
    saved_on(library.write("a.txt", "Buy milk, eggs, rice and tea. The car is red."), 2024, 2, 1)
    library.write("b.txt", "The oven is new.")
    library.add()
    assert "The car is red." in observation("automobile")
    assert "oven" not in observation("automobile")
    assert observation("physician").startswith("Nothing was found.")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The boiler is in the cellar, and it was serviced in May.", "English"),
        ("Die Heizung ist im Keller, und sie wurde im Mai gewartet.", "German"),
        ("La caldera está en el sótano y fue revisada por los técnicos.", "Spanish"),
        ("Kocioł jest w piwnicy, a serwis był w maju i kosztował dużo.", None),
    ],
)
def test_an_empty_search_names_the_language_of_the_notes(library, text, language):
    library.write("a.txt", text)
    library.add()
    advice = (
        f"The texts are in {language}: a search with other {language}" if language else "A search with other"
    )
    assert observation("zebra") == f"Nothing was found. {advice} words may find it."


def test_a_row_names_its_file_and_a_table_is_found_by_its_name(library):
    path = library.write("expenses_2024.csv", "name,amount\nTea,3\nTea,4\nRent,800\n")
    library.write("a.txt", "Not a table.")
    library.add()
    assert table_files(library.home) == [path]
    label = "[Only some rows of the file expenses_2024.csv] "
    assert observation("tea").startswith(label)
    assert observation("tea").count("Tea; amount") == 2
    assert observation("my largest expense").startswith(label)
