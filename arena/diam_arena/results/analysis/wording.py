"""The solver's findings in words."""

from diam_arena.game.solver import in_plies
from diam_arena.results.store.analyses import MarkedMove


def mark_text(mark: MarkedMove) -> str:
    if mark.lost_in:
        return f"already lost in {mark.lost_in}; this search is too short to name the move that lost"
    played = f"loses in {mark.loses_in}" if mark.blunder else "lets a forced win go"
    better = f"wins in {mark.missed_win_in}" if mark.missed_win_in else "holds"
    return f"{mark.move} {played}; {mark.better} {better}"


def mark_lines(mark: MarkedMove) -> list[tuple[str, tuple[str, ...]]]:
    """The lines worth showing, each with a label."""
    lines = [(f"How {mark.move} loses", mark.line)] if mark.blunder or mark.lost_in else []
    if mark.better:
        label = f"How {mark.better} wins" if mark.missed_win_in else f"{mark.better} instead"
        lines.append((label, mark.better_line))
    return lines


def scope_of(depth: int) -> str:
    return (
        f"Each move was searched to {in_plies(depth)}, without the draw rules. A longer search may refute "
        "a move that holds, or find a slower win after one that lets a win go."
    )
