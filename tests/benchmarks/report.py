"""What report.html costs to make and to open, on made-up games: python -m tests.benchmarks.report"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from diam_arena.report.page.collector import Collector
from diam_arena.report.results import write_results
from diam_arena.results.store import Store
from tests.report.browser import chromium
from tests.report.made_up_league import made_up_games, store_league

MOST_SECONDS_TO_OPEN = 2.0
_PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def cpu_seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def seconds_to_open(browser, path):
    """From navigation to the first painted frame: on the clock, and in CPU time of the page's thread."""
    with browser.new_context() as context:
        page = context.new_page()
        devtools = context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(path.as_uri())
        elapsed = page.evaluate(_PAINTED) / 1000
        metrics = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
        assert page.locator(".standings").is_visible()
        return elapsed, metrics["TaskDuration"]


def measure(browser, folder, bots, games):
    names = [f"bot{number}" for number in range(bots)]
    records = list(made_up_games(names, games))
    collector = Collector(names)
    gathering = cpu_seconds(lambda: [collector.add(record) for record in records])
    store_league(folder, names, records)
    with Store.open(folder) as store:
        writing = cpu_seconds(lambda: write_results(store))
    page = folder / "report.html"
    opening, thread = map(median, zip(*(seconds_to_open(browser, page) for _ in range(3)), strict=True))
    print(
        f"{bots} bots, {games:,} games: the page gathers in {gathering / games * 1e6:.1f} us a game, "
        f"all files take {writing:.2f} s of CPU, "
        f"and the page has {page.stat().st_size / 1e6:.1f} MB and opens in {opening:.2f} s "
        f"({thread:.2f} s of its thread's CPU)"
    )
    return opening


def main():
    with tempfile.TemporaryDirectory() as root, chromium() as browser:
        sizes = ((4, 7200), (4, 100_000), (200, 100_000))
        slowest = max(measure(browser, Path(root, f"{bots}-{games}"), bots, games) for bots, games in sizes)
    if slowest > MOST_SECONDS_TO_OPEN:
        sys.exit(f"Missed the target of opening in {MOST_SECONDS_TO_OPEN} s.")


if __name__ == "__main__":
    main()
