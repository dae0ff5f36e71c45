from collections import Counter
from dataclasses import replace
from itertools import combinations, permutations

import pytest

from diam_arena.settings import Limits, Settings
from diam_arena.tournaments.games import Contender, longest_game, starts_for
from diam_arena.tournaments.round_robin import RoundRobin
from diam_protocol._board import SEAT_TEAMS


def schedule(names="abc", digest="0", gauntlet=None, notify=print, **given):
    settings = Settings.parse(given)
    contenders = [Contender(name, digest, settings.limits()) for name in names]
    plan = RoundRobin(contenders, starts_for(settings, notify), settings, gauntlet)
    specs = list(plan)
    assert len(plan) == len(specs) == len({spec.id for spec in specs})
    return specs


def ids(specs):
    return {spec.id for spec in specs}


@pytest.mark.parametrize("players", [2, 3, 4])
def test_each_ordered_pair_meets_the_same_openings_with_the_same_seeds(players):
    met = {}
    for spec in schedule("abcde", players=players, openings=3):
        sides = spec.seats[0], spec.seats[-1]
        assert spec.seats == tuple(sides[team] for team in SEAT_TEAMS[players])
        met.setdefault(sides, []).append((spec.opening, spec.seeds))
    assert set(met) == set(permutations("abcde", 2))
    assert all(starts == met["a", "b"] and len(set(starts)) == 3 for starts in met.values())


@pytest.mark.parametrize("players", [3, 4])
def test_mixed_partners_are_balanced_in_seats_partners_and_opponents(players):
    seats, partners, opponents = Counter(), Counter(), Counter()
    for spec in schedule("abcde", players=players, partners="mixed", openings=1):
        assert len(set(spec.seats)) == players
        seats.update(enumerate(spec.seats))
        for one, other in combinations(range(players), 2):
            together = SEAT_TEAMS[players][one] == SEAT_TEAMS[players][other]
            (partners if together else opponents)[frozenset((spec.seats[one], spec.seats[other]))] += 1
    assert [(len(c), len(set(c.values()))) for c in (seats, partners, opponents)] == [
        (5 * players, 1),
        (10, 1),
        (10, 1),
    ]


@pytest.mark.parametrize(
    "given", [{}, {"players": 3, "partners": "mixed"}, {"players": 4, "partners": "mixed"}]
)
def test_a_gauntlet_is_that_bots_share_of_the_league(given):
    whole = schedule("abcde", **given)
    assert ids(schedule("abcde", gauntlet="c", **given)) == ids(spec for spec in whole if "c" in spec.seats)
    assert ids(schedule("edbca", **given)) == ids(whole)


def test_pairings_come_in_rounds():
    pairs = [spec.seats for spec in schedule("abcdef", openings=1)][::2]
    assert [len({name for pair in pairs[at : at + 3] for name in pair}) for at in range(0, 15, 3)] == [6] * 5


CHANGES = {
    "packages": "sdk",
    "players": 3,
    "seed": 2,
    "book": "none",
    "max_plies": 100,
    "move_time": "2s",
    "clock": "1s+0s",
    "start_time": "9s",
    "memory": "1GB",
    "fresh_process": True,
}


def test_an_id_changes_with_all_that_affects_play_and_nothing_else():
    usual = ids(schedule())
    assert set(CHANGES) == set(Settings.AFFECTING_PLAY)
    for name, value in CHANGES.items():
        assert not usual & ids(schedule(**{name: value})), name
    assert not usual & ids(schedule(digest="1"))
    assert usual < ids(schedule("dcba", openings=9, jobs=1, out="x", trace=True, move_time="1000 MS"))


def test_a_short_book_is_reused_with_new_seeds_and_says_so(tmp_path):
    (tmp_path / "book").write_text("O@a M@b\nO@a M@c\n")
    notes = []
    specs = schedule("ab", book=str(tmp_path / "book"), openings=5, notify=notes.append)
    assert (len({spec.opening for spec in specs}), len({spec.seeds for spec in specs})) == (2, 5)
    assert "reused with new seeds" in notes[0]


def test_the_bound_on_a_games_time():
    spec = schedule("ab", book="none", max_plies=10)[0]
    assert longest_game(spec) == 10 * 1 + 2 * 4 * 10
    clocked = Limits(move_ms=None, clock_ms=2000, increment_ms=100, start_ms=1000)
    assert longest_game(replace(spec, limits=(clocked, clocked))) == 2 * (2 + 0.5 + 4)
