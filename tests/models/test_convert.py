import json

import gguf
import numpy as np
import pytest

from botplan.core.errors import ModelError
from botplan.core.home import Home
from botplan.models.convert import explaining_faults
from botplan.models.info import read_info
from botplan.models.native import import_llama_cpp
from botplan.models.resolve import resolve_model

TOKENS = list(range(3, 250, 5))
FREQUENCIES = 10000.0 ** (-np.arange(0, 64, 2) / 64)


def load(path, **options):
    return import_llama_cpp().Llama(
        str(path), n_ctx=128, n_threads=1, n_threads_batch=1, verbose=False, **options
    )


def field(path, key):
    return gguf.GGUFReader(path).fields[key].contents()


def reference_logits(weights, frequencies):
    """The last position's logits, by Llama's equations in transformers' layout."""

    def weight(name):
        return weights[f"model.layers.0.{name}.weight"]

    def norm(x, scale):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6) * scale

    def rotate(x):
        angles = np.arange(len(x))[:, None, None] * frequencies
        first, second = np.split(x, 2, -1)
        cos, sin = np.cos(angles), np.sin(angles)
        return np.concatenate([first * cos - second * sin, second * cos + first * sin], -1)

    embeddings = weights["model.embed_tokens.weight"]
    x = embeddings[TOKENS]
    normed = norm(x, weight("input_layernorm"))
    q, k, v = ((normed @ weight(f"self_attn.{name}_proj").T).reshape(len(x), -1, 64) for name in "qkv")
    scores = np.exp(np.einsum("hd,thd->ht", rotate(q)[-1], rotate(k).repeat(2, 1)) / 8)
    attended = np.einsum("ht,thd->hd", scores / scores.sum(-1, keepdims=True), v.repeat(2, 1))
    x = x[-1] + weight("self_attn.o_proj") @ attended.ravel()
    normed = norm(x, weight("post_attention_layernorm"))
    gate = weight("mlp.gate_proj") @ normed
    x = x + weight("mlp.down_proj") @ (gate / (1 + np.exp(-gate)) * (weight("mlp.up_proj") @ normed))
    return weights.get("lm_head.weight", embeddings) @ norm(x, weights["model.norm.weight"])


def assert_same_logits(path, weights, frequencies=FREQUENCIES, tolerance=0.03):
    model = load(path, logits_all=True)
    model.eval(TOKENS)
    np.testing.assert_allclose(
        model.scores[len(TOKENS) - 1], reference_logits(weights, frequencies), atol=tolerance
    )


@pytest.mark.parametrize(
    ("shards", "dtype", "tolerance"), [(1, "F32", 0.03), (3, "F16", 0.03), (2, "BF16", 0.2)]
)
def test_logits_survive_conversion(checkpoint, converted, shards, dtype, tolerance):
    assert_same_logits(converted(checkpoint.files(shards, dtype)), checkpoint.weights, tolerance=tolerance)


def test_untied_embeddings_survive_conversion(checkpoint, converted):
    checkpoint.config["tie_word_embeddings"] = False
    checkpoint.weights["lm_head.weight"] = checkpoint.weights["model.embed_tokens.weight"][::-1].copy()
    assert_same_logits(converted(checkpoint.files()), checkpoint.weights)


@pytest.mark.parametrize(
    ("settings", "frequencies"),
    [
        ({"rope_scaling": {"type": "linear", "factor": 4.0}}, FREQUENCIES / 4),
        ({"rope_parameters": {"rope_type": "default", "rope_theta": 100.0}}, FREQUENCIES**0.5),
        (
            {
                "rope_scaling": {
                    "rope_type": "llama3",
                    "factor": 8.0,
                    "low_freq_factor": 1.0,
                    "high_freq_factor": 4.0,
                    "original_max_position_embeddings": 64,
                }
            },
            FREQUENCIES * np.interp(64 * FREQUENCIES / (2 * np.pi), [1, 4], [1 / 8, 1]),
        ),
    ],
)
def test_rope_settings_survive_conversion(checkpoint, converted, settings, frequencies):
    checkpoint.config |= settings
    assert_same_logits(converted(checkpoint.files()), checkpoint.weights, frequencies)


