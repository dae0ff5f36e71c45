"""What an attached bot has in place of a build: the token that admits it."""

import hashlib
import os

from diam_arena.bots.attached import ATTACHED
from diam_arena.bots.builds.program import Program
from diam_arena.bots.source import Source
from diam_arena.system.folders import cache_folder


def attached_program(source: Source) -> Program:
    """Its token stays the same from run to run, so that it can be saved in an IDE's run configuration."""
    path = cache_folder() / "attach-secret"
    if not path.exists() or not path.stat().st_size:
        path.touch(mode=0o600)
        path.write_bytes(os.urandom(32))
    token = hashlib.blake2b(source.name.encode(), key=path.read_bytes(), digest_size=12).hexdigest()
    return Program(
        source.name, source.folder, source.recipe.run, ATTACHED, source.version, env={"DIAM_TOKEN": token}
    )
