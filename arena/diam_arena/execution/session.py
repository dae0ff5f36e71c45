"""Everything that a run holds open: the store, the sandbox, the built bots and the workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from diam_arena.bots.attached import ATTACHED
from diam_arena.bots.source import Source
from diam_arena.builds.toolchains import MissingToolchainError
from diam_arena.errors import MachineError
from diam_arena.execution.executor import Executor, local_only
from diam_arena.execution.opening import open_executor
from diam_arena.execution.runner import play_missing
from diam_arena.referee.records import GameRecord, GameSpec
from diam_arena.settings import Settings
from diam_arena.store import Entrant, Run, Store
from diam_arena.system.machine import usable_cores
from diam_arena.text import one_line


class Session:
    """Entering it takes the results folder, and readies the bots; `sources` then holds those that play.

    Then `begin` a schedule and `play` it. `private` paths are kept from the bots' sight.
    """

    store: Store
    executor: Executor

    def __init__(
        self,
        settings: Settings,
        sources: Sequence[Source],
        notify: Callable[[str], None],
        private: Iterable[Path] = (),
    ) -> None:
        self.settings = settings
        self.sources = list(sources)
        self.skipped: dict[str, str] = {}
        self._notify = notify
        self._private = [settings.out, *(each.origin for each in sources if each.origin), *private]
        self._has_attached_bot = any(each.recipe.transport == ATTACHED for each in sources)
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            self.store = resources.enter_context(Store.open_to_write(self.settings.out))
            self.executor = resources.enter_context(
                open_executor(self._workers_settings(), self._notify, self._private)
            )
            self._enter_all()
            self.sources = [source for source in self.sources if source.name not in self.skipped]
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def _workers_settings(self) -> Settings:
        settings = self.settings
        if not self._has_attached_bot:
            return settings
        if settings.cluster:
            raise local_only()
        if (settings.jobs or len(usable_cores())) > 1:
            # One worker holds its listener.
            self._notify("Games are played one at a time, because a bot is attached.")
        return replace(settings, jobs=1)

    def _enter_all(self) -> None:
        building = {self.executor.enter(source): source for source in self.sources}
        # Only a worker can tell which bots to skip. Otherwise the wait for one is left to the first game.
        while building and (self.executor.workers() or self.settings.skip_unbuildable):
            # The timeout lets Ctrl-C through on Windows.
            wait(building, 0.5, FIRST_EXCEPTION)
            for future in [each for each in building if each.done()]:
                name = building.pop(future).name
                try:
                    future.result()
                except MissingToolchainError as error:
                    self._skip(name, error)

    def _skip(self, name: str, error: MissingToolchainError) -> None:
        if not self.settings.skip_unbuildable:
            raise MachineError(f"{error} To go on without {name}, add --skip-unbuildable.") from None
        self.skipped[name] = str(error)
        self._notify(f"{name} is left out. {error}")

    def begin(self, kind: str, schedule: Iterable[GameSpec]) -> None:
        """Make `schedule` the one in the tables, and say what has changed since earlier runs."""
        roster = tuple(
            Entrant(each.name, each.version, str(each.origin or each.name)) for each in self.sources
        )
        run = Run(kind, self.settings, roster, self.skipped)
        earlier = next(self.store.runs(), None)
        self.store.begin(run, (spec.id for spec in schedule))
        if earlier:
            for change in _changes(earlier, run):
                self._notify(change)

    def play(self, schedule: Iterable[GameSpec]) -> Iterator[GameRecord]:
        """Yield the games that were missing, each once it is stored."""
        return play_missing(schedule, self.store, self.executor, self._notify)


def _changes(old: Run, new: Run) -> Iterator[str]:
    digests = {entrant.name: entrant.digest for entrant in old.roster}
    for entrant in new.roster:
        if digests.get(entrant.name, entrant.digest) != entrant.digest:
            yield f"The files of {entrant.name} have changed, so it plays again. Its old games stay stored."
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
