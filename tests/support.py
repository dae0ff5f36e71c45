"""What the tests share: running the command line, writing tiny bots, and waiting on events."""

import csv
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import psutil
import pytest
import typer

from diam_arena.errors import ArenaError
from diam_arena.results.store import Store
from diam_arena.system.sandbox import choose_sandbox
from tests import forked

ROOT = Path(__file__).parent.parent
ARENA = [sys.executable, "-m", "diam_arena"]


def arena(*arguments, status=0, env=None, **options):
    """Run diam-arena, and check its exit status and that the arena itself showed no traceback.

    It starts as a new Python if the test sets a variable or gives an option that a fork would miss.
    """
    can_fork = not env and options.keys() <= {"cwd", "input", "timeout"}
    words, needed = (can_fork and forked.command()) or (ARENA, {})
    done = subprocess.run(
        [*words, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        **{"timeout": 240, **needed, **options},
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


@cache
def flags_of(command):
    """The flags that a command's parser takes."""
    app = typer.Typer(add_completion=False)
    app.command()(import_module(f"diam_arena.cli.{command}").command)
    return {flag for each in typer.main.get_command(app).params for flag in each.opts} | {"--help"}


def league(out, *arguments, **options):
    """Play a league on one worker, in limits that a noisy machine meets, unless `arguments` differ."""
    generous = ["--openings", "1", "--move-time", "60s", "--start-time", "60s"]
    # A second worker, with bots of its own, would cost half as much again. A cluster brings its own.
    jobs = [] if "--cluster" in arguments else ["--jobs", "1"]
    return arena("league", "--out", out, *generous, *jobs, *arguments, **options)


def games(out):
    return [json.loads(line) for line in (Path(out) / "games.jsonl").read_text("utf-8").splitlines()]


def games_of(out, name):
    """The two games, one from each side, that `name` played in a gauntlet of one opening."""
    found = [game for game in games(out) if name in game["seats"]]
    assert len(found) == 2
    return found


def stored(out):
    with suppress(ArenaError), Store.open(out) as store:
        return store.progress()[0]
    return 0


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
    return path


def sdk_bot(path, on_turn="pass", setup=""):
    """A bot that runs `setup` once and `on_turn` at each turn, and then plays a seeded random move."""
    body = textwrap.indent(textwrap.dedent(on_turn).strip(), "    ")
    return write(
        path,
        "import os, signal, subprocess, sys, time\nfrom diam_protocol import RESIGN, run\n"
        f"{textwrap.dedent(setup)}\ndef choose(turn):\n{body}\n"
        "    return turn.random.choice(turn.legal_moves)\nrun(choose)\n",
    )


def wait_until(condition, seconds=120, every=0.01):
    """Poll for an event that gives no notice of its own."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the event never came"
        time.sleep(every)
    return result


@cache
def _sandbox_problem():
    notes = []
    choose_sandbox("auto", [], notes.append)
    return notes[0] if notes else None


def need_sandbox():
    if problem := _sandbox_problem():
        pytest.skip(problem)


def need(*commands):
    if missing := [command for command in commands if not shutil.which(command)]:
        pytest.skip(f"needs {', '.join(missing)}")


def latin1_locale(folder):
    """The variables of a session whose locale is ISO-8859-1, which is compiled into `folder`."""
    need("localedef")
    name = "en_US.ISO-8859-1"
    if subprocess.run(
        ["localedef", "-i", "en_US", "-f", "ISO-8859-1", folder / name], check=False
    ).returncode:
        pytest.skip("needs the package locales")
    return {"LOCPATH": str(folder), "LC_ALL": name, "PYTHONUTF8": "0", "PYTHONIOENCODING": "utf-8"}


def all_gone(processes):
    """Whether each psutil process has ended. One that nobody has reaped yet counts as ended."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def commit_all(folder, commit=True):
    """Make `folder` a git repository, with its files in one commit."""
    need("git")
    folder.mkdir(exist_ok=True)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    steps = [["init", "--quiet"], ["add", "."], [*author, "commit", "--quiet", "--message", "Start"]]
    for words in steps if commit else steps[:1]:
        subprocess.run(["git", "-C", folder, *words], check=True)
    return folder
