import pytest

from diam_arena.engine.executor import WorkerLost
from diam_arena.engine.runner import Runner
from diam_arena.engine.tournament import Tournament
from diam_arena.errors import MachineError
from diam_arena.results.store import Run, Store
from diam_arena.results.store.search import Arrivals
from diam_arena.settings import Settings
from tests.engine.fakes import FakeExecutor, first_name_wins, play, round_robin


class WinnerStaysOn(Tournament):
    """Each round waits for the one before: its winner meets the next name."""

    def __init__(self, names):
        self._holder, *self._waiting = names
        self._length = 6 * len(self._waiting)
        self._awaited = 0
        self._winners = []

    @property
    def length(self):
        return self._length

    def next_games(self):
        if self._awaited or not self._waiting:
            return ()
        self._holder = max(self._winners, key=self._winners.count, default=self._holder)
        self._awaited, self._winners = 6, []
        return list(round_robin([self._holder, self._waiting.pop(0)], openings=3))

    def add(self, spec, record):
        self._awaited -= 1
        self._winners += record.side(record.winner)

    def state(self):
        return {"holder": self._holder}


def ids(games):
    return [game.id for game in games]


@pytest.mark.parametrize("slots", [1, 2, 7])
def test_each_game_is_played_once_and_listed_in_the_tournaments_order(tmp_path, slots):
    executor = FakeExecutor(slots=slots, seed=slots)
    games = play(tmp_path, round_robin("abcde", openings=4), executor, "abcde")
    assert ids(games) == ids(round_robin("abcde", openings=4))
    assert sorted(ids(executor.played)) == sorted(ids(games))


def test_every_slot_is_busy_while_there_are_games_for_it(tmp_path):
    executor, tournament = FakeExecutor(slots=4), round_robin("abcde", openings=9)
    with Store.open_to_write(tmp_path) as store:
        runner = Runner(tournament, Run("league", Settings(), ()), store, executor, print)
        while runner.step(timeout=0) or not runner.is_over:
            in_hand = sum(len(games) for _, games in executor.waiting)
            assert len(executor.waiting) == 4 or runner.done + in_hand == tournament.length
            if executor.waiting:
                executor.finish_one()
        assert store.progress() == (180, 180) and store.run().finished


@pytest.mark.parametrize("stop_after", range(1, 24, 3))
def test_a_tournament_that_waits_for_results_resumes_to_the_same_games(tmp_path, stop_after):
    whole = play(tmp_path / "whole", WinnerStaysOn("dbeac"), FakeExecutor(), "dbeac")
    assert [sorted(game.seats) for game in whole[::6]] == [["b", "d"], ["b", "e"], ["a", "b"], ["a", "c"]]
    first, second = FakeExecutor(slots=3, seed=stop_after), FakeExecutor(slots=2)
    before = play(tmp_path / "cut", WinnerStaysOn("dbeac"), first, "dbeac", stop_after=stop_after)
    assert play(tmp_path / "cut", WinnerStaysOn("dbeac"), second, "dbeac") == whole
    assert sorted(ids([*before, *second.played])) == sorted(ids(whole))
    with Store.open(tmp_path / "cut") as store:
        assert store.run().state == {"holder": "a"}


def test_an_unfinished_run_knows_how_long_it_would_be_and_keeps_its_own_tables(tmp_path):
    before = play(tmp_path, WinnerStaysOn("dbeac"), FakeExecutor(), "dbeac", stop_after=2)
    play(tmp_path, WinnerStaysOn("dbeac"), FakeExecutor(), "dbeac")
    with Store.open(tmp_path, run=1) as store:
        assert (store.progress(), list(store.games())) == ((len(before), 24), before)
        assert not store.run().finished


def test_catching_up_counts_the_stored_games_of_every_round(tmp_path):
    before = play(tmp_path, WinnerStaysOn("dbeac"), FakeExecutor(), "dbeac", stop_after=14)
    with Store.open_to_write(tmp_path) as store:
        runner = Runner(WinnerStaysOn("dbeac"), Run("league", Settings(), ()), store, FakeExecutor(), print)
        runner.catch_up()
        assert runner.done == len(before) >= 14


def test_a_follower_gets_each_game_once_whether_it_was_stored_before_or_is_new(tmp_path):
    play(tmp_path, WinnerStaysOn("dbe"), FakeExecutor(), "dbe")
    play(tmp_path, round_robin("xy"), FakeExecutor(), "xy")
    executor, arrivals, seen = FakeExecutor(slots=2), Arrivals(), []
    with Store.open_to_write(tmp_path) as store, Store.open(tmp_path) as reader:
        runner = Runner(WinnerStaysOn("dbeac"), Run("league", Settings(), ()), store, executor, print)
        while not runner.is_over:
            seen += arrivals.fresh(reader)
            runner.step(timeout=0)
            if executor.waiting:
                executor.finish_one()
        assert sorted(ids([*seen, *arrivals.fresh(reader)])) == sorted(ids(store.games()))


def failing(errors):
    def judge(spec):
        if spec.seats == ("c", "a") and errors:
            raise errors.pop()
        return first_name_wins(spec)

    return judge


def test_a_lost_workers_games_are_played_again(tmp_path):
    notes, executor = [], FakeExecutor(failing([WorkerLost("it died")] * 2))
    assert len(play(tmp_path, round_robin("abc"), executor, "abc", notes=notes)) == 6
    assert notes == ["Some games are played again, because it died."] * 2


@pytest.mark.parametrize(
    ("errors", "words"),
    [([WorkerLost("it died")] * 99, "lost its worker 3 times"), ([MachineError("no")], "no")],
)
def test_the_machines_trouble_stops_the_run_and_stores_no_result_for_it(tmp_path, errors, words):
    executor = FakeExecutor(failing(errors), slots=2)
    with pytest.raises(MachineError, match=words):
        play(tmp_path, round_robin("abc", openings=2), executor, "abc")
    with Store.open(tmp_path) as store:
        assert sorted(ids(store.games())) == sorted(ids(executor.played))
        assert ["c", "a"] not in [game.seats for game in store.games()]


def test_a_stored_run_can_go_on_with_more_games(tmp_path):
    play(tmp_path, round_robin("ab"), FakeExecutor(), "ab")
    with Store.open(tmp_path) as store:
        run = store.run()
    games = play(tmp_path, round_robin("cd"), FakeExecutor(), "abcd", number=run.number)
    assert ["".join(game.seats) for game in games] == ["ab", "ba", "cd", "dc"]
    with Store.open(tmp_path) as store:
        assert [each.names for each in store.runs()] == [list("abcd")]
