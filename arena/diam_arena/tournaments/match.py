"""Two bots, judged on pairs of games taken in schedule order.

Games finish out of order, and a quick one is more often a win for the stronger bot or a crash. Taking pairs
as they finish would bias a sequential test, and make its verdict depend on --jobs and on interruptions.
"""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from diam_arena.engine.tournament import Tournament
from diam_arena.game.records import GameRecord, GameSpec
from diam_arena.results.match_score import MatchScore
from diam_arena.results.ratings import Sprt
from diam_arena.tournaments.round_robin import RoundRobin


class Match(Tournament):
    """A round robin of two, which a sequential test may cut short."""

    def __init__(self, games: RoundRobin, sprt: Sprt | None = None) -> None:
        self.score = MatchScore(games.contenders[0].name, games.contenders[1].name, sprt)
        self.needs_results = sprt is not None
        self._games = games
        ids = (spec.id for spec in games)
        self._pairs = zip(ids, ids, strict=True)
        self._due = next(self._pairs, None)
        self._early: dict[str, GameRecord] = {}

    @property
    def length(self) -> int:
        return self.score.games if self.decided else self._games.length

    @property
    def decided(self) -> bool:
        return self.score.decided

    def next_games(self) -> Iterable[GameSpec]:
        return self._games.next_games()

    def add(self, spec: GameSpec, record: GameRecord) -> None:
        self._early[spec.id] = record
        while self._due and not self.decided and all(game in self._early for game in self._due):
            self.score.add(*map(self._early.pop, self._due))
            self._due = next(self._pairs, None)

    def voided(self) -> Iterable[str]:
        return (spec.id for spec in islice(self._games, self.length, None)) if self.decided else ()

    def state(self) -> dict[str, Any]:
        sprt = self.score.sprt
        return {"sprt": [sprt.elo0, sprt.elo1]} if sprt else {}
