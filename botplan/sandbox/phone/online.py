"""Services that need Wi-Fi. They answer from fixtures."""

from datetime import date, timedelta
from operator import attrgetter

from botplan.core.errors import ToolError
from botplan.sandbox.phone.fixtures import CITIES, HOLIDAYS, PLACES, RATES, SHARES, SKIES, city_named
from botplan.sandbox.phone.settings import position, require
from botplan.sandbox.phone.values import best_matches, checked_point, kilometres, parse_point
from botplan.sandbox.toolkit import ToolGroup
from botplan.sandbox.wording import WEEKDAYS
from botplan.sandbox.world import Row, World

services = ToolGroup("online")


@services.reads(
    "Get a day's weather. Needs Wi-Fi, and location if no city is given.",
    city="city name; omit for here",
    days_ahead="0 for today, up to 6",
)
def weather_forecast(world: World, city: str | None = None, days_ahead: int = 0) -> Row:
    require(world, "wifi")
    if not 0 <= days_ahead <= 6:
        raise ToolError("The forecast covers 0 to 6 days ahead.")
    if city:
        place = city_named(city)
    else:
        here = position(world)
        place = min(CITIES, key=lambda one: kilometres(here, one.point))
    high = place.highs[days_ahead]
    return {"city": place.name, "sky": SKIES[place.skies[days_ahead]], "high_c": high, "low_c": high - 9}


@services.reads(
    "Find the nearest shop or place. Needs Wi-Fi, and location if no coordinates are given.",
    query="name or kind of place",
    latitude="omit for here",
    longitude="omit for here",
)
def find_place(
    world: World, query: str, latitude: float | None = None, longitude: float | None = None
) -> Row:
    require(world, "wifi")
    centre = parse_point(latitude, longitude) or position(world)
    found = best_matches(query, PLACES, lambda place: f"{place.name} {place.kind}")
    if not found:
        raise ToolError(f"No place matches {query!r}.")
    place = min(found, key=lambda one: kilometres(centre, one.point))
    return {
        "name": place.name,
        "address": place.address,
        "phone": place.phone,
        "closes": place.closes,
        "latitude": place.point[0],
        "longitude": place.point[1],
    }


@services.reads(
    "Get the street address at coordinates. Needs Wi-Fi.", latitude="degrees", longitude="degrees"
)
def address_at(world: World, latitude: float, longitude: float) -> Row:
    require(world, "wifi")
    point = checked_point(latitude, longitude)
    place = min(PLACES, key=lambda one: kilometres(point, one.point))
    if kilometres(point, place.point) > 1:
        raise ToolError("No address is known there.")
    return {"address": place.address}


@services.reads("Get a company's share price. Needs Wi-Fi.", company="name or ticker")
def share_price(world: World, company: str) -> Row:
    require(world, "wifi")
    found = best_matches(company, SHARES, lambda share: f"{share.company} {share.ticker}")
    if not found:
        raise ToolError(f"No listed company matches {company!r}.")
    return {"ticker": found[0].ticker, "price": found[0].price, "currency": "USD"}


@services.reads(
    "Convert money between currencies. Needs Wi-Fi.",
    amount="the sum",
    from_currency="three-letter code",
    to_currency="three-letter code",
)
def exchange_money(world: World, amount: float, from_currency: str, to_currency: str) -> Row:
    require(world, "wifi")
    for code in (from_currency, to_currency):
        if code.upper() not in RATES:
            raise ToolError(f"Unknown currency {code!r}. Use a three-letter code.")
    converted = amount / RATES[from_currency.upper()] * RATES[to_currency.upper()]
    return {"amount": round(converted, 2), "currency": to_currency.upper()}


@services.reads("Get the date of a US holiday. Needs Wi-Fi.", name="the holiday", year="omit for this year")
def holiday_date(world: World, name: str, year: int | None = None) -> Row:
    require(world, "wifi")
    year = world.now.year if year is None else int(year)
    if not 1980 <= year <= 2050:
        raise ToolError("The year must be from 1980 to 2050.")
    found = best_matches(name, HOLIDAYS, attrgetter("name"))
    if len(found) != 1:
        raise ToolError(f"No US holiday matches {name!r}.")
    day = date(year, found[0].month, found[0].first_day)
    if found[0].weekday:
        day += timedelta((WEEKDAYS.index(found[0].weekday) - day.weekday()) % 7)
    return {"holiday": found[0].name, "date": day.isoformat()}
