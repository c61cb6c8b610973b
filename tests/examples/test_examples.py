"""Every example runs on a scripted model, so all that it prints is known."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from botplan.testing import Call, ScriptedEngine

EXAMPLES = Path(__file__).parents[2] / "examples"
PLAYS = {
    "custom_translator.py": (
        [Call("track_parcel"), "It is out for delivery."],
        """track_parcel {'code': 'PK-20417'} -> Parcel PK-20417 is out for delivery
answered: It is out for delivery.
""",
    ),
    "embedding.py": (
        [
            Call("count_stock", {"item": "lamps"}),
            "There are 4 lamps.",
            Call("order_stock", {"item": "lamps", "quantity": 6}),
            "I ordered 6 lamps.",
        ],
        """> How many lamps are in stock?
answered: There are 4 lamps.
> Order 6 lamps.
approval for order_stock {'item': 'lamps', 'quantity': 6}
answered: I ordered 6 lamps.
stock: {'lamp': 10, 'chair': 12}
""",
    ),
    "langchain_tool.py": (
        [Call("count_letters", {"word": "strawberry"}), "It has 10 letters."],
        "count_letters {'word': 'strawberry'} -> 10\nanswered: It has 10 letters.\n",
    ),
    "streaming.py": (
        [Call("calculate", {"expression": "17 * 23"}, "Multiply."), "It is 391."],
        """task: Multiply.
call: calculate {'expression': '17 * 23'}
observation: 391
It is 391.
answered after reading some tokens
""",
    ),
    "typed_output.py": (
        ['{"drink": "tea", "cups": 3}', Call("get_price", {"drink": "tea"}), '{"euros": 2.5}'],
        "Order(drink='tea', cups=3)\nQuote(euros=2.5)\n",
    ),
}


@pytest.mark.parametrize("name", sorted({path.name for path in EXAMPLES.glob("*.py")} - {"service.py"}))
def test_an_example_prints_what_its_model_and_tools_gave(name, monkeypatch, capsys):
    script, printed = PLAYS[name]
    engine = ScriptedEngine(*script)
    for place in ("botplan.engines.loading.load_model", "botplan.agent.agent.load_model"):
        monkeypatch.setattr(place, lambda *_, **__: engine)
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    assert re.sub(r"[1-9]\d* tokens", "some tokens", capsys.readouterr().out) == printed
