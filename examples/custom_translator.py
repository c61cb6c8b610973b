"""A tool with its own translator: code, not the model, turns the planner's task into arguments.

python examples/custom_translator.py [MODEL]
"""

import re
import sys

from botplan import Agent, ToolError, Translation, tool

PARCELS = {"PK-20417": "out for delivery", "PK-20533": "waiting at the depot"}


def find_code(translation: Translation) -> dict[str, str]:
    """Tracking codes have one shape, so a pattern finds them faster and more surely than a model."""
    match = re.search(r"PK[- ]?(\d{5})", translation.request, re.IGNORECASE)
    if not match:
        raise ToolError("The request has no tracking code.")
    return {"code": f"PK-{match[1]}"}


@tool(effects="read", translator=find_code)
def track_parcel(code: str) -> str:
    """Track a parcel."""
    return f"Parcel {code} is {PARCELS.get(code, 'unknown')}"


agent = Agent(model=sys.argv[1] if len(sys.argv) > 1 else None, tools=[track_parcel])
result = agent.run("Track parcel pk 20417.")

for step in result.steps:
    print(step.tool, step.arguments, "->", step.observation)
print(f"{result.status}: {result.text}")
