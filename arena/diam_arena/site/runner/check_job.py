"""What a worker runs to check an upload. It imports little, since each check starts a process."""

from pathlib import Path

from diam_arena.bots.builds.program import Program
from diam_arena.check import Report, check_program
from diam_arena.engine.helper import say
from diam_arena.settings import Limits
from diam_arena.system.sandbox import Sandbox


def check(limits: Limits, players: int, program: Program, sandbox: Sandbox | None, workspace: Path) -> Report:
    return check_program(program, sandbox, limits, [players], on_step=say, workspace=workspace)
