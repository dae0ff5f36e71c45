"""The runner's loop: it gives each duty a step in turn, and keeps one's trouble from the others."""

import math
import shutil
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial

from django.db import connection

from diam_arena.engine.executor import Executor, WorkerStatus
from diam_arena.game.records import BotKey
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses.jobs import ScoreDuty
from diam_arena.site.courses.private_jobs import PrivateFileDuty
from diam_arena.site.erasure.jobs import Eraser
from diam_arena.site.folder import SiteFolder
from diam_arena.site.grades.jobs import GradingDuty
from diam_arena.site.ladder.jobs import LadderDuty, MatchDuty
from diam_arena.site.lti.jobs import Sender
from diam_arena.site.rounds.jobs import RoundDuty
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.crowd import Crowd
from diam_arena.site.runner.duty import Duty, OutdatedError
from diam_arena.site.runner.queue import Queue
from diam_arena.site.runner.troubles import MendableError, Troubles, worded
from diam_arena.site.storage.jobs import Sweeper
from diam_arena.site.uploads.jobs import CheckDuty
from diam_arena.site.visitors.jobs import VisitorDuty

DUTIES = (RoundDuty, MatchDuty, ScoreDuty, GradingDuty, LadderDuty)
"""The duties that each competition has. They go in this order, after the checks of all uploads."""

_POLL = 0.1
_REFRESH_EVERY = 3.0
_LEAST_BETWEEN_REFRESHES = 0.25
_PROOF = 10.0
"""The seconds for which a duty must work before its trouble counts as over."""
_TO_CLEAR_A_BUILD = 5.0
_MACHINE = "machine"


