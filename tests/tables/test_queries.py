import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llguidance import LLMatcher, LLTokenizer

from botplan.engines.grammar import compile_constraint
from botplan.tables import Outline, QueryError, Scope, answer, database, parse_query, query_grammar, tables_of

COLUMNS = "id", "shop", "total", "placed", "state", "paid", "tags", "from"
ORDERS = [
    dict(zip(COLUMNS, row, strict=True))
    for row in [
        ("00000225", {"town": "Łódź"}, "$0.10", "2023-12-31T23:00:00", "open", True, ["Gift"], "01/02/2024"),
        ("00000226", {"town": "Oslo"}, "$0.20", "2024-01-31T10:00:00", "open", False, [], "03/04/2024"),
        ("00000227", {"town": "OSLO"}, "$1,000.00", "2024-02-01T00:00:00", "sent", True, ["a", "gift"], None),
        ("00000228", {"town": "L'Aquila"}, "$9.00", "2024-02-09T08:00:00", None, True, None, None),
    ]
]


def run(query, data=ORDERS):
    query = parse_query(query)
    return answer(query, next(table for table in tables_of(data) if table.name == query.table))


@pytest.mark.parametrize(
    ("rest", "ends"),
    [
        ("WHERE shop.town = 'lodz'", "5"),
        ("where shop.town = \"Oslo\" and state <> 'OPEN';", "7"),
        ("WHERE shop.town LIKE '%''aqu%'", "8"),
        ("WHERE shop.town NOT LIKE 'o_l%'", "58"),
        ("WHERE state != 'open'", "78"),
        ("WHERE state IS NULL", "8"),
        ("WHERE id IN ('00000226', '00000228', '225')", "68"),
        ("WHERE total BETWEEN 0.2 AND 9", "68"),
        ("WHERE total > 100 OR state = 'open' AND paid = false", "67"),
        ("WHERE (total > 100 OR state = 'open') AND paid = true", "57"),
        ("WHERE placed >= '2024'", "678"),
        ("WHERE placed BETWEEN '2024-01-01' AND '2024-01-31'", "6"),
        ("WHERE placed = '2024-02'", "78"),
        ("WHERE tags = 'gift'", "57"),
        ("ORDER BY total DESC", "7865"),
        ("ORDER BY total LIMIT 1 OFFSET 1", "6"),
        ("ORDER BY state DESC, placed DESC", "7658"),
    ],
)
def test_rows_are_filtered_and_sorted(rest, ends):
    assert [row["id"] for row in run(f"SELECT * FROM result {rest}").rows] == [f"0000022{n}" for n in ends]


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("SUM(total) FROM result WHERE state = 'open'", [[0.3]]),
        ("AVG(total), COUNT(*), COUNT(DISTINCT shop.town) FROM result", [[252.325, 4, 3]]),
        ("MIN(total), MAX(total) FROM result", [["$0.10", "$1,000.00"]]),
        ("shop.town, COUNT(*) FROM result GROUP BY shop.town ORDER BY COUNT(*) DESC LIMIT 1", [["Oslo", 2]]),
        ("SUM(total) FROM result GROUP BY YEAR(placed)", [["2023", 0.1], ["2024", 1009.2]]),
        (
            "MONTH(placed), COUNT(*) FROM result GROUP BY MONTH(placed)",
            [["2023-12", 1], ["2024-01", 1], ["2024-02", 2]],
        ),
    ],
)
def test_summaries(query, rows):
    assert [list(row.values()) for row in run(query).rows] == rows


def test_an_extreme_gives_every_row_that_holds_it():
    rows = [{"id": 1, "n": 5, "ok": True}, {"id": 2, "n": 9, "ok": False}, {"id": 3, "n": 5, "ok": True}]
    assert run("MAX(n) FROM result WHERE ok = true", rows).rows == [rows[0], rows[2]]


def test_times_in_different_zones_sort_by_the_instant():
    rows = [{"at": "2024-01-01T10:00:00Z"}, {"at": "2024-01-01T11:00:00+05:00"}]
    assert run("MIN(at) FROM result", rows).rows == rows[1:]


