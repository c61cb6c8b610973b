version: 1
tools_from: shop.py
scenarios:
  - name: track
    request: Where is order 1042?
    milestones:
      - call: {order_status: {order_id: 1042}}
      - says: shipped
  - name: cancel
    request: Cancel my order.
    knows: [It's order 1043.]
    milestones:
      - call: {cancel_order: {order_id: 1043}}
