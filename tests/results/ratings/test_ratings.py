import json
import math
import random
import subprocess
import sys
import tracemalloc
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diam_arena.results.ratings import Evidence
from tests.results.ratings.simulation import coverage, game, pair, pairs, partnerships, play_league, rate

VECTORS = json.loads((Path(__file__).parents[2] / "data" / "statistics.json").read_text())


def lead(games):
    return rate(games, ("b", 0)).by_name["a"]


def width(rating):
    return rating.high - rating.low


@pytest.mark.parametrize("case", VECTORS["elo_with_95_percent_margin"])
def test_two_bots_get_the_known_difference_and_margin(case):
    if "pairs" in case:
        games = pairs("a", "b", case["pairs"])
    else:
        scores = [1] * case["wins"] + [0.5] * case["draws"] + [0] * case["losses"]
        games = [game("ab", score, opening) for opening, score in enumerate(scores)]
    found = lead(games)
    # The known figures have no prior, which is worth 0.1 Elo here.
    assert found.elo == pytest.approx(case["elo"], abs=0.11)
    assert width(found) / 2 == pytest.approx(case["margin"], abs=0.11)


def test_a_perfect_score_gets_half_a_lost_game_and_the_profile_interval():
    found = lead(pairs("a", "b", [0, 0, 0, 0, 10]))
    assert found.elo == pytest.approx(400 * math.log10(20.5 / 0.5), abs=0.001)

    def log_likelihood(elo):
        return -10.25 * math.log1p(10 ** (-elo / 400)) - 0.25 * math.log1p(10 ** (elo / 400))

    for end in (found.low, found.high):
        assert log_likelihood(found.elo) - log_likelihood(end) == pytest.approx(1.9207, abs=0.001)


def test_an_interval_lets_the_other_ratings_move():
    """Along a chain the gaps are independent, so the profile of their sum can be found by trying splits."""
    found = rate(pairs("a", "m", [0, 0, 0, 0, 10]) + pairs("m", "b", [0, 0, 0, 0, 3]), ("b", 0)).by_name["a"]

    def profile(total):
        return max(
            sum(
                -(won + 0.25) * math.log1p(10 ** (-gap / 400)) - 0.25 * math.log1p(10 ** (gap / 400))
                for won, gap in ((10, first), (3, total - first))
            )
            for first in range(-500, 3000)
        )

    for end in (found.low, found.high):
        assert profile(found.elo) - profile(end) == pytest.approx(1.9207, abs=0.02)


@pytest.mark.parametrize(("bots", "openings"), [(2, 1), (2, 5000), (6, 1), (6, 50), (30, 1)])
def test_a_ladder_of_perfect_scores_stays_finite_and_in_order(bots, openings):
    truth = {f"bot{index:02}": 4000 * index for index in range(bots)}
    ladder = list(rate(play_league(random.Random(1), truth, openings)).by_name.values())
    assert all(-math.inf < rating.low < rating.elo < rating.high < math.inf for rating in ladder)
    assert all(upper.elo > lower.elo + 100 for lower, upper in pairwise(ladder))
    assert sum(rating.elo for rating in ladder) == pytest.approx(0, abs=0.001)


GAMES = st.builds(
    game,
    st.lists(st.sampled_from("abcdef"), min_size=2, max_size=4),
    st.sampled_from([0, 0.5, 1, None]),
    st.integers(0, 2),
    repeat=st.integers(0, 2),
    line=st.integers(0, 1),
)


@settings(deadline=None, max_examples=100)
@given(st.lists(GAMES, max_size=25), st.sampled_from([None, ("a", 1500.0)]), st.randoms())
def test_any_games_in_any_order_give_the_same_sound_ratings(games, anchor, rng):
    ratings = rate(games, anchor)
    assert all(-1e5 < found.low < found.elo < found.high < 1e5 for found in ratings.by_name.values())
    rng.shuffle(games)
    assert rate(games, anchor) == ratings


def test_the_two_games_of_an_opening_are_one_observation():
    """Fifty wins and fifty losses each time: what differs is how they fall into pairs."""
    together, mixed, split = ([25, 0, 0, 0, 25], [12, 0, 26, 0, 12], [1, 0, 48, 0, 1])
    widths = [width(lead(pairs("a", "b", counts))) for counts in (together, mixed, split)]
    assert widths == pytest.approx([193, 135, 46], abs=1)


def test_repeats_change_nothing_but_earn_a_warning():
    truth = {"a": 0, "b": 200, "c": 900}
    once, often = (rate(play_league(random.Random(1), truth, 6, copies=copies)) for copies in (1, 10))
    for name in truth:
        for field in ("elo", "low", "high"):
            assert getattr(often.by_name[name], field) == pytest.approx(getattr(once.by_name[name], field))
    assert once.warnings == []
    assert often.warnings[0].startswith("324 of 360 games repeat another move for move")


