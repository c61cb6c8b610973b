"""LibreOffice wrote the lease and the talk in `samples`, and ReportLab the form."""

import io
import zipfile
from email.message import EmailMessage
from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pypdf import PdfWriter
from pypdf.annotations import FreeText, Text

from botplan.core.errors import BotplanError
from botplan.search.readers import mail, packed, read_content, read_documents

SAMPLES = Path(__file__).with_name("samples")
PACKED = ["lease.docx", "lease.odt", "lease.epub", "talk.pptx", "talk.odp"]
ROOMS = "Room: Cellar; Keys: 2\nRoom: Attic; Floor: 3; Keys: 1"


def saved(save):
    save(data := io.BytesIO())
    return data.getvalue()


def repacked(name, change):
    """The sample with `change(parts)` made to its parts."""
    with zipfile.ZipFile(SAMPLES / name) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    change(parts)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
    return data.getvalue()


@pytest.mark.parametrize("name", ["lease.docx", "lease.odt"])
def test_a_document_keeps_what_changes_its_meaning(name):
    assert read_content(SAMPLES / name).split("\n\n") == [
        "Lease",
        "The rent is ~~800~~850 a month.",
        "The deposit is 500[^1] in cash.",
        "Notice is ~~30~~60 days. [Comment by Bo: Too long?]",
        "Pets are ~~not~~ allowed in the café of 10^2 feet.",
        ROOMS,
        "[^1]: Returned within a month.",
        "Header: Draft, not signed",
        "Footer: Prices exclude tax",
    ]


@pytest.mark.parametrize("name", ["lease.pdf", "lease.epub"])
def test_figures_do_not_run_together_where_only_their_looks_part_them(name):
    text = read_content(SAMPLES / name)
    assert "is ~~800~~850 a month" in text and "is 500^1 in cash" in text and "of 10^2 feet" in text


@pytest.mark.parametrize("name", ["talk.pptx", "talk.odp"])
def test_slides_with_their_groups_notes_and_tables(name):
    assert read_content(SAMPLES / name) == (
        "Slide 1\n\nLease\n\nThe rent is ~~800~~850 a month.\n\n10^2 feet\n\nNotes: Mention the garden.\n\n"
        f"Slide 2\n\n{ROOMS}"
    )


def test_a_chart_gives_its_figures(read):
    talk, data = Presentation(), CategoryChartData()
    data.categories = ["May", "June"]
    data.add_series("Rent", [800, 850])
    talk.slides.add_slide(talk.slide_layouts[6]).shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    assert read("a.pptx", saved(talk.save))[0].text.endswith("Rent; May: 800; June: 850")


@pytest.mark.parametrize(
    ("name", "markup"),
    [
        ("a.md", "Rent ~~800~~850, 10<sup>2</sup>"),
        ("a.html", "Rent <del><b>8</b>00</del>850, 10<sup><a href=#n>2</a></sup>"),
        (
            "a.html",
            "<style>p, .old {text-decoration: line-through}</style>Rent <i class=old>800</i>850, 10^2",
        ),
        (
            "a.html",
            f"<article><p>{'Long enough to be extracted. ' * 50}<p>Rent <s>800</s>850, 10<sup>2</sup>",
        ),
    ],
    ids=range(4),
)
def test_markup_keeps_its_marks(read, name, markup):
    assert read(name, markup)[0].text.endswith("Rent ~~800~~850, 10^2")


def test_a_lone_value_keeps_its_column(read):
    assert read("a.md", "|Day|In|Out|\n|-|-|-|\n| | |40|\n|Total| | |")[0].text == "Out: 40\nTotal"


def test_a_word_form_gives_what_was_chosen(read):
    source = docx.Document()
    fields = {
        "Pets ": "<w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox>",
        "Smokes ": "<w:checkBox><w:default w:val='0'/></w:checkBox>",
        "Floor ": "<w:ddList><w:result w:val='1'/>"
        "<w:listEntry w:val='A'/><w:listEntry w:val='B'/></w:ddList>",
    }
    for label, field in fields.items():
        markup = f"<w:fldChar xmlns:w='{source.element.nsmap['w']}'><w:ffData>{field}</w:ffData></w:fldChar>"
        source.add_paragraph(label).add_run()._r.append(parse_xml(markup))
    assert read("a.docx", saved(source.save))[0].text == "Pets [x]\n\nSmokes [ ]\n\nFloor B"


def test_an_opendocument_form_gives_what_was_filled_in(read):
    def add_form(parts):
        form = b"""<office:forms><form:form><form:text form:id="a" form:current-value="Zoe"/>
        <form:checkbox form:id="b" form:label="Pets" form:current-state="checked"/></form:form></office:forms>
        <text:p>Tenant: <draw:control draw:control="a"/> <draw:control draw:control="b"/></text:p><text:h """
        parts["content.xml"] = parts["content.xml"].replace(b"<text:h ", form)

    assert read("a.odt", repacked("lease.odt", add_form))[0].text.startswith("Tenant: Zoe [x] Pets\n\nLease")


