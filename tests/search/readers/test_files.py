import io

import docx
import pytest
from docx.oxml import parse_xml
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from botplan.core.errors import BotplanError
from botplan.search.readers import kind_of, pdf, read_documents
from botplan.search.readers.html import document_from_html

RUSSIAN = "Поезд отправляется с третьего пути ровно в восемь часов утра, и опаздывать на него нельзя."


def pdf_bytes(*pages, password=None):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for lines in pages:
        page = writer.add_blank_page(600, 800)
        fonts = DictionaryObject({NameObject("/F"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        stream = DecodedStreamObject()
        stream.set_data(f"BT /F 12 Tf 14 TL 50 700 Td {' '.join(f'({s}) Tj T*' for s in lines)} ET".encode())
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(data := io.BytesIO())
    return data.getvalue()


def docx_bytes(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_text_in_any_encoding(read, encoding):
    (document,) = read("train_times.TXT", f"{RUSSIAN}\r\n\r\n\r\n{RUSSIAN}\r\n".encode(encoding))
    assert (document.title, document.text) == ("train times", f"{RUSSIAN}\n\n{RUSSIAN}")


def test_wrapped_lines_are_joined_and_separate_ones_are_not(read):
    wrapped = "The ferry that leaves on Sundays calls at the\nIsle of Arran."
    listed = "The password for the guest network is tulip\nBins go out on Tuesday"
    (document,) = read("a.txt", f"{wrapped}\n\n{listed}")
    assert document.text == f"The ferry that leaves on Sundays calls at the Isle of Arran.\n\n{listed}"


def test_markdown_is_read_as_plain_text(read):
    (document,) = read(
        "a.md",
        "# Boiler\n\nBleed it **yearly**, see [the guide](http://x.test).\n\n"
        "| Part | Price |\n|---|---|\n| Valve | 12 |\n\n```\nx = a * b\ny = 2\n```\n",
    )
    assert document.title == "Boiler"
    assert document.text.split("\n\n")[1:] == [
        "Bleed it yearly, see the guide.",
        "Part: Valve; Price: 12",
        "x = a * b\ny = 2",
    ]


def test_front_matter_gives_the_title(read):
    (document,) = read("a.md", '---\ntitle: "Trip"\ntags: coast\n---\nWe left early.')
    assert (document.title, document.text) == ("Trip", "We left early.\n\ntags: coast")


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html", "a.csv", "a.jsonl"])
def test_an_empty_file_has_no_documents(read, name):
    assert read(name, "") == []


def test_html_tables_name_their_columns_across_spans():
    page = b"""<title>Fares</title><script>secret()</script><table>
    <tr><th rowspan=2>Zone<th colspan=2>Fare<tr><th>adult<th>child
    <tr><td rowspan=2>North<td>4<td>2<tr><td>5<td>3</table>"""
    document = document_from_html(page, "here")
    assert document.title == "Fares"
    assert document.text.splitlines() == [
        "Zone: North; Fare adult: 4; Fare child: 2",
        "Zone: North; Fare adult: 5; Fare child: 3",
    ]


@pytest.mark.parametrize(
    ("encoding", "meta", "header"),
    [
        ("cp1251", "windows-1251", None),
        ("koi8-r", "", "koi8-r"),
        ("cp1251", "windows-1251", "iso-8859-1"),
        ("utf-8", "windows-1251", "iso-8859-1"),
        ("cp1251", "utf-8", "rot13"),
        ("utf-16", "utf-8", None),
    ],
)
def test_a_page_is_read_in_its_real_encoding(encoding, meta, header):
    page = f'<html><head><meta charset="{meta}"></head>\n<body><p>\n{RUSSIAN}\n</p></body></html>'
    assert document_from_html(page.encode(encoding), "here", header).text == RUSSIAN


def test_a_page_may_name_a_rarer_code_page(read):
    page = "<meta charset='ISO-8859-2'><p>Śląsk"
    assert read("a.html", page.encode("iso8859-2"))[0].text == "Śląsk"


def test_a_page_that_leaves_its_tags_open_is_read_to_its_end():
    page = "<title>Old</title>" + "<div><font>line" * 400 + "<div>The end."
    document = document_from_html(page.encode(), "here")
    assert (
        document.title == "Old" and document.text.count("line") == 400 and document.text.endswith("The end.")
    )


@given(st.lists(st.sampled_from("<table> <tr> <td> <th> </table> <p> <!-- <math> <h2> Notes x &#0;".split())))  # noqa: SIM905
def test_any_html_gives_tidy_text(pieces):
    for start in ("", "<div id=mw-content-text>"):
        text = document_from_html((start + "".join(pieces)).encode(), "here").text
        assert text == text.strip() and "\n\n\n" not in text and "\v" not in text


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        ("de-apache-stopping.iso-8859-1.html", "können Sie dessen Fortschritt", "<"),
        ("de-globalvoices-nicaragua.html", "Präsident Daniel Ortega", "function("),
        ("en-v8-blog.html", "Emscripten has always focused", "Show navigation"),
        ("en-wikipedia-hermitian-matrix.html", "named after Charles Hermite", "[edit]"),
        ("en-wikipedia-mozilla.html", "Founded: February 28, 1998", "Retrieved"),
        ("ja-apache-urlmapping.html", "ファイルシステム上の位置", "\ufffd"),
        ("ko-apache-urlmapping.euc-kr.html", "파일시스템상 위치", "\ufffd"),
        ("tr-apache-urlmapping.html", "Bu çeviri güncel olmayabilir", "\ufffd"),
    ],
)
def test_real_pages_are_read_without_their_menus(public_data, name, present, absent):
    (document,) = read_documents(public_data / "web" / name)
    assert present in document.text and absent not in document.text


@pytest.mark.parametrize("password", [None, ""])
def test_a_pdf_is_read_with_its_lines_joined(read, password):
    pages = ["The lease runs for two years and may be ended", "with due notice."], ["Rent is 900."]
    (document,) = read("lease.pdf", pdf_bytes(*pages, password=password))
    assert document.text == "The lease runs for two years and may be ended with due notice.\n\nRent is 900."


def test_a_pdf_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 1)
    with pytest.raises(BotplanError, match="limit of 1 pages"):
        read("a.pdf", pdf_bytes(["one"], ["two"]))


def test_word_numbers_its_clauses(read):
    source = docx.Document()
    names = f'xmlns:w="{source.element.nsmap["w"]}"'
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (form, text) in enumerate([("upperRoman", "%1."), ("lowerLetter", "%1(%2)")])
    )
    kind, again = (
        '<w:abstractNumId w:val="90"/>',
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>',
    )
    rules = source.part.numbering_part.element
    rules.insert(0, parse_xml(f'<w:abstractNum {names} w:abstractNumId="90">{levels}</w:abstractNum>'))
    for id_, rule in ((90, kind), (91, kind + again)):
        rules.append(parse_xml(f'<w:num {names} w:numId="{id_}">{rule}</w:num>'))
    for id_, depth in [(90, 0), (90, 1), (90, 1), (90, 0), (90, 1), (91, 0), (91, 0)]:
        place = f'<w:numPr {names}><w:ilvl w:val="{depth}"/><w:numId w:val="{id_}"/></w:numPr>'
        source.add_paragraph("x")._p.get_or_add_pPr().append(parse_xml(place))
    for style in ("List Number", "List Bullet", "List Number"):
        source.add_paragraph("y", style)
    source.add_paragraph()._p.append(parse_xml(f'<m:oMath xmlns:m="{source.element.nsmap["m"]}"/>'))
    assert read("a.docx", docx_bytes(source))[0].text.split("\n\n") == [
        *("I. x", "I(a) x", "I(b) x", "II. x", "II(a) x", "IX. x", "X. x"),
        *("1. y", "y", "2. y", "[Equation, not read]"),
    ]


