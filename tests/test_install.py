"""The ways in, as a new user takes them."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.starters.installed import installation, run, snapshot
from tests.support import ROOT, games, need, table, write

PIP = [sys.executable, "-m", "pip", "--quiet"]
SAMPLE_BOTS = {"random", "greedy", "mirror", "lookahead", "expert"}
QUICK = ["--openings", "1", "--move-time", "60s", "--start-time", "60s"]


def assert_played(folder):
    assert {row["bot"] for row in table(folder / "results/latest/standings.csv")} == SAMPLE_BOTS
    assert [game["faults"] for game in games(folder / "results/latest")] == [[]] * 20


@pytest.fixture
def clone(tmp_path):
    return snapshot(tmp_path / "clone")


@pytest.mark.slow
def test_an_install_from_git_has_the_same_files_as_the_wheel(clone, tmp_path, tmp_path_factory):
    target = tmp_path / "target"
    run(*PIP, "install", "--no-deps", "--no-compile", "--target", target, f"git+{clone.as_uri()}")
    with zipfile.ZipFile(*installation(tmp_path_factory).glob("*.whl")) as wheel:
        names = [name for name in wheel.namelist() if not name.endswith(("/RECORD", "/WHEEL"))]
        assert [name for name in names if (target / name).read_bytes() != wheel.read(name)] == []
        assert wheel.read("diam_arena/settings.py") == (ROOT / "arena/diam_arena/settings.py").read_bytes()


@pytest.mark.slow
def test_an_install_outside_the_checkout_plays_the_sample_bots(tmp_path, tmp_path_factory):
    arena = installation(tmp_path_factory) / "env/bin/diam-arena"
    run(arena, "league", *QUICK, cwd=tmp_path)
    assert_played(tmp_path)
    for arguments in (["analyse", "results/latest"], ["league", "--cluster", "tcp://127.0.0.1:1"]):
        done = subprocess.run([arena, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 1 and 'pip install ".[' in done.stderr


@pytest.mark.slow
def test_make_league_on_a_fresh_clone(clone):
    need("make")
    # Compiling every module of every library takes longer than all the rest.
    env = os.environ | {"PIP_COMPILE": "0"}
    assert "Points against" in run("make", "league", f"ARGS={' '.join(QUICK)}", cwd=clone, env=env)
    assert_played(clone)
    assert run("git", "status", "--porcelain", cwd=clone) == ""


@pytest.mark.parametrize("target", ["league", "test"])
@pytest.mark.parametrize(
    ("python", "cure"), [("exit 1", "needs Python 3.11"), ('[ "$1" = -c ]', "apt install python3-venv")]
)
def test_make_names_the_cure_for_a_python_that_will_not_do(tmp_path, target, python, cure):
    need("make")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    write(tmp_path / "python", f"#!/bin/sh\n{python}").chmod(0o755)
    env = {"PATH": os.environ["PATH"], "PYTHON": str(tmp_path / "python")}
    done = subprocess.run(["make", target], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode and cure in done.stderr and not (tmp_path / ".venv").exists()
