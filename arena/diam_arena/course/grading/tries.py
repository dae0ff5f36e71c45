"""Plays graded games, with their second tries."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Protocol, TypeVar

from diam_arena.engine.retries import GameTries, SecondTries
from diam_arena.engine.session import Session, start_run
from diam_arena.game.records import GameRecord, GameSpec

T = TypeVar("T")
Tries = dict[str, list[str]]
"""The ids of each game's stored tries, by the game's id. The last is the one that counts."""
_MOST_HANGS = 3


class Progress(Protocol):
    def __call__(self, items: Iterable[T], done: int, total: int, noun: str = ...) -> Iterator[T]: ...


def unshown(items: Iterable[T], done: int, total: int, noun: str = "") -> Iterator[T]:
    """Be a Progress that shows nothing."""
    return iter(items)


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
        stored = GameTries(session.store)
        schedule = [spec for spec in schedule if hung not in spec.seats or stored.is_graded(spec)]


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
