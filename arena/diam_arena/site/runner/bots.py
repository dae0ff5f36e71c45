"""The bots that one executor has built, and each tournament's share of the cores that games have."""

import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import TypeVar

from diam_arena.bots.builds.library_rules import LibraryRule, kept_to
from diam_arena.bots.source import Confinement, Source
from diam_arena.engine.executor import Executor, WorkerLost, bots_of
from diam_arena.errors import MachineError
from diam_arena.game.records import BotKey, GameSpec, Played
from diam_arena.settings import Settings
from diam_arena.site.competitions.models import Competition
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner.admission import as_passed
from diam_arena.site.runner.apart import in_thread
from diam_arena.site.runner.lent import Lent
from diam_arena.site.runner.policy import Claim, Priority
from diam_arena.site.runner.queue import Job, Queue
from diam_arena.site.runner.snapshots import VersionRow
from diam_arena.site.runner.troubles import Troubles, worded
from diam_arena.site.runner.unpacking import unpacked
from diam_arena.site.uploads.models import Version
from diam_arena.tournaments.draws import own_seeds
from diam_arena.tournaments.endless import Readiness

T = TypeVar("T")


class NoLongerBuildsError(MachineError):
    """A version that passed its check fails to build, and no fault was found with the machine."""


class Bots:
    """The bots built on one executor. Only the loop's thread calls it, and other threads set `wake`."""

    def __init__(
        self, folder: SiteFolder, executor: Executor, troubles: Troubles, build_seconds: float
    ) -> None:
        self.folder, self.executor, self.troubles = folder, executor, troubles
        self.build_seconds = build_seconds
        """The limit of one build."""
        self.wake = threading.Event()
        self.queue = Queue(executor, troubles, self.wake.set)
        self.are_changed = False
        """Whether every duty must read the database again. Set it after changing a version."""
        self.in_round: set[str] = set()
        """The competitions whose ladders wait, since a round of theirs has games to play."""
        self.shares: set[Share] = set()
        self._building: dict[BotKey, Job] = {}
        self._ready: dict[BotKey, Confinement | None] = {}
        self._copies: dict[int, BotKey] = {}

    def in_background(self, work: Callable[[], T]) -> Future[T]:
        """Do light work in a thread. Work that needs a core is a job for the queue."""
        future = in_thread(work, Future[T]())
        future.add_done_callback(lambda _: self.wake.set())
        return future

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
            self._copies[upload.id] = key
            self._building[key] = Job(
                key,
                f"The build of {upload.name}'s version {upload.number}",
                Claim(upload.name, Priority.VERDICT),
                partial(
                    _build,
                    self.folder,
                    upload,
                    settings,
                    Competition.objects.get(entrants=upload.entrant_id).libraries,
                ),
                partial(self._finish, upload),
                lambda _: self.executor.forget(key),
            )
            self.queue.offer(self, self._building.values())
        return Readiness.SOON

    def note_built(self, upload: VersionRow, source: Source) -> None:
        self._ready[source.key], self._copies[upload.id] = source.confinement, source.key

    def needs_copy(self, version: int) -> bool:
        """Whether a version's unpacked copy is in use. A cluster sends it to each new worker."""
        key = self._copies.get(version)
        return key in self._ready or key in self._building or self.queue.has_begun((Version, version))

    def _finish(self, upload: VersionRow, source: Source) -> None:
        if source.key == upload.key:
            self.note_built(upload, source)
        else:
            # The allowed packages are part of a version, and an upgrade may change a house bot.
            Version.objects.filter(id=upload.id).update(digest=source.version)
        del self._building[upload.key]

    def is_away(self, key: BotKey) -> bool:
        return self.troubles.must_wait(key) or key in self._building

    def suspect(self, key: BotKey, error: BaseException) -> None:
        self.troubles.note(key, f"{key[0]} sits out for now. {worded(error)}", least=2, most=300)

    def keep_only(self, keys: Collection[BotKey]) -> None:
        """Stop building all other bots, and forget those that no job has either."""
        self._building = {key: job for key, job in self._building.items() if key in keys}
        self.queue.offer(self, self._building.values())
        for key in self.queue.entered.difference(keys, self.queue.bots_in_use()):
            self.queue.entered.remove(key)
            self._ready.pop(key, None)
            self.executor.forget(key)
            self.troubles.clear(key)


def _build(
    folder: SiteFolder, upload: VersionRow, settings: Settings, libraries: LibraryRule, lent: Lent
) -> Source:
    source = unpacked(folder, upload, settings, lent).source
    if not upload.is_house_bot:
        source = (
            lent.apart(partial(as_passed, source, libraries))
            if source.recipe.build
            else kept_to(source, libraries)
        )
    if source.key == upload.key and (failure := lent.enter(source).result().failure):
        raise NoLongerBuildsError(f"It passed its check, but now it {failure}")
    return source


class Share:
    """The executor, as one Runner sees it: it has an equal part of the cores that games have."""

    def __init__(
        self, bots: Bots, process_group: str, must_wait: Callable[[], bool], secret: int | None = None
    ) -> None:
        """Make a share that has no core while it `must_wait`. A `secret` gives each game its own seeds."""
        self._bots, self._games = bots, bots.queue.games
        self._process_group, self._must_wait, self._secret = process_group, must_wait, secret
        self._batches: dict[Future[list[Played]], Sequence[GameSpec]] = {}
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
        return -(-self._games.slots() // busy)

    def submit(self, games: Sequence[GameSpec]) -> Future[list[Played]]:
        games = [replace(spec, process_group=self._process_group) for spec in games]
        if self._secret is not None:
            games = [replace(spec, seeds=own_seeds(spec, self._secret)) for spec in games]
        future = self._games.submit(games)
        self._batches[future] = games
        # A Runner tries a bot out with one move, and waits for that in the loop's thread.
        if games[0].max_plies == len(games[0].opening) + 1:
            self._bots.queue.play_until(future)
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
        """End its games at once, since nobody would store them."""
        self._bots.shares.discard(self)
        self._games.drop(list(self._batches))
