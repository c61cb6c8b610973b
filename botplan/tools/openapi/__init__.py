"""An OpenAPI spec as tools."""

from botplan.tools.openapi.loading import openapi_tools

__all__ = ["openapi_tools"]
