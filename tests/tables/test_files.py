import zipfile
from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from botplan.core.errors import BotplanError
from botplan.tables import answer, parse_query, read_tables, tables_of

SPENT = [
    {"Date": "2024-01-13", "Payee": "Café Nord", "Amount": -1234.5},
    {"Date": "2024-02-01", "Payee": "Total", "Amount": -40},
    {"Date": "2024-02-03", "Payee": "Salary", "Amount": 2000},
]
PLAIN = "Date,Payee,Amount\n2024-01-13,Café Nord,-1234.50\n2024-02-01,Total,-40\n2024-02-03,Salary,2000\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="bank.csv", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        (table,) = read_tables(tmp_path / name)
        return table

    return read


def column(read, *cells):
    table = read("name\tvalue\n" + "".join(f"row {'abcdef'[n]}\t{cell}\n" for n, cell in enumerate(cells)))
    return [row["value"] for row in table.rows], " ".join(table.notes)


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        (PLAIN, ""),
        ("sep=;\n" + PLAIN.replace(",", ";"), ""),
        (PLAIN.replace(",", "\t"), ""),
        (PLAIN.replace("\n", "\n\n"), ""),
        (",,,\n" + "".join(f",{line},\n" for line in PLAIN.splitlines()), ""),
        (PLAIN.replace("2024-02-03", "Date,Payee,Amount\n2024-02-03"), ""),
        ("Statement, January\nAccount:,00123\nBalance:,9.50\n\n" + PLAIN, "Account: | 00123"),
        ("Account,00123,9.50\n" + PLAIN, "above the table: Account"),
        (PLAIN + "Total,,725.50\n", "Line 5 is a total, and is left out of the rows: Total | 725.50"),
        (PLAIN + ",,725.50\n", "is a total"),
        (PLAIN + "Yhteensä,,725.50\n", "is a total"),
        (PLAIN + "\n,Closing balance,9000\nPrinted by the bank,,\n", "Closing balance | 9000"),
        (PLAIN + "2024-02-04,Rent,1,200.00\n", "Line 5 has 4 cells for 3 columns"),
        (
            "Date;Payee;Amount\n13.01.24;Café Nord;1.234,50- €\n"
            "01.02.24;Total;40,00- €\n03.02.24;Salary;2.000,00 €",
            "Column Amount is in €.",
        ),
        (
            'Date,Payee,Amount\n1/13/2024,Café Nord,"($1,234.50)"\n'
            '2/1/2024,Total,-$40\n2/3/2024,Salary,"$2,000"',
            "is in $",
        ),
    ],
)
def test_a_statement_reads_the_same_however_it_was_saved(read, text, noted):
    table = read(text)
    assert (table.name, table.columns, table.records()) == ("bank", ["Date", "Payee", "Amount"], SPENT)
    assert noted in " ".join(table.notes) if noted else not table.notes


def test_other_encodings_and_a_misleading_ending(read):
    assert read(PLAIN.replace(",", "\t"), "bank.xls", "utf-16").rows == SPENT


@pytest.mark.parametrize("above", ["", "Account 123\n"])
def test_without_a_header_no_row_is_lost(read, above):
    table = read(above + "13.01.2024;Rewe;-12,50\n14.01.2024;Aldi;-3,20\n")
    assert [list(row.values()) for row in table.rows] == [
        ["2024-01-13", "Rewe", -12.5],
        ["2024-01-14", "Aldi", -3.2],
    ]
    assert table.columns == ["column1", "column2", "column3"]


