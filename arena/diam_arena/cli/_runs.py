"""What the commands that play a schedule share."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from diam_arena.cli._console import notify
from diam_arena.errors import ArenaError, MachineError
from diam_arena.execution.session import Session
from diam_arena.referee.records import GameSpec
from diam_arena.settings import Settings
from diam_arena.store import STORE_NAME, Store
from diam_arena.system.machine import usable_cores
from diam_arena.system.processes import shell_command
from diam_arena.text import count, span
from diam_arena.tournaments.games import longest_game

if TYPE_CHECKING:
    from diam_arena.report.results import Results


def describe_work(schedule: Iterable[GameSpec], settings: Settings) -> str:
    """For --dry-run: the number of games, how many are stored, and a bound on the time. Changes nothing."""
    total = stored = 0
    seconds = longest = 0.0
    with ExitStack() as resources:
        exists = (settings.out / STORE_NAME).exists()
        store = resources.enter_context(Store.open(settings.out)) if exists else None
        for spec in schedule:
            total += 1
            if store and store.has(spec.id):
                stored += 1
            else:
                bound = longest_game(spec)
                seconds, longest = seconds + bound, max(longest, bound)
    text = f"{count(total, 'game')}: {stored:,} already stored in {settings.out}, {total - stored:,} to play."
    if math.isinf(seconds):
        return f"{text}\nThere is no bound on the time, because a time limit is off."
    if not seconds:
        return text
    # How many cores a cluster will have is not known.
    jobs = settings.jobs or (1 if settings.cluster else len(usable_cores()))
    return (
        f"{text}\nAt most {span((seconds - longest) / jobs + longest)} with {count(jobs, 'job')}, "
        "builds aside, if every game goes to the ply limit and every bot uses all its time. Expect far less."
    )


@contextmanager
def showing_results(session: Session, describe: Callable[["Results"], str] = str) -> Iterator[None]:
    """However the games inside end, stop the workers, write the derived files and print the results."""
    try:
        yield
    except KeyboardInterrupt:
        _show(session, describe)
        notify("Interrupted. Run the same command again to play the rest.")
        raise
    except MachineError:
        # The first trouble is the one to report, and a full disk would fail here too.
        with suppress(ArenaError):
            _show(session, describe)
        raise
    _show(session, describe)


def _show(session: Session, describe: Callable[["Results"], str]) -> None:
    session.executor.close()
    # Imported late, so that the first games do not wait for it.
    from diam_arena.report.results import PUBLIC_PAGE, write_results

    print(f"\n{describe(write_results(session.store))}\n", flush=True)
    notify(f"Results are in {session.store.folder}. Open report.html there to watch the games.")
    if (session.store.folder / PUBLIC_PAGE).exists():
        refresh = shell_command(["diam-arena", "report", str(session.store.folder), "--public"])
        notify(f"{PUBLIC_PAGE} was left as it was. To bring it up to date: {refresh}")
