import json
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diam_arena.errors import InputError
from diam_arena.results.ratings import Sprt
from diam_arena.results.ratings.sprt import log_likelihood_ratio
from tests.results.ratings.simulation import expected, game, pair, sprt_errors

VECTORS = json.loads((Path(__file__).parents[2] / "data" / "statistics.json").read_text())


@pytest.mark.parametrize("case", VECTORS["logistic_sprt_llr"])
def test_the_known_ratios(case):
    assert round(log_likelihood_ratio(case["pairs"], case["elo0"], case["elo1"]), 2) == case["llr"]


def test_pairs_of_games_are_counted_by_their_score():
    test, counts = Sprt(0, 10), [1, 1, 2, 4, 32]
    points = [halves / 2 for halves, number in enumerate(counts) for _ in range(number)]
    for opening, scored in enumerate(points):
        test.add(*pair("a", "b", scored, opening))
    assert test.llr == log_likelihood_ratio(counts, 0, 10)
    assert test.passed is None


@pytest.mark.parametrize(("points", "passed", "needed"), [(2, True, 12), (0, False, 9)])
def test_a_clean_sweep_takes_as_long_as_tossing_a_coin_would(points, passed, needed):
    odds = expected(100) / 0.5 if passed else 0.5 / expected(-100)
    assert math.ceil(math.log(19) / math.log(odds)) == needed
    test = Sprt(0, 100)
    for opening in range(needed):
        assert test.passed is None
        test.add(*pair("a", "b", points, opening))
    assert test.passed is passed


@given(
    st.lists(st.integers(0, 10**6), min_size=5, max_size=5), st.integers(-2000, 1999), st.integers(1, 4000)
)
def test_the_ratio_is_finite_and_the_same_from_the_other_side(counts, elo0, gap):
    elo1 = min(elo0 + gap, 2000)
    ratio = log_likelihood_ratio(counts, elo0, elo1)
    assert math.isfinite(ratio)
    assert log_likelihood_ratio(counts[::-1], -elo1, -elo0) == pytest.approx(-ratio, rel=1e-6, abs=1e-4)


def test_repeats_and_games_that_nobody_started_decide_nothing():
    test = Sprt(0, 100)
    test.add(*pair("a", "b", 2))
    once = test.llr
    for repeat in range(1, 100):
        test.add(*pair("a", "b", 2, repeat=repeat))
        test.add(game("ab", None, repeat), game("ba", None, repeat))
    assert test.llr == pytest.approx(once)


def test_different_games_from_one_opening_all_count():
    test = Sprt(0, 100)
    for repeat, points in enumerate([2, 0, 2, 1, 2]):
        test.add(*pair("a", "b", points, repeat=repeat, line=repeat))
    assert test.llr == pytest.approx(log_likelihood_ratio([1, 0, 1, 0, 3], 0, 100))


@pytest.mark.parametrize("bounds", [(5, 5), (10, 0), (0, math.inf), (math.nan, 5), (-1e6, 0)])
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(InputError, match="ELO0 below ELO1"):
        Sprt(*bounds)


@pytest.mark.parametrize(
    ("bounds", "style"),
    [((0, 100), {}), ((0, 200), {"link": 1}), ((0, 400), {"draws": 0.8}), ((300, 500), {})],
)
def test_both_errors_stay_near_5_in_100(bounds, style):
    false_passes, false_failures, _ = sprt_errors(*bounds, runs=400, **style)
    assert max(false_passes, false_failures) <= 0.07  # 5% and two standard errors
