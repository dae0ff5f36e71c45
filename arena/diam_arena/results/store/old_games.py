"""Works out the versions and limits of a game of format 1, which recorded neither.

Its id hashes both, so the run whose entrants give that id again is the one that played it.
"""

from collections.abc import Iterable, Iterator
from itertools import product

from diam_arena.game.ids import game_id, seats_key, second_try_id, start_key
from diam_arena.game.records import GameRecord
from diam_arena.results.store.runs import Run
from diam_arena.settings import Limits

_RUNG_LIMITS = Limits(move_ms=None, start_ms=120_000, memory_bytes=None)
"""As in release 1, whatever they have become since."""

_Guess = tuple[bytes, int, list[str], list[Limits]]
"""A key of the seats, a league's seed, and the versions and limits behind that key."""


class OldGames:
    def __init__(self, runs: Iterable[Run]) -> None:
        self._runs = [
            (run, {row.name: row.version for row in run.roster}) for run in runs if run.length is None
        ]
        self._guesses: dict[tuple[str, ...], list[_Guess]] = {}

    def completed(self, record: GameRecord) -> GameRecord:
        record.round = 0
        seats, opening = tuple(record.seats), record.moves[: record.opening]
        if seats not in self._guesses:
            self._guesses[seats] = list({each[:2]: each for each in self._guess(record)}.values())
        for key, seed, versions, limits in self._guesses[seats]:
            first = game_id(key, start_key(opening, record.repeat, seed, record.max_plies))
            if record.id == first or record.id == second_try_id(first):
                record.versions, record.limits = list(versions), list(limits)
                break
        return record

    def _guess(self, record: GameRecord) -> Iterator[_Guess]:
        for run, roster in self._runs:
            if all(name in roster for name in record.seats):
                versions = [roster[name] for name in record.seats]
                choices = [run.settings.limits(), *[_RUNG_LIMITS] * (run.kind == "grade")]
                for by_team in product(choices, repeat=2):
                    limits = [by_team[team] for team in record.teams]
                    key = seats_key(zip(record.seats, versions, limits, strict=True))
                    yield key, run.settings.seed, versions, limits
