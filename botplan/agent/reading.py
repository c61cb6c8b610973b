"""Reading a chat's attachments for one request: whole, by a query, by a search, or summarized in parts."""

import re
from collections.abc import Generator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from botplan.agent.observer import Need, as_data, as_text, has_rows, observe
from botplan.agent.prompt.lines import listing, one_line
from botplan.core.errors import ContextOverflowError, OutputError
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Excerpt, FileContent, Request
from botplan.core.words import Ranker, keywords
from botplan.engines.constraints import Regex
from botplan.engines.engine import Message, Prompt, Reading

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_PART_TOKENS = 900  # of a text that does not go in whole
_SUMMARY_PARTS = 8
_MOST_REREAD = 3  # attachments of earlier requests
_CHARACTERS_A_TOKEN = 16  # at the very most
_QUERY = re.compile(r"^Query: (.*)", re.MULTILINE)
_SINGLE_SUM = re.compile(r'\n\[\{"(?:SUM|COUNT)\([^"]*\)": (-?[\d.]+)\}\]$')
_HOW_TO_READ = Regex(r"Summary|Nothing|Search: [^\n]{2,120}")
_READING_EXAMPLES = [
    Message(
        "system",
        "Say how to read a long document for the request: Summary for all of it, Search with words that the "
        "document would use for a part of it, or Nothing.",
    ),
    Message("user", "Document: Bylaws of the rowing club. …\nRequest: How much is it to join?"),
    Message("assistant", "Search: join membership fee cost dues"),
    Message("user", "Document: Minutes of the annual meeting. …\nRequest: Give me the main points."),
    Message("assistant", "Summary"),
    Message("user", "Document: Oven manual. …\nRequest: Thanks! Tell me a joke."),
    Message("assistant", "Nothing"),
    Message("user", "Document: Oven manual. …\nRequest: ¿Cuánto dura la garantía?"),
    Message("assistant", "Search: warranty guarantee period years"),
]


def read_attachments(turn: "Turn") -> Generator[Reading, None, tuple[Excerpt, ...]]:
    """The request's own, and earlier ones that the model does not see whole."""
    own, view = turn.request.attachments, turn.crew.responder
    files = _joined(own or _earlier(turn))
    room = min(view.attachment_tokens for view in turn.crew.views)
    excerpts = []
    for place, file in enumerate(files := sorted(files, key=lambda file: len(_text_of(file)))):
        share, text = room // (len(files) - place), _text_of(file)
        fits = len(text) <= share * _CHARACTERS_A_TOKEN and view.count(text) <= share
        if has_rows(file.content):
            found = yield from _queried(file, share, turn)
            is_exact = found.method == "query" and "rows not shown)" not in found.text
            excerpt = found if is_exact or not (fits and own) else Excerpt(file.name, text, "whole")
            excerpt = excerpt if own or found.method == "query" else replace(excerpt, text="")
        elif fits:
            excerpt = Excerpt(file.name, text, "whole")
        else:
            excerpt = yield from _searched(file.name, text, min(share, _PART_TOKENS), bool(own), turn)
        room -= view.count(excerpt.text)
        excerpts += [excerpt] * bool(excerpt.text)
    return (*excerpts, *_total_of(excerpts))


def how_read(excerpts: Sequence[Excerpt]) -> str:
    """For the end of the reply."""
    lines = []
    for excerpt in excerpts:
        if excerpt.method == "query":
            lines += [f"Query over {excerpt.name}: {query}" for query in _QUERY.findall(excerpt.text)[-1:]]
        elif excerpt.method == "search":
            lines.append(f"{excerpt.name} is long, so I searched it and read only the parts that matched.")
        elif excerpt.method == "summary":
            lines.append(f"{excerpt.name} is long, so I summarized it in parts, from their key sentences.")
    return "\n".join(lines)


def _earlier(turn: "Turn") -> list[FileContent]:
    shown = turn.crew.responder.page(turn.entries).exchanges
    whole = {e.name for exchange in shown for e in exchange.request.excerpts if e.method == "whole"}
    latest = {f.name: f for entry in turn.entries if isinstance(entry, Request) for f in entry.attachments}
    return [file for file in latest.values() if file.name not in whole or has_rows(file.content)][
        -_MOST_REREAD:
    ]


