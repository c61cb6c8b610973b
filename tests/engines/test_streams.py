from hypothesis import given
from hypothesis import strategies as st

from botplan.engines.prefix_cache import shared_length
from botplan.engines.sampling import TextStream


@given(st.text("ab\n:é🦊", max_size=30), st.integers(1, 5))
def test_text_streams_in_whole_characters_up_to_the_stop(text, size):
    stream, data, pieces = TextStream(["\na:"]), text.encode(), []
    for start in range(0, len(data), size):
        if not stream.stopped:
            pieces.append(stream.add(data[start : start + size]))
    if not stream.stopped:
        pieces.append(stream.flush())
    assert "".join(pieces) == stream.text == text.partition("\na:")[0]


@given(*[st.lists(st.integers(0, 2), max_size=12)] * 2)
def test_the_shared_length_ends_at_the_first_difference(first, second):
    length = shared_length(first, second)
    assert first[:length] == second[:length]
    assert length == min(len(first), len(second)) or first[length] != second[length]
