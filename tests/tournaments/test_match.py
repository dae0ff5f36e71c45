import random

import pytest

from diam_arena.report.results import read_tables
from diam_arena.results.ratings import Sprt
from diam_arena.results.store import Store
from diam_arena.tournaments.match import Match
from tests.engine.fakes import FakeExecutor, play, record_of, round_robin


def a_wins_most(spec):
    return record_of(spec, winner=spec.seats.index("a" if random.Random(spec.id).random() < 0.7 else "b"))


def match(folder, openings=300, stop_after=None, **executor):
    tournament = Match(round_robin("ab", openings=openings), Sprt(0, 100))
    executor = FakeExecutor(a_wins_most, **executor)
    games = play(folder, tournament, executor, "ab", kind="match", stop_after=stop_after)
    with Store.open(folder) as store:
        return games, read_tables(store), executor.played


@pytest.mark.parametrize("slots", [2, 5, 16])
def test_the_deciding_pair_depends_on_neither_the_jobs_nor_an_interruption(tmp_path, slots):
    games, tables, _ = match(tmp_path / "alone")
    assert tables.match.verdict == "pass" and 10 < len(games) == tables.scheduled < 300

    _, cut, _ = match(tmp_path / "many", stop_after=9, slots=slots, seed=slots)
    assert (cut.match.verdict, cut.finished) == (None, False) and str(cut).endswith("is unfinished.")
    resumed, again, _ = match(tmp_path / "many", slots=slots)
    assert resumed == games and again.match.data(True) == tables.match.data(True)
    assert match(tmp_path / "many", slots=slots)[::2] == (games, [])


def test_a_match_that_reaches_its_cap_goes_on_from_there(tmp_path):
    games, tables, _ = match(tmp_path, openings=3)
    assert (tables.match.verdict, tables.finished) == (None, True)
    longer, tables, played = match(tmp_path)
    assert longer[:6] == games and tables.match.verdict == "pass"
    assert not {game.id for game in games} & {spec.id for spec in played}
