"""Entrants written `attach:NAME` or `attach:NAME:PORT`, which their author starts by hand."""

import hashlib
import os
import re
from pathlib import Path

from diam_arena.bots.program import Program, Recipe, Source
from diam_arena.errors import InputError
from diam_arena.system.folders import cache_folder
from diam_arena.text import one_line

PREFIX = "attach:"
ATTACHED = "attached"
"""Their transport, and their digest: the arena cannot see their files."""


def attached_source(argument: str) -> Source:
    """Raises InputError."""
    found = re.fullmatch(rf"{PREFIX}([^:]*[^:\s][^:]*)(?::([0-9]{{1,5}}))?", argument[:200])
    if not found or (found[2] and not 1024 <= int(found[2]) < 65535):
        raise InputError(
            f'"{argument}" is not an attached bot. Write attach:NAME, or attach:NAME:PORT '
            "with a port from 1024 to 65534."
        )
    return Source(
        one_line(found[1]), None, Path(), (), Recipe((found[2] or "0",), transport=ATTACHED), ATTACHED
    )


def attached_program(source: Source) -> Program:
    """Its token stays the same from run to run, so that it can be saved in an IDE's run configuration."""
    path = cache_folder() / "attach-secret"
    if not path.exists() or not path.stat().st_size:
        path.touch(mode=0o600)
        path.write_bytes(os.urandom(32))
    token = hashlib.blake2b(source.name.encode(), key=path.read_bytes(), digest_size=12).hexdigest()
    return Program(source.name, source.folder, source.recipe.run, ATTACHED, env={"DIAM_TOKEN": token})
