"""Graded games. One that is lost on time is played once more, alone, and that second try counts."""

from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import replace

from diam_arena.engine.tournament import Tournament
from diam_arena.game.ids import second_try_id
from diam_arena.game.records import GameRecord, GameSpec

# Only bots that started in their check play, so a failure to start is likely to be the machine's load too.
_WORTH_A_SECOND_TRY = ("timeout", "no_start")


class SecondTries(Tournament):
    def __init__(self, games: Collection[GameSpec], *, list_both: bool) -> None:
        """Unless `list_both`, the run's tables leave out a first try that has a second."""
        self.tries: dict[str, list[str]] = {}
        """For the id of each of `games`, the ids of its stored tries. The last is the one that counts."""
        self._games, self._list_both = games, list_both
        self._has_begun = False
        self._awaited = len(games)
        self._doubtful: set[str] = set()
        self._again: deque[GameSpec] | None = None
        self._first_of: dict[str, str] = {}

    @property
    def length(self) -> int:
        is_over = not self._awaited and self._again is not None and not self._again
        return len(self._games) + (0 if is_over and not self._list_both else len(self._doubtful))

    def next_games(self) -> Iterable[GameSpec]:
        if not self._has_begun:
            self._has_begun = True
            return self._games
        if self._awaited:
            return ()
        if self._again is None:
            self._again = deque(spec for spec in self._games if spec.id in self._doubtful)
        if not self._again:
            return ()
        first = self._again.popleft()
        second = replace(first, id=second_try_id(first.id))
        self._first_of[second.id], self._awaited = first.id, 1
        return [second]

    def add(self, spec: GameSpec, record: GameRecord) -> None:
        self._awaited -= 1
        self.tries.setdefault(self._first_of.get(spec.id, spec.id), []).append(record.id)
        if spec.id not in self._first_of and any(f.reason in _WORTH_A_SECOND_TRY for f in record.faults):
            self._doubtful.add(spec.id)

    def voided(self) -> Iterable[str]:
        return () if self._list_both else self._doubtful