@pytest.mark.parametrize(
    ("text", "columns", "size"),
    [
        ("Region,2022,2023\nNorth,5,6\nSouth,7,9\n", ["Region", "2022", "2023"], 2),
        ("Rent,2000\nFood,300\nBus,45\n", ["column1", "column2"], 3),
        ("Al,3\nBo,n/a\nCy,4\nDi,9\n", ["column1", "column2"], 4),
        ("name,town\nAl,Oslo\n", ["name", "town"], 1),
        ("Al,al@a.example\nBo,bo@a.example\n", ["column1", "column2"], 2),
        ("item,mass\n,kg\nnut,3\nbolt,5\n", ["item", "mass kg"], 2),
        (",a,a\nx,1,2\n", ["column1", "a", "a 3"], 1),
        ("amount\n12,50\n3,20\n", ["amount"], 2),
        ("item,n\na,1\nb,2\nc,3\n", ["item", "n"], 3),
        ("item,n\na,1\nb,2\nFood total,3\nc,4\nd,5\nSubtotal,9\nTotal,12\n", ["item", "n"], 4),
    ],
)
def test_headers_and_rows_are_told_apart(read, text, columns, size):
    table = read(text)
    assert (table.columns, len(table.rows)) == (columns, size)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234", "12,5"], [1234, 12.5]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1'234.50 CHF", "CHF \u22122.00"], [1234.5, -2]),
        (["1,23,456.00", "-"], [123456, None]),
        (["1\u202f234,5", "1,5E-3"], [1234.5, 0.0015]),
        (["－１２．５", "3"], [-12.5, 3]),
        (["Rs.50", "Rs. 7"], [50, 7]),
        (["00000225", '="007"'], ["00000225", "007"]),
        (["4111111111111111111", "5"], ["4111111111111111111", "5"]),
        (["+4917612345678", "+4417612345678"], ["+4917612345678", "+4417612345678"]),
        (["TOP-12", "TOP-13"], ["TOP-12", "TOP-13"]),
        (["Jan 2nd, 2024", "3-Feb-24", "Mo., 4. März 2024"], ["2024-01-02", "2024-02-03", "2024-03-04"]),
        (["2024/1/2 12:05 AM", "2024年1月3日 13:00"], ["2024-01-02 00:05:00", "2024-01-03 13:00:00"]),
    ],
)
def test_figures_are_typed_and_ids_keep_their_spelling(read, cells, values):
    assert column(read, *cells)[0] == values


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2024", "03/04/2024"], "'01/02/2024' can be 2024-02-01 or 2024-01-02"),
        (["1.234", "2.500"], "'1.234' can be 1.234 or 1234"),
        (["13/02/2024", "02/13/2024"], "do not write a date in the same way"),
        (["1.5", "2,5"], "do not write a number in the same way"),
        (["$5", "€6"], "'$5' and '€6' are in different units"),
        (["5.00 DR", "6.00"], "different units"),
        (["5", "500¹", "6"], "'500¹' is not a number"),
        (["5", "ask", "6"], "'ask' is not a number"),
    ],
)
def test_an_unclear_column_stays_text_and_says_why(read, cells, cause):
    values, notes = column(read, *cells)
    assert values == cells
    assert "Column value is left as text" in notes
    assert cause in notes


@pytest.mark.parametrize("mark", ["n/a", "N/A", "-", "#N/A", "NULL"])
@pytest.mark.parametrize("place", range(3))
def test_a_mark_for_no_value_is_empty_and_noted(read, mark, place):
    cells = ["3", "4,5"]
    cells.insert(place, mark)
    values, notes = column(read, *cells)
    assert values.pop(place) is None and values == [3, 4.5]
    assert notes == f"Cells of column value with {mark!r} are read as empty: 1."
    (table,) = tables_of([{"value": cell} for cell in cells])
    assert answer(parse_query("SUM(value) FROM result"), table).rows == [{"SUM(value)": 7.5}]


def test_such_a_mark_among_words_is_a_word(read):
    assert column(read, "Ca", "Na", "none") == (["Ca", "Na", "none"], "")


def test_dates_that_lost_their_format_are_noted(read):
    assert read("Due date,Salary\n45304,45000\n45323,52000\n").notes == [
        "Column Due date may hold dates as a spreadsheet's day numbers: 45304 would be 2024-01-13."
    ]


def test_a_files_records_can_be_queried(read):
    (table,) = tables_of(read(PLAIN + "Total,,725.50\n").records())
    assert answer(parse_query("SUM(Amount) FROM result"), table).rows == [{"SUM(Amount)": 725.5}]


