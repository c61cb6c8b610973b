"""From the name of a place to its time zone."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from botplan.core.errors import ToolError

_HERE = {"", "here", "local", "local time", "now", "today", "none", "null", "current", "current location"}

# Everyday names that the time zone database lacks, or gives to a zone without summer time.
_OTHER_NAMES = {
    "America/Chicago": "cst, cdt, central time, austin, dallas, houston",
    "America/Denver": "mst, mdt, mountain time, colorado",
    "America/Los_Angeles": "pst, pdt, pacific time, california, la, las vegas, san francisco, seattle",
    "America/New_York": "est, edt, eastern time, atlanta, boston, miami, new york city, nyc, washington dc",
    "America/Sao_Paulo": "brasilia, rio de janeiro",
    "America/Toronto": "ottawa",
    "Africa/Johannesburg": "cape town",
    "Asia/Dubai": "abu dhabi, uae",
    "Asia/Ho_Chi_Minh": "hanoi",
    "Asia/Kolkata": "bangalore, bengaluru, chennai, delhi, mumbai, new delhi",
    "Asia/Seoul": "kst",
    "Asia/Shanghai": "beijing, china, shenzhen",
    "Asia/Tokyo": "jst, kyoto, osaka",
    "Europe/Berlin": "cest, frankfurt, hamburg, munich",
    "Europe/Kyiv": "ukraine",
    "Europe/Lisbon": "portugal",
    "Europe/London": "britain, edinburgh, england, scotland, uk, wales",
    "Europe/Madrid": "barcelona, spain",
    "Europe/Rome": "milan",
    "Europe/Zurich": "geneva",
    "Pacific/Auckland": "new zealand, wellington",
}
_COUNTRY_CODES = {"usa": "US", "us": "US", "america": "US"}


def find_zone(place: str) -> tzinfo | None:
    """The zone of a city, a country, a zone's name or an offset such as UTC+2. None means local time."""
    if _key(place) in _HERE:
        return None
    if offset := re.fullmatch(r"(?:utc|gmt)? ?([-+])(1[0-4]|0?\d)(?::?([0-5]\d))?", place.strip().lower()):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(shift if offset[1] == "+" else -shift)
    city, _, region = place.partition(",")
    zones, region_zones = _zones_of(city), _zones_of(region)
    if region.strip():  # "Paris, Texas" is not Europe/Paris
        zones = [zone for zone in zones if _offset(zone) in map(_offset, region_zones)] or region_zones
    if not zones:
        raise ToolError(f'Unknown place "{place}". Give its country, or its time zone as Area/City.')
    if len({_offset(zone) for zone in zones}) > 1:
        raise ToolError(f'"{place}" has several time zones. Give a large city in the right one.')
    return ZoneInfo(zones[0])


def _zones_of(place: str) -> list[str]:
    key = _key(place)
    if key in _named_zones():
        return [_named_zones()[key]]
    from babel import Locale
    from babel.core import get_global

    codes = {_key(name): code for code, name in Locale("en").territories.items()} | _COUNTRY_CODES
    return list(get_global("territory_zones").get(codes.get(key, ""), ()))


@cache
def _named_zones() -> dict[str, str]:
    zones = sorted(available_timezones())
    areas = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")
    cities = {_key(zone.rpartition("/")[2]): zone for zone in zones if zone.startswith(areas)}
    others = {name: zone for zone, names in _OTHER_NAMES.items() for name in names.split(", ")}
    return cities | {_key(zone): zone for zone in zones} | others


def _offset(zone: str) -> timedelta | None:
    return datetime.now(UTC).astimezone(ZoneInfo(zone)).utcoffset()


def _key(name: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return " ".join(plain.casefold().replace("_", " ").replace(".", "").split()).removeprefix("the ")
