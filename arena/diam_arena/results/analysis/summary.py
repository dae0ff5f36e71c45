"""A league's analysis: each bot's mistakes, as text and as data."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from textwrap import fill
from typing import Any, NamedTuple

from tabulate import tabulate

from diam_arena.game.records import GameRecord
from diam_arena.results.analysis.league import analysed
from diam_arena.results.analysis.wording import mark_text, scope_of
from diam_arena.results.store import Store
from diam_arena.results.store.analyses import GameAnalysis, MarkedMove
from diam_arena.text import one_line

_HEADERS = ("Bot", "Games", "Moves", "Blunders", "of moves", "Won positions", "Wins let go", "of those")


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


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def league_text(store: Store, depth: int) -> str:
    rows = [
        (
            *(one_line(row.bot), row.games, row.moves, row.blunders, _share(row.blunders, row.moves)),
            *(row.chances, row.missed_wins, _share(row.missed_wins, row.chances)),
        )
        for row in count_mistakes(analysed(store, depth))
    ]
    table = tabulate(rows, _HEADERS, disable_numparse=True, colalign=["left"] + ["right"] * 7)
    legend = fill(f"A blunder loses by force where another move holds. {scope_of(depth)}", 100)
    examples = "\n".join(_quickest_blunders(store, depth))
    return "\n\n".join(filter(None, [table, examples, legend]))


def _quickest_blunders(store: Store, depth: int) -> Iterator[str]:
    """Yield a line for each bot, on the blunder that is easiest to learn from."""
    quickest: dict[str, tuple[str, MarkedMove]] = {}
    for record, analysis in analysed(store, depth):
        for mark in analysis.marks:
            bot = record.bot_at(mark.ply)
            if mark.blunder and (bot not in quickest or len(mark.line) < len(quickest[bot][1].line)):
                quickest[bot] = record.id, mark
    if quickest:
        yield "Each bot's quickest blunder"
    for bot, (game_id, mark) in sorted(quickest.items()):
        yield f"  {one_line(bot)}, game {game_id}, ply {mark.ply}: {mark_text(mark)}"


def league_data(store: Store, depth: int) -> dict[str, Any]:
    """What `analyse DIR --json` prints. docs/reference/solver.md describes the fields."""
    games = []
    for record, analysis in analysed(store, depth):
        marks = [
            {"bot": record.bot_at(mark.ply), "move": mark.move, "better": mark.better, **asdict(mark)}
            for mark in analysis.marks
        ]
        games.append({"id": record.id, "marks": marks})
    return {
        "depth": depth,
        "bots": [row._asdict() for row in count_mistakes(analysed(store, depth))],
        "games": games,
    }
