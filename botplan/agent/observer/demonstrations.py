"""The fixed start of the observer's prompt. Its tables and values are made up."""

PREAMBLE = """\
A tool returned tables that are too long to read. Write one SQL query that picks what the request needs. \
Filter or sort only as the request says."""

EXCHANGES = [
    (
        "loans (412 rows): id, member, due, fine, status ('open', 'late', 'closed')",
        "List the loans.",
        "How many loans are late?",
        "COUNT(*) FROM loans WHERE status = 'late'",
    ),
    (
        "result (1 row): page, total\nhits (20 rows): id, title, author, year, rating",
        "Search for the book Emma.",
        "Show me the cover of Emma and who borrowed it.",
        "id, title FROM hits LIMIT 3",
    ),
    (
        "result (1 row): id, name, opened, phone, address.street, hours, seats",
        "Get the details of branch 7.",
        "When is the Leeds branch open, and what is its number?",
        "hours, phone FROM result",
    ),
    (
        "visitors (58 rows): id, name, age\nstaff (31 rows): id, name, role ('Gardener'), since",
        "Get the people of the park.",
        "Who looks after the garden in Kew?",
        "name FROM staff WHERE role = 'Gardener'",
    ),
    (
        "result (90 rows): code, ship, harbour, tonnes, arrived",
        "Get the arrivals.",
        "Which is the heaviest ship in Cork?",
        "ship, tonnes FROM result WHERE harbour = 'Cork' ORDER BY tonnes DESC LIMIT 1",
    ),
    (
        "jars (240 rows): sku, label, grams, price",
        "Get the stock.",
        "Which jars of honey cost less than 6?",
        "label, price FROM jars WHERE label LIKE '%honey%' AND price < 6",
    ),
]


def question(outline: str, task: str, request: str) -> str:
    return f"Task: {task}\nTables:\n{outline}\nRequest: {request}"
