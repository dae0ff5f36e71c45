"""The figures of a cluster in docs/reference/performance.md: python -m tests.benchmarks.coordinator

The coordinator, its store, the scheduler and the Dask worker are real. To outrun the coordinator on a
small machine, the worker claims many cores and answers each batch at once, with recorded games.
"""

import os
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import mean, median

from tabulate import tabulate

from diam_arena.bots.finding import find_source, named_apart
from diam_arena.engine.cluster import remote
from diam_arena.engine.session import Session, start_run
from diam_arena.engine.worker import BATCH_SECONDS
from diam_arena.game.records import GameRecord, Played
from diam_arena.settings import Settings
from diam_arena.tournaments.games import contenders_of, starts_for
from diam_arena.tournaments.round_robin import RoundRobin
from tests.engine.dask_cluster import Cluster

CLAIMED_CORES = 32
GAMES_BY_BATCH = {1: 1500, 10: 10_000, 64: 40_000, 512: 100_000}
REAL_GAMES = 600


def dask_setup(_worker):
    """Dask calls this in a worker that preloads this module."""
    recorded = cycle(map(GameRecord.from_json, Path(os.environ["RECORDED"]).read_text().splitlines()))
    batch = int(os.environ["BATCH"])

    def play(_session, _cores, games):
        return [Played(replace(next(recorded), id=spec.id), ["", ""], [], 0) for spec in games[:batch]], {}

    remote.RemoteSession.play = play
    remote.usable_cores = lambda: list(range(CLAIMED_CORES))


def quiet(_note):
    pass


def timed_league(out, games, *clocks, **flags):
    """The games per second by each clock. Start-up and the tables are left out."""
    settings = Settings.parse({"out": str(out), "openings": games // 2, "move_time": "60s", **flags})
    sources = named_apart([find_source("random")] * 2, {})
    with Session(settings, sources, quiet) as session:
        schedule = RoundRobin(contenders_of(session.sources, settings), starts_for(settings, quiet), settings)
        playing = iter(start_run(session, "league", schedule, quiet))
        next(playing)
        began = [clock() for clock in clocks]
        played = sum(1 for _ in playing)
        rates = [played / (clock() - start) for clock, start in zip(clocks, began, strict=True)]
        assert session.store.progress() == (games, games)
        if games == REAL_GAMES:
            (out / "games.jsonl").write_text("\n".join(session.store.lines()))
    return rates


def cost_of_the_cluster(cluster, folder):
    """Real games on one core, in turns here and on a worker. Returns the file of one run's games."""
    worker = cluster.worker("real")
    rates = [
        timed_league(folder / f"{turn}-{len(flags)}", REAL_GAMES, time.monotonic, **flags)[0]
        for turn in range(3)
        for flags in ({"jobs": 1}, {"jobs": 1, "cluster": cluster.address})
    ]
    cluster.retire(worker)
    here, there = median(rates[::2]), median(rates[1::2])
    print(f"random against random on one core: {here:.0f} games/s locally, {there:.0f} on a worker")
    return folder / "0-1" / "games.jsonl"


def capacity(cluster, folder, recorded, batch):
    env = {"RECORDED": str(recorded), "BATCH": str(batch), "PYTHONPATH": os.pathsep.join(sys.path)}
    worker = cluster.worker(f"w{batch}", "--preload", __spec__.name, threads=CLAIMED_CORES, env=env)
    clocks = time.process_time, lambda: sum(cluster.scheduler.cpu_times()[:2]), time.monotonic
    rates = timed_league(folder / f"b{batch}", GAMES_BY_BATCH[batch], *clocks, cluster=cluster.address)
    cluster.retire(worker)
    per_core = batch / BATCH_SECONDS
    return [per_core, *rates, min(rates[:2]) / per_core]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["DIAM_ARENA_CACHE"] = str(folder / "cache")
        with Cluster(folder / "cluster") as cluster:
            recorded = cost_of_the_cluster(cluster, folder)
            games = map(GameRecord.from_json, recorded.read_text().splitlines())
            print(
                f"Replaying those games, of {mean(len(game.moves) for game in games):.0f} plies on average:"
            )
            rows = [capacity(cluster, folder, recorded, batch) for batch in GAMES_BY_BATCH]
    headers = [
        *("Games/s\nof one core", "Games per CPU second:\ncoordinator", "\nscheduler"),
        *("Games/s, all on\nthis machine", "Cores fed"),
    ]
    print(tabulate(rows, headers, floatfmt=",.0f"))


if __name__ == "__main__":
    main()