class Loop:
    def __init__(
        self,
        folder: SiteFolder,
        open_executor: Callable[[], AbstractContextManager[Executor]],
        keep_free: int,
        log: Callable[[str], None],
        is_crowded: Callable[[], bool] = lambda: False,
        build_seconds: float = math.inf,
    ) -> None:
        """Make a loop that pauses while the folder's disk has less than `keep_free` bytes."""
        self.troubles = Troubles(log)
        self.activity = "Starting."
        self.stepped_at = time.monotonic()
        self._folder, self._open_executor, self._keep_free, self._log = folder, open_executor, keep_free, log
        self._is_crowded, self._build_seconds = is_crowded, build_seconds
        self._eraser, self._sender = Eraser(folder, log), Sender()
        self._sweeper, self._had_space_at = Sweeper(folder), -math.inf
        self._resources = ExitStack()
        self._bots: Bots | None = None
        self._wanted: dict[Hashable, tuple[str, Callable[[], Duty]]] = {}
        self._duties: dict[Hashable, tuple[Duty, float]] = {}
        self._in_use: dict[Hashable, set[BotKey]] = {}
        self._data_version, self._refreshed_at = -1, 0.0

    @property
    def is_open(self) -> bool:
        return self._bots is not None

    def workers(self) -> list[WorkerStatus]:
        return bots.executor.workers() if (bots := self._bots) else []

    @property
    def queue(self) -> Queue | None:
        return bots.queue if (bots := self._bots) else None

    def step(self) -> None:
        """Wait a moment for something to happen, and deal with it. It raises nothing."""
        if self._bots:
            self._bots.wake.wait(_POLL)
            self._bots.wake.clear()
        else:
            time.sleep(_POLL)
        self.stepped_at = time.monotonic()
        if self.troubles.must_wait(_MACHINE):
            return
        try:
            if self._eraser.step(self._stop_for_erasure):
                return
            self._sender.step(self.troubles)
            self._require_space()
            bots = self._bots = self._bots or self._open()
            if bots.executor.lost:
                raise bots.executor.lost
            bots.queue.kept[Crowd] = int(self._is_crowded())
            busy = ", ".join(filter(None, self._step_duties(bots)))
            self.activity = f"{busy[:1].upper()}{busy[1:]}." if busy else "Resting."
            self.troubles.clear(_MACHINE)
        except Exception as error:
            self.troubles.note(
                _MACHINE, f"Play is paused, and will go on by itself. {worded(error)}", most=10
            )
            self.activity = "Paused."
            self.close()

    def _stop_for_erasure(self) -> None:
        self.close()
        self._sender.close()
        self._sender = Sender()
        # A trouble's text may name someone. Any that still holds is met again.
        self.activity, self.troubles = "Erasing.", Troubles(self._log)

    def _require_space(self) -> None:
        """Pause on a full disk. If a build has filled it, that is stopped and cleared within moments."""
        if shutil.disk_usage(self._folder.path).free >= self._keep_free:
            self._had_space_at = time.monotonic()
            return
        self._sweeper.make_room(self._bots)
        if not self._bots or time.monotonic() > self._had_space_at + _TO_CLEAR_A_BUILD:
            raise MendableError(
                f"The disk that holds {self._folder.path} has less than {self._keep_free >> 20:,} MB free.",
                "Free some space.",
            )

    def _open(self) -> Bots:
        self._data_version = -1
        executor = self._resources.enter_context(self._open_executor())
        return Bots(self._folder, executor, self.troubles, self._build_seconds)

    def _step_duties(self, bots: Bots) -> Iterator[str]:
        if is_stale := self._is_stale(bots):
            self._wanted = {
                CheckDuty: ("Uploads wait", partial(CheckDuty, bots)),
                PrivateFileDuty: ("Private rungs and books wait", partial(PrivateFileDuty, bots)),
                VisitorDuty: ("Visitors' games wait", partial(VisitorDuty, bots)),
            }
            for competition in Competition.objects.order_by("id"):
                for kind in DUTIES:
                    make: Callable[[], Duty] = partial(kind, bots, competition, self._log)
                    self._wanted[kind, competition.id] = f"Games in {competition.slug} wait", make
        for key, (what, make) in self._wanted.items():
            if self.troubles.must_wait(key):
                continue
            try:
                if is_new := key not in self._duties:
                    self._duties[key] = make(), time.monotonic()
                duty, made_at = self._duties[key]
                if is_new or is_stale:
                    duty.refresh()
                yield duty.step()
                if time.monotonic() > made_at + _PROOF:
                    self.troubles.clear(key)
            except OutdatedError:
                self._drop(key)
                bots.are_changed = True
            except Exception as error:
                if bots.executor.lost:
                    raise bots.executor.lost from None
                self.troubles.note(key, f"{what}. {worded(error)}")
                self._drop(key)
        if is_stale:
            # One that is about to be made anew keeps its bots, and they their troubles.
            self._in_use |= {key: set(duty.bots_in_use()) for key, (duty, _) in self._duties.items()}
            bots.keep_only(set().union(*self._in_use.values()))
            self._sweeper.step(bots)
        if bots.queue.step():
            bots.are_changed = True
            bots.wake.set()

    def _is_stale(self, bots: Bots) -> bool:
        """Whether duties must read the database again. Another connection's commit changes data_version."""
        age = time.monotonic() - self._refreshed_at
        if age < _LEAST_BETWEEN_REFRESHES and not bots.are_changed and self._data_version >= 0:
            return False
        with connection.cursor() as cursor:
            version = cursor.execute("PRAGMA data_version").fetchone()[0]
        if not bots.are_changed and version == self._data_version and age < _REFRESH_EVERY:
            return False
        bots.are_changed, self._data_version, self._refreshed_at = False, version, time.monotonic()
        return True

    def _drop(self, key: Hashable) -> None:
        if self._bots and key in self._duties:
            duty, _ = self._duties.pop(key)
            self._bots.queue.offer(duty, ())
            with suppress(Exception):
                duty.close()

    def close(self) -> None:
        """End every duty and the executor. A later `step` begins again from what is on the disk."""
        for key in list(self._duties):
            self._drop(key)
        if self._bots:
            self._bots.queue.close()
        self._bots = None
        self._resources.close()
