"""The bots that can be entered by name."""

import os
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from diam_arena.bots.contents import digest_of
from diam_arena.bots.source import PYTHON, Recipe, Source
from diam_arena.errors import InputError
from diam_arena.settings import whole
from diam_arena.text import one_line

SAMPLES = Path(str(files("diam_sample_bots")))
BUILTIN_FOLDER = SAMPLES / "builtin"
MASTER = "master"
MOST_DEPTH = 20


def _script(main: str, *helpers: str) -> tuple[Recipe, tuple[str, ...]]:
    return Recipe(run=(PYTHON, main)), (main, *helpers)


BUILTIN: dict[str, tuple[Recipe, tuple[str, ...]]] = {
    "random": _script("random_mover.py"),
    "greedy": _script("greedy.py"),
    "mirror": _script("mirror.py", "greedy.py"),
    "lookahead": _script("lookahead.py", "search.py"),
    "expert": _script("expert.py", "search.py"),
    MASTER: (
        Recipe(run=(PYTHON, "master.py"), build=(PYTHON, "master.py", "--build"), uses_solver=True),
        ("master.py",),
    ),
}

PLAY_DIGESTS = {
    "random": "9b5bf3316bcc4c5ef38282ef497c67e7",
    "greedy": "0ed91f80b0a3d749eff8e6180b470dbe",
    "mirror": "a994c65c639e1da68df9b0f34cf35021",
    "lookahead": "817f59ef67d67a52055a1c442b9749ff",
    "expert": "5c3e9235f21947075dbb9ae607d1ed1b",
    MASTER: "59f0e07d6330c8be3effb61907bf4e8e",
}
"""Each bot's version. Change one only when that bot's moves change: every game against it is then new.

tests/sample_bots/test_play.py holds each bot's moves to its version. `master:N` has that of `master`, with N.
"""

DEFAULT_LEAGUE = ("random", "greedy", "mirror", "lookahead", "expert")


def is_builtin(bot: str) -> bool:
    """Whether `bot` means a built-in bot. A slip after `master:` counts, so that it is told as one."""
    return bot in BUILTIN or (bot.startswith(f"{MASTER}:") and not os.path.lexists(bot))


def depth_of(bot: str) -> int | None:
    """The N of `master:N`, or None for another built-in bot. Raises InputError."""
    if bot in BUILTIN:
        return None
    try:
        return whole(1, MOST_DEPTH)(bot.partition(":")[2])
    except ValueError as error:
        raise InputError(f'"{one_line(bot, 40)}": for the plies after "{MASTER}:", {error}') from None


def builtin_source(bot: str) -> Source:
    """Return the Source of the built-in bot of this name. Raises InputError."""
    kind, depth = bot.partition(":")[0], depth_of(bot)
    recipe, names = BUILTIN[kind]
    digest = digest_of(BUILTIN_FOLDER, names, recipe)
    source = Source(
        kind, None, BUILTIN_FOLDER, names, recipe, digest, builtin=kind, play_digest=PLAY_DIGESTS[kind]
    )
    if depth is None:
        return source
    # With a clock, a slow machine would cut the search short.
    untimed = (("clock", "none"), ("move_time", "none"))
    return replace(source, name=f"{kind}:{depth}", args=("--depth", str(depth)), own_limits=untimed)
