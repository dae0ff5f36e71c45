"""Bots and games for tests that drive an executor directly."""

import os
from dataclasses import replace

import pytest

from diam_arena.bots.finding import find_source
from diam_arena.engine.opening import open_executor
from diam_arena.game.records import GameSpec
from diam_arena.settings import Limits, Settings
from tests.support import sdk_bot, write

GENEROUS = Limits(move_ms=60_000, start_ms=60_000)
PATIENCE = 120


def need_two_cores():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")


def executor_on(cluster=None, notes=None, **settings):
    settings = replace(Settings(sandbox="off", cluster=cluster and cluster.address), **settings)
    return open_executor(settings, ([] if notes is None else notes).append)


def telling(folder, name):
    """A bot whose every `info` is its process id."""
    return find_source(str(sdk_bot(folder / f"{name}.py", "turn.info = str(os.getpid())", f"# {folder}")))


def built_by(folder, build, setup=""):
    """A bot whose build is that Python code."""
    sdk_bot(folder / "bot.py", setup=setup)
    write(folder / "build.py", f"import os, time\n{build}\n# {folder}")
    write(folder / "bot.toml", 'build = ["{python}", "build.py"]\nrun = ["{python}", "bot.py"]')
    return find_source(str(folder))


def until_there(gate):
    """Code that waits for the file `gate`."""
    return f"for _ in range(3000):\n    if os.path.exists({str(gate)!r}): break\n    time.sleep(0.02)"


def game(one, other, seed=0):
    seats, versions = zip(one.key, other.key, strict=True)
    return GameSpec(f"game{seed}", seats, (), 0, (seed, seed + 1), (GENEROUS, GENEROUS), 8, versions)


def enter(executor, *sources):
    return [each.result(PATIENCE) for each in list(map(executor.enter, sources))]


def play(executor, one, other):
    (played,) = executor.submit([game(one, other)]).result(PATIENCE)
    assert not played.record.faults
    return played.record


def pids(record):
    """By seat, for `telling` bots."""
    return [int(info) for info in record.infos[:2]]
