"""What the site's ladder shows, on made-up games. The benchmark `ladder` has the full simulation."""

from collections import defaultdict

import pytest

from diam_arena.results.ratings.running import RunningRatings
from diam_arena.results.scores import Counts, label_of
from diam_arena.tournaments.figures import figures_of
from tests.tournaments.endless_simulation import Ladder, Tally, often_worse, season, spread, two_leaders


def table(*matches):
    """Rate matches that are each two names and their wins. The anchor is `random`."""
    ratings, counts = RunningRatings(), defaultdict(Counts)
    for one, other, won, lost in matches:
        for score in [1] * won + [0] * lost:
            ratings.add([label_of((one, ""))], [label_of((other, ""))], score)
            for name, points in ((one, score), (other, 1 - score)):
                counts[name, ""].games += 1
                counts[name, ""].wins += points
    return {
        name: each for (name, _), each in figures_of(ratings, counts, [*counts], (("random", ""), 0)).items()
    }


CHAIN = ("greedy", "random", 90, 10), ("good", "greedy", 90, 10), ("best", "good", 90, 10)


def test_nothing_but_losses_or_wins_gives_a_figure_only_past_the_end_of_the_table():
    assert table(*CHAIN, ("new", "best", 0, 24))["new"].rating is None
    assert table(*CHAIN, ("new", "random", 24, 0))["new"].rating is None
    assert table(*CHAIN, ("new", "random", 0, 24))["new"].rating.elo < 0
    found = table(*CHAIN, ("new", "best", 24, 0))
    top = found["new"].rating
    assert top.elo > found["best"].rating.elo and top.high - top.elo > 2 * (top.elo - top.low)


def test_too_few_games_or_no_link_to_the_anchor_give_no_figure():
    found = table(*CHAIN, ("new", "good", 2, 2), ("one", "other", 20, 20))
    assert [found[name].rating for name in ("new", "one", "other")] == [None] * 3


def test_a_lead_is_clear_by_the_games_between_neighbours_however_far_off_the_anchor_is():
    far = ("one", "random", 20, 0), ("other", "random", 20, 0)
    found = table(*far, ("one", "other", 130, 70))
    assert found["one"].leads == ("other", "") and found["one"].rating.low < found["other"].rating.elo
    assert table(*far, ("one", "other", 105, 95))["one"].leads is None


@pytest.mark.parametrize(("seed", "before"), [(0, 1100), (1, 1100), (2, 0)])
def test_a_random_bot_meets_weak_rivals_and_is_rated_near_0_whatever_came_before(seed, before):
    ladder = Ladder(seed)
    ladder.upload("ann", before)
    ladder.play(300, rate_every=60)
    new = ladder.upload("ann", 0)
    while ladder.counts[new].games < 24:
        ladder.play(1)
    rating = ladder.found[new].rating
    assert ladder.met[new, ladder.playing["random"]] >= 6
    assert abs(rating.elo) < 250 and rating.low < 0 < rating.high


def test_two_leaders_play_each_other_and_the_table_says_whether_one_leads():
    equal, unequal = Tally(), Tally()
    for seed in range(3):
        two_leaders(seed, equal, lead=0, gap=500, games=340)
        two_leaders(seed, unequal, lead=150, gap=500, games=340)
    assert equal.share("to the anchor") < 0.25
    assert (equal.share("told apart"), unequal.share("told apart")) == (0, 1)


def test_intervals_cover_with_wide_gaps_and_versions_that_get_worse():
    tally = Tally()
    for seed in range(6):
        season(seed, tally, spread(6, 0, 3000), often_worse, uploads=5)
    assert tally.share("covered") >= 0.94 and tally.share("shown") >= 0.97
    assert tally.share("settled") > 0.1 and tally.share("wrongly settled") <= 0.02