def test_a_nested_list_keeps_the_id_of_its_record():
    orders = [{"id": n, "lines": [{"Item no.": f"bolt{n}"}]} for n in range(3)]
    found = run("* FROM lines WHERE Item_no = 'bolt1'", {"orders": orders})
    assert found.rows == [{"order_id": 1, "Item_no": "bolt1"}]


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("* FROM result ORDER BY from", "'01/02/2024' can be 2024-02-01 or 2024-01-02"),
        ("* FROM result WHERE state > 3", "state holds no numbers"),
        ("* FROM result WHERE placed > 'May'", "YYYY-MM-DD"),
        ("state, SUM(total) FROM result", "state needs GROUP BY"),
        ("* FROM result; DROP TABLE t", "cannot be read at ;"),
        ("* FROM read_text('notes.txt')", "cannot be read at ("),
    ],
)
def test_a_query_that_cannot_run_gets_a_reason(query, reason):
    with pytest.raises(QueryError, match=re.escape(reason)):
        run(query)


@pytest.mark.parametrize(
    "sql",
    ["FROM read_text('{}')", "COPY t TO '{}'", "SET enable_external_access = true", "DELETE FROM t"],
)
def test_the_database_itself_is_shut(sql, tmp_path):
    (file := tmp_path / "notes.txt").write_text("kept")
    with pytest.raises(QueryError), database.database({"n": ("INT", [1])}) as connection:
        connection.execute(sql.format(file))
    assert file.read_text() == "kept"


def test_a_slow_query_is_stopped(monkeypatch):
    monkeypatch.setattr(database, "SECONDS", 0.3)
    with pytest.raises(QueryError, match="took more"), database.database({"n": ("INT", [1])}) as connection:
        connection.execute("SELECT sum(hash(range)) FROM range(5000000000)").fetchall()


def grammar(request):
    outline = Outline(tables_of(ORDERS), request, 140, lambda t: len(t) // 4)
    return query_grammar(outline, date(2024, 3, 1), Scope())


def accepts(request, text):
    matcher = LLMatcher(LLTokenizer("byte"), compile_constraint(grammar(request)), log_level=0)
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


@pytest.mark.parametrize(
    ("request_", "condition", "is_allowed"),
    [
        ("Bestellungen aus lodz", "shop.town = 'Łódź'", True),
        ("Bestellungen aus lodz", "state = 'Łódź'", False),
        ("Any from Paris?", "shop.town = 'Paris'", True),
        ("Any from Paris?", "shop.town = 'Rome'", False),
        ("Which are unfinished?", "state IN ('open', 'sent') OR paid = false", True),
        ("Over 1,500.50?", "total > 1500.50", True),
        ("Over 1,500.50?", "total > 77", False),
        ("The cheapest", "total < 0", False),
        ("A total over five?", "total > 5", True),
        ("Show 00000225", "id = '00000225'", True),
        ("Last month (2024-02)", "placed BETWEEN '2024-02-01' AND '2024-02-29'", True),
        ("The overdue ones", "placed < '2024-03-01'", True),
        ("The overdue ones", "placed < '2021-01-01'", False),
        ("That day (2024-02-15)", "total > 15", False),
        ("That day (2024-02-15)", "placed < '2024-02-15 14:00'", False),
        ("That afternoon (2024-02-15)", "placed >= '2024-02-15 12:00'", True),
        ("The gifts", "tags LIKE '%gift%'", True),
    ],
)
def test_conditions_hold_values_that_exist_or_were_mentioned(request_, condition, is_allowed):
    assert accepts(request_, f" COUNT(*) FROM result WHERE {condition};") == is_allowed


@pytest.mark.parametrize(
    "text",
    [
        " *;",
        " id FROM result ORDER BY total LIMIT 1 OFFSET 1;",
        " YEAR(placed), AVG(total) FROM result GROUP BY YEAR(placed);",
    ],
)
def test_the_grammar_covers_sorts_and_groups(text):
    assert accepts("Look", text)


@settings(max_examples=20, deadline=None)
@given(st.from_regex(grammar("Gifts to L'Aquila or Paris over 5 in 2024").pattern, fullmatch=True))
def test_all_that_the_grammar_allows_is_read_and_reaches_duckdb_as_valid_sql(text):
    query = parse_query(text)
    try:
        assert not query.table or len(run(text).rows) <= len(ORDERS)
    except QueryError as error:
        assert re.search("GROUP BY|left as text|holds no numbers", str(error))


PIECES = "SELECT * a , FROM t WHERE = 'x' 1 AND OR IN ORDER BY LIMIT ( ) COUNT"


@given(st.lists(st.sampled_from(PIECES.split())))
def test_any_text_is_a_query_or_gets_a_reason(pieces):
    try:
        assert parse_query(" ".join(pieces)).table in [*pieces, ""]
    except QueryError as error:
        assert "SELECT" in str(error)
