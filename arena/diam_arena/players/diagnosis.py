"""Adds to a forfeit what the bot's own output says about it."""

import re

from diam_arena.builds.program import Program
from diam_arena.referee.player import Forfeit


def diagnosed(forfeit: Forfeit, log: str, program: Program) -> Forfeit:
    """For any forfeit of a process, and for a `program` that has a `failure`."""
    what = forfeit.what
    missing = re.findall(r"No module named '(\w+)", log)
    if forfeit.reason == "no_start" and missing and missing[-1] in program.neighbours:
        what += (
            f' A .py file runs alone, without "{missing[-1]}" beside it: pass the folder instead, '
            "with the main file called bot.py."
        )
    return Forfeit(forfeit.reason, with_log_end(what, log))


def with_log_end(what: str, log: str, lines: int = 8) -> str:
    """`what`, then the last lines of `log`, short enough to leave a detail within its 1,000 bytes."""
    # Node's own frames would push out the line that says where the mistake is.
    telling = [line[:300] for line in log.split("\n") if line.strip() and "node:internal" not in line]
    ending = "\n".join(telling[-lines:])[-650:]
    return f"{what} Its log ends:\n{ending}" if ending.strip() else what
