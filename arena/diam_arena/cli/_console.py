"""Notes and progress. They go to stderr, which leaves stdout to a command's result."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from diam_arena.text import printable, span

T = TypeVar("T")
_LINE_EVERY = 5.0


def notify(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def with_progress(items: Iterable[T], done: int, total: int, noun: str = "games") -> Iterator[T]:
    """Pass `items` through, under a bar with the time left, or plain lines if that is no terminal."""
    return (_bar if sys.stderr.isatty() else _lines)(items, done, total, noun)


def _bar(items: Iterable[T], done: int, total: int, noun: str) -> Iterator[T]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        noun,
        progress.TimeRemainingColumn(),
        "left",
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=total, completed=done)
        for item in items:
            bar.advance(task)
            yield item


def _lines(items: Iterable[T], done: int, total: int, noun: str) -> Iterator[T]:
    began = shown = time.monotonic()
    for fresh, item in enumerate(items, 1):
        now, left = time.monotonic(), total - done - fresh
        if not left:
            notify(f"{total:,}/{total:,} {noun} in {span(now - began)}")
        # Lines grow rarer as the run goes on, so that a night's log stays short.
        elif now - shown > max(_LINE_EVERY, (now - began) / 20):
            shown = now
            notify(f"{done + fresh:,}/{total:,} {noun}, about {span((now - began) / fresh * left)} left")
        yield item
