"""Everything that a run holds open: the store, the sandbox, the built bots and the workers."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import Self

from diam_arena.bots.attached import ATTACHED
from diam_arena.bots.builds.confinement import quiet_if_trusted
from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.bots.source import Source
from diam_arena.engine.executor import Executor, local_only
from diam_arena.engine.opening import open_executor
from diam_arena.errors import MachineError, RegistryError
from diam_arena.results.store import Store
from diam_arena.settings import Settings
from diam_arena.system.machine import usable_cores


class Session:
    """Entering it takes the results folder, and readies the bots; `sources` then holds those that play.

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
        """The builds' notes are passed on from the caller's thread, so that its exceptions reach it."""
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
            raise MachineError(f"{error} To go on without {name}, add --skip-unbuildable.") from None
        self.skipped[name] = str(error)
        self._notify(f"{name} is left out. {error}")
