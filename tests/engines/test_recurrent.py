"""A real recurrent model: a tiny Mamba with random weights, whose state cannot be rewound."""

import gguf
import numpy as np
import pytest

from botplan import load_model
from botplan.engines.constraints import Choice
from botplan.engines.engine import Message, Prompt

WIDTH, INNER, STATE, RANK, KERNEL = 32, 64, 16, 4, 4
TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
SYSTEM = "You name animals when you are asked to."


@pytest.fixture(scope="module")
def mamba_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("mamba") / "mamba.gguf"
    writer = gguf.GGUFWriter(path, "mamba")
    writer.add_context_length(2048)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(0)
    writer.add_head_count(0)
    writer.add_block_count(1)
    writer.add_ssm_conv_kernel(KERNEL)
    writer.add_ssm_inner_size(INNER)
    writer.add_ssm_state_size(STATE)
    writer.add_ssm_time_step_rank(RANK)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)
    writer.add_token_scores([0.0] * len(TOKENS))
    writer.add_token_types([2, 3, 3] + [6] * 256)
    random = np.random.default_rng(0)
    shapes = {
        "token_embd.weight": (len(TOKENS), WIDTH),
        "output_norm.weight": (WIDTH,),
        "blk.0.attn_norm.weight": (WIDTH,),
        "blk.0.ssm_in.weight": (2 * INNER, WIDTH),
        "blk.0.ssm_conv1d.weight": (INNER, KERNEL),
        "blk.0.ssm_conv1d.bias": (INNER,),
        "blk.0.ssm_x.weight": (RANK + 2 * STATE, INNER),
        "blk.0.ssm_dt.weight": (INNER, RANK),
        "blk.0.ssm_dt.bias": (INNER,),
        "blk.0.ssm_d": (INNER,),
        "blk.0.ssm_out.weight": (WIDTH, INNER),
    }
    for name, shape in shapes.items():
        writer.add_tensor(name, random.normal(0, 0.5, shape).astype(np.float32))
    writer.add_tensor("blk.0.ssm_a", np.full((INNER, STATE), -0.01, np.float32))  # a long memory
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def ask(engine, request, prefill=""):
    turns = [Message("system", SYSTEM), Message("user", request)]
    options = Choice(tuple("abcdef"))
    return engine.complete(Prompt(turns, prefill, constraint=options, checkpoints=((0, len(SYSTEM)),)))


def test_a_second_request_gives_what_a_fresh_model_gives(mamba_path, tmp_path):
    engine = load_model(mamba_path)
    bird, fish = ask(engine, "name a bird"), ask(engine, "name a fish")
    fresh = ask(load_model(mamba_path, home=tmp_path / "other"), "name a fish")
    assert fish.probabilities == pytest.approx(fresh.probabilities, abs=1e-4)
    assert bird.probabilities != pytest.approx(fresh.probabilities, abs=1e-4)
    assert fish.usage.tokens_cached > len(SYSTEM)


def test_a_branch_returns_to_a_snapshot_instead_of_rereading(mamba_path, tmp_path):
    engine = load_model(mamba_path)
    ask(engine, "name a bird", "Tool:")
    ask(engine, "name a bird", "Tool: x, and a line that only the translator sees")
    trunk = ask(engine, "name a bird", "Tool: y")
    fresh = ask(load_model(mamba_path, home=tmp_path / "other"), "name a bird", "Tool: y")
    assert trunk.usage.tokens_read <= 6
    assert trunk.probabilities == pytest.approx(fresh.probabilities, abs=1e-4)
