"""The layout in which a parameter's description asks for a day or a moment, such as DD/MM/YYYY."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from botplan.core.words import words

_MOMENT_LAYOUT = re.compile(r"YYYY-MM-DD[T ]HH:MM(?::SS)?(?![:\[])")
_DAY_LAYOUT = re.compile(r"(?<![\w-])(?:DD([-./]?)MM\1YYYY|MM([-./]?)DD\2YYYY|YYYY([./]?)MM\3DD)(?![\w-])")
_PARTS = {"YYYY": ("%Y", "[0-9]{4}"), "MM": ("%m", "(0[1-9]|1[0-2])"), "DD": ("%d", "[0-3][0-9]")}
_PART = re.compile("|".join(_PARTS))


def day_layout(schema: Mapping[str, Any]) -> str:
    """Empty for ISO's, in which a model writes a day anyway."""
    return "" if "HH" in str(schema.get("description", "")).upper() else _sole(_DAY_LAYOUT, schema)


def stated_pattern(schema: Mapping[str, Any], is_required: bool) -> str:
    """No day or moment is spelled otherwise. More can follow it, and "now" can stand for it."""
    if layout := day_layout(schema):
        shapes = _PART.sub(lambda part: _PARTS[part[0]][1], layout.replace(".", "[.]")) + ".*"
    elif is_required and (layout := _sole(_MOMENT_LAYOUT, schema)):
        moment = re.sub("[YMDHS]", "[0-9]", layout)
        shapes = f"{moment}.*|{moment.split()[0].split('T')[0]}"
    else:
        return ""
    return f"^({shapes}|[^0-9].*|)$"


def laid_out(day: date, layout: str) -> str:
    return day.strftime(_directives(layout))


def in_iso(written: str, schema: Mapping[str, Any]) -> str:
    """The day that the tool will read, for the checks. Any other text stays as it is."""
    if not (layout := day_layout(schema)):
        return written
    try:
        day = datetime.strptime(written, _directives(layout)).date()
    except ValueError:
        return written
    return written if layout.isalpha() and len(written) != len(layout) else str(day)


def _directives(layout: str) -> str:
    return _PART.sub(lambda part: _PARTS[part[0]][0], layout)


def _sole(form: re.Pattern[str], schema: Mapping[str, Any]) -> str:
    description = str(schema.get("description", "")).upper()
    if description.count("YYYY") != 1 or {"pattern", "format", "enum"} & schema.keys():
        return ""
    found = form.search(description)
    return found[0] if found and "or" not in words(description) else ""
