from collections import Counter
from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from botplan.bench.sampling import in_running_order, sample
from botplan.bench.suite import Item

MIXES = [("a",)] * 20 + [("a", "b")] * 10 + [("b", "c")] * 5 + [("d",)] * 5
ITEMS = [
    Item(f"{group}/{variant}", "", str(group), categories, variant, tools=(str(group % 3),))
    for group, categories in enumerate(MIXES)
    for variant in "wxyz"
]


@given(st.integers(1, 40), st.integers(0, 99))
def test_a_sample_is_a_balanced_prefix_of_distinct_scenarios(limit, seed):
    chosen = sample(ITEMS, limit, seed)
    assert chosen == sample(ITEMS[::-1], limit + 7, seed)[:limit]
    assert len({item.group for item in chosen}) == limit
    variants = Counter(item.variant for item in chosen)
    assert all(abs(variants[variant] - limit / 4) < 1 for variant in "wxyz")
    for category in "abcd":
        share = sum(category in mix for mix in MIXES) / len(MIXES)
        assert abs(sum(category in item.categories for item in chosen) - share * limit) <= 1


def test_the_seed_changes_the_sample_and_no_limit_gives_every_case():
    assert set(sample(ITEMS, 10, 0)) != set(sample(ITEMS, 10, 1))
    assert Counter(sample(ITEMS, None, 0)) == Counter(sample(ITEMS, 9999, 0)) == Counter(ITEMS)


def test_cases_with_the_same_tools_run_back_to_back():
    ordered = in_running_order(sample(ITEMS, 30, 0))
    offers = [(item.variant, item.tools) for item in ordered]
    assert len(list(groupby(offers))) == len(set(offers)) < 30