def test_a_pdf_form_gives_its_values_and_scanned_pages_are_reported():
    text = read_content(SAMPLES / "form.pdf")
    assert "f1_01 (after “Tenant”): Zoe Brandt\nHas pets: [x]\nc2 (after “Smokes”): [ ]\nfloor: Attic" in text
    assert "[form.pdf has pages that are only images, and were not read: 2–3." in text


def test_what_was_written_on_a_pdf_is_read(read):
    writer = PdfWriter(clone_from=SAMPLES / "lease.pdf")
    writer.add_annotation(0, FreeText(text="Agreed, 900", rect=(9, 9, 99, 99)))
    writer.add_annotation(0, Text(text="Ask Ann", rect=(9, 9, 99, 99)))
    assert read("a.pdf", saved(writer.write))[0].text.endswith("\nAgreed, 900\n[Comment: Ask Ann]")


@pytest.mark.parametrize(
    ("name", "part", "content"),
    [
        (
            "lease.epub",
            "META-INF/encryption.xml",
            '<CipherReference URI="OEBPS/sections/section0001.xhtml"/>',
        ),
        ("lease.odt", "META-INF/manifest.xml", "<encryption-data/>"),
    ],
)
def test_an_encrypted_file_is_not_read_as_noise(read, name, part, content):
    with pytest.raises(BotplanError, match="is encrypted"):
        read(name, repacked(name, lambda parts: parts.update({part: f"<a>{content}</a>"})))


@pytest.mark.parametrize("name", PACKED)
def test_a_file_that_unpacks_to_too_much_is_refused(name, monkeypatch):
    monkeypatch.setattr(packed, "MAX_MARKUP_BYTES", 1000)
    with pytest.raises(BotplanError, match="unpacks to more"):
        read_content(SAMPLES / name)


@settings(max_examples=40, deadline=None)
@given(st.sampled_from([*PACKED, "lease.pdf", "form.pdf"]), st.integers(0, 99), st.binary(max_size=9))
def test_a_damaged_file_is_read_or_named(tmp_path_factory, name, percent, junk):
    data, path = (SAMPLES / name).read_bytes(), tmp_path_factory.getbasetemp() / name
    at = len(data) * percent // 100
    path.write_bytes(data[:at] + junk + data[at + 9 :])
    try:
        assert all(document.text for document in read_documents(path, lambda note: None))
    except BotplanError as error:
        assert name in str(error)


def letter(subject="Miete für Mai", body="Grüße aus Köln.\nFrom now on it is 850.", **options):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Zoë <z@x.test>", "bo@x.test", subject
    message.set_content(body, **options)
    return message


@pytest.mark.parametrize(
    "options", [{}, {"cte": "base64"}, {"charset": "latin-1", "cte": "quoted-printable"}]
)
def test_a_mail_message_is_read_with_its_headers(read, options):
    (document,) = read("a.eml", bytes(letter(**options)))
    assert (document.title, document.text) == (
        "Miete für Mai",
        "From: Zoë <z@x.test>\nTo: bo@x.test\nSubject: Miete für Mai\n\n"
        "Grüße aus Köln.\nFrom now on it is 850.",
    )


@pytest.mark.parametrize("header", ["", "Content-Type: text/plain; charset=unknown-8bit\n"])
def test_mail_that_names_no_real_encoding(read, header):
    assert read("a.eml", f"Subject: Hi\n{header}\nGrüße aus Köln")[0].text.endswith("Grüße aus Köln")


def test_mail_with_two_versions_and_attachments(read):
    message = letter(body="Rent 800850")
    message.add_alternative("<p>Rent <s>800</s>850", subtype="html")
    message.add_attachment(b"%PDF", "application", "pdf", filename="lease.pdf")
    message.add_attachment(letter("Earlier", "It was 800."))
    parts = read("a.eml", bytes(message))[0].text.split("\n\n")
    assert parts[1:3] == ["Rent ~~800~~850", "Attachment, not read: lease.pdf"]
    assert parts[3].startswith("Attached message:\nFrom: Zoë") and parts[4] == "It was 800."


def test_a_mailbox_has_a_document_for_each_message(read, monkeypatch):
    monkeypatch.setattr(mail, "MAX_MESSAGE_BYTES", 1000)
    letters = [letter("One"), letter("Long", "word " * 400), letter("Three")]
    box = b"".join(b"From z Mon\n" + bytes(each).replace(b"\nFrom ", b"\n>From ") + b"\n" for each in letters)
    documents = read("a.mbox", box)
    assert [(document.id, document.title) for document in documents] == [
        ("a.mbox:1", "One"),
        ("a.mbox:3", "Three"),
    ]
    assert documents[0].text.endswith("\nFrom now on it is 850.")
    assert "message 2 is larger than the limit" in read.warnings[0]


@pytest.mark.parametrize("name", ["README", "server.log", "pom.xml", "notes.2026"])
def test_plain_text_under_any_name(read, name):
    assert read(name, "<p>Bins go out on Tuesday".encode("utf-16"))[0].text == "<p>Bins go out on Tuesday"
