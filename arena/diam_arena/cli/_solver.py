"""What the commands that search share."""

import gc
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.config import parsed
from diam_arena.errors import InputError
from diam_arena.game import solver
from diam_arena.settings import parse_size, whole

DEFAULT_DEPTH = str(solver.DEPTH)
DEFAULT_MEMORY = f"{solver.MEMORY >> 20}MB"
Depth = Annotated[str, typer.Option("--depth", metavar="PLIES", help="How far to search.")]
Memory = Annotated[str, typer.Option("--memory", metavar="SIZE", help="Size of each search's table.")]


def parse_depth(value: str) -> int:
    return parsed("--depth", value, whole(1, solver.MOST_DEPTH))


def make_solvers(purpose: str, memory: str, number: int = 1) -> list[solver.Solver]:
    """Make `number` solvers, each with a table of that `memory`.

    Raises InputError for tables that this machine cannot hold, and MachineError without the extra.
    """
    import psutil

    size = parsed("--memory", memory, _table_size)
    if size * number > (total := psutil.virtual_memory().total):
        raise InputError(
            f"--memory {memory} makes {size * number >> 20:,} MB of tables, and this machine has "
            f"{total >> 20:,} MB.",
            "Lower it.",
        )
    solver.require(purpose)
    if not solver.is_compiled():
        notify("Compiling the solver, which takes a few seconds the first time.")
    # Looking for garbage among Numba's objects, now and at exit, would take a third of a short command.
    gc.disable()
    try:
        return [solver.Solver(size) for _ in range(number)]
    finally:
        gc.freeze()
        gc.enable()


def _table_size(value: object) -> int:
    try:
        size = parse_size(value)
    except ValueError:
        size = None
    if size is None:
        raise ValueError("expected a size of 1MB or more, like 64MB or 2GB.")
    return size