def test_repeats_of_some_openings_do_not_tilt_the_result():
    games = pairs("a", "b", [3, 0, 4, 0, 5])
    again = [record for repeat in range(1, 9) for record in pair("a", "b", 0, 0, repeat=repeat)]
    assert lead(games + again) == lead(games)


def test_different_games_from_one_opening_all_count():
    points = [2, 2, 1, 0, 2, 1, 2, 2]
    same = [record for n, got in enumerate(points) for record in pair("a", "b", got, repeat=n, line=n)]
    assert lead(same) == lead(pairs("a", "b", [1, 0, 2, 0, 5]))


def test_a_loss_that_keeps_recurring_keeps_its_share_of_the_score():
    """Such as a crash on the first move in half the games from the empty board."""
    games = [record for n in range(20) for record in pair("a", "b", 2, repeat=n, line=n)]
    games += [record for n in range(20, 40) for record in pair("a", "b", 0, repeat=n)]
    assert lead(games).elo == pytest.approx(0, abs=0.001)


def test_partners_share_their_sides_strength():
    truth = {"a": 300, "b": 100, "c": -100, "d": -300}
    ratings = rate(play_league(random.Random(1), truth, 1000, pairings=partnerships(truth)))
    assert {name: rating.elo for name, rating in ratings.by_name.items()} == pytest.approx(truth, abs=30)
    assert ratings.warnings == []


def test_a_bot_alone_is_as_strong_as_a_team_of_its_copies():
    counts = [2, 1, 4, 1, 7]
    assert lead(pairs("a", "b", counts)) == lead(pairs("aa", "bb", counts))
    three = [game("abb", 1), game("baa", 0)]
    assert lead(three) == lead(pair("a", "b", 2))


def test_constant_partners_cannot_be_told_apart():
    ratings = rate(pairs("ab", "cc", [10, 0, 20, 0, 70]))
    a, b, c = ratings.by_name.values()
    assert a.elo == pytest.approx(b.elo)
    assert width(a) > 1000 > 5 * width(c)
    assert "the ratings of a, b rest partly on the prior" in ratings.warnings[0]


def test_an_anchor_shifts_its_group_and_its_doubt_passes_to_the_others():
    games = pairs("a", "b", [40, 0, 100, 0, 60]) + pairs("b", "c", [1, 0, 2, 0, 1])
    free, on_b, on_c = (rate(games, anchor).by_name for anchor in (None, ("b", 1500), ("c", 1500)))
    assert on_b["b"].elo == on_c["c"].elo == 1500
    assert on_b["a"].elo - 1500 == pytest.approx(free["a"].elo - free["b"].elo)
    assert width(on_c["a"]) > 5 * width(on_b["a"])


def test_bots_that_no_games_link_are_not_compared():
    small = pairs("a", "b", [1, 0, 2, 0, 4])
    ratings = rate(small + pairs("x", "y", [1, 0, 1, 0, 0]) + pairs("y", "z", [1, 0, 1, 0, 0]), ("z", 1000))
    assert [ratings.by_name[name].group for name in "abxyz"] == [2, 2, 1, 1, 1]
    assert ratings.by_name["a"].elo == rate(small).by_name["a"].elo
    assert ratings.by_name["z"].elo == 1000
    assert ratings.warnings == [
        "No chain of games links these 2 groups, so ratings compare only within a group: x, y, z; a, b."
    ]


def test_games_that_say_nothing_rate_nobody():
    evidence = Evidence()
    for record in [game("ac", None), game("dd", 1), game(["a", "left"], 0), *pair("a", "b", 2)]:
        evidence.add(record)
    ratings = evidence.rate("abcde", ("c", 1000))
    assert ratings.by_name == rate(pair("a", "b", 2)).by_name
    assert ratings.warnings == ["The anchor c has no rated game, so the ratings average 0 instead."]
    assert Evidence().rate(["a"]).by_name == {}


def test_games_can_be_added_after_rating():
    evidence, games = Evidence(), pairs("a", "b", [1, 0, 2, 0, 4])
    for record in games:
        evidence.add(record)
        latest = evidence.rate("ab")
    assert latest == rate(games)


def test_collecting_takes_few_bytes_and_no_numpy():
    evidence, games = Evidence(), pairs("a", "b", [1000] * 5)
    tracemalloc.start()
    for record in games:
        evidence.add(record)
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert used < 40 * len(games)
    script = "import sys, diam_arena.results.ratings; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("bots", "span", "openings", "style"),
    [
        (6, 400, 10, {}),
        (6, 2500, 5, {}),
        (6, 2500, 5, {"anchored": True}),
        (6, 600, 10, {"link": 1}),
        (6, 600, 10, {"link": -0.8}),
        (6, 600, 5, {"copies": 4}),
        (8, 400, 20, {"suits": 0.7}),
        (5, 800, 4, {"mixed": True}),
    ],
)
def test_intervals_cover_the_truth_about_95_times_in_100(bots, span, openings, style):
    share, _ = coverage(bots, span, openings, leagues=120, **style)
    assert 0.92 <= share <= 0.985
