import json
import threading
from http.client import HTTPConnection

import numpy as np
import openai
import pytest

from botplan.server.embeddings import MAX_CHARACTERS


class Letters:
    """Counts a and b, in as much of a text as a small embedder reads."""

    name = "letters"

    def embed(self, texts):
        counts = np.array([[text[:1000].count(letter) for letter in "ab"] for text in texts], np.float32)
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)


def embed(served, texts, **options):
    return served.client.embeddings.create(model="any", input=texts, **options)


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}], ids=["base64", "float"])
def test_each_text_gets_its_vector_in_order(serve, options):
    served = serve(embedder=Letters())
    response = embed(served, ["aaabbbb", *["b"] * 40, "a"], **options)
    assert [item.index for item in response.data] == list(range(42))
    assert (response.data[0].embedding, response.data[-1].embedding) == (pytest.approx([0.6, 0.8]), [1, 0])
    assert (embed(served, "b", **options).data[0].embedding, response.model) == ([0, 1], "letters")


def test_all_of_a_long_text_counts(serve):
    (item,) = embed(serve(embedder=Letters()), "a " * 1500 + "b " * 2000).data
    assert item.embedding == pytest.approx([0.6, 0.8], abs=0.01)


def test_all_chunks_of_a_document_at_once_wait_their_turn_and_leave_room_for_a_chat(serve):
    """As Open WebUI sends them."""
    slow, gate = Letters(), threading.Event()
    slow.embed = lambda texts: gate.wait(60) and Letters().embed(texts)
    served = serve("Hello!", embedder=slow)
    connections = [HTTPConnection("127.0.0.1", served.port, timeout=60) for _ in range(50)]
    try:
        for number, connection in enumerate(connections):
            body = json.dumps({"input": ["ab"[number % 2]], "model": "any"})
            connection.request("POST", "/v1/embeddings", body, {"Content-Type": "application/json"})
        assert served.ask("Hi").choices[0].message.content == "Hello!"
    finally:
        gate.set()
    vectors = [json.load(connection.getresponse())["data"][0]["embedding"] for connection in connections]
    for connection in connections:
        connection.close()
    assert vectors == [[1, 0], [0, 1]] * 25


def test_bad_requests_name_the_cause(serve):
    served = serve(embedder=Letters())
    for texts, options, cause in [
        ([[9906, 1917]], {}, "check_embedding_ctx_length=False"),
        ([], {}, "at least 1 item"),
        ("", {}, "at least 1"),
        ("a" * (MAX_CHARACTERS + 1), {}, "fewer texts"),
        ("a", {"dimensions": 256}, "gives 2 dimensions"),
    ]:
        with pytest.raises(openai.BadRequestError, match=cause):
            embed(served, texts, **options)


def test_an_embedder_that_is_missing_or_does_not_load(serve):
    broken = Letters()
    broken.embed = lambda texts: None
    for embedder, cause in ((None, "no embedder"), (broken, "cannot be loaded")):
        with pytest.raises(openai.InternalServerError, match=cause):
            embed(serve(embedder=embedder), "a")
