"""Exact search: whether a team can force a diam within a number of plies, and in how many.

The draw rules are ignored. Importing this is cheap and needs no extra; making a `Solver` loads Numba.
"""

import math
from time import perf_counter
from typing import NamedTuple

from diam_arena.errors import MachineError
from diam_arena.game.solver._install import available, build_key, is_compiled, require
from diam_protocol import Position

__all__ = [
    "DEPTH",
    "MEMORY",
    "MOST_DEPTH",
    "OutOfTime",
    "Solver",
    "Value",
    "available",
    "build_key",
    "in_plies",
    "is_compiled",
    "require",
]

DEPTH = 11
MOST_DEPTH = 99
MEMORY = 64 << 20
_MEMORY_RANGE = range(1 << 10, (128 << 30) + 1)


class Value(NamedTuple):
    """The team that forces a diam, and the plies to it under best play by both.

    Both are None when nobody forces one within the depth searched, which is not to say that it is a draw.
    """

    winner: int | None = None
    plies: int | None = None

    def describe(self, team: int) -> str:
        """The value in words from the side of `team`: `wins in 3`, `loses in 4` or `holds`."""
        if self.winner is None:
            return "holds"
        return f"{'wins' if self.winner == team else 'loses'} in {self.plies}"

    def merit(self, team: int) -> float:
        """A number that is higher the better for `team`: a quick win most, and a quick loss least."""
        if self.plies is None:
            return 0
        return (1 if self.winner == team else -1) / (1 + self.plies)


class OutOfTime(Exception):
    """A search passed its solver's `deadline`."""


class Solver:
    """An exact search, with a table of what it has proved.

    Answers never depend on what was asked before, but come faster for it. Use one for each thread.
    """

    deadline = math.inf
    """The value of `time.perf_counter()` past which searches raise OutOfTime. Another thread may set it."""

    def __init__(self, memory: int = MEMORY) -> None:
        """Make a solver whose table has at most `memory` bytes. Raises MachineError.

        This takes a few seconds the first time on a machine, to compile the search.
        """
        require("The solver")
        try:
            from diam_arena.game.solver._engine import Engine
        except ImportError as error:
            raise MachineError(
                f"The solver cannot load: {error}.", "Repair it with: pip install --upgrade numba"
            ) from None
        try:
            self._engine = Engine(min(max(memory, _MEMORY_RANGE[0]), _MEMORY_RANGE[-1]), MOST_DEPTH)
        except MemoryError:
            raise MachineError(
                f"There is no room for a table of {memory >> 20:,} MB.", "Lower --memory."
            ) from None

    def forget(self) -> None:
        """Empty the table."""
        self._engine.table.fill(0)

    def forces(self, position: Position, team: int, depth: int) -> bool:
        """Whether `team` can force its diam within `depth` plies. Raises ValueError past MOST_DEPTH."""
        if depth > MOST_DEPTH:
            raise ValueError(f"the depth is {depth}, and {MOST_DEPTH} is the most")
        if position.winner is not None or depth < 1:
            return position.winner == team and depth >= 0
        answer = self._engine.forces(position, team, depth, lambda: perf_counter() > self.deadline)
        if answer is None:
            raise OutOfTime
        return answer

    def solve(self, position: Position, depth: int = DEPTH) -> Value:
        """The value within `depth` plies. A position that has a diam already is won in 0."""
        # Two plies at a time: the question one ply short of a refuted one need not be asked.
        for plies in range(depth % 2, depth + 1, 2):
            for team in (position.team, 1 - position.team):
                if self.forces(position, team, plies):
                    return Value(team, plies - self.forces(position, team, plies - 1))
        return Value()

    def move_value(self, position: Position, move: str, depth: int = DEPTH) -> Value:
        """The value of a legal move. Both `depth` and the plies count the move itself."""
        winner, plies = self.solve(position.play(move), depth - 1)
        return Value() if plies is None else Value(winner, plies + 1)

    def move_values(self, position: Position, depth: int = DEPTH) -> dict[str, Value]:
        """Every legal move's value, best first."""
        values = {move: self.move_value(position, move, depth) for move in position.legal_moves()}
        return dict(sorted(values.items(), key=lambda item: -item[1].merit(position.team)))

    def best_move(self, position: Position, depth: int = DEPTH) -> str | None:
        """The first move in sorted order that keeps the position's value. None once a team has won."""
        value = self.solve(position, depth)
        moves = position.legal_moves()
        return next(
            (move for move in moves if self.move_value(position, move, value.plies or depth) == value), None
        )

    def best_line(self, position: Position, depth: int = DEPTH) -> list[str]:
        """Best play by both, up to the diam. Empty if nobody forces one within `depth`."""
        line = []
        for plies in range(self.solve(position, depth).plies or 0, 0, -1):
            move = self.best_move(position, plies)
            assert move is not None
            line.append(move)
            position = position.play(move)
        return line


def in_plies(number: int) -> str:
    """A number of plies in words, like `1 ply` or `11 plies`."""
    return f"{number} {'ply' if number == 1 else 'plies'}"
