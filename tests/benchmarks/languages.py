"""The starters' figures in docs/reference/performance.md. It fails on a missed target.

Usage: python -m tests.benchmarks.languages [LANGUAGE...]
It needs the starters' toolchains, the sandbox, and the network.
"""

import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from diam_arena.bots.builds.builder import Builder
from diam_arena.bots.finding import find_source
from diam_arena.bots.starters import STRATEGY_FILES, write_starter
from diam_arena.check import check_program
from diam_arena.engine.players.process import ProcessPlayer, StartHistory, TableSetup
from diam_arena.settings import Settings
from diam_arena.system.machine import prepare_to_host_bots
from diam_arena.system.sandbox import choose_sandbox

STARTERS = [*((language, False) for language in STRATEGY_FILES), ("cpp", True)]
LIMITS = Settings.parse({"move_time": "60s", "start_time": "60s"}).limits()
RUNS = 5
MOST_BUILD_SECONDS = 60
MOST_OF_FIRST = 0.5
"""The share of the first Rust or Go bot's build that a second may take."""
MOST_CACHED_MS = 20
HEADERS = (
    "Starter",
    "Start-up, ms",
    "Memory, MB",
    "First bot, s",
    "Second bot, s",
    "After an edit, s",
    "Cached, ms",
)


def cpu():
    """In seconds, which other work on the machine changes little."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cpu_of_edit(builder, folder, language, lines):
    """Of the build after adding so many empty lines to the strategy."""
    with (folder / STRATEGY_FILES[language]).open("a") as strategy:
        strategy.write("\n" * lines)
    before = cpu()
    assert not builder.prepare(find_source(folder)).failure
    return cpu() - before


def cpu_of_start(program, sandbox):
    """Milliseconds up to the hello, sandbox included. A bot has one core, so it waits about as long."""
    with tempfile.TemporaryDirectory() as workspace:
        setup = TableSetup(sandbox, Path(workspace), lambda _: None)
        player = ProcessPlayer(program, LIMITS, StartHistory(), setup)
        try:
            conversation = player.launch()
            conversation.greet(60)
            return conversation.bot.tree.usage().cpu_seconds * 1000
        finally:
            player.close()


def measure(builder, folder, language, stdio):
    builds = []
    for name, lines in (("first", 0), ("second", 1)):
        write_starter(folder / name, language, stdio=stdio)
        builds.append(cpu_of_edit(builder, folder / name, language, lines))
    folder /= "second"
    builds.append(cpu_of_edit(builder, folder, language, 1))
    source, began = find_source(folder), time.process_time()
    programs = [builder.prepare(source) for _ in range(RUNS)]
    cached = (time.process_time() - began) / RUNS * 1000
    start = statistics.median(cpu_of_start(program, builder.sandbox) for program in programs)
    report = check_program(programs[0], builder.sandbox, LIMITS, [2])
    assert report.passed, report
    return start, report.peak_memory_mb, *builds, cached


def main():
    # The sandbox's processes are then this one's to reap, so their time is counted.
    prepare_to_host_bots()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DIAM_ARENA_CACHE"] = f"{scratch}/cache"
        builder = Builder(choose_sandbox("on", [], print), lambda _: None, offline=True)
        for language, stdio in STARTERS:
            if sys.argv[1:] and language not in sys.argv:
                continue
            folder = Path(scratch, language + " --stdio" * stdio)
            rows.append((folder.name, *measure(builder, folder, language, stdio)))
            print(f"Measured {folder.name}.", file=sys.stderr)
    print(tabulate(rows, HEADERS, "github", floatfmt=("", ".0f", ".0f", *[".1f"] * 4)))
    if missed := [row[0] for row in rows if row[3] > MOST_BUILD_SECONDS or row[6] > MOST_CACHED_MS]:
        sys.exit(
            f"Past {MOST_BUILD_SECONDS} s to build or {MOST_CACHED_MS} ms when cached: {', '.join(missed)}"
        )
    if missed := [row[0] for row in rows if row[0] in ("rust", "go") and row[4] > MOST_OF_FIRST * row[3]]:
        sys.exit(f"A second bot takes over {MOST_OF_FIRST:.0%} of the first one's time: {', '.join(missed)}")


if __name__ == "__main__":
    main()
