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

DEFAULT_LEAGUE = ("random", "greedy", "mirror", "lookahead", "expert")
