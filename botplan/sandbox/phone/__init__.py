"""The built-in world: a phone, its tools, and fixtures in place of live services."""

from botplan.sandbox.phone import clock, online, records, settings
from botplan.sandbox.toolkit import Toolkit

_GROUPS = (
    settings.switches,
    records.contacts,
    records.messages,
    records.reminders,
    clock.utilities,
    online.services,
)
PHONE_TOOLS: Toolkit = {tool.name: tool for group in _GROUPS for tool in group.tools}