GRANITE = {
    "attention_multiplier": 0.1,
    "embedding_multiplier": 12.0,
    "residual_multiplier": 0.22,
    "logits_scaling": 2.0,
}


@pytest.mark.parametrize(("kind", "settings"), [("granite", GRANITE), ("smollm3", {})])
def test_logits_agree_with_transformers(checkpoint, converted, tmp_path, kind, settings):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    sizes = {key: value for key, value in checkpoint.config.items() if key != "architectures"}
    sizes |= {"num_hidden_layers": 4, "initializer_range": 0.05}  # SmolLM3's fourth layer has no rope
    sizes |= {"pad_token_id": 0, "bos_token_id": 257, "eos_token_id": 258}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **sizes, **settings)
    reference = transformers.AutoModelForCausalLM.from_config(config).eval()
    reference.save_pretrained(tmp_path / kind)
    saved = {path.name: path.read_bytes() for path in (tmp_path / kind).iterdir()}
    path = converted(checkpoint.files() | saved)
    model = load(path, logits_all=True)
    model.eval(TOKENS)
    expected = reference(torch.tensor([TOKENS])).logits[0].detach().numpy()
    assert read_info(path).architecture == kind
    np.testing.assert_allclose(model.scores[: len(TOKENS)], expected, atol=0.01)


def test_the_publishers_sampling_values_are_kept(checkpoint, converted):
    def kept(**generation):
        path = converted(checkpoint.files() | {"generation_config.json": json.dumps(generation).encode()})
        fields = gguf.GGUFReader(path).fields
        return {key.split(".")[2]: fields[key].contents() for key in fields if ".sampling." in key}

    assert kept(temperature=1, top_p=0.5, top_k=20) == {"temp": 1, "top_p": 0.5, "top_k": 20}
    assert kept(temperature="warm", top_p=7, top_k=-1) == kept() == {}


def test_byte_level_tokens_and_every_end_token(checkpoint, converted):
    path = converted(checkpoint.files() | {"generation_config.json": b'{"eos_token_id": [258, 5]}'})
    assert load(path, vocab_only=True).tokenize(b"<|im_start|>hi!", special=True) == [257, 256, 0]
    assert (field(path, "tokenizer.ggml.eos_token_id"), field(path, "tokenizer.ggml.eot_token_id")) == (
        258,
        5,
    )


def use_pieces(checkpoint, pieces, merges):
    checkpoint.config["vocab_size"] = len(pieces)
    checkpoint.settings = {"bos_token": {"content": "<s>"}, "eos_token": "</s>", "add_bos_token": True}
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    checkpoint.tokenizer = {
        "model": {"byte_fallback": True, "unk_token": "<unk>", "vocab": vocabulary, "merges": merges},
        "normalizer": {"type": "Sequence", "normalizers": [{"type": "Prepend"}]},
        "added_tokens": [{"id": index, "content": pieces[index], "special": True} for index in range(3)],
    }


def test_sentencepiece_follows_merge_order_and_falls_back_to_bytes(checkpoint, converted):
    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{n:02X}>" for n in range(256)), "▁", "a", "b", "c", "ab", "bc"]
    use_pieces(checkpoint, pieces, ["b c", "a b"])
    ids = load(converted(checkpoint.files()), vocab_only=True).tokenize("abcé".encode())
    assert [pieces[index] for index in ids] == ["<s>", "▁", "a", "bc", "<0xC3>", "<0xA9>"]


def test_llamas_own_vocabulary_gives_the_published_ids(checkpoint, converted, public_data):
    source = public_data / "vocab" / "ggml-vocab-llama-spm.gguf"
    llama_cpp, original = import_llama_cpp(), load(source, vocab_only=True)
    vocabulary = llama_cpp.llama_model_get_vocab(original.model)
    pieces = [llama_cpp.llama_vocab_get_text(vocabulary, index).decode() for index in range(32000)]
    scores = {piece: llama_cpp.llama_vocab_get_score(vocabulary, index) for index, piece in enumerate(pieces)}
    splits = [[p[:n], p[n:]] for p in sorted(pieces, key=lambda p: -scores[p]) for n in range(1, len(p))]
    use_pieces(checkpoint, pieces, [pair for pair in splits if pair[0] in scores and pair[1] in scores])
    model = load(converted(checkpoint.files()), vocab_only=True)
    texts = source.with_suffix(".gguf.inp").read_bytes().split(b"\n__ggml_vocab_test__\n")[:-1]
    expected = [
        list(map(int, line.split())) for line in source.with_suffix(".gguf.out").read_text().splitlines()
    ]
    assert [model.tokenize(text, add_bos=False) for text in texts] == expected


