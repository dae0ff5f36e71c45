"""The bots that can be entered by name."""

from importlib.resources import files
from pathlib import Path

from diam_arena.bots.source import PYTHON, Recipe

SAMPLES = Path(str(files("diam_sample_bots")))
BUILTIN_FOLDER = SAMPLES / "builtin"


def _script(main: str, *helpers: str) -> tuple[Recipe, tuple[str, ...]]:
    return Recipe(run=(PYTHON, main)), (main, *helpers)


BUILTIN: dict[str, tuple[Recipe, tuple[str, ...]]] = {
    "random": _script("random_mover.py"),
    "greedy": _script("greedy.py"),
    "mirror": _script("mirror.py", "greedy.py"),
    "lookahead": _script("lookahead.py", "search.py"),
    "expert": _script("expert.py", "search.py"),
    "master": (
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
    "master": "59f0e07d6330c8be3effb61907bf4e8e",
}
"""Each bot's version. Change one only when that bot's moves change: every game against it is then new."""

DEFAULT_LEAGUE = ("random", "greedy", "mirror", "lookahead", "expert")
