"""Starts a run in a session's store, and says what has changed since the one before."""

from collections.abc import Callable, Iterator, Sequence

from diam_arena.engine.runner import Runner
from diam_arena.engine.session import Session
from diam_arena.engine.tournament import Tournament
from diam_arena.results.store import RosterRow, Run
from diam_arena.settings import Settings
from diam_arena.text import count, one_line


def start_run(
    session: Session,
    kind: str,
    tournament: Tournament,
    notify: Callable[[str], None],
    retry: Sequence[str] = (),
    *,
    catch_up: bool = False,
) -> Runner:
    """The run is then the one in the tables. With `catch_up`, its counts include all stored rounds.

    Raises ArenaError.
    """
    store = session.store
    roster = tuple(map(RosterRow.of, session.sources))
    run = Run(kind, session.settings, roster, dict(session.skipped), retry=tuple(retry))
    earlier = store.run() if store.run_number else None
    runner = Runner(tournament, run, store, session.executor, notify)
    if catch_up:
        runner.catch_up()
    for change in _changes(earlier, run) if earlier else ():
        notify(change)
    if retry and runner.retried:
        notify(f"Playing {count(runner.retried, 'game')} again. The earlier tries stay stored.")
    elif retry:
        notify("--retry finds no game to play again in these tables.")
    return runner


def _changes(old: Run, new: Run) -> Iterator[str]:
    rows = {row.name: row for row in old.roster}
    for row in new.roster:
        was = rows.get(row.name, row)
        if row.is_attached and was.is_attached and was.version != row.version:
            yield (
                f"{row.name} is attached and may have changed, so it plays again. Its old games stay stored. "
                "To go on from its last run instead, use --keep-attached."
            )
        elif what := _changed(was, row):
            yield f"The {what} of {row.name} have changed, so it plays again. Its old games stay stored."
    if old.kind == new.kind == "league" and (gone := sorted({*old.names} - {*new.names, *new.skipped})):
        yield (
            f"In the last run but not in this one, and so not in its tables: {one_line(', '.join(gone))}. "
            "Their games stay stored."
        )
    before, now = old.settings, new.settings
    if changed := [name for name in Settings.AFFECTING_PLAY if getattr(before, name) != getattr(now, name)]:
        yield (
            f"Settings have changed since the last run ({', '.join(changed)}). "
            "The tables hold only games played under the new ones; the others stay stored."
        )
    if before.sandbox == "off" != now.sandbox:
        yield "Games that were played with --sandbox off still count. To play them again, choose a new --out."
    elif before.contest and not before.hides_arena and now.hides_arena and now.packages is None:
        yield "Games played with --packages any still count. To play them again, choose a new --out."


def _changed(old: RosterRow, new: RosterRow) -> str | None:
    if (old.args, old.env) != (new.args, new.env):
        return "arguments or variables"
    # A run of format 1 left a graded bot's packages out of its version.
    if old.version.partition("+")[0] != new.version.partition("+")[0]:
        return "files"
    return "own limits" if old.own_limits != new.own_limits else None
