"""The day on which a document was written."""

import re
from contextlib import suppress
from datetime import date, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

_MAIL_HEADER = re.compile(r"^Date: (.+)$", re.MULTILINE)
_FRONT_MATTER = re.compile(r"^(?:date|created|updated|modified|lastmod): *(.+)$", re.MULTILINE)
_YEAR_FIRST = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?!\d)")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_LONGEST_HEADING = 100


def day_written(path: Path, opening: str, closing: str, modified: date | None) -> date | None:
    """From the first and the last passage. Readers put mail headers first, and front matter last."""
    suffix = path.suffix.lower()
    if suffix in (".eml", ".mbox") and (header := _MAIL_HEADER.search(opening.partition("\n\n")[0])):
        with suppress(ValueError, OverflowError):
            return parsedate_to_datetime(header[1]).date()
    fields = _FRONT_MATTER.findall(closing) if suffix in (".md", ".markdown") else []
    if stated := max(filter(None, map(_full_date, fields)), default=None) or _full_date(path.stem):
        return stated
    heading = opening.partition("\n")[0]
    stated = _full_date(heading) if len(heading) <= _LONGEST_HEADING else None
    # A day after the file's last change is that of some event to come.
    return stated if stated and modified and stated <= modified else modified


def _full_date(text: str) -> date | None:
    """The one day, with its year, that the text names."""
    if found := _YEAR_FIRST.search(text):
        with suppress(ValueError):
            return date(int(found[1]), int(found[3]), int(found[4]))
    if not _YEAR.search(text):
        return None
    from botplan.language import days_in

    early, late = (
        {span for days in days_in(text, datetime(year, 1, 1)) for span in days.spans} for year in (1900, 2100)
    )
    days = [first for first, last in early & late if first == last]  # "today" and "3 May" move with the clock
    return days[0] if len(days) == 1 else None
