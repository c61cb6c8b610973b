from botplan import tool

ORDERS = {1042: "shipped", 1043: "packing"}


@tool(effects="read")
def order_status(order_id: int) -> str:
    """Look up an order."""
    return ORDERS[order_id]


@tool
def cancel_order(order_id: int) -> str:
    """Cancel an order."""
    ORDERS[order_id] = "cancelled"
    return "cancelled"
