"""Teaching a small model to plan for an application's tools: `botplan tune`."""
