"""Kills a league at seeded moments, and compares the end result with one run straight through.

Usage: python -m tests.benchmarks.soak [KILLS] [SEED]
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support import ARENA, all_gone, games, stored, wait_until

REPEATABLE = ("id", "seats", "seeds", "opening", "moves", "winner", "reason", "faults")


def kill_once(command, out, rng):
    """Returns whether the league was still running. A third of the kills come during start-up."""
    before = stored(out)
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    in_play = rng.random() < 2 / 3
    if in_play:
        wait_until(lambda: process.poll() is not None or stored(out) > before)
    time.sleep(rng.uniform(0, 0.1 if in_play else 0.5))
    family = []
    with suppress(psutil.NoSuchProcess):
        family = process.children(recursive=True)
        process.send_signal(
            rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]) if in_play else signal.SIGKILL
        )
    errors = process.communicate()[1]
    assert process.returncode in (0, 130, -signal.SIGKILL) and "Traceback" not in errors, errors
    wait_until(lambda: all_gone(family))
    assert stored(out) >= before
    return process.returncode != 0


def soak(folder, kills, seed):
    """Returns how many games were compared. A league that ends early is compared, and begun again."""
    rng = random.Random(seed)
    league = [*ARENA, "league", "random", "greedy", "mirror", "--move-time", "60s", "--start-time", "60s"]
    league += ["--openings", str(4 * kills), "--out"]

    def finish(out):
        subprocess.run([*league, out], check=True, capture_output=True)
        assert not [name for name in os.listdir(out) if name.endswith((".tmp", "-wal"))]
        return [[game[field] for field in REPEATABLE] for game in games(out)]

    expected = finish(folder / "straight")
    compared = 0
    while kills:
        out = folder / f"killed-{compared}"
        while kills and kill_once([*league, out, "--jobs", rng.choice("12")], out, rng):
            kills -= 1
        assert finish(out) == expected
        compared += len(expected)
    return compared


if __name__ == "__main__":
    kills, seed = [*map(int, sys.argv[1:]), *[100, 1][len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as scratch:
        print(f"After {kills} kills, all {soak(Path(scratch), kills, seed):,} games equal a straight run's.")
