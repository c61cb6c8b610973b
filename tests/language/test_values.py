from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from botplan.language import amounts_of, codes_in, days_in, durations_in, numbers_in, times_in

NOW = datetime(2027, 1, 12, 9, 0, tzinfo=UTC)  # a Tuesday
PAY = {"en": "Pay", "de": "Zahle", "fr": "Paye", "es": "Págalo", "it": "Paghi", "nl": "Betaal", "tr": "Öde"}
QUICK = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Zahle 1.500 Euro", "1500"),
        ("Pay 1,204", "1204"),
        ("1.500", "1.5 1500"),
        ("1 200", "1200"),
        ("Pay 1.204,50", "1204.5"),
        ("Pay 5 euros", "5"),
        ("twenty-one or the third", "21 3"),
        ("zweihundert", "200"),
        ("yirmi beş", "25"),
        ("三百二十", "320"),
        ("2k", "2000"),
        ("¼A", "1 4 0.25"),
        ("two dozen", "24"),
        ("a couple", "2"),
        ("17.5%", "17.5 0.175"),
        ("to -5", "-5 5"),
        ("3-5", "3 5"),
        ("two and a half hours", "2 0.5 2.5"),
        ("just me", "1"),
        ("no kids", "0"),
    ],
)
def test_numbers(text, numbers):
    assert numbers_in(text) == set(map(Decimal, numbers.split()))


@QUICK
@given(st.decimals(0, 10**8, places=2), st.sampled_from(sorted(PAY)))
def test_an_amount_is_read_as_its_language_writes_it(amount, language):
    assert amount in numbers_in(f"{PAY[language]} {format_decimal(amount, locale=language)}")


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("an hour and a half", {90, 5400}),
        ("1 hour 30 minutes", {90, 5400}),
        ("eine halbe Stunde", {30, 1800}),
        ("3 nights", {3, 72, 4320, 259_200}),
        ("a fortnight", {2, 14, 336, 20_160, 1_209_600}),
        ("2 years", {2, 24}),
    ],
)
def test_durations(text, amounts):
    [duration] = durations_in(text)
    assert (duration.words, amounts_of(duration)) == (text, amounts)


def readings(text):
    def shown(first, last):
        return "..".join(dict.fromkeys(f"{day:%y%m%d}" for day in (first, last)))

    return " | ".join(" ".join(shown(*span) for span in days.spans) for days in days_in(text, NOW))


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("next Friday", "270115 270122"),
        ("Friday next week", "270122"),
        ("on Monday", "270118"),
        ("what did I do on Monday", "270118 270111"),
        ("Add dentist next week", "270118..270124"),
        ("in March", "270301..270331 260301..260331"),
        ("Oct. 17", "271017 261017"),
        ("11-Mar-2022 or Fri, 11-Mar-22", "220311 | 220311"),
        ("11/Mar/2022, Mar-12-2022, 13.March 2022, March.14, 2022", "220311 | 220312 | 220313 | 220314"),
        ("May 1-June 3 2027", "270501 260501 | 270603"),
        ("the 11th", "270211 270111"),
        ("the 20th, in June", "270620 270120 270220 | 270601..270630 260601..260630"),
        ("the 3rd of next month", "270203"),
        ("3-5 May 2027", "270503 | 270505"),
        ("from Monday to Thursday", "270118 | 270121 270114"),
        ("2 weeks ago", "261229"),
        ("a week from tomorrow", "270120"),
        ("end of the month", "270131 270119..270131"),
        ("in 1 day and 2 hours; the last 5 minutes; 0 days", "270113"),
        ("29 February", "280229 240229"),
        ("am 3.5. oder übermorgen", "270503 260503 | 270114"),
        ("vendredi prochain", "270115 270122"),
        ("dentro de tres días", "270115"),
        ("下周五", "270122"),
        ("may I have the second one for 3 adults on the 2nd floor", ""),
        ("1/2 cup, version 1.2.3, Feb 30, in 2 hours", ""),
    ],
)
def test_days(text, days):
    assert readings(text) == days


def test_only_a_day_and_month_that_can_be_swapped_are_ambiguous():
    found = days_in("03/04, 25/12, 04/04, 2027-03-04, the 3rd, next Friday", NOW)
    assert [days.words for days in found if days.is_ambiguous] == ["03/04"]
    assert len(found) == 6


@QUICK
@given(st.dates(date(1990, 1, 1), date(2090, 1, 1)), st.sampled_from([*PAY, "pt", "zh"]))
def test_a_date_is_read_as_its_language_writes_it(day, language):
    [found] = days_in(format_date(day, "long", locale=language), NOW)
    assert found.spans == ((day, day),)


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("half past six", "18:30 06:30"),
        ("at 25 to 7 p.m.", "18:35"),
        ("evening 5:30", "17:30"),
        ("noon, or 12am", "12:00 00:00"),
        ("09:15", "09:15"),
        ("in 2 hours", "11:00"),
        ("um 15 Uhr", "15:00"),
        ("um halb sieben abends", "18:30"),
        ("à 15h30", "15:30"),
        ("下午3点半", "15:30"),
        ("3pm New York time", "20:00"),
        ("3pm New York time on 1 July", "19:00"),
        ("9:00 UTC+2", "07:00"),
        ("3pm Boston time", ""),
        ("7pm in Los Angeles", "19:00"),
        ("I am 5, and want a 2 night stay at 20 dollars", ""),
    ],
)
def test_times(text, times):
    assert [f"{each:%H:%M}" for found in times_in(text, NOW) for each in found.times] == times.split()


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("100 Canadian dollars in yen", "CAD JPY"),
        ("€5 or $6", "EUR USD"),
        ("German in Japan", "de JP"),
        ("hi", ""),
    ],
)
def test_codes(text, codes):
    assert codes_in(text) == set(codes.split())


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("It is due in 2 weeks", [date(2027, 1, 26)]),
        ("They haven't paid in 2 weeks", [date(2026, 12, 29)]),
        ("Move the next year-end review", []),
    ],
)
def test_the_words_around_a_day_decide_its_first_reading(text, first):
    assert [days.spans[0][0] for days in days_in(text, NOW)] == first


@pytest.mark.parametrize(("text", "hours"), [("on Friday after 3", [15, 3]), ("after 3 days", [])])
def test_a_bare_hour_can_bound_a_time(text, hours):
    assert [at.hour for mention in times_in(text, NOW) for at in mention.times] == hours
