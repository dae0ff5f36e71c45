import pytest

from diam_arena.engine.retries import GameTries, SecondTries
from diam_arena.game.ids import second_try_id
from diam_arena.leagues.workload import Workload
from diam_arena.results.store import Store
from tests.engine.fakes import FakeExecutor, play, record_of, round_robin

GAMES = list(round_robin("abc", openings=2))
FAULTS = {GAMES[1].id: "timeout", GAMES[4].id: "crash", GAMES[7].id: "no_start"}
FAULTS[second_try_id(GAMES[1].id)] = "timeout"
AGAIN = [second_try_id(GAMES[at].id) for at in (1, 7)]


def judge(spec):
    return record_of(spec, fault=(0, FAULTS[spec.id]) if spec.id in FAULTS else None)


def test_a_game_lost_on_time_gets_one_second_try_with_no_other_game_under_way(tmp_path):
    company = {}

    def watching(spec):
        company[spec.id] = len(executor.waiting)
        return judge(spec)

    tournament, executor = SecondTries(GAMES, list_both=True), FakeExecutor(watching, slots=4)
    games = play(tmp_path, tournament, executor, "abc")
    assert [game.id for game in games] == [*(spec.id for spec in GAMES), *AGAIN]
    assert [company[game] for game in AGAIN] == [0, 0] and max(company.values()) == 3
    assert tournament.tries[GAMES[1].id] == [GAMES[1].id, AGAIN[0]]
    assert tournament.tries[GAMES[4].id] == [GAMES[4].id]


@pytest.mark.parametrize("stop_after", [5, 12, 13, None])
def test_a_leagues_tables_hold_the_later_try_however_it_was_interrupted(tmp_path, stop_after):
    play(tmp_path, SecondTries(GAMES, list_both=False), FakeExecutor(judge, 3), "abc", stop_after=stop_after)
    games = play(tmp_path, SecondTries(GAMES, list_both=False), FakeExecutor(judge), "abc")
    assert [game.id for game in games] == [s.id for at, s in enumerate(GAMES) if at not in (1, 7)] + AGAIN
    with Store.open(tmp_path) as store:
        assert store.progress() == (12, 12) and store.has(GAMES[1].id)


@pytest.mark.parametrize(("stop_after", "open_games"), [(12, [1, 7]), (13, [7]), (None, [])])
def test_a_game_is_graded_once_it_has_every_try_that_it_is_due(tmp_path, stop_after, open_games):
    play(tmp_path, SecondTries(GAMES, list_both=True), FakeExecutor(judge), "abc", stop_after=stop_after)
    with Store.open(tmp_path) as store:
        tries = GameTries(store)
        assert [at for at, spec in enumerate(GAMES) if not tries.is_graded(spec)] == open_games


def test_a_dry_run_counts_a_second_try_that_is_still_due(tmp_path):
    def left():
        work = Workload()
        work.add_games(GAMES, tmp_path)
        return work.left

    assert left() == len(GAMES)
    play(tmp_path, round_robin("abc", openings=2), FakeExecutor(judge), "abc")
    assert left() == len(AGAIN)
    play(tmp_path, SecondTries(GAMES, list_both=True), FakeExecutor(judge), "abc")
    assert left() == 0