def test_tables_under_each_other_stay_apart(tmp_path):
    (tmp_path / "two.csv").write_text(PLAIN + "\nSavings,,\nBank,Sum,\nNord,5,\nSüd,7,\n", encoding="utf-8")
    one, other = read_tables(tmp_path / "two.csv")
    assert (one.rows, other.rows) == (SPENT, [{"Bank": "Nord", "Sum": 5}, {"Bank": "Süd", "Sum": 7}])


def test_a_workbook_gives_a_table_for_each_sheet(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active.title = "Empty"
    spent, stock = book.create_sheet("Spent"), book.create_sheet("Stock")
    records = [[None, date.fromisoformat(row["Date"]), row["Payee"], row["Amount"]] for row in SPENT]
    for row in [["My year"], [], [None, *SPENT[0]], *records, [None, "Total", None, 725.5]]:
        spent.append(row)
    for row in [["kind", "kg", "seen"], ["nut", 1.234, datetime(2024, 1, 2, 9)], [None, 0.1 + 0.2, "=NOW()"]]:
        stock.append(row)
    stock.merge_cells("A2:A3")
    book.save(tmp_path / "book.xlsx")
    one, other = read_tables(tmp_path / "book.xlsx")
    assert (one.name, one.rows) == ("Spent", SPENT)
    assert [list(row.values()) for row in other.rows] == [
        ["nut", 1.234, "2024-01-02 09:00:00"],
        ["nut", 0.3, None],
    ]
    assert "no saved value are read as empty: 1" in other.notes[0]


def test_what_is_too_large_is_refused(tmp_path, monkeypatch):
    from openpyxl import Workbook

    book = Workbook()
    book.active["A1"] = book.active["Z400000"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(BotplanError, match="5,000,000 cells"):
        read_tables(tmp_path / "far.xlsx")
    row = '<table:table-row table:number-rows-repeated="9000"><table:table-cell {} {}/></table:table-row>'
    with zipfile.ZipFile(tmp_path / "far.ods", "w") as archive:
        archive.writestr(
            "content.xml", row.format('table:number-columns-repeated="900"', "office:value-type")
        )
    with pytest.raises(BotplanError, match="5,000,000 cells"):
        read_tables(tmp_path / "far.ods")
    monkeypatch.setattr("botplan.tables.workbooks.MOST_UNPACKED_BYTES", 100)
    with pytest.raises(BotplanError, match="unpacks to more"):
        read_tables(tmp_path / "far.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'a,b\n1,"open\n2,3\n', "line 2: a quoted cell"),
        (b"PK\x03\x04 cut off", "cannot be read as a spreadsheet"),
        (b"\xd0\xcf\x11\xe0 cut off", "cannot be read as a spreadsheet"),
        (b"<html><table>", "holds HTML"),
    ],
)
def test_a_broken_file_is_named(tmp_path, content, message):
    (tmp_path / "bad.xls").write_bytes(content)
    with pytest.raises(BotplanError, match=message):
        read_tables(tmp_path / "bad.xls")


def test_an_archive_that_is_no_workbook_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "other.ods", "w") as archive:
        archive.writestr("a.txt", "text")
    with pytest.raises(BotplanError, match=r"other\.ods cannot be read"):
        read_tables(tmp_path / "other.ods")


CELLS = st.sampled_from(
    ["", "a", "Total", "1", "2", "3", "1.234", "2024", "01/02/2024", "(5)", "€", "²", "1e+99"]
)


