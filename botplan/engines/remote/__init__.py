"""An engine over any OpenAI-compatible server."""