def test_word_with_a_table_and_a_tracked_insertion(read):
    source = docx.Document()
    source.add_heading("Stock", 0)
    source.add_paragraph("Counted in ")._p.append(
        parse_xml(f'<w:ins xmlns:w="{source.element.nsmap["w"]}"><w:r><w:t>May.</w:t></w:r></w:ins>')
    )
    table = source.add_table(2, 3)
    for place, text in enumerate(["Item", "Shelf", "Count", "Bolts", "B2", "40"]):
        table.cell(*divmod(place, 3)).text = text
    source.add_paragraph("The end.")
    (document,) = read("a.docx", docx_bytes(source))
    assert document.title == "Stock"
    assert document.text == "Stock\n\nCounted in May.\n\nItem: Bolts; Shelf: B2; Count: 40\n\nThe end."


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf_bytes(["hidden"], password="pw"), "is encrypted"),
        ("a.pdf", pdf_bytes([]), "probably scanned"),
        ("a.pdf", b"%PDF-1.4 and no more", "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0....", "encrypted, or an old .doc"),
        ("a.docx", b"plain", "not a Word document"),
        ("a.csv", b"\0\0\0\1\2\xff\0\0" * 50, "not a text file"),
        ("a.png", b"\x89PNG\r\n\x1a\n", "not a type"),
    ],
    ids=range(7),
)
def test_an_unreadable_file_is_named_with_the_cause(read, name, content, cause):
    with pytest.raises(BotplanError, match=f"{name}.*{cause}"):
        read(name, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BotplanError, match=r"Cannot read .*gone\.csv"):
        list(read_documents(tmp_path / "gone.csv"))


def test_a_kind_of_file_is_told_by_name_or_content(tmp_path):
    (tmp_path / "pom.xml").write_text("<project/>")
    (tmp_path / "wiki.XML").write_text("<mediawiki/>")
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    (tmp_path / "a.pem").write_text("-----BEGIN")
    kinds = {"a.PDF": "documents", "a.zim": "zim", "wiki.XML": "wikipedia", "pom.xml": "documents"}
    assert {name: kind_of(tmp_path / name) for name in kinds} == kinds
    assert kind_of(tmp_path / "a.png") is kind_of(tmp_path / "a.pem") is None
