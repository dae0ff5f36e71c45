"""The arena as a user has it: a wheel in a new environment, far from the checkout."""

import os
import shutil
import subprocess
import sys
import venv

from diam_arena.bots.starters import STRATEGY_FILES
from tests.support import ROOT

STARTERS = {
    **{name: ["--lang", name] for name in STRATEGY_FILES},
    "cpp_stdio": ["--lang", "cpp", "--stdio"],
}


def install(folder):
    """Returns the path of `diam-arena`."""
    source = folder / "source"
    for name in ("protocol", "arena", "sample_bots"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, source], check=True)
    shutil.rmtree(source)
    venv.create(folder / "env", symlinks=os.name != "nt")
    python = ["--python", folder / "env/bin/python"]
    subprocess.run([*pip, *python, "install", "--no-compile", *folder.glob("*.whl")], check=True)
    return folder / "env/bin/diam-arena"
