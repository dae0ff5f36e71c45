"""Checks the win from the empty board that docs/reference/solver.md reports, without trusting the solver.

Run `python -m tests.benchmarks.empty_board`. The solver only suggests the winner's moves. The project's own
rules try every defence, and say who has won.
"""

import sys
import time

from diam_arena.game.book.vetting import least_form
from diam_arena.game.solver import Solver
from diam_protocol import Position

WINNER, PLIES = 1, 20
# With two players, a team's colours can swap.
COLOUR_ORDERS = ("ORMB", "ORBM", "ROMB", "ROBM")


def wins(solver, position, plies, proved):
    if position.winner is not None or plies == 0:
        return position.winner == WINNER
    after = [position.play(move) for move in position.legal_moves()]
    if position.team != WINNER:
        return all(wins(solver, each, plies - 1, proved) for each in after)
    if any(each.winner == WINNER for each in after):
        return True
    form = least_form(position.board, COLOUR_ORDERS)
    if proved.get(form, PLIES + 1) <= plies:
        return True
    plies = next((n for n in range(1, plies + 1, 2) if solver.forces(position, WINNER, n)), 0)
    choice = next((each for each in after if solver.forces(each, WINNER, plies - 1)), None)
    if choice is None or not wins(solver, choice, plies - 1, proved):
        return False
    proved[form] = plies
    return True


def main():
    began, proved = time.process_time(), {}
    holds = wins(Solver(256 << 20), Position(), PLIES, proved)
    print(f"Team {WINNER} wins within {PLIES} plies against every defence: {holds}")
    print(f"{len(proved):,} positions, {time.process_time() - began:.0f} s of CPU")
    return not holds


if __name__ == "__main__":
    sys.exit(main())
