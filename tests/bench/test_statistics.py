import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.bench.statistics import estimate_difference, estimate_rate


def test_rates_get_wilsons_interval():
    estimate = estimate_rate([1] * 81 + [0] * 182, range(263))
    assert (estimate.low, estimate.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_a_few_cases_that_agree_are_no_certainty():
    assert estimate_rate([1] * 5, range(5)).low < 0.6
    assert estimate_difference([0] * 5, range(5)).high > 0.3
    assert estimate_difference([1, 1, 1], range(3)).low < 0


@pytest.mark.parametrize("estimate", [estimate_rate, estimate_difference])
def test_variants_that_always_agree_add_no_certainty(estimate):
    values = [1, 0, 1, 1, 0, 0, 1, 1]
    once, repeated = estimate(values, range(8)), estimate(values * 8, [*range(8)] * 8)
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize(("size", "win", "loss"), [(16, 0.2, 0.2), (40, 0.25, 0.05), (40, 0.03, 0.0)])
def test_paired_intervals_cover_the_truth(size, win, loss):
    rng = random.Random(0)
    covered = 0
    for _ in range(1000):
        differences = rng.choices([1, -1, 0], [win, loss, 1 - win - loss], k=size)
        estimate = estimate_difference(differences, range(size))
        covered += estimate.low <= win - loss <= estimate.high
    assert covered >= 935


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1), st.integers(0, 3)), min_size=1))
def test_intervals_hold_their_mean_and_stay_in_range(cases):
    first, second, groups = zip(*cases, strict=True)
    rate = estimate_rate(first, groups)
    difference = estimate_difference([a - b for a, b in zip(first, second, strict=True)], groups)
    assert 0 <= rate.low <= rate.mean <= rate.high <= 1
    assert -1 <= difference.low <= difference.mean <= difference.high <= 1
