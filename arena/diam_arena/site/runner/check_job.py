"""What a worker runs to check an upload. It imports little, since each check starts a process."""

import math
from pathlib import Path

from diam_arena.bots.builds.program import Program
from diam_arena.check import Report, check_program
from diam_arena.engine.helper import say
from diam_arena.settings import Limits
from diam_arena.system.file_trees import size_of
from diam_arena.system.sandbox import Sandbox


def check(
    limits: Limits,
    players: int,
    program: Program,
    sandbox: Sandbox | None,
    workspace: Path,
    most: float = math.inf,
) -> Report:
    """Check a bot, and say the size of its built copy and then each step. One above `most` gets no step."""
    say(size := size_of(program.folder))
    if size > most:
        return Report(())
    return check_program(program, sandbox, limits, [players], on_step=say, workspace=workspace)
