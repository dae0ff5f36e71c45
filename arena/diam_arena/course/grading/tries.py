"""Plays graded games, with their second tries."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Protocol, TypeVar

from diam_arena.execution.runs import start_run
from diam_arena.execution.session import Session
from diam_arena.referee.records import GameSpec
from diam_arena.tournaments.second_tries import SecondTries

T = TypeVar("T")
Tries = dict[str, list[str]]
"""For each game's id, those of its stored tries. The last is the one that counts."""


class Progress(Protocol):
    def __call__(self, items: Iterable[T], done: int, total: int, noun: str = ...) -> Iterator[T]: ...


def play_fairly(
    session: Session,
    kind: str,
    schedule: Sequence[GameSpec],
    notify: Callable[[str], None],
    progress: Progress,
) -> Tries:
    """A grading's tables list both tries, and a league's the later. Raises ArenaError."""
    tournament = SecondTries(schedule, list_both=kind == "grade")
    runner = start_run(session, kind, tournament, notify)
    games = iter(runner)
    for _ in progress(islice(games, len(schedule) - runner.done), runner.done, len(schedule)):
        pass
    for _ in progress(games, 0, tournament.length - runner.done, "second tries"):
        pass
    return tournament.tries
