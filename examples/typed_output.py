"""Typed values in place of text: from the model alone, and from an agent that uses a tool first.

python examples/typed_output.py [MODEL]
"""

import sys
from typing import Literal

from pydantic import BaseModel, Field

from botplan import Agent, load_model, tool


class Order(BaseModel):
    drink: Literal["coffee", "tea", "juice"]
    cups: int = Field(ge=1, le=20)


class Quote(BaseModel):
    euros: float


@tool(effects="read")
def get_price(drink: Literal["coffee", "tea", "juice"]) -> str:
    """Get the price of a drink."""
    return {"coffee": "3.2 euros", "tea": "2.5 euros", "juice": "4 euros"}[drink]


model = load_model(sys.argv[1] if len(sys.argv) > 1 else None)

order = model.generate("Write down this order: 3 cups of tea, please.", output=Order)
print(repr(order))

agent = Agent(model=model, tools=[get_price])
result = agent.run("What is the price of tea?", output=Quote)
print(repr(result.output))
