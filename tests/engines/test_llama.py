import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from botplan import load_model
from botplan.core.errors import CancelledError, ContextOverflowError, ModelError
from botplan.engines.constraints import Choice, Json
from botplan.engines.engine import Message, Prompt, Reading

pytestmark = pytest.mark.model

FIXED = "You answer questions about geography, in as few words as you can. " * 6
CITIES = Choice((" Paris", " Rome", " Oslo"))


def capital(country, system=FIXED, **options):
    return Prompt(
        [Message("system", system), Message("user", f"What is the capital of {country}?")],
        prefill=f"The capital of {country} is",
        checkpoints=((0, len(system)),),
        **{"constraint": CITIES, **options},
    )


def cached_files(home):
    return sorted(home.glob("cache/prefixes/*/*.kv"))


def test_one_candidate_leaves_nothing_to_chance(model):
    def story(**options):
        return model.generate("Tell a story.", max_tokens=8, **options)

    assert story(temperature=2, top_k=1) == story(temperature=2, top_p=1e-6) == story()
    assert story(temperature=2, top_k=0, top_p=1) != story()


def test_a_choice_comes_with_probabilities(model):
    completion = model.complete(capital("France"))
    assert completion.text == " Paris"
    assert completion.probabilities[" Paris"] > 0.8
    assert sum(completion.probabilities.values()) == pytest.approx(1)


def test_an_option_that_begins_another_can_lose_to_it(model):
    assert model.complete(capital("India", constraint=Choice((" New", " New Delhi")))).text == " New Delhi"


def test_a_growing_transcript_is_never_reread(model):
    first = capital("Italy", constraint=None, max_tokens=12)
    answer = model.complete(first)
    turns = [*first.messages, Message("assistant", first.prefill + answer.text), Message("user", "Thanks.")]
    second = model.complete(Prompt(turns, max_tokens=1))
    assert second.usage.tokens_cached >= answer.usage.tokens_read + answer.usage.tokens_cached
    assert second.usage.tokens_read <= 15


def test_switching_between_conversations_restores_each(model):
    before = model.complete(capital("France", system="Be brief. " * 20))
    model.complete(capital("Norway", system="Be thorough. " * 20))
    after = model.complete(capital("France", system="Be brief. " * 20))
    assert after.usage.tokens_read == 1
    assert after.probabilities == pytest.approx(before.probabilities, abs=0.02)


def test_fixed_text_survives_a_restart_and_damage(model_path, home):
    def fresh_run():
        engine = load_model(model_path, context_size=512)
        try:
            return engine.complete(capital("Italy"))
        finally:
            engine.close()

    cold, warm = fresh_run(), fresh_run()
    assert cold.usage.tokens_cached == 0
    assert warm.usage.tokens_read < 30 < warm.usage.tokens_cached
    assert warm.probabilities == pytest.approx(cold.probabilities, abs=0.02)

    (file,) = cached_files(home)
    whole = file.read_bytes()
    for damaged in (whole[:-999] + b"\xff" * 999, whole[:1000], whole[:40] + b"\x07" + whole[41:], b""):
        file.write_bytes(damaged)
        again = fresh_run()
        assert (again.text, again.usage.tokens_cached) == (" Rome", 0)
        assert file.stat().st_size == len(whole)


def test_the_disk_cache_keeps_to_its_budget(model_path, home):
    (home / "botplan.toml").write_text("disk_cache_mb = 3")
    engine = load_model(model_path, context_size=512)
    for word in ("red", "green", "blue", "grey"):
        engine.complete(capital("Italy", system=f"{word} " * 50))
    assert 1 << 20 < sum(file.stat().st_size for file in cached_files(home)) <= 3 << 20


def test_a_cache_that_cannot_be_written_costs_only_time(model_path, home):
    (home / "cache").write_text("a file where the folder should be")
    assert load_model(model_path, context_size=512).complete(capital("Italy")).text == " Rome"


def test_forced_tokens_are_fed_in_batches(model, monkeypatch):
    schema = {"type": "object", "properties": {"the_weather_is_warm_today": {"type": "boolean"}}}
    schema["required"] = list(schema["properties"])
    decodes = []
    decode = model._context.decode
    monkeypatch.setattr(model._context, "decode", lambda *call: decodes.append(call) or decode(*call))
    completion = model.complete(Prompt([Message("user", "Warm?")], constraint=Json(schema)))
    assert completion.usage.tokens_generated >= 10
    assert len(decodes) <= 3


def test_thinking_is_bounded_and_then_constrained(model):
    schema = {"type": "object", "properties": {"even": {"type": "boolean"}}, "required": ["even"]}
    with pytest.warns(UserWarning, match="not made for thinking"):
        assert model.generate("Is 14 even?", schema, think_tokens=12) in ({"even": True}, {"even": False})
        thought = model.complete(
            Prompt([Message("user", "Is 14 even?")], constraint=Json(schema), think_tokens=12)
        )
    assert thought.text.startswith('{"even": ')
    assert 6 < thought.usage.tokens_generated <= 12 + 8


def test_reading_stops_within_a_batch_and_the_next_run_is_right(model):
    stop, seen = threading.Event(), []
    long = Prompt([Message("user", "word " * 3000)], should_stop=stop.is_set)
    with pytest.raises(CancelledError):
        for item in model.stream(long):
            seen.append(item)
            stop.set()
    assert [type(item) for item in seen] == [Reading]
    assert model.complete(capital("France")).text == " Paris"


def test_threads_share_a_model(model):
    with ThreadPoolExecutor(3) as pool:
        texts = list(pool.map(lambda c: model.complete(capital(c)).text, ["France", "Italy", "Norway"] * 2))
    assert texts == [" Paris", " Rome", " Oslo"] * 2


def test_a_paused_stream_does_not_block_the_model(model):
    prompt = Prompt([Message("user", "Count to ten.")], prefill="1, 2, 3,", max_tokens=9)
    expected = model.complete(prompt).text
    stream = model.stream(prompt)
    start = next(item for item in stream if isinstance(item, str))
    assert model.complete(capital("Italy")).text == " Rome"
    assert start + "".join(item for item in stream if isinstance(item, str)) == expected


@pytest.mark.parametrize("words", [10_000, 5_000_000])
def test_an_overlong_prompt_is_refused(model, words):
    with pytest.raises(ContextOverflowError, match="context_size"):
        model.generate("word " * words)


def test_a_closed_model_says_so(model_path):
    engine = load_model(model_path, context_size=256)
    engine.close()
    with pytest.raises(ModelError, match="closed"):
        engine.generate("hi")
