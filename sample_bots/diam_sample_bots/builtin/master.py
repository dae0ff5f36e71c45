"""Plays with the exact solver, which needs the [solver] extra.

It takes the quickest win that it can prove, and drops each move that it can prove to lose. Of the rest it
plays the one that leaves the other team the fewest good replies. With `--depth N` it looks no further than N
plies, and untimed its moves are then the same on any machine.
"""

import argparse
import gc
import math
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from time import perf_counter

from diam_arena.game.solver import OutOfTime, Solver, is_compiled
from diam_protocol import Position, Turn, run

MOST_PLIES = 20
# A reply is good if it does not lose within this many plies after it.
REPLY_PLIES = 5
TABLE_BYTES = 32 << 20
COMPILED = Path(__file__).with_name("compiled")


def time_to_spend(turn: Turn) -> float:
    """Seconds. Half the limit stays in hand, for a machine that stalls."""
    budget_ms = turn.time_ms / 2
    if turn.clock_ms is not None:
        budget_ms = min(budget_ms, turn.clock_ms / 12 + (turn.increment_ms or 0) / 2)
    return turn.time_left() - (turn.time_ms - budget_ms) / 1000


def repeats(turn: Turn, after: dict[str, Position]) -> dict[str, int]:
    """How often each move's position has arisen before."""
    cycle = 2 if turn.position.players == 2 else 4
    position, seen = turn.memory.get("past", (Position(players=turn.position.players), Counter()))
    for move in turn.history[position.ply :]:
        position = position.play(move)
        seen[position.board, position.ply % cycle] += 1
    turn.memory["past"] = position, seen
    return {move: seen[then.board, then.ply % cycle] for move, then in after.items()}


class Choice:
    """`moves` is never empty, and its first is the one to play whenever the time runs out."""

    def __init__(self, solver: Solver, turn: Turn) -> None:
        self.solver = solver
        self.turn = turn
        self.moves = turn.random.sample(turn.legal_moves, len(turn.legal_moves))
        self.after = {move: turn.position.play(move) for move in self.moves}
        self.repeats = repeats(turn, self.after)
        self.moves.sort(key=self.repeats.__getitem__)

    def forces(self, move: str, team: int, plies: int) -> bool:
        """The solver knows no draws, so those that are in plain sight are told to it here."""
        if self.repeats[move] == 2:
            return False
        return self.solver.forces(
            self.after[move], team, min(plies, self.turn.max_plies - self.turn.position.ply) - 1
        )

    def settle(self, plies: int, depth: int = MOST_PLIES) -> bool:
        """Look for a win within `plies`, then, if `depth` allows, drop what loses within one more.

        True if that decides.
        """
        team = self.turn.team
        for move in self.moves:
            if self.forces(move, team, plies):
                self.moves, self.turn.info = [move], f"wins within {plies}"
                return True
        if plies == depth:
            self.turn.info = f"no win within {plies}"
            return False
        tried = self.moves[:]
        for move in tried:
            if self.forces(move, 1 - team, plies + 1):
                self.moves.remove(move)
        self.turn.info = f"holds for {plies + 1}" if self.moves else f"loses within {plies + 1}"
        decided = len(self.moves) <= 1
        self.moves = self.moves or tried
        return decided

    def comfort(self, move: str) -> tuple[int, bool, int]:
        """How easy `move` makes life for the other team. Repeating and mirroring lead to draws."""
        replies = [self.after[move].play(reply) for reply in self.after[move].legal_moves()]
        mirrored = any(position.is_mirrored() for position in (self.after[move], *replies))
        good = sum(not self.solver.forces(position, self.turn.team, REPLY_PLIES) for position in replies)
        return self.repeats[move], mirrored, good


def choose(solver: Solver, turn: Turn, depth: int | None = None) -> str:
    deadline = perf_counter() + time_to_spend(turn)
    choice = Choice(solver, turn)
    most, searched = depth or MOST_PLIES, 0
    try:
        for plies in range(1, most + 1, 2):
            # The first two rounds take under a millisecond, and a stall must not rob the bot of them.
            solver.deadline = deadline if plies > 3 else math.inf
            if choice.settle(plies, most):
                break
            if plies == REPLY_PLIES + 2:
                choice.moves = sorted(choice.moves, key=choice.comfort)
            searched = plies + 1
    except OutOfTime:
        # Without a depth, running out of time is the plan, and the note already says how far it saw.
        if depth:
            turn.info = f"short of time: searched {searched} of {depth} plies"
    return choice.moves[0]


def load_solver(cache: Path) -> Solver:
    os.environ["DIAM_ARENA_CACHE"] = str(cache)
    if not is_compiled():
        print("Compiling the solver.")
    return Solver(TABLE_BYTES)


def main() -> None:
    """Compiling takes seconds, so the arena has it done once, as this bot's build."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--build", action="store_true")
    parser.add_argument("--depth", type=int, choices=range(1, MOST_PLIES + 1))
    options = parser.parse_args()
    if options.build:
        load_solver(COMPILED)
        return
    # Numba reads a cache only where it could write one, and in the sandbox this folder is read-only.
    with tempfile.TemporaryDirectory() as scratch:
        if COMPILED.is_dir():
            shutil.copytree(COMPILED, scratch, dirs_exist_ok=True)
        solver = load_solver(Path(scratch))
    # Neither the table's first use nor a collection of Numba's many objects may fall on the clock.
    solver.forget()
    gc.freeze()
    run(lambda turn: choose(solver, turn, options.depth), name="master")


if __name__ == "__main__":
    main()
