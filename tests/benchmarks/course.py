"""Times the grading of a made-up class. Run: python -m tests.benchmarks.course [default | growth]

`default` grades 200 quick Python bots on the default rubric. `growth` grades a made-up class of 30 and then
one of 300, on a rubric of two games each.
Every run has an empty cache, but for the compiled solver. It exits with status 1 if a target is missed.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.course.helpers import RUNG, rubric
from tests.course.made_up_class import MadeUpClass, bot, write_tree
from tests.support import ARENA, games, table

CLASS_SIZE = 200
TARGET_SECONDS = 600
MOST_GROWTH = 12.5


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def quick_bots(size, folder):
    """Each sees up to three plies, and all of them play."""
    return [write_tree(folder / "quick", {f"s{n}/bot.py": bot(n % 4, n) for n in range(size)})]


def made_up(size, folder):
    made = MadeUpClass(size)
    return [made.moodle_zip(folder), "--gradebook", made.moodle_worksheet(folder)]


def measure(title, make, size, folder, *flags):
    """The memory is the peak of the process that grades, which alone holds anything of the whole class."""
    out = folder / f"out-{title}-{size}"
    shutil.rmtree(folder / "cache" / "bots", ignore_errors=True)
    command = [*ARENA, "grade", *make(size, folder), "--out", out, "--jobs", "2", *flags]
    began, cpu, peak = time.monotonic(), cpu_of_children(), 0
    with (folder / "log").open("w") as log:
        process = psutil.Popen(command, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    cost = Cost(time.monotonic() - began, cpu_of_children() - cpu, peak / 2**20)
    assert process.returncode == 0, (folder / "log").read_text()
    assert sum(row["status"] != "missing" for row in table(out / "grades.csv")) == size
    print(
        f"{title} rubric, {size} submissions, {len(games(out)):,} games: {cost.seconds:.0f} s, "
        f"{cost.cpu_seconds:.0f} s of CPU, {cost.megabytes:.0f} MB (load {os.getloadavg()[1]:.1f})",
        flush=True,
    )
    return cost


def main(parts):
    met = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["DIAM_ARENA_CACHE"] = str(folder / "cache")
        small = rubric(folder, rungs=RUNG.format("greedy", 70, "75%", 1), move_time="500ms")
        warm_up = [*ARENA, "grade", "random", "--assignment", small, "--out", folder / "warm-up"]
        subprocess.run(warm_up, check=True, capture_output=True)
        if "default" in parts:
            met &= measure("default", quick_bots, CLASS_SIZE, folder).seconds <= TARGET_SECONDS
            print(f"The target is {TARGET_SECONDS} s on 2 cores.")
        if "growth" in parts:
            few, many = (measure("small", made_up, size, folder, "--assignment", small) for size in (30, 300))
            growth = Cost(*(large / little for large, little in zip(many, few, strict=True)))
            print(
                "Ten times the class: {:.1f} times the time, {:.1f} the CPU, {:.1f} the memory.".format(
                    *growth
                )
            )
            met &= max(growth.cpu_seconds, growth.megabytes) <= MOST_GROWTH
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["default", "growth"]))
