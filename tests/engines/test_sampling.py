from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan import BotplanError
from botplan.engines import recommended
from botplan.engines.constraints import Json
from botplan.engines.engine import Prompt
from botplan.engines.prompts import Adjustments
from botplan.engines.sampling import Chance, Sampler, softmax
from botplan.engines.vocabulary import Vocabulary

SHARES = np.array([0.05, 0.5, 0.15, 0.3], np.float32)


def drawn(banned=(), decisive=(), **cuts):
    sampler = Sampler(None, None, banned, Chance(1.0, **cuts), decisive)
    return {sampler.sample(np.log(SHARES)) for _ in range(300)}


def test_the_cuts_apply_to_what_is_allowed():
    assert drawn() == {0, 1, 2, 3}
    assert drawn(top_k=2) == drawn(top_p=0.7) == {1, 3}
    assert drawn(top_k=2, banned=[1]) == {2, 3}
    assert drawn(top_k=9, top_p=0.1, banned=[1]) == {3}


@pytest.mark.parametrize(
    ("given", "tokens"),
    [
        ({"presence_penalty": 0.6}, [1, 3, 1, 1]),
        ({"frequency_penalty": 2}, [1, 3, 2, 1]),
        ({"repeat_penalty": 2}, [1, 3, 1, 1]),
        ({"logit_bias": {1: -100, 10**6: 5}}, [3, 3, 3, 3]),
    ],
)
def test_penalties_and_biases_move_the_choice(given, tokens):
    sampler = Sampler(None, None, (), Chance(adjustments=Adjustments(**given)))
    assert [sampler.sample(np.log(SHARES)) for _ in tokens] == tokens


def test_min_p_is_a_share_of_the_likeliest_token():
    assert drawn(adjustments=Adjustments(min_p=0.5)) == {1, 3}


def test_a_decisive_token_is_not_left_to_chance():
    assert (drawn(decisive=[1]), drawn(decisive=[3])) == ({1}, {0, 1, 2})


@given(st.integers(0, 999), st.floats(0.01, 0.99))
def test_top_p_keeps_the_fewest_tokens_that_reach_it(seed, top_p):
    scores = np.random.default_rng(seed).normal(0, 3, 500).astype(np.float32)
    kept = Chance(top_p=top_p).candidates(scores)
    shares = softmax(scores)[kept]
    assert set(kept) == set(np.argsort(-scores)[: len(kept)])
    assert shares.sum() - shares.min() - 1e-5 < top_p < shares.sum() + 1e-5


@pytest.mark.parametrize("cut", [{"top_p": 0}, {"top_p": float("nan")}, {"top_k": -1}, {"top_k": "5"}])
def test_a_senseless_cut_is_refused(cut):
    with pytest.raises(BotplanError, match="must be"):
        Prompt([], **cut)


@pytest.mark.parametrize(
    ("metadata", "catalogue", "cuts"),
    [
        ({}, {}, (1, 0)),
        ({b"general.sampling.top_p": b"0.800000"}, {"top_p": 0.5, "top_k": 20}, (0.8, 20)),
        ({b"general.sampling.top_p": b"0", b"general.sampling.top_k": b"-1"}, {}, (1, 0)),
    ],
)
def test_the_files_advice_comes_before_the_catalogues(monkeypatch, metadata, catalogue, cuts):
    def read(_model, key, buffer, _size):
        buffer.value = metadata.get(key, b"")

    monkeypatch.setattr(
        recommended, "import_llama_cpp", lambda: SimpleNamespace(llama_model_meta_val_str=read)
    )
    monkeypatch.setattr(recommended, "recommended_sampling", lambda name: catalogue)
    assert recommended.recommended_cuts(None, "tiny") == cuts


def test_a_closer_that_also_ends_the_line_counts_for_the_closer():
    vocabulary = object.__new__(Vocabulary)
    vocabulary.spellings = [*(bytes([byte]) for byte in range(256)), b'"}', b'"}\n', b'",', b"<end>"]
    vocabulary.eos, vocabulary.special, vocabulary.end_tokens = 259, {259}, {259}
    vocabulary.continuation = lambda text: list(text.encode())
    schema = {"type": "object", "properties": {"a": {"type": "string"}, "b": {}}, "required": ["a"]}
    sampler = Sampler(vocabulary, Json(schema), (), Chance())
    sampler.forced(20)
    shares = np.full(260, 1e-6, np.float32)
    shares[256:259] = 0.01, 0.9, 0.09
    assert vocabulary.spellings[sampler.sample(np.log(shares))] == b'"}'
