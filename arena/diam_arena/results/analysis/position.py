"""The solver's view of one position, as text and as data."""

from collections.abc import Callable, Iterator
from itertools import groupby
from textwrap import fill
from time import monotonic
from typing import Any

from diam_arena.game.solver import Solver, Value, in_plies
from diam_arena.text import span
from diam_protocol import Position

_QUIET_SECONDS = 2


def deepen(solver: Solver, position: Position, depth: int, notify: Callable[[str], None]) -> Value:
    """Solve, and in a long search say what is proved so far, so that stopping it wastes nothing."""
    began = monotonic()
    for plies in range(depth % 2, depth, 2):
        if solver.solve(position, plies).winner is not None:
            break
        if monotonic() - began > _QUIET_SECONDS:
            notify(f"No forced diam within {in_plies(plies)}, after {span(monotonic() - began)}.")
    return solver.solve(position, depth)


def position_data(solver: Solver, position: Position, depth: int) -> dict[str, Any]:
    """What `analyse --json` prints. docs/reference/solver.md describes the fields."""
    values = solver.move_values(position, depth)
    return {
        "position": str(position),
        "depth": depth,
        **solver.solve(position, depth)._asdict(),
        "best_move": next(iter(values), None),
        "line": solver.best_line(position, depth),
        "moves": [{"move": move, **value._asdict()} for move, value in values.items()],
    }


def position_text(solver: Solver, position: Position, depth: int) -> Iterator[str]:
    """The verdict, the best line and each move's value, a line as soon as it is known."""
    winner, plies = solver.solve(position, depth)
    if plies == 0:
        yield f"Team {winner} has won."
        return
    if plies is None:
        yield f"Neither team can force a diam within {in_plies(depth)}."
    else:
        yield f"Team {winner} forces a diam in {in_plies(plies)}."
        yield f"Best line: {' '.join(solver.best_line(position, depth))}"
    values = solver.move_values(position, depth)
    yield f"\nTeam {position.team}'s moves, searched to {in_plies(depth)} without the draw rules:"
    for value, moves in groupby(values, values.__getitem__):
        label = f"  {value.describe(position.team):<13}"
        yield fill(" ".join(moves), 79, initial_indent=label, subsequent_indent=" " * len(label))
