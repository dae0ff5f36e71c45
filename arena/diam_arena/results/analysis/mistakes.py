"""Each bot's mistakes, counted over analysed games."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from diam_arena.game.records import GameRecord
from diam_arena.results.store.analyses import GameAnalysis


class Mistakes(NamedTuple):
    bot: str
    games: int
    moves: int
    blunders: int
    chances: int
    missed_wins: int


def count_mistakes(games: Iterable[tuple[GameRecord, GameAnalysis]]) -> list[Mistakes]:
    """A row for each bot, with the fewest blunders for each move first."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for record, analysis in games:
        for bot in set(record.seats):
            counts[bot]["games"] += 1
        for bot, moves, chances in zip(record.seats, analysis.moves, analysis.chances, strict=True):
            counts[bot].update(moves=moves, chances=chances)
        for mark in analysis.marks:
            counts[record.bot_at(mark.ply)].update(
                blunders=int(mark.blunder), missed_wins=int(bool(mark.missed_win_in))
            )
    rows = [Mistakes(bot, *(each[name] for name in Mistakes._fields[1:])) for bot, each in counts.items()]
    return sorted(rows, key=lambda row: (not row.moves, row.blunders / (row.moves or 1), row.bot))
