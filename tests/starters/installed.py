"""The arena as a user has it: the working tree as a wheel in a new environment, far from the checkout."""

import os
import shutil
import subprocess
import sys
import venv

from diam_arena.bots.starters import STRATEGY_FILES
from diam_arena.system.folders import locked
from tests.support import ROOT, need

STARTERS = {
    **{name: ["--lang", name] for name in STRATEGY_FILES},
    "cpp_stdio": ["--lang", "cpp", "--stdio"],
}
DRIVERS = ROOT / "tests/starters/drivers"
LINTED_IN_A_BUILD = ("go", "rust")
UV = [sys.executable, "-m", "uv", "--quiet", "--no-python-downloads"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def snapshot(folder):
    """A repository whose one commit is the working tree, with what has not been committed yet."""
    need("git")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = [
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    ]
    for words in (["init"], ["add", "--force", "."], ["commit", "--no-verify", "--message", "Snapshot"]):
        run(*git, *words, cwd=folder)
    return folder


def installation(tmp_path_factory):
    """A folder with the wheel and `env`, where it is installed. All of pytest's workers share it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "installation"
    folder.mkdir(exist_ok=True)
    with locked(folder / "lock", wait=True):
        if not (folder / "env/bin/diam-arena").exists():
            source = snapshot(tmp_path_factory.mktemp("source"))
            run(*UV, "build", "--python", sys.executable, "--wheel", "--out-dir", folder, source)
            shutil.rmtree(source)
            venv.create(folder / "env", symlinks=os.name != "nt")
            run(*UV, "pip", "install", "--python", folder / "env", *folder.glob("*.whl"))
    return folder
