"""Following a run as it happens, through its events.

python examples/streaming.py [MODEL]
"""

import sys

from botplan import Agent
from botplan.events import Calling, Finished, Observed, Planned, TextDelta
from botplan.tools.builtin import calculate

agent = Agent(model=sys.argv[1] if len(sys.argv) > 1 else None, tools=[calculate])

for event in agent.stream("Calculate 17 * 23."):
    match event:
        case Planned(task=task):
            print("task:", task)
        case Calling(tool=tool, arguments=arguments):
            print("call:", tool, arguments)
        case Observed(step=step):
            print("observation:", step.observation)
        case TextDelta(text=text):
            print(text, end="", flush=True)
        case Finished(result=result):
            print(f"\n{result.status} after reading {result.usage.tokens_read} tokens")
