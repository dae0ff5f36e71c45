"""Searches that share nothing with the solver, and positions to try them on."""

import subprocess
from functools import cache
from pathlib import Path
from random import Random

from diam_arena.game.solver import Value
from diam_protocol import Position


@cache
def plain_forces(position, team, depth):
    if position.winner is not None or depth == 0:
        return position.winner == team
    outcomes = (plain_forces(position.play(move), team, depth - 1) for move in position.legal_moves())
    return any(outcomes) if position.team == team else all(outcomes)


def plain_value(position, depth):
    """By the definition alone, over the project's own rules."""
    wins = (Value(team, plies) for plies in range(depth + 1) for team in (0, 1))
    value = next((win for win in wins if plain_forces(position, *win)), Value())
    plain_forces.cache_clear()
    return value


def c_baseline(folder, positions, depth):
    """Each position's value and CPU seconds, from baseline.c."""
    program = Path(folder) / "baseline"
    if not program.exists():
        subprocess.run(["cc", "-O3", "-o", program, Path(__file__).with_name("baseline.c")], check=True)
    lines = "".join(f"{position} {depth}\n" for position in positions)
    rows = subprocess.run([program], input=lines, capture_output=True, text=True, check=True).stdout
    return [
        (Value() if winner == "-1" else Value(int(winner), int(plies)), float(seconds))
        for winner, plies, seconds in map(str.split, rows.splitlines())
    ]


def random_positions(players, number, plies, seed=1):
    """The ends of games in which no move makes a diam, so that crowded boards come up too."""
    random = Random(seed)
    for _ in range(number):
        position = Position(players=players)
        for _ in range(random.choice(plies)):
            quiet = [then for then in map(position.play, position.legal_moves()) if then.winner is None]
            if not quiet:
                break
            position = random.choice(quiet)
        yield position
