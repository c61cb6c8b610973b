import json

import pytest

from botplan import load_model
from botplan.core.home import Home
from botplan.engines.engine import Message, Prompt
from botplan.models.catalogue import CATALOGUE
from botplan.models.install import install_weights
from botplan.models.progress import StderrProgress
from botplan.models.store import ModelStore
from botplan.tuning.packing import ROOT, Pack
from botplan.tuning.records import read_records

pytestmark = pytest.mark.model


@pytest.fixture
def weights(model_path, home):
    """Kept beside the test model, and linked with it into this test's home."""
    entry, kept = CATALOGUE["smollm2-135m"], ModelStore(Home(model_path.parents[1]))
    folder, link = install_weights(entry, kept, StderrProgress()), ModelStore(Home(home)).weights(entry)
    link.parent.mkdir(parents=True)
    link.symlink_to(folder)
    (home / "models" / model_path.name).symlink_to(model_path)
    return folder


def test_all_stages_run_on_a_real_model(botplan, home, shop_file, weights):
    from transformers import AutoTokenizer

    options = ("--requests", 12, "--max-steps", 2, "--cases", 1)
    result = botplan("tune", "shop", "--model", "smollm2-135m", "--tools", shop_file, *options)
    assert result.exit_code == 0, result.output
    assert "| smollm2-135m:q8_0 |" in result.stdout and "| shop " in result.stdout
    assert not shop_file.with_name("touched").exists()

    # Another trainer, with the model's own template and tokenizer, gets the very tokens of our packs,
    # and those are what llama.cpp reads.
    tokenizer, planner, folder = (
        AutoTokenizer.from_pretrained(weights),
        load_model("shop"),
        home / "tuning/shop",
    )
    assert planner.is_tuned
    taught = set()
    for pack in read_records(folder / "packs.jsonl", Pack):
        paths = {ROOT: ()}
        for place, (token, parent) in enumerate(zip(pack.tokens, pack.parents, strict=True)):
            paths[place] = (*paths[parent], token)
        taught |= {paths[place] for place in pack.targets}
    for line in (folder / "train.jsonl").read_text().splitlines():
        *messages, turn = json.loads(line)["messages"]
        text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        theirs = tokenizer(text + turn["content"], add_special_tokens=False)["input_ids"]
        ours, _ = planner.tokens_of(Prompt([Message(**message) for message in messages], turn["content"]), "")
        assert ours == theirs and tuple(ours) in taught
    planner.close()
