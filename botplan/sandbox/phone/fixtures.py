"""What the phone holds at the start, and what its services know. People, shops and figures are invented."""

from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

from botplan.core.errors import ToolError
from botplan.sandbox.phone.values import best_matches
from botplan.sandbox.world import COLUMNS, Row, Tables

NOW = datetime(2026, 3, 10, 9, 30)  # a Tuesday


def _rows(table: str, *rows: tuple[Any, ...]) -> tuple[Row, ...]:
    return tuple(dict(zip(COLUMNS[table], row, strict=True)) for row in rows)


SEED: Tables = {
    "settings": _rows("settings", (True, True, True, False, 39.74, -104.99)),
    "contacts": _rows(
        "contacts",
        ("c10", "Robin Vale", "555-0100", "self"),
        ("c23", "Maya Okafor", "555-0142", "sister"),
        ("c37", "Tomas Lindqvist", "555-0117", "boss"),
        ("c41", "Priya Raman", "555-0163", "friend"),
        ("c58", "Sam Whitlock", "555-0128", "neighbor"),
        ("c62", "Sam Ferreira", "555-0185", "coworker"),
        ("c76", "Helen Vale", "555-0109", "mother"),
        ("c84", "Ivan Petrov", "555-0171", "dentist"),
        ("c95", "Grace Liu", "555-0196", "friend"),
    ),
    "messages": _rows(
        "messages",
        ("m14", "received", "555-0117", "Budget review moved to room 412", "2026-03-06T16:05"),
        ("m29", "sent", "555-0196", "Thanks for the soup recipe", "2026-03-07T19:20"),
        ("m33", "received", "555-0128", "The gate code is 7351", "2026-03-08T11:45"),
        ("m52", "received", "555-0155", "Your parcel is in locker 26", "2026-03-09T13:00"),
        ("m47", "received", "555-0142", "My flight lands Friday at 18:40", "2026-03-09T20:10"),
        ("m68", "received", "555-0163", "Lunch at Juniper Cafe on Thursday?", "2026-03-10T08:15"),
    ),
    "reminders": _rows(
        "reminders",
        ("r49", "Return library books", "2026-03-09T18:00", None, None),
        ("r12", "Pay the water bill", "2026-03-10T17:00", None, None),
        ("r27", "Dentist checkup", "2026-03-12T14:30", None, None),
        ("r53", "Buy a birthday gift", "2026-03-14T11:00", None, None),
        ("r35", "Renew passport", "2026-03-20T10:00", None, None),
    ),
}


class City(NamedTuple):
    name: str
    point: tuple[float, float]
    utc_offset: float
    skies: str  # a key of SKIES for each day from today
    highs: tuple[int, ...]


SKIES = {"s": "sunny", "c": "cloudy", "r": "rain", "n": "snow", "f": "fog", "w": "windy"}
HOME_CITY = City("Denver", (39.74, -104.99), -6, "sncwrss", (14, 2, 6, 11, 8, 17, 19))
CITIES = (
    HOME_CITY,
    City("Chicago", (41.88, -87.63), -5, "wcrrscn", (7, 5, 4, 8, 12, 10, 1)),
    City("New York", (40.71, -74.01), -4, "csrscww", (11, 13, 10, 15, 12, 8, 7)),
    City("London", (51.51, -0.13), 0, "rfcrcsr", (12, 10, 11, 13, 14, 15, 11)),
    City("Lisbon", (38.72, -9.14), 0, "sswcrss", (21, 22, 18, 17, 16, 20, 23)),
    City("Oslo", (59.91, 10.75), 1, "nncsfcn", (-3, -1, 2, 4, 3, 1, -2)),
    City("Paris", (48.86, 2.35), 1, "fcsrrcs", (13, 15, 16, 12, 11, 14, 17)),
    City("Mumbai", (19.08, 72.88), 5.5, "sssscss", (33, 34, 35, 32, 31, 33, 34)),
    City("Tokyo", (35.68, 139.69), 9, "crswscr", (16, 13, 18, 15, 19, 17, 12)),
    City("Sydney", (-33.87, 151.21), 11, "swsrcss", (27, 25, 28, 22, 24, 26, 29)),
)


