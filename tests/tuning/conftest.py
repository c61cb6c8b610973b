import json

import pytest
from click.testing import CliRunner

from botplan.cli.main import main
from botplan.tools.loader import load_tools
from botplan.tuning.recipe import Recipe
from botplan.tuning.simulating import Simulator
from botplan.tuning.trajectory import Card

SHOP = '''
from pathlib import Path

from botplan import tool


def touch():
    Path(__file__).with_name("touched").write_text("A real tool ran.")


@tool(effects="read")
def find_customer(name: str):
    """Look up a customer by name."""
    touch()


@tool(effects="read")
def order_status(order_id: int):
    """Get the status of an order."""
    touch()


@tool
def refund_customer(customer_id: str, amount: float):
    """Refund money to a customer."""
    touch()


@tool
def print_receipt(order_id: int):
    """Print a receipt. Needs the till."""
    touch()


@tool
def switch_till(on: bool):
    """Turn the till on or off."""
    touch()
'''
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.fixture(scope="session")
def shop_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.py"
    path.write_text(SHOP)
    return path


@pytest.fixture(scope="session")
def recipe(shop_file):
    return Recipe(model="smollm2-135m", tools=tuple(map(Card.of, load_tools(shop_file))))


@pytest.fixture(scope="session")
def trajectories(recipe):
    simulator = Simulator(recipe)
    return [trajectory for number in range(36) for trajectory in simulator.group(number)]


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """A two-layer Llama with random weights, whose tokens are bytes."""
    import torch
    from gguf.vocab import bytes_to_unicode
    from transformers import LlamaConfig, LlamaForCausalLM

    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 1}
    config = LlamaConfig(vocab_size=264, max_position_embeddings=4096, initializer_range=0.2, **sizes)
    LlamaForCausalLM(config).save_pretrained(folder)
    vocabulary = {token: index for index, token in enumerate([*bytes_to_unicode().values(), "hi"])}
    markup = {257: "<|im_start|>", 258: "<|im_end|>"}
    tokenizer = {
        "model": {"type": "BPE", "vocab": vocabulary, "merges": [["h", "i"]]},
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
        "added_tokens": [{"id": id, "content": text, "special": True} for id, text in markup.items()],
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "tokenizer_config.json").write_text(
        json.dumps({"eos_token": "<|im_end|>", "chat_template": TEMPLATE})
    )
    return folder


@pytest.fixture
def botplan(home):
    (home / "botplan.toml").write_text("threads = 1\n")
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
