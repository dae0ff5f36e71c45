"""An executor that starts no process, for testing the runner and tournaments directly."""

import random
from concurrent.futures import Future

from diam_arena.engine.runner import Runner
from diam_arena.game.records import Fault, GameRecord, Played
from diam_arena.results.store import RosterRow, Run, Store
from diam_arena.settings import Settings
from diam_arena.tournaments.games import Contender, starts_for
from diam_arena.tournaments.round_robin import RoundRobin
from diam_protocol._board import SEAT_TEAMS


def record_of(spec, winner=0, fault=None):
    """`fault` is a seat and a reason, and then decides the winner. Its moves are not a legal game."""
    teams = SEAT_TEAMS[len(spec.seats)]
    if fault:
        winner = 1 - teams[fault[0]]
    moves = [*spec.opening, spec.id]
    return GameRecord(
        id=spec.id,
        players=len(spec.seats),
        seats=list(spec.seats),
        teams=list(teams),
        seeds=list(spec.seeds),
        opening=len(spec.opening),
        moves=moves,
        times_ms=[None] * len(moves),
        infos=[None] * len(moves),
        winner=winner,
        scores=[0.5, 0.5] if winner is None else [float(winner == 0), float(winner == 1)],
        reason=fault[1] if fault else "move_limit" if winner is None else "diam",
        faults=[Fault(*fault, "made up")] if fault else [],
        repeat=spec.repeat,
        max_plies=spec.max_plies,
        round=spec.round,
        versions=list(spec.versions),
        limits=list(spec.limits),
    )


def first_name_wins(spec):
    return record_of(spec, winner=int(spec.seats[-1] < spec.seats[0]))


class FakeExecutor:
    """Batches end one at a time, when `finish_one` is called, in a seeded order and often cut short."""

    def __init__(self, judge=first_name_wins, slots=1, seed=0):
        self.played = []
        self.waiting = []
        self._judge, self._slots, self._random = judge, slots, random.Random(seed)

    def slots(self):
        return self._slots

    def submit(self, games):
        future = Future()
        # The runner waits for a try-out itself, and only those end after one move.
        if games[0].max_plies == len(games[0].opening) + 1:
            future.set_result([Played(self._judge(games[0]), [], [], 0)])
        else:
            self.waiting.append((future, games))
        return future

    def finish_one(self):
        future, games = self.waiting.pop(self._random.randrange(len(self.waiting)))
        games = games[: self._random.randint(1, len(games))]
        try:
            future.set_result([Played(self._judge(spec), [], [], 0) for spec in games])
            self.played += games
        except Exception as error:
            future.set_exception(error)


def contenders(names, settings):
    return [Contender(name, "1", settings.limits()) for name in names]


def round_robin(names, gauntlet=None, **given):
    settings = Settings.parse({"openings": 1, **given})
    return RoundRobin(contenders(names, settings), starts_for(settings, print), settings, gauntlet)


def play(folder, tournament, executor, names, *, kind="league", stop_after=None, notes=None, **run):
    """Play into the store in `folder`, and return the run's games. `stop_after` games, it is as if killed."""
    roster = tuple(RosterRow(name, "1", name) for name in names)
    run = Run(kind, run.pop("settings", Settings()), roster, **run)
    with Store.open_to_write(folder) as store:
        runner = Runner(tournament, run, store, executor, ([] if notes is None else notes).append)
        stored = 0
        while not runner.is_over and (stop_after is None or stored < stop_after):
            if executor.waiting:
                executor.finish_one()
            stored += len(runner.step(timeout=0))
        return list(store.games())
