import bz2
import gzip
import re
import tracemalloc
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.core.errors import BotplanError
from botplan.search.readers import dump, read_documents
from botplan.search.readers.wikitext import plain_text


def page(number, title, markup, namespace=0, extra=""):
    return (
        f"<page><title>{title}</title><ns>{namespace}</ns><id>{number}</id>{extra}"
        f"<revision><id>99</id><text>{escape(markup)}</text></revision></page>"
    )


def wiki(*pages):
    return (
        "<mediawiki><siteinfo><base>https://xx.wiki.test/wiki/Main_Page</base>"
        f'<namespaces><namespace key="6">Файл</namespace></namespaces></siteinfo>{"".join(pages)}</mediawiki>'
    )


DUMP = wiki(
    page(1, "Lake Ör", "'''Lake Ör''' is deep.[[Файл:a.jpg|мини|A view]]"),
    page(2, "Ör", "#ПЕРЕНАПРАВЛЕНИЕ [[Lake Ör]]", extra='<redirect title="Lake Ör"/>'),
    page(3, "Talk:Ör", "Chatter", namespace=1),
    page(4, "Oer", "#redirect [[Lake_Ör#Depth]]"),
)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("''[[Lake|lakes]]'' and [[river]]s [http://x.test flow]<!-- x -->", "lakes and rivers flow"),
        ('A.<ref name="a/b">{{cite web|title=T}}</ref><ref name=a /> B.{{sfn|Lee|2001}}', "A. B."),
        ("[[File:a.png|thumb|A [[cat]] on [http://x.test a mat]]]Cats[[Category:X]][[de:Katze]]", "Cats"),
        ("[[Alien: Covenant]] and [[wikt:tide|tides]]", "Alien: Covenant and tides"),
        ("It is {{convert|1300|mi|km}} long", "It is 1,300 miles long"),
        ("{{convert|5|to|9|C|F}}, {{cvt|6|ft|4|in|cm}}", "5 to 9 °C, 6 feet 4 inches"),
        (
            "{{As of|2010|5}}, {{frac|1|1|2}} or {{val|6.02|e=23|u=g}}",
            "As of May 2010, 1 1/2 or 6.02×10^23 g",
        ),
        ("Ann ({{IPAc-en|æ|n}}; born {{birth date|1809|2|12}})", "Ann (born 12 February 1809)"),
        ("Ann ({{respell|AN}}) said {{lang|fr|{{nowrap|[[a|b]] c}}}}", "Ann said b c"),
        ("{{Voir homonymes|Lac}}\nIl mesure {{unité|5|km}}.", "Il mesure 5 km."),
        ("<math>{{a}|b}</math>, <nowiki>[[x]]</nowiki>, 1 < 2 > 0&nbsp;m", "{{a}|b}, [[x]], 1 < 2 > 0 m"),
        ("A\n==Empty==\n==Life==\n* B\n==References==\nC\n===Books===\nD", "A\n\nLife\n\nB"),
        (
            "{{Infobox lake\n| image = a.jpg\n| max_depth = {{convert|9|m}}\n| towns = A<br>B\n| x =\n}}"
            "Intro.\n==Use==\nFish.",
            "Intro.\n\nMax depth: 9 m\nTowns: A, B\n\nUse\n\nFish.",
        ),
        (
            '{| class="wikitable"\n|+ Wins\n! Year !! Team\n|-\n| rowspan="2" | 1990 || [[A|Ajax]]\n|-\n'
            '| style="x" {{won}}\n|}\nAfter.',
            "Wins\nYear: 1990; Team: Ajax\nYear: 1990; Team: won\n\nAfter.",
        ),
        ("Open {{brace and <ref>note and the rest", "Open brace and note and the rest"),
    ],
)
def test_markup_becomes_plain_text(markup, text):
    assert plain_text(markup) == text


