"""The tools of Model Context Protocol servers. The SDK is imported only once there is a server to reach."""

from botplan.tools.mcp.toolset import McpTools, mcp_tools

__all__ = ["McpTools", "mcp_tools"]
