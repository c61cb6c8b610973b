"""An assistant inside an application: its own functions as tools, a chat, and approval.

python examples/embedding.py [MODEL]
"""

import sys

from botplan import Agent, ToolError, tool

stock = {"lamp": 4, "chair": 12}


@tool(effects="read")
def count_stock(item: str) -> str:
    """Count how many of an item are in stock."""
    name = known(item)
    return f"{stock[name]} {name}s in stock"


@tool(effects="write", confirm=True)
def order_stock(item: str, quantity: int) -> str:
    """Order more of an item."""
    name = known(item)
    stock[name] += quantity
    return f"Ordered {quantity} {name}s"


def known(item: str) -> str:
    name = item.lower().removesuffix("s")
    if name not in stock:
        raise ToolError(f"No such item. The items are: {', '.join(stock)}.")  # the model gets to try again
    return name


agent = Agent(model=sys.argv[1] if len(sys.argv) > 1 else None, tools=[count_stock, order_stock])
chat = agent.chat()

for request in ["How many lamps are in stock?", "Order 6 lamps."]:
    print(">", request)
    result = chat.send(request)
    while chat.pending:  # an application would ask its user here
        print("approval for", chat.pending.tool, chat.pending.arguments)
        result = chat.approve(0 < chat.pending.arguments["quantity"] <= 10)
    print(f"{result.status}: {result.text}")

print("stock:", stock)
