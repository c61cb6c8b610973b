import threading
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from itertools import pairwise

import pytest
from chat_server import WAIT, ChatServer, Raw, Stream, delta, error, says

from botplan.core.errors import CancelledError, ContextOverflowError, EngineError, ModelError
from botplan.core.network import retry_after
from botplan.engines.engine import Message, Prompt, Reading
from botplan.engines.remote import connection, transport

HELLO = [Message("user", "Hello")]


@pytest.fixture
def keyed(server, connect, monkeypatch):
    monkeypatch.setenv("BOTPLAN_API_URL", server.url)
    monkeypatch.setenv("BOTPLAN_API_KEY", "key-a, key-b,key-c,")
    return connect()


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(connection.ServerConnection, "_pause", lambda _, seconds, stop: taken.append(seconds))
    return taken


def test_keys_rotate_a_limited_one_rests_and_a_refused_one_is_dropped(server, keyed):
    server.respond = lambda body: "Hi."
    server.play("Hi.", "Hi.", "Hi.", error(429, "slow down", {"Retry-After": "50"}), error(401, "no"))
    for _ in range(6):
        assert keyed.generate("Hello") == "Hi."
    assert "".join(key[-1] for key in server.keys) == "bcabcaaa"


def test_when_all_keys_rest_the_first_to_wake_is_awaited(server, keyed, pauses):
    server.play(*(error(429, "slow down", {"Retry-After": seconds}) for seconds in ("50", "20", "40")), "Hi.")
    assert keyed.generate("Hello") == "Hi."
    assert server.keys[-1] == server.keys[1]
    assert 0 < pauses[-1] <= 20


def test_a_long_rest_is_reported_rather_than_waited_out(server, ask):
    server.play(error(429, "slow down", {"Retry-After": "3600"}))
    with pytest.raises(EngineError, match=r"no request for the next 3,\d+ s"):
        ask()


def test_retry_after_is_a_number_or_a_date():
    assert retry_after({"retry-after": "2.5"}) == retry_after({"retry-after-ms": "2500"}) == 2.5
    assert retry_after({"retry-after": formatdate(0, usegmt=True)}) == 0
    assert [retry_after({"retry-after": text}) for text in ("", "soon", "nan", "inf")] == [None] * 4


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (error(401, "Incorrect key key-a key-b key-c"), "was refused .* BOTPLAN_API_KEY"),
        (error(429, "key-a key-b key-c: pay", code="insufficient_quota"), "no quota left"),
        (error(400, "key-a key-b key-c \x1b[2J is odd"), r"\[secret\] \\x1b\[2J is odd"),
    ],
)
def test_errors_hold_no_key(server, keyed, fault, message):
    server.respond = lambda body: fault
    with pytest.raises(EngineError, match=message) as caught:
        keyed.generate("Hello")
    assert "key-" not in str(caught.value)
    assert caught.value.__cause__ is None
    assert len(server.keys) <= 3


def test_no_redirect_is_followed(server, keyed):
    other = ChatServer()
    server.play(Raw("", 307, {"Location": f"{other.url}/chat/completions"}))
    with pytest.raises(EngineError, match="no redirect is followed"):
        keyed.generate("Hello")
    other.stop()
    assert not other.paths


PASSING = [
    error(503, "Loading model"),
    Raw("<html>Bad gateway</html>", 502),
    Raw({"error": "the model crashed"}),
    Raw({"choices": []}),
    Raw({"choices": [{"message": None}], "usage": 7}),
    Raw("<html>Sign in</html>"),
    Raw(""),
    Stream([delta(role="assistant")]),
    Stream(['{"choices": [{"del']),
    Stream([b'error: {"message": "slot failed"}\n\n']),
    Stream([{"error": {"message": "upstream failed", "code": 502}}]),
]


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried_also_under_status_200(server, ask, fault):
    server.play(fault, "Hi.")
    assert ask().text == "Hi."


def test_retries_back_off_and_end(server, ask, pauses):
    server.respond = lambda body: error(500, "out of memory")
    with pytest.raises(EngineError, match="status 500: out of memory"):
        ask()
    assert len(server.bodies) == connection.ATTEMPTS
    assert all(later > 1.5 * earlier for earlier, later in pairwise(pauses))


def test_text_that_was_streamed_is_never_repeated(server, ask):
    server.play(Stream([delta(content="Half of")]), "Half of it.")
    with pytest.raises(EngineError, match="broke off"):
        ask()
    assert len(server.bodies) == 1


@pytest.mark.parametrize(
    "fault",
    [
        error(400, "too many", type="exceed_context_size_error", n_prompt_tokens=5000, n_ctx=4096),
        error(400, "Your messages are long.", code="context_length_exceeded"),
        Raw({"object": "error", "message": "This model's maximum context length is 4096 tokens."}, 400),
        Raw({"error": "Trying to keep the first 5000 tokens when context the overflows."}),
        Stream([{"error": {"message": "Context size has been exceeded."}}]),
    ],
)
def test_overflow_is_recognised(server, ask, fault):
    server.play(fault)
    with pytest.raises(ContextOverflowError, match="context_size"):
        ask()