@pytest.mark.parametrize(
    "markup",
    [
        *(piece * 20_000 for piece in ("{{", "[[a|", "<ref>", "<!--", "{|\n", "<a b=", "[http://", "( ")),
        "{{nowrap|a" * 5000 + "}}" * 5000,
        "{|\n" + ("|rowspan=9999|" + "a" * 200 + "\n") * 100 + "|-\n|a\n" * 1000,
        "&#" + "9" * 5000,
    ],
    ids=range(11),
)
def test_pathological_markup_ends_and_does_not_swell(markup):
    assert len(plain_text(markup)) <= 20 * len(markup)


PIECES = "{{ }} [[ ]] | = {| |} |- ! == : 1 a <ref> convert frac dts infobox val nihongo".split()  # noqa: SIM905


@given(st.lists(st.sampled_from([*PIECES, "\n", " "]), max_size=40))
def test_any_markup_keeps_the_text_before_it(pieces):
    assert plain_text("Kept.\n\n" + "".join(pieces)).startswith("Kept.")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", DUMP),
        ("a.xml", ('<?xml version="1.0" encoding="UTF-16"?>' + DUMP).encode("utf-16")),
        ("a.xml.gz", gzip.compress(DUMP.encode())),
        ("a.xml-p1p9.bz2", bz2.compress(DUMP[:200].encode()) + bz2.compress(DUMP[200:].encode())),
    ],
    ids=["plain", "utf-16", "gzip", "multistream"],
)
def test_a_dump_gives_articles_and_redirects(read, name, content):
    article, *redirects = read(name, content)
    assert (article.id, article.title, article.text) == ("1", "Lake Ör", "Lake Ör is deep.")
    assert article.source == "https://xx.wiki.test/wiki/Lake_%C3%96r"
    assert [(r.title, r.text, r.redirects_to) for r in redirects] == [
        ("Ör", "", "Lake Ör"),
        ("Oer", "", "Lake Ör"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (DUMP[:-30], "cut short"),
        (bz2.compress(DUMP.encode())[:-20], "cut short"),
        ('<!DOCTYPE m [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><mediawiki>&b;</mediawiki>', "DOCTYPE"),
        ("<mediawiki>" + "<a>" * 100, "nested more than"),
        ("<project><mediawiki/></project>", "not a MediaWiki dump"),
        (gzip.compress(b"<mediawiki><a b='" + b"x" * 6_000_000), "tag longer"),
    ],
    ids=range(6),
)
def test_a_bad_dump_is_refused(read, content, cause):
    with pytest.raises(BotplanError, match=cause):
        read("a.xml", content)


def test_a_page_past_the_limit_is_skipped(read, monkeypatch):
    monkeypatch.setattr(dump, "MAX_PAGE_CHARACTERS", 1000)
    assert [d.title for d in read("a.xml", wiki(page(1, "Big", "x" * 2000), page(2, "Small", "y")))] == [
        "Small"
    ]
    assert "Big is over 1,000 characters" in read.warnings[0]


def test_a_dump_is_not_held_in_memory(tmp_path):
    path = tmp_path / "a.xml"
    path.write_text(
        wiki(*(page(n, f"P{n}", f"word<!--{'x' * 30_000}-->") for n in range(300))), encoding="utf-8"
    )
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_documents(path)) == 300
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "articles", "fact"),
    [
        ("enwiki-shortened", 106, "At 1,300 miles, Alabama has"),
        ("enwiki-table-markup", 5, "Country: Germany; Export: 5%; Import: 11%"),
        ("bgwiki-shortened", 1, "въведен в употреба на 4 октомври 1582"),
    ],
)
def test_real_dumps_leave_no_markup(public_data, name, articles, fact):
    texts = [d.text for d in read_documents(public_data / "wikipedia" / f"{name}.xml.bz2") if d.text]
    assert len(texts) == articles and any(fact in text for text in texts)
    assert not re.search(r"\[\[|<ref|'''|\{\{[a-z]{3}|style=|colspan|&nbsp;", "".join(texts))
