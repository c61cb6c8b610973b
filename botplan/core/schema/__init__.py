"""JSON Schemas: one dialect for all that people write, validation, and short descriptions."""

from botplan.core.schema.combining import resolve
from botplan.core.schema.describing import describe
from botplan.core.schema.normalizing import SchemaWarning, normalize
from botplan.core.schema.validating import Problem, parse_json, problems

__all__ = ["Problem", "SchemaWarning", "describe", "normalize", "parse_json", "problems", "resolve"]