def test_a_token_limit_that_reaches_past_the_window_is_left_out_for_that_request(server, ask):
    words = "maximum context length is 4096. You requested 4200 (3944 in the messages, 256 in the completion)"
    server.play(error(400, words), "Hi.", "Hi.")
    assert ask().text == ask().text == "Hi."
    assert ["max_tokens" in body for body in server.bodies] == [True, False, True]


def test_silent_truncation_shows_in_the_usage(server, ask):
    cached = {"prompt_tokens": 3010, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 3000}}
    server.play(says("Hi.", usage=cached), says("Hi.", usage={"prompt_tokens": 2048}))
    usage = ask("word " * 3000).usage
    assert (usage.tokens_read, usage.tokens_cached, usage.tokens_generated) == (10, 3000, 2)
    with pytest.raises(ContextOverflowError, match="cut it to 2,048 tokens"):
        ask("word " * 3000)


def test_parameters_that_a_server_rejects_are_given_up_once(server, engine):
    complaints = {
        "max_tokens": "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
        "stop": "Invalid 'stop': array too long.",
        "stream_options": "Unknown parameter: 'stream_options'.",
        "stream": "Your organization must be verified to stream this model.",
    }

    def respond(body):
        if body["messages"][0]["role"] == "system":
            return error(500, "Jinja Exception: System role not supported")
        faults = [error(400, words) for name, words in complaints.items() if name in body]
        return faults[0] if faults else Raw({"choices": [{"message": {"content": "One. Two; three"}}]})

    server.respond = respond
    prompt = Prompt([Message("system", "Be brief."), *HELLO], stop=tuple("abcd;"))
    assert engine.complete(prompt).text == engine.complete(prompt).text == "One. Two"
    assert len(server.bodies) == 8
    assert len(server.bodies[0]["stop"]) == 4
    assert server.bodies[-1] == {
        "model": "tiny",
        "messages": [{"role": "user", "content": "Be brief.\n\nHello"}],
        "max_completion_tokens": 256,
    }


def test_a_parameter_is_not_given_up_for_a_fault_that_was_not_its_own(server, ask):
    server.respond = lambda body: error(400, f"This text is not allowed: {body}")
    with pytest.raises(EngineError, match="not allowed"):
        ask()
    server.play("Hi.")
    ask()
    assert server.bodies[-1] == server.bodies[0]


@pytest.mark.parametrize("reply", [WAIT, Stream([delta(content="One"), WAIT])])
def test_cancelling_drops_the_connection_even_before_the_first_byte(server, ask, reply):
    server.play(reply, "Hi.")
    with pytest.raises(CancelledError):
        ask(should_stop=server.waiting.is_set)
    assert server.abandoned.wait(30)
    assert ask().text == "Hi."


def test_cancelling_ends_a_rest(server, ask):
    server.play(error(429, "slow down", {"Retry-After": "59"}))
    checks = iter(range(20))
    with pytest.raises(CancelledError):
        ask(should_stop=lambda: bool(server.bodies) and next(checks, None) is None)


def test_text_arrives_before_the_reply_ends_and_leaving_stops_the_server(server, engine):
    progress = {"prompt_progress": {"total": 90, "cache": 10, "processed": 30}}
    server.play(Stream([b": keep alive\n\n", progress, delta(content="One\u2028"), WAIT]))
    stream = engine.stream(Prompt(HELLO))
    assert [next(stream), next(stream)] == [Reading(20, 80), "One\u2028"]
    stream.close()
    assert server.abandoned.wait(30)


def test_a_silent_server_times_out_and_an_endless_one_is_cut(server, connect, home, monkeypatch):
    server.play(Stream([delta(content="la " * 50), WAIT]), Raw("x" * 2000), WAIT)
    engine = connect()
    assert engine.complete(Prompt(HELLO, max_tokens=1)).finish == "length"
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 1000)
    with pytest.raises(EngineError, match="more than 1,000 bytes"):
        engine.generate("Hello")
    (home / "botplan.toml").write_text(f'[[remote]]\nurl = "{server.url}"\ntimeout_seconds = 2')
    with pytest.raises(EngineError, match="raise timeout_seconds"):
        connect().generate("Hello")


def test_threads_run_side_by_side_and_get_their_own_replies(server, engine):
    together = threading.Barrier(8, timeout=30)
    server.respond = lambda body: [together.wait(), body["messages"][-1]["content"]][1]
    texts = [f"Request {number}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(engine.generate, texts)) == texts
    engine.close()
    with pytest.raises(ModelError, match="was closed"):
        engine.generate("Hello")
