"""Searching the web without a key, and reading its pages."""

from botplan.search.web.pages import fetch_document
from botplan.search.web.providers import Unavailable
from botplan.search.web.search import WebSearch

__all__ = ["Unavailable", "WebSearch", "fetch_document"]