def _joined(files: Sequence[FileContent]) -> list[FileContent]:
    """Tables with the same columns become one, with a column for the file, so that one query spans them."""
    groups: dict[object, list[tuple[FileContent, list[Any]]]] = {}
    for place, file in enumerate(files):
        rows = _rows_of(file.content)
        columns = frozenset(name.casefold() for row in rows[:1000] for name in row)
        groups.setdefault(columns if columns and "file" not in columns else place, []).append((file, rows))
    joined = []
    for group in groups.values():
        file = group[0][0]
        if len(group) > 1:
            records = [
                {"file": part.name} | {name.casefold(): cell for name, cell in row.items()}
                for part, rows in group
                for row in rows
            ]
            file = FileContent(listing([part.name for part, _ in group]), records)
        joined.append(file)
    return joined


def _rows_of(content: Any) -> list[Any]:
    """Of a file that holds one table, with or without notes beside it."""
    if isinstance(content, dict) and len(tables := [v for k, v in content.items() if k != "notes"]) == 1:
        content = tables[0]
    return content if isinstance(content, list) and all(isinstance(row, dict) for row in content) else []


def _text_of(file: FileContent) -> str:
    return file.content.strip() if isinstance(file.content, str) else as_text(file.content)


def _asked(turn: "Turn") -> str:
    """A follow-up leaves out what the request before it said."""
    before = [entry.text for entry in turn.earlier if isinstance(entry, Request)][-1:]
    return shorten(before[0], 120) if before and not turn.request.attachments else ""


def _queried(file: FileContent, budget: int, turn: "Turn") -> Generator[Reading, None, Excerpt]:
    crew = turn.crew
    need = Need(_asked(turn), turn.asked, frozenset(), min(budget, 2 * crew.observation_tokens), turn.now)
    text = yield from observe(as_data(file.content), need, crew.observer.engine, turn.session)
    if (query := _QUERY.search(text)) and text.startswith(as_text(file.content)[: query.start() - 1]):
        text = text[query.start() :]  # beside the rows, a model would add them up itself
    return Excerpt(file.name, text, "query" if query else "search")


def _total_of(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    sums = [
        Decimal(match[1]) for e in excerpts if e.method == "query" and (match := _SINGLE_SUM.search(e.text))
    ]
    facts = (
        {"added up": float(sum(sums)), "largest minus smallest": float(max(sums) - min(sums))} if sums else {}
    )
    return [Excerpt("these figures together", to_json(facts), "query")] * (len(sums) > 1)


def _searched(
    name: str, text: str, budget: int, is_new: bool, turn: "Turn"
) -> Generator[Reading, None, Excerpt]:
    from botplan.search.excerpts import summary
    from botplan.search.passages import split_passages

    way = yield from _way_to_read(text, turn)
    if way == "Nothing" and not is_new:
        return Excerpt(name, "", "search")
    passages, count = split_passages(text), turn.crew.responder.count
    if way != "Summary":
        ranker = Ranker([keywords(passage) for passage in passages])
        scores = ranker.scores(keywords(f"{way.removeprefix('Search:')} {turn.asked}"))
        chosen: dict[int, str] = {}
        for place in sorted(range(len(passages)), key=lambda place: -scores[place]):
            if scores[place] <= max(scores) / 3 or (chosen and count(passages[place]) > budget):
                break
            chosen[place] = shorten(passages[place], max(budget, 20) * 3)
            budget -= count(chosen[place])
        if chosen or not is_new:
            return Excerpt(name, "\n…\n".join(chosen[place] for place in sorted(chosen)), "search")
    size = -(-len(passages) // _SUMMARY_PARTS)
    parts = ["\n\n".join(passages[start : start + size]) for start in range(0, len(passages), size)]
    return Excerpt(name, "\n…\n".join(summary(part, budget // len(parts)) for part in parts), "summary")


def _way_to_read(text: str, turn: "Turn") -> Generator[Reading, None, str]:
    request = shorten(one_line(f"{_asked(turn)} {turn.asked}"), 400)
    asking = Message("user", f"Document: {shorten(one_line(text[:400]), 120)}\nRequest: {request}")
    prompt = Prompt(
        [*_READING_EXAMPLES, asking],
        constraint=_HOW_TO_READ,
        max_tokens=24,
        checkpoints=((len(_READING_EXAMPLES), 0),),
        role="observer",
    )
    try:
        return (yield from turn.session.ask(turn.crew.observer.engine, prompt)).text.strip()
    except (OutputError, ContextOverflowError):
        return ""
