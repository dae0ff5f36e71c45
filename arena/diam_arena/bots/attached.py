"""Entrants written `attach:NAME` or `attach:NAME:PORT`, which their author starts by hand."""

import re
from pathlib import Path

from diam_arena.bots.source import Recipe, Source
from diam_arena.errors import InputError
from diam_arena.text import one_line

PREFIX = "attach:"
ATTACHED = "attached"
"""Their transport, and the start of their version: the arena cannot see their files."""


def attached_source(argument: str) -> Source:
    """Read `attach:NAME` or `attach:NAME:PORT` into a Source. Raises InputError."""
    found = re.fullmatch(rf"{PREFIX}([^:]*[^:\s][^:]*)(?::([0-9]{{1,5}}))?", argument[:200])
    if not found or (found[2] and not 1024 <= int(found[2]) < 65535):
        raise InputError(
            f'"{argument}" is not an attached bot.',
            "Write attach:NAME, or attach:NAME:PORT with a port from 1024 to 65534.",
        )
    return Source(
        one_line(found[1]), None, Path(), (), Recipe((found[2] or "0",), transport=ATTACHED), ATTACHED
    )