def city_named(name: str) -> City:
    found = best_matches(name, CITIES, attrgetter("name"))
    if not found:
        raise ToolError(f"Unknown city {name!r}.")
    return found[0]


class Place(NamedTuple):
    name: str
    kind: str
    address: str
    phone: str
    closes: str
    point: tuple[float, float]


PLACES = (
    Place("Suds Laundry", "laundromat", "240 Quarry Road", "555-0122", "22:00", (39.74, -104.99)),
    Place("Juniper Cafe", "coffee", "18 Alder Street", "555-0133", "16:00", (39.76, -105.01)),
    Place("Bellweather Pharmacy", "drugstore", "73 Canal Avenue", "555-0147", "21:00", (39.73, -104.97)),
    Place("Northgate Pharmacy", "drugstore", "905 Ridge Parkway", "555-0152", "23:00", (39.86, -104.98)),
    Place("Marrow Hardware", "tools", "56 Foundry Lane", "555-0168", "19:00", (39.69, -105.04)),
    Place("Pinecone Bakery", "bread", "311 Orchard Way", "555-0174", "14:30", (39.78, -104.93)),
    Place("Eastfield Library", "books", "4 Scholar Square", "555-0181", "20:00", (39.71, -104.89)),
    Place("High Plains Airport", "flights", "1 Runway Drive", "555-0190", "23:59", (39.86, -104.67)),
)


class Stock(NamedTuple):
    company: str
    ticker: str
    price: float


SHARES = (
    Stock("Halcyon Motors", "HLCM", 84.2),
    Stock("Brightwell Foods", "BWFD", 37.65),
    Stock("Quillon Software", "QLSW", 212.4),
    Stock("Tidewater Energy", "TDWE", 58.9),
)

RATES = {  # for one US dollar
    "USD": 1.0,
    "EUR": 0.92,
    "GBP": 0.78,
    "JPY": 151.0,
    "CAD": 1.36,
    "CHF": 0.88,
    "INR": 83.5,
    "MXN": 17.2,
    "NOK": 10.6,
    "AUD": 1.52,
}


class Holiday(NamedTuple):
    name: str
    month: int
    first_day: int
    weekday: str | None = None  # if set, the holiday is the first such day from `first_day` on


HOLIDAYS = (
    Holiday("New Year's Day", 1, 1),
    Holiday("Presidents' Day", 2, 15, "Monday"),
    Holiday("Mother's Day", 5, 8, "Sunday"),
    Holiday("Memorial Day", 5, 25, "Monday"),
    Holiday("Father's Day", 6, 15, "Sunday"),
    Holiday("Juneteenth", 6, 19),
    Holiday("Independence Day", 7, 4),
    Holiday("Labor Day", 9, 1, "Monday"),
    Holiday("Halloween", 10, 31),
    Holiday("Veterans Day", 11, 11),
    Holiday("Thanksgiving Day", 11, 22, "Thursday"),
    Holiday("Christmas Day", 12, 25),
)

UNITS = {  # spellings: (kind, size in the kind's base unit, reading at the base unit's zero)
    "mm millimeter millimetre": ("length", 0.001, 0.0),
    "cm centimeter centimetre": ("length", 0.01, 0.0),
    "m meter metre": ("length", 1.0, 0.0),
    "km kilometer kilometre": ("length", 1000.0, 0.0),
    "in inch inches": ("length", 0.0254, 0.0),
    "ft foot feet": ("length", 0.3048, 0.0),
    "yd yard": ("length", 0.9144, 0.0),
    "mi mile": ("length", 1609.344, 0.0),
    "g gram": ("weight", 1.0, 0.0),
    "kg kilo kilogram": ("weight", 1000.0, 0.0),
    "oz ounce": ("weight", 28.349523, 0.0),
    "lb pound": ("weight", 453.59237, 0.0),
    "ml milliliter millilitre": ("volume", 0.001, 0.0),
    "l liter litre": ("volume", 1.0, 0.0),
    "cup": ("volume", 0.236588, 0.0),
    "gal gallon": ("volume", 3.785412, 0.0),
    "c celsius centigrade": ("temperature", 1.0, 0.0),
    "f fahrenheit": ("temperature", 5 / 9, 32.0),
    "k kelvin": ("temperature", 1.0, 273.15),
}
