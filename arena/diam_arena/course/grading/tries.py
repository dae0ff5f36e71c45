"""Plays graded games. One that is lost on time is played once more, alone, and that second try counts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import Protocol, TypeVar

from diam_arena.execution.session import Session
from diam_arena.referee.records import GameRecord, GameSpec
from diam_arena.store import Store

T = TypeVar("T")
# Only bots that started in their check play, so a failure to start is likely to be the machine's load too.
_WORTH_A_SECOND_TRY = ("timeout", "no_start")


class Progress(Protocol):
    def __call__(self, items: Iterable[T], done: int, total: int, noun: str = ...) -> Iterator[T]: ...


def second_try(spec: GameSpec) -> GameSpec:
    return replace(spec, id=blake2b(f"{spec.id}|again".encode(), digest_size=8).hexdigest())


def tries_of(spec: GameSpec, store: Store) -> list[GameRecord]:
    """The stored tries of a game. The last is the one that counts."""
    return [record for each in (spec, second_try(spec)) if (record := store.get(each.id))]


def play_fairly(
    session: Session, kind: str, schedule: Sequence[GameSpec], progress: Progress
) -> list[tuple[GameSpec, ...]]:
    """Play whatever is missing, and return each game's tries. Raises MachineError."""
    store = session.store
    session.begin(kind, schedule)
    for _ in progress(session.play(schedule), *store.progress()):
        pass
    tries: list[tuple[GameSpec, ...]] = [
        (spec, second_try(spec)) if _lost_on_time(store.get(spec.id)) else (spec,) for spec in schedule
    ]
    missing = [spec for _, *again in tries for spec in again if not store.has(spec.id)]
    alone = (record for spec in missing for record in session.play([spec]))
    for _ in progress(alone, 0, len(missing), "second tries"):
        pass
    return tries


def _lost_on_time(record: GameRecord | None) -> bool:
    return record is not None and any(fault.reason in _WORTH_A_SECOND_TRY for fault in record.faults)