def test_where_the_chat_template_comes_from(checkpoint, converted):
    def template(**more):
        return read_info(converted(checkpoint.files() | more)).chat_template

    assert template(**{"chat_template.jinja": "\ufeffa\r\nü".encode()}) == "a\nü"
    checkpoint.settings["chat_template"] = [{"name": n, "template": n} for n in ("tool_use", "default")]
    assert template() == "default"
    del checkpoint.settings["chat_template"]
    assert template(**{"chat_template.json": b'{"chat_template": "apart"}'}) == "apart"
    assert template() is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c.config.update(architectures=["GPT2LMHeadModel"]), "GPT2LMHeadModel"),
        (lambda c: c.config.update(architectures=["SmolLM3ForCausalLM"], no_rope_layers=[0]), "every fourth"),
        (lambda c: c.config.update(quantization_config={"bits": 4}), "already quantized"),
        (lambda c: c.config.update(rope_scaling={"type": "longrope"}), "longrope"),
        (lambda c: c.config.update(tie_word_embeddings=False), "lack output"),
        (lambda c: c.config.update(vocab_size=10), "259 tokens"),
        (lambda c: c.config.update(vocab_size=10**12), "limit"),
        (lambda c: c.config.update(num_hidden_layers=10**9), "layers"),
        (lambda c: c.config.pop("hidden_size"), "hidden_size"),
        (lambda c: c.config.update(intermediate_size="256"), "intermediate_size in config.json"),
        (lambda c: c.tokenizer.update(pre_tokenizer={"type": "Whitespace"}), "splits text"),
        (lambda c: c.tokenizer["model"].update(type="Unigram"), "Unigram"),
        (lambda c: c.weights.pop("model.layers.0.mlp.up_proj.weight"), "lack blk.0.ffn_up"),
        (lambda c: c.weights.update(extra=np.ones(2, "f4")), "unexpected tensor, extra"),
    ],
)
def test_what_cannot_be_converted_is_named(checkpoint, converted, change, message):
    change(checkpoint)
    with pytest.raises(ModelError, match=f"Cannot convert tiny: .*{message}"), explaining_faults("tiny"):
        converted(checkpoint.files())


@pytest.mark.filterwarnings("ignore:overflow")
def test_damaged_weights_are_refused(checkpoint, converted):
    files = checkpoint.files()
    index = json.dumps({"weight_map": {"a": "../elsewhere.safetensors"}}).encode()
    checkpoint.weights["model.embed_tokens.weight"][0, 0] = 1e6
    for change, message in [
        ({"model.safetensors": files["model.safetensors"][:-1]}, "cut short"),
        ({"model.safetensors": b"<html>"}, "not a safetensors file"),
        ({"model.safetensors.index.json": index}, "not a safetensors file beside it"),
        ({"config.json": b"[" * 100_000}, "not valid JSON"),
        (checkpoint.files(dtype="F8_E4M3"), "stored as F8_E4M3"),
        (checkpoint.files(), "too large for 16-bit"),
    ]:
        with pytest.raises(ModelError, match=message):
            converted(files | change)


@pytest.mark.model
def test_a_real_model_from_its_safetensors(home):
    path = resolve_model("smollm2-135m", Home(home)).path
    model = load(path)
    assert read_info(path).quantization == "q8_0"
    assert model.tokenize(b"The capital of France is") == [504, 3575, 282, 4649, 314]  # as in transformers
    assert model("The capital of France is", max_tokens=1, temperature=0)["choices"][0]["text"] == " Paris"
