"""Lists of records as tables, and queries over them."""

from botplan.tables.answering import Answer, answer
from botplan.tables.files import read_tables
from botplan.tables.grammar import Scope, query_grammar
from botplan.tables.outline import Outline
from botplan.tables.query import Query, QueryError, parse_query
from botplan.tables.records import ROOT, tables_of
from botplan.tables.table import Row, Table

__all__ = [
    "ROOT",
    "Answer",
    "Outline",
    "Query",
    "QueryError",
    "Row",
    "Scope",
    "Table",
    "answer",
    "parse_query",
    "query_grammar",
    "read_tables",
    "tables_of",
]
