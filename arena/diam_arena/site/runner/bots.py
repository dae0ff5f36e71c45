"""The bots that one executor has built, and each user's share of its cores."""

import math
import threading
import time
from collections.abc import Callable, Collection, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from diam_arena.bots.source import Confinement, Source
from diam_arena.engine.executor import Executor, Job, WorkerLost, bots_of
from diam_arena.errors import MachineError
from diam_arena.game.records import BotKey, GameSpec, Played
from diam_arena.settings import Settings
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner.crowd import Crowd
from diam_arena.site.runner.snapshots import VersionRow
from diam_arena.site.runner.troubles import Troubles, worded
from diam_arena.site.runner.unpacking import unpacked
from diam_arena.site.uploads.models import Version
from diam_arena.tournaments.draws import own_seeds
from diam_arena.tournaments.endless import Readiness

T = TypeVar("T")
_LONGEST_PAUSE = 3.0


class Bots:
    """The bots built on one executor. Only the loop's thread calls it, and other threads set `wake`."""

    def __init__(self, folder: SiteFolder, executor: Executor, troubles: Troubles) -> None:
        self.folder, self.executor, self.troubles = folder, executor, troubles
        self.wake = threading.Event()
        self.are_changed = False
        """Whether every duty must read the database again. Set it after changing a version."""
        self.kept: dict[Hashable, int] = {}
        """How many cores are kept from games, by who keeps them."""
        self.in_round: set[str] = set()
        """The competitions whose ladders wait, since a round of theirs has games to play."""
        self.shares: set[Share] = set()
        self._building: dict[BotKey, Future[Source]] = {}
        self._ready: dict[BotKey, Confinement | None] = {}
        self._entered: set[BotKey] = set()

    def watched(self, future: Future[T]) -> Future[T]:
        future.add_done_callback(lambda _: self.wake.set())
        return future

    def in_background(self, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()

        def carry_out() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        future.set_running_or_notify_cancel()
        threading.Thread(target=carry_out, daemon=True).start()
        return self.watched(future)

    def run(self, source: Source, job: Job[T], limit: float, on_note: Callable[[Any], None]) -> Future[T]:
        self._entered.add(source.key)
        return self.watched(self.executor.run(source, job, limit, on_note))

    def ready(self, upload: VersionRow, settings: Settings) -> Readiness:
        """Say whether a version that has passed can play, and build it if need be.

        If it no longer builds, the machine has changed, and it sits out.
        """
        key = upload.key
        if self.troubles.must_wait(key):
            return Readiness.UNFIT
        if key in self._ready and self._ready[key] in (None, Confinement(settings.packages or ())):
            return Readiness.READY
        if key not in self._building:
            self._entered.add(key)
            self._building[key] = self.in_background(partial(self._build, upload, settings))
        if not self._building[key].done():
            return Readiness.SOON
        try:
            source = self._building.pop(key).result()
        except Exception as error:
            self.suspect(key, error)
            return Readiness.UNFIT
        if source.key == key:
            self._ready[key] = source.confinement
            return self.ready(upload, settings)
        # The allowed packages are part of a version, and an upgrade may change a house bot.
        Version.objects.filter(id=upload.id).update(digest=source.version)
        self.are_changed = True
        return Readiness.UNFIT

    def _build(self, upload: VersionRow, settings: Settings) -> Source:
        source = unpacked(self.folder, upload, settings).source
        if source.key == upload.key and (failure := self.executor.enter(source).result().failure):
            raise MachineError(f"It passed its check, but now it {failure}")
        return source

    def is_away(self, key: BotKey) -> bool:
        return self.troubles.must_wait(key) or (key in self._building and not self._building[key].done())

    def suspect(self, key: BotKey, error: BaseException) -> None:
        self.troubles.note(key, f"{key[0]} sits out for now. {worded(error)}", least=2, most=300)
        if key not in self._ready:
            self.executor.forget(key)

    def keep_only(self, keys: Collection[BotKey]) -> None:
        for key in self._entered.difference(keys):
            if key not in self._building or self._building[key].done():
                self._building.pop(key, None)
                self._entered.remove(key)
                self._ready.pop(key, None)
                self.executor.forget(key)
                self.troubles.clear(key)


class Share:
    """The executor, as one Runner sees it: it has an equal part of the cores that nothing else needs."""

    def __init__(
        self, bots: Bots, process_group: str, must_wait: Callable[[], bool], secret: int | None = None
    ) -> None:
        """Make a share that has no core while it `must_wait`. A `secret` gives each game its own seeds."""
        self._bots, self._executor = bots, bots.executor
        self._process_group, self._must_wait, self._secret = process_group, must_wait, secret
        self._batches: dict[Future[list[Played]], Sequence[GameSpec]] = {}
        self._dealt_at = -math.inf
        self.blamed: list[BaseException] = []
        """The errors for which bots sit out."""
        bots.shares.add(self)

    @property
    def is_busy(self) -> bool:
        return bool(self._batches)

    def slots(self) -> int:
        if self._must_wait():
            return 0
        busy = 1 + sum(share.is_busy for share in self._bots.shares if share is not self)
        free = self._executor.slots() - sum(self._bots.kept.values())
        # A crowd's core is worth a short pause in games, but no number of checks may stop them for long.
        may_pause = self._bots.kept.get(Crowd) and time.monotonic() < self._dealt_at + _LONGEST_PAUSE
        return max(0 if may_pause else 1, -(-free // busy))

    def submit(self, games: Sequence[GameSpec]) -> Future[list[Played]]:
        games = [replace(spec, process_group=self._process_group) for spec in games]
        if self._secret is not None:
            games = [replace(spec, seeds=own_seeds(spec, self._secret)) for spec in games]
        future = self._bots.watched(self._executor.submit(games))
        self._batches[future], self._dealt_at = games, time.monotonic()
        return future

    def review(self, *, lost_too_often: bool = False) -> None:
        """Make the bots of a failed batch sit out, so that one which upsets the machine stops no other."""
        for future in [each for each in self._batches if each.done()]:
            games, error = self._batches.pop(future), future.exception()
            for key in bots_of(games[:1]):
                if not error:
                    self._bots.troubles.clear(key)
                elif not isinstance(error, WorkerLost) or lost_too_often:
                    self._bots.suspect(key, error)
                    self.blamed.append(error)

    def close(self) -> None:
        self._bots.shares.discard(self)
