"""A league's analysis, as text and as data."""

from collections.abc import Iterator
from dataclasses import asdict
from textwrap import fill
from typing import Any

from tabulate import tabulate

from diam_arena.results.analysis.league import analysed
from diam_arena.results.analysis.mistakes import count_mistakes
from diam_arena.results.analysis.wording import mark_text, scope_of
from diam_arena.results.store import Store
from diam_arena.results.store.analyses import MarkedMove
from diam_arena.text import one_line

_HEADERS = ("Bot", "Games", "Moves", "Blunders", "of moves", "Won positions", "Wins let go", "of those")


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
