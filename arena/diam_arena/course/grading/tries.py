"""Plays graded games, with their second tries."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Protocol, TypeVar

from diam_arena.engine.retries import SecondTries
from diam_arena.engine.session import Session, start_run
from diam_arena.game.records import GameRecord, GameSpec
from diam_arena.results.store import Store
from diam_arena.results.store.search import latest_tries, never_started

T = TypeVar("T")
Tries = dict[str, list[str]]
"""The ids of each game's stored tries, by its own. The last is the one that counts."""
_MOST_HANGS = 3


class Progress(Protocol):
    def __call__(self, items: Iterable[T], done: int, total: int, noun: str = ...) -> Iterator[T]: ...


class StoredGames:
    def __init__(self, store: Store) -> None:
        self._store, self._latest = store, latest_tries(store)
        self._unstarted = never_started(store, store.run_number + 1)

    def has(self, spec: GameSpec) -> bool:
        """Whether the runner would leave the game alone: every try that it is due is stored."""
        tournament = SecondTries([spec], list_both=True)
        while each := next(iter(tournament.next_games()), None):
            record = self._store.get(self._latest.get(each.id, each.id))
            if not record or record.id in self._unstarted:
                return False
            tournament.add(each, record)
        return True


def play_fairly(
    session: Session,
    kind: str,
    schedule: Sequence[GameSpec],
    notify: Callable[[str], None],
    progress: Progress,
    retry: Sequence[str] = (),
    rungs: Collection[str] = (),
) -> Tries:
    """Play `schedule`, with a second try for each game that the machine may have spoilt.

    A grading's tables list both tries, and a league's the later. Raises ArenaError.

    One of `rungs` that keeps hanging is given up, and the games that it has not finished are left out.
    """
    watched = set(rungs)
    while True:
        tournament = SecondTries(schedule, list_both=kind == "grade")
        hung = _first_to_keep_hanging(_play(session, kind, tournament, notify, progress, retry), watched)
        if hung is None:
            return tournament.tries
        notify(
            f"The rung {hung} has hung {_MOST_HANGS} times, so it plays no more. Mend it, and grade again."
        )
        watched.remove(hung)
        stored = StoredGames(session.store)
        schedule = [spec for spec in schedule if hung not in spec.seats or stored.has(spec)]


def _play(
    session: Session,
    kind: str,
    tournament: SecondTries,
    notify: Callable[[str], None],
    progress: Progress,
    retry: Sequence[str],
) -> Iterator[GameRecord]:
    first_tries = tournament.length
    runner = start_run(session, kind, tournament, notify, retry)
    games = iter(runner)
    yield from progress(islice(games, first_tries - runner.done), runner.done, first_tries)
    yield from progress(games, 0, tournament.length - runner.done, "second tries")


def _first_to_keep_hanging(records: Iterable[GameRecord], rungs: Collection[str]) -> str | None:
    hangs: Counter[str] = Counter()
    for record in records:
        hangs.update({record.seats[f.seat] for f in record.faults if f.reason in ("timeout", "no_start")})
        for name in rungs:
            if hangs[name] >= _MOST_HANGS:
                return name
    return None
