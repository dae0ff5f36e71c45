"""What a run holds open (the store, the sandbox, the built bots and the workers), and how it starts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import Self

from diam_arena.bots.builds.confinement import quiet_if_trusted
from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.bots.source import ATTACHED, Source
from diam_arena.engine.executor import Executor, local_only
from diam_arena.engine.opening import open_executor
from diam_arena.engine.runner import Runner
from diam_arena.engine.tournament import Tournament
from diam_arena.errors import MachineError, RegistryError
from diam_arena.results.store import RosterRow, Run, Store
from diam_arena.settings import Settings
from diam_arena.system.machine import usable_cores
from diam_arena.text import count, one_line


class Session:
    """A results folder with its bots built. Once it is entered, `sources` holds those that play.

    `private` paths are kept from the bots' sight. With an `executor`, it opens none of its own.
    """

    store: Store
    executor: Executor

    def __init__(
        self,
        settings: Settings,
        sources: Sequence[Source],
        notify: Callable[[str], None],
        private: Iterable[Path] = (),
        executor: Executor | None = None,
    ) -> None:
        self.settings = settings
        self.sources = list(sources)
        self.skipped: dict[str, str] = {}
        self._notify, self._given = notify, executor
        self._private = [settings.out, *(each.origin for each in sources if each.origin), *private]
        self._has_attached_bot = any(each.recipe.transport == ATTACHED for each in sources)
        self._resources = ExitStack()
        self._relay = notify

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            self.store = resources.enter_context(Store.open_to_write(self.settings.out))
            self.executor = self._given or resources.enter_context(
                open_executor(self._workers_settings(), lambda note: self._relay(note), self._private)
            )
            self._enter_all()
            self.sources = [source for source in self.sources if source.name not in self.skipped]
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def _workers_settings(self) -> Settings:
        settings = quiet_if_trusted(self.settings, self.sources)
        if not self._has_attached_bot:
            return settings
        if settings.cluster:
            raise local_only()
        if (settings.jobs or len(usable_cores())) > 1:
            # One worker holds its listener.
            self._notify("Games are played one at a time, because a bot is attached.")
        return replace(settings, jobs=1)

    def _enter_all(self) -> None:
        """Build every bot. Notes are passed on in the caller's thread, so that its exceptions reach it."""
        notes: SimpleQueue[str] = SimpleQueue()
        self._relay = notes.put
        building = {self.executor.enter(source): source for source in self.sources}
        # Only a worker can tell which bots to skip. Otherwise the wait for one is left to the first game.
        while building and (self.executor.workers() or self.settings.skip_unbuildable):
            done = wait(building, 0.1, FIRST_EXCEPTION).done
            self._pass_on(notes)
            for future in [each for each in building if each in done]:
                name = building.pop(future).name
                try:
                    future.result()
                except (MissingToolchainError, RegistryError) as error:
                    self._skip(name, error)
        self._relay = self._notify
        self._pass_on(notes)

    def _pass_on(self, notes: SimpleQueue[str]) -> None:
        while not notes.empty():
            self._notify(notes.get())

    def _skip(self, name: str, error: MachineError) -> None:
        if not self.settings.skip_unbuildable:
            way_on = f"To go on without {name}, add --skip-unbuildable."
            raise MachineError(error.cause, f"{error.cure} {way_on}".lstrip()) from None
        self.skipped[name] = str(error)
        self._notify(f"{name} is left out. {error}")


def start_run(
    session: Session,
    kind: str,
    tournament: Tournament,
    notify: Callable[[str], None],
    retry: Sequence[str] = (),
    *,
    catch_up: bool = False,
) -> Runner:
    """Record a new run, and say what has changed. With `catch_up`, it counts all stored rounds.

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
    # What follows a + is no change of files, but the allowed packages or an attached bot's run.
    if old.version.partition("+")[0] != new.version.partition("+")[0]:
        return "files"
    return "own limits" if old.own_limits != new.own_limits else None
