"""An executor that starts no process, for testing the runner and all that is built on it."""

import random
from concurrent.futures import Future
from pathlib import Path

from diam_arena.bots.builds.program import Program
from diam_arena.check import Report, Step
from diam_arena.engine.executor import WorkerStatus, bots_of, failed, not_entered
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


def passes(source, code):
    return Report((Step("hello", "says hello", "passed"),))


def done(result):
    future = Future()
    future.set_result(result)
    return future


class FakeExecutor:
    """`judge(spec)` makes up a game's record, and `check(source, code)` the result of any job.

    Batches end one at a time, when `finish_one` is called, in a seeded order and often cut short. With
    `at_once`, that many games of a batch are played as it is submitted, and their bots must be entered.
    """

    def __init__(self, judge=first_name_wins, slots=1, seed=0, *, check=passes, at_once=0):
        self.judge, self.check, self.lost = judge, check, None
        self.built, self.checked, self.played, self.waiting = [], [], [], []
        self.entered = {}
        """Each bot's code, by its key."""
        self.errors = {}
        """For a word, the error of a job on code that has it, and of a batch with a name that has it."""
        self.build_errors = {}
        """By a bot's name."""
        self._slots, self._random, self._at_once = slots, random.Random(seed), at_once

    def _error(self, *texts):
        return next((error for word, error in self.errors.items() if word in " ".join(texts)), self.lost)

    def enter(self, source):
        if error := self.build_errors.get(source.name):
            return failed(error)
        self.built.append(source.name)
        self.entered[source.key] = "".join((source.folder / name).read_text() for name in source.files)
        return done(Program(source.name, Path("nowhere"), (), version=source.version))

    def run(self, source, job, limit=None, on_note=None):
        if error := self.enter(source).exception() or self._error(self.entered[source.key]):
            return failed(error)
        self.checked.append(source.name)
        return done(self.check(source, self.entered[source.key]))

    def forget(self, key):
        self.entered.pop(key, None)

    def slots(self):
        return self._slots

    def workers(self):
        return [WorkerStatus("here", self._slots, 0)]

    def close(self):
        pass

    def submit(self, games):
        future = Future()
        if self._at_once:
            if missing := bots_of(games) - self.entered.keys():
                return failed(not_entered(missing.pop()))
            self._finish(future, games[: self._at_once])
        elif games[0].max_plies == len(games[0].opening) + 1:
            # The runner waits for a try-out itself, and only those end after one move.
            future.set_result([Played(self.judge(games[0]), [], [], 0)])
        else:
            self.waiting.append((future, games))
        return future

    def finish_one(self):
        future, games = self.waiting.pop(self._random.randrange(len(self.waiting)))
        self._finish(future, games[: self._random.randint(1, len(games))])

    def _finish(self, future, games):
        try:
            if error := self._error(*(name for spec in games for name in spec.seats)):
                raise error
            played = [Played(self.judge(spec), [""] * len(spec.seats), [], 0) for spec in games]
        except Exception as error:
            future.set_exception(error)
        else:
            self.played += games
            future.set_result(played)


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
