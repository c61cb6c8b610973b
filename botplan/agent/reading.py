"""Reading a chat's attachments for one request: whole, by a query, by a search, or summarized in parts."""

import re
from collections.abc import Generator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from botplan.agent.follow_ups import is_about
from botplan.agent.observer import Need, as_data, as_text, has_rows, observe
from botplan.agent.observer.findings import findings_in
from botplan.agent.prompt.lines import listing, one_line
from botplan.core.errors import ContextOverflowError, OutputError
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Excerpt, FileContent, Reply, Request
from botplan.core.words import Ranker, keywords
from botplan.engines.constraints import Regex
from botplan.engines.engine import Message, Prompt, Reading

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_PART_TOKENS = 900  # of a text that does not go in whole
_SUMMARY_PARTS = 8
_MOST_REREAD = 3  # attachments of earlier requests
_SINGLE_SUM = re.compile(r'\n\[\{"(SUM|COUNT)\([^"]*\)": (-?[\d.]+)\}\]$')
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
    own, view = turn.request.attachments, turn.config.responder
    shown = [] if own else view.page(turn.entries).exchanges
    whole = {e.text for exchange in shown for e in exchange.request.excerpts if e.method == "whole"}
    texts = [(file, _text_of(file)) for file in _joined(own or _earlier(turn))]
    files = [(file, text) for file, text in texts if text not in whole or has_rows(file.content)]
    room = min(view.attachment_tokens for view in turn.config.views)
    excerpts = []
    for place, (file, text) in enumerate(sorted(files, key=lambda pair: len(pair[1]))):
        engine, about = turn.config.observer.engine, f"{file.name}: {text[:200]}"
        is_in_doubt = not own and engine.has_logits
        if is_in_doubt and not (yield from is_about(about, _asked(turn), turn.asked, engine, turn.session)):
            continue
        share = room // (len(files) - place)
        fits = view.fits(text, share)
        if has_rows(file.content):
            excerpt = yield from _queried(file, share, turn)
            is_exact = findings_in(excerpt.text).is_whole
            if fits and not is_exact and (own or (excerpt.method == "whole" and text not in whole)):
                excerpt = Excerpt(file.name, text, "whole")
            elif not own and excerpt.method != "query":
                continue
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
        if excerpt.method == "query" and (query := findings_in(excerpt.text).query):
            lines.append(f"Query over {excerpt.name}: {query}")
        elif excerpt.method == "search":
            lines.append(f"{excerpt.name} is long, so I searched it and read only the parts that matched.")
        elif excerpt.method == "summary":
            lines.append(f"{excerpt.name} is long, so I summarized it in parts, from their key sentences.")
    return "\n".join(lines)


def _earlier(turn: "Turn") -> list[FileContent]:
    """The latest few, all of the last request that had any, and the tables that belong with these."""
    sent = [entry.attachments for entry in turn.entries if isinstance(entry, Request) and entry.attachments]
    latest: dict[str, FileContent] = {}
    for file in (file for files in sent for file in files):
        latest.pop(file.name, None)
        latest[file.name] = file
    recent = [*latest][-max(_MOST_REREAD, len(sent[-1])) :] if sent else []
    columns = {_columns_of(latest[name]) for name in recent} - {frozenset()}
    return [file for name, file in latest.items() if name in recent or _columns_of(file) in columns]


def _joined(files: Sequence[FileContent]) -> list[FileContent]:
    """Tables with the same columns become one, with a column for the file, so that one query spans them."""
    groups: dict[object, list[FileContent]] = {}
    for place, file in enumerate(files):
        groups.setdefault(_columns_of(file) or place, []).append(file)
    return [group[0] if len(group) == 1 else _as_one(group) for group in groups.values()]


def _as_one(files: Sequence[FileContent]) -> FileContent:
    records = [
        {"file": file.name} | {name.casefold(): cell for name, cell in row.items()}
        for file in files
        for row in _rows_of(file.content)
    ]
    notes = {
        file.name: file.content["notes"]
        for file in files
        if isinstance(file.content, dict) and "notes" in file.content
    }
    content = {"records": records, "notes": [f"{name}: {as_text(said)}" for name, said in notes.items()]}
    return FileContent(listing([file.name for file in files]), content if notes else records)


def _columns_of(file: FileContent) -> frozenset[str]:
    """Empty unless it is one table that can be joined to others."""
    names = {name for row in _rows_of(file.content)[:1000] for name in row}
    columns = frozenset(map(str.casefold, names))
    return columns if len(columns) == len(names) and "file" not in columns else frozenset()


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


def _said_before(turn: "Turn") -> str:
    """With the reply, which "there" or "that one" points to."""
    replies = [entry.text for entry in turn.earlier if isinstance(entry, Reply)][-1:]
    asked, first = _asked(turn), "".join(replies).partition("\n")[0]
    return f"{asked} Answered: {shorten(first, 100)}" if asked and first else asked


def _queried(file: FileContent, budget: int, turn: "Turn") -> Generator[Reading, None, Excerpt]:
    config = turn.config
    need = Need(
        _said_before(turn), turn.asked, frozenset(), min(budget, 2 * config.observation_tokens), turn.now
    )
    data = as_data(file.content)
    text = yield from observe(data, need, config.observer.engine, turn.session)
    query, _, start = findings_in(text)
    is_whole = text.partition("\n")[0] == as_text(data)
    if query and is_whole:  # beside the rows, a model would add them up itself
        rest = {k: v for k, v in data.items() if not has_rows(v)} if isinstance(data, dict) else {}
        text = f"{to_json(rest)}\n" * bool(rest) + text[start:]
    return Excerpt(file.name, text, "query" if query else "whole" if is_whole else "search")


def _total_of(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    found = [match for e in excerpts if e.method == "query" and (match := _SINGLE_SUM.search(e.text))]
    if len(found) < 2 or len({match[1] for match in found}) > 1:  # a count and a sum do not add up
        return []
    sums = [Decimal(match[2]) for match in found]
    facts = {"added up": float(sum(sums))}
    return [Excerpt("these files together", to_json(facts), "query")]


def _searched(
    name: str, text: str, budget: int, is_new: bool, turn: "Turn"
) -> Generator[Reading, None, Excerpt]:
    from botplan.search.excerpts import summary
    from botplan.search.passages import split_passages

    way = yield from _way_to_read(text, turn)
    if way == "Nothing" and not is_new:
        return Excerpt(name, "", "search")
    passages, count = split_passages(text), turn.config.responder.count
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
        return (yield from turn.session.ask(turn.config.observer.engine, prompt)).text.strip()
    except (OutputError, ContextOverflowError):
        return ""
