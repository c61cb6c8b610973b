import pytest

from botplan.engines.engine import Message
from botplan.engines.template import ChatFormat, Piece
from botplan.engines.vocabulary import Vocabulary
from botplan.models.native import import_llama_cpp


@pytest.fixture(scope="module", params=["llama-spm", "phi-3", "gpt-2"])
def sample(request, public_data):
    llama = import_llama_cpp()
    options = llama.llama_model_default_params()
    options.vocab_only = True
    path = public_data / "vocab" / f"ggml-vocab-{request.param}.gguf"
    model = llama.llama_model_load_from_file(bytes(path), options)
    yield Vocabulary(model), path
    llama.llama_model_free(model)


def test_text_gets_the_reference_tokens(sample):
    vocabulary, path = sample
    texts = path.with_suffix(".gguf.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")
    expected = path.with_suffix(".gguf.out").read_text().split("\n")
    start = len(vocabulary.encode([]))
    for text, ids in zip(texts, expected, strict=True):
        assert vocabulary.encode([Piece(text, False)])[start:] == [int(i) for i in ids.split()]


def test_bos_comes_once(sample):
    vocabulary, _ = sample
    template = "{{ bos_token }}{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"
    chat = ChatFormat.from_template(template, vocabulary.spell(vocabulary.bos), "")
    tokens = vocabulary.encode(chat.pieces([Message("user", "hi")]))
    assert tokens[0] == vocabulary.bos
    assert tokens.count(vocabulary.bos) == 1


def test_markup_gets_the_tokens_that_llama_cpp_gives(sample):
    vocabulary, path = sample
    name = "<|end|>" if "phi-3" in path.name else vocabulary.spell(vocabulary.eos)
    pieces = [Piece(f"a {name}\n", True), Piece(" Hi", False), Piece(f" {name} \n", True)]
    data = "".join(piece.text for piece in pieces).encode()
    llama = import_llama_cpp()
    buffer = (llama.llama_token * 64)()
    count = llama.llama_tokenize(vocabulary._vocab, data, len(data), buffer, len(buffer), True, True)
    assert vocabulary.encode(pieces) == buffer[:count]


def test_special_spellings_in_content_stay_text(sample):
    vocabulary, _ = sample
    text = "a" + "".join(vocabulary.spell(token) for token in sorted(vocabulary.special)[:40])
    tokens = vocabulary.continuation(text)
    assert vocabulary.special.isdisjoint(tokens)
    assert b"".join(vocabulary.spellings[token] for token in tokens).decode() == text


def test_grammars_force_whole_characters(sample):
    import numpy as np

    from botplan.engines.constraints import Json
    from botplan.engines.sampling import Chance, Sampler

    vocabulary, _ = sample
    seen = set()
    for seed in range(12):
        sampler = Sampler(vocabulary, Json({"enum": ["Łódź", "🦊"]}), (), Chance(1.0, seed))
        tokens = []
        while not sampler.finished:
            tokens += sampler.forced(50) or [sampler.sample(np.zeros(len(vocabulary.spellings), np.float32))]
        seen.add(b"".join(vocabulary.spellings[t] for t in tokens if t not in vocabulary.end_tokens).decode())
    assert seen == {'"Łódź"', '"🦊"'}
