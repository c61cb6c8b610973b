"""The fixed start of the observer's prompt. Its tables and values are made up."""

from botplan.engines.engine import Message

_PREAMBLE = "Write one SQL query for the request. Filter or sort only as it says. SELECT *; shows everything."
_LOANS = "loans (412 rows): id, member, due, fine, status ('open', 'late')"
_SHIPS = "result (90 rows): code, ship, harbour ('Cork'), tonnes"
_JARS = "jars (240 rows): sku, label, price, sold"
_TODAY = "2019-05-07"
_VISITS = f"Today: {_TODAY}\nvisits (5 rows): id, reason, guest, day"
_EXCHANGES = [
    (_LOANS, "How many loans are late?", "COUNT(*) FROM loans WHERE status = 'late'"),
    ("hits (6 rows): id, title, year", "Find the book Emma and renew it.", "*"),
    (
        _SHIPS,
        "Which is the second heaviest ship in Cork?",
        "ship FROM result WHERE harbour = 'Cork' ORDER BY tonnes DESC LIMIT 1 OFFSET 1",
    ),
    (_JARS, "Remove all honey under 6.", "sku FROM jars WHERE label LIKE '%honey%' AND price < 6"),
    ("result (1 row): id, name, phone, hours", "When is the branch open?", "hours FROM result"),
    (_JARS, "What did we earn each month?", "MONTH(sold), SUM(price) FROM jars GROUP BY MONTH(sold)"),
    (_JARS, "Which jar is the cheapest?", "label FROM jars ORDER BY price ASC LIMIT 1"),
    (
        "cargo (90 rows): ship, landed, tonnes",
        "How many tonnes came in May? (May = 2019-05-01 to 2019-05-31)",
        "SUM(tonnes) FROM cargo WHERE landed BETWEEN '2019-05-01' AND '2019-05-31'",
    ),
    (
        _VISITS,
        "Move the next dentist visit to noon.",
        f"* FROM visits WHERE day >= '{_TODAY}' ORDER BY day ASC LIMIT 1",
    ),
    (_VISITS, "Repeat Ana's last visit.", "* FROM visits ORDER BY day DESC LIMIT 1"),
    (f"Today: {_TODAY}\n{_LOANS}", "Renew all overdue loans.", f"* FROM loans WHERE due < '{_TODAY}'"),
    (
        _VISITS,
        "Drop Friday's visits before 2 (Friday = 2019-05-10, before 2 = 14:00 or 02:00)",
        "* FROM visits WHERE day < '2019-05-10 14:00'",
    ),
]


def question(outline: str, request: str) -> Message:
    return Message("user", f"{outline}\nRequest: {request}")


def fixed_messages(context_size: int) -> list[Message]:
    messages = [Message("system", _PREAMBLE)]
    for outline, request, query in _EXCHANGES[: context_size // 250]:
        messages += [question(outline, request), Message("assistant", f"SELECT {query};")]
    return messages
