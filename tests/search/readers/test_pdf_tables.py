import io
from pathlib import Path

import pypdfium2
import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from botplan.search.readers import read_content

HEADING = ["Item", "Paid out", "Paid in", "Left"]
ROWS = [["Rent", "9.00", "", "11.00"], ["Pay", "", "9.00", "20.00"], ["Swap", "2.00", "1.00", "19.00"]]
NAMED = "Rent Paid out: 9.00 Left: 11.00\nPay Paid in: 9.00 Left: 20.00\nSwap 2.00 1.00 19.00"


def drawn(*pages, turn="", indent=0):
    """Each page's rows of cells. Figures are moved right by `indent`."""
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for rows in pages:
        page = writer.add_blank_page(800, 800)
        fonts = DictionaryObject({NameObject("/F"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        cells = (
            f"1 0 0 1 {50 + 110 * x + indent * cell[0].isdigit()} {700 - 18 * y} Tm ({cell}) Tj"
            for y, row in enumerate(rows)
            for x, cell in enumerate(row)
            if cell
        )
        stream = DecodedStreamObject()
        stream.set_data(f"{turn} BT /F 10 Tf {' '.join(cells)} ET".encode())
        page.replace_contents(stream)
    writer.write(data := io.BytesIO())
    return data.getvalue()


def test_a_statement_from_a_word_processor_says_which_way_each_payment_went():
    text = read_content(Path(__file__).parent / "samples" / "statement.pdf")
    assert "Paid out: 900.00 Balance: 1,100.00" in text
    assert text.endswith("Refund 12 Paid in: 900.00 Balance: 4,000.00\n09/01/2026 Fee Paid out: 4.50")


@pytest.mark.parametrize("options", [{}, {"indent": 60}, {"turn": "0 1 -1 0 800 0 cm"}])
def test_figures_in_a_row_with_an_empty_cell_are_named(read, options):
    assert read("a.pdf", drawn([HEADING, *ROWS], **options))[0].text.endswith(NAMED)


def test_a_heading_holds_on_the_next_page_and_past_a_row_of_words(read):
    text = read("a.pdf", drawn([HEADING, ROWS[2], ["Gift", "none", "soon", "same"], *ROWS], ROWS))[0].text
    assert text.endswith(f"{NAMED}\n\n{NAMED}")


def test_without_a_heading_the_columns_are_numbered(read):
    assert "Pay Column 3: 9.00 Column 4: 20.00" in read("a.pdf", drawn(ROWS))[0].text


def test_text_under_a_table_is_left_alone(read):
    text = read("a.pdf", drawn([HEADING, *ROWS, [], ["Phone", "555"]]))[0].text
    assert text.endswith(f"{NAMED}\nPhone 555")


def test_a_page_whose_figures_cannot_be_placed_is_reported(read, monkeypatch):
    def refuse(data):
        raise pypdfium2.PdfiumError("damaged")

    monkeypatch.setattr(pypdfium2, "PdfDocument", refuse)
    assert "Rent 9.00 11.00" in read("a.pdf", drawn([HEADING, *ROWS]))[0].text
    assert "on pages 1." in read.warnings[0]
