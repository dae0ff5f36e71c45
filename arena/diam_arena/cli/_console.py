"""Notes and progress. They go to stderr, which leaves stdout to a command's result."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from diam_arena.text import printable, span

T = TypeVar("T")
Show = Callable[[int, int], None]
_LINE_EVERY = 5.0


def notify(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def progress_shown(noun: str) -> AbstractContextManager[Show]:
    """Give a function that shows how many are done, and of how many.

    It draws a bar, or plain lines if there is no terminal.
    """
    return (_bar if sys.stderr.isatty() else _lines)(noun)


def with_progress(items: Iterable[T], done: int, total: int, noun: str = "games") -> Iterator[T]:
    """Pass `items` through, and show the progress."""
    with progress_shown(noun) as show:
        show(done, total)
        for number, item in enumerate(items, done + 1):
            show(number, total)
            yield item


@contextmanager
def _bar(noun: str) -> Iterator[Show]:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        *(progress.BarColumn(), progress.MofNCompleteColumn(), noun, progress.TimeRemainingColumn(), "left"),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )

    def show(done: int, total: int) -> None:
        if not bar.task_ids:
            bar.add_task("", total=total, completed=done)
            bar.start()
        bar.update(bar.task_ids[0], total=total, completed=done)

    try:
        yield show
    finally:
        bar.stop()


@contextmanager
def _lines(noun: str) -> Iterator[Show]:
    first: int | None = None
    began = shown = 0.0

    def show(done: int, total: int) -> None:
        nonlocal first, began, shown
        now = time.monotonic()
        if first is None:
            first, began, shown = done, now, now
        elif done >= total:
            notify(f"{total:,}/{total:,} {noun} in {span(now - began)}")
        # Lines grow rarer as the run goes on, so that a night's log stays short.
        elif done > first and now - shown > max(_LINE_EVERY, (now - began) / 20):
            shown, left = now, (now - began) / (done - first) * (total - done)
            notify(f"{done:,}/{total:,} {noun}, about {span(left)} left")

    yield show