@settings(max_examples=150, deadline=None)
@given(st.lists(st.lists(CELLS, max_size=4), max_size=8))
def test_any_grid_is_read_and_no_word_of_it_is_lost(tmp_path_factory, grid):
    path = tmp_path_factory.getbasetemp() / "grid.csv"
    path.write_text("\n".join(map(";".join, grid)), encoding="utf-8")
    tables = read_tables(path)
    assert ("Total" in str(tables)) == any("Total" in row for row in grid)


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "latest first"])
@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("2024-01-01,Opening balance,1000", "2024-02-29,Closing balance,1725.50"),
        ("2024-01-01,Balance brought forward,1000", ""),
        ("2024-01-01,Saldo per 31.12.2023,1000", ""),
        ("2024-01-01,Übertrag,1000", ",,725.50"),
        ("2024-01-01,Opening balance,1000", ",,1725.50"),
        ("", "2024-02-29,Balance of your account,725.50"),
        ("2024-01-01,Nyitó egyenleg,1000", "2024-02-29,Záró egyenleg,1725.50"),
        ("2024-01-01,,1000", "2024-02-29,,1725.50"),
    ],
)
def test_balances_are_not_counted_among_the_payments(read, opening, closing, step):
    header, *payments = PLAIN.splitlines()
    lines = list(filter(None, [opening, *payments, closing]))
    has_total = closing.startswith(",")  # which stands last in either order
    lines = [*lines[:-1][::step], closing] if has_total else lines[::step]
    table = read("\n".join([header, *lines]))
    assert table.rows == SPENT[::step]
    assert len(table.notes) == bool(opening) + bool(closing)
    assert all("left out" in note for note in table.notes)


RUNNING = "Date,Text,Amount,Left\n2024-01-01,Start,50,50\n2024-01-13,Tea,-5,45\n2024-01-14,Pay,20,65\n"


def test_a_running_balance_shows_which_rows_only_restate_it(read):
    assert [row["Amount"] for row in read(RUNNING + "2024-01-31,End,65,65\n").rows] == [-5, 20]


@pytest.mark.parametrize(
    ("text", "size", "noted"),
    [
        (RUNNING, 3, "Line 2 may be an account's balance, but is counted"),
        (PLAIN + "2024-02-09,New Balance,-80\n", 4, "Line 5 may be an account's balance"),
        (PLAIN + "2024-02-09,Refund,725.50\n", 4, "equals the sum of the rows above, but is counted"),
        (PLAIN.replace("Total", "Balance transfer fee"), 3, ""),
        ("Date,Kind,Sum\n2024-01-31,Balance,5\n2024-02-29,Balance,7\n2024-03-31,Balance,9\n", 3, ""),
        ("Item,Count,Price,Cost\nnut,2,4,8\nbolt,2,2.5,5\npin,1,5,5\n", 3, ""),
    ],
)
def test_a_row_that_only_looks_like_a_balance_stays(read, text, size, noted):
    table = read(text)
    assert len(table.rows) == size
    assert noted in " ".join(table.notes) if noted else not table.notes


@pytest.mark.parametrize(
    ("text", "tables"),
    [
        (
            "Income,,,Costs,\nSource,Sum,,Item,Cost\nPay,900,,Rent,500\nTotal,900,,Food,80\n,,,Bus,30\n",
            {"Income": [("Pay", 900)], "Costs": [("Rent", 500), ("Food", 80), ("Bus", 30)]},
        ),
        (
            "Item,Cost,Item,Cost\nTea,2,Ink,7\nJam,3,Pen,1\n",
            {"s": [("Tea", 2), ("Jam", 3)], "s 2": [("Ink", 7), ("Pen", 1)]},
        ),
        (
            "Item,Cost,,Budget,50\nTea,2,,Left,41\nJam,3,,,\nOil,4,,,\n",
            {"s": [("Tea", 2), ("Jam", 3), ("Oil", 4)], "s 2": [("Budget", 50), ("Left", 41)]},
        ),
        ("Item,Q1,,Q1,Q2\nTea,2,,3,4\nJam,5,,,\n", {"s": [("Tea", 2, 3, 4), ("Jam", 5, None, None)]}),
        ("Item,Cost,,Remark\nTea,2,,good\nJam,3,,\n", {"s": [("Tea", 2, "good"), ("Jam", 3, None)]}),
    ],
)
def test_tables_side_by_side_are_told_from_one_with_an_empty_column(tmp_path, text, tables):
    (tmp_path / "s.csv").write_text(text)
    found = read_tables(tmp_path / "s.csv")
    assert {table.name: [tuple(row.values()) for row in table.rows] for table in found} == tables


def test_what_may_be_one_table_or_two_says_so(read):
    table = read("Source,Sum,,Item,Cost\nPay,900,,Rent,500\nGift,50,,Food,80\n")
    assert table.notes == ["The columns after an empty one may be a table of their own: Item | Cost"]
