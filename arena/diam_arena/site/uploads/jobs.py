"""The runner's duty that takes each upload to its verdict: unpacked, built and checked."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from django.db import transaction
from django.db.models import Q

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.check import Report, Step, StepFailure
from diam_arena.engine.helper import JobTimeout
from diam_arena.game.records import BotKey
from diam_arena.settings import Limits
from diam_arena.site.competitions.models import Competition
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner import unpacking, worker
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty
from diam_arena.site.runner.snapshots import Rules, VersionRow, version_rows
from diam_arena.site.runner.troubles import worded
from diam_arena.site.runner.worker import NoBotError, Unpacked
from diam_arena.site.uploads.languages import require_languages
from diam_arena.site.uploads.models import Version
from diam_arena.system.file_trees import remove
from diam_arena.text import count

_MACHINE = "The server is in trouble, which is no fault of yours. The organisers can see why."
_LONGEST_PAUSE = 3600
Status = Version.Status
UNPACKED = Step("upload", "holds a bot whose language and libraries are allowed", "passed")
_LONGEST_DETAIL = 20_000


@dataclass
class _Check:
    upload: VersionRow
    rules: Rules
    admitting: Future[Unpacked]
    checking: Future[Report] | None = None
    began: float = field(default_factory=time.monotonic)
    steps: dict[str, Step] = field(default_factory=dict)
    """The check's steps so far. They go by name, since a job that lost its worker begins again."""
    shown: int = 0


class CheckDuty(Duty):
    """Checks uploads, one of each entrant's at a time and the oldest first. Entrants take turns."""

    def __init__(self, bots: Bots) -> None:
        self._bots = bots
        self._waiting: list[VersionRow] = []
        self._under_way: dict[int, _Check] = {}
        """The checks that have begun, by entrant."""
        self._last_turn: dict[int, float] = {}
        self._held_at: dict[int, float] = {}
        """When each upload was last held up."""
        self._no_retry_until: dict[int, float] = {}
        """Each entrant's pause, so that many uploads which never get through take no more time than one."""
        # The machine may have changed, so no round passes over an upload before it has been tried again.
        Version.objects.undecided().update(status=Status.WAITING, steps=[], lacks_toolchain=False)

    def refresh(self) -> None:
        self._waiting = version_rows(Version.objects.filter(status=Version.Status.WAITING))

    def bots_in_use(self) -> Iterator[BotKey]:
        return (each.admitting.result().source.key for each in self._under_way.values() if each.checking)

    def close(self) -> None:
        self._bots.kept.pop(CheckDuty, None)
        for check in self._under_way.values():
            if check.checking:
                check.checking.cancel()

    def step(self) -> str:
        for entrant, check in list(self._under_way.items()):
            if self._is_over(check):
                del self._under_way[entrant]
                self._discard_copies(entrant)
                self._bots.are_changed = True
        self._waiting.sort(key=self._place)
        for upload in list(self._waiting):
            if len(self._under_way) >= self._bots.executor.slots():
                break
            if upload.entrant_id not in self._under_way and not self._must_wait(upload):
                self._waiting.remove(upload)
                self._begin(upload)
        self._bots.kept[CheckDuty] = len(self._under_way)
        return f"checking {count(len(self._under_way), 'upload')}" if self._under_way else ""

    def _place(self, upload: VersionRow) -> tuple[float, float, int]:
        return self._last_turn.get(upload.entrant_id, 0), self._held_at.get(upload.id, 0), upload.id

    def _must_wait(self, upload: VersionRow) -> bool:
        is_early = upload.id in self._held_at and time.monotonic() < self._no_retry_until[upload.entrant_id]
        return is_early or self._bots.troubles.must_wait(upload.id)

    def _begin(self, upload: VersionRow) -> None:
        try:
            rules = _rules_for(upload)
        except Exception as error:
            self._hold(upload, error, 0)
            return
        show_progress(upload, ())
        work = self._bots.in_background(partial(_admitted, self._bots.folder, upload, rules))
        self._under_way[upload.entrant_id] = _Check(upload, rules, work)
        self._last_turn[upload.entrant_id] = time.monotonic()

    def _is_over(self, check: _Check) -> bool:
        try:
            if not self._advance(check):
                return False
        except NoBotError as error:
            reject_unread(check.upload, str(error))
        except Exception as error:
            self._hold(check.upload, error, time.monotonic() - check.began)
            return True
        self._bots.troubles.clear(check.upload.id)
        self._held_at.pop(check.upload.id, None)
        return True

    def _advance(self, check: _Check) -> bool:
        if not check.admitting.done():
            return False
        upload, settings = check.upload, check.rules.settings
        source, notes = check.admitting.result()
        if upload.is_house_bot:
            accept(upload, source.version, (), ())
            return True
        if not check.checking:
            check.steps[UNPACKED.name] = UNPACKED
            job = partial(worker.check, settings.limits(), settings.players)
            check.checking = self._bots.run(
                source, job, _longest(settings.limits()), lambda step: check.steps.update({step.name: step})
            )
        if not check.checking.done():
            if len(steps := list(check.steps.values())) > check.shown:
                show_progress(upload, steps)
                check.shown = len(steps)
            return False
        report, now = check.checking.result(), _rules_for(upload)
        if now.languages != check.rules.languages or not now.plays_like(settings):
            hold(upload, "The rules changed while it was checked.")
        elif report.passed:
            accept(upload, source.version, (UNPACKED, *report.steps), notes)
        else:
            reject(upload, (UNPACKED, *report.steps), notes)
        return True

    def _discard_copies(self, entrant: int) -> None:
        """Delete unpacked copies that do not play: the limit on stored bytes counts only uploads."""
        playing = Q(status=Version.Status.ACTIVE) | Q(entries__round__status="playing")
        others = Version.objects.filter(entrant_id=entrant).exclude(playing)
        for place in map(self._bots.folder.unpacked, others.values_list("id", flat=True)):
            with suppress(OSError):
                if place.exists():
                    remove(place)

    def _hold(self, upload: VersionRow, error: Exception, took: float) -> None:
        """Put off a check for far longer than the try took, so that one which never ends takes little."""
        is_its_own = isinstance(error, MissingToolchainError)
        text = f"Version {upload.id}, of {upload.name}, waits for its check. {worded(error)}"
        least = max(10 if is_its_own else 1, 3 * took)
        self._bots.troubles.note(upload.id, text, least, min(_LONGEST_PAUSE, 30 * least))
        self._held_at[upload.id] = now = time.monotonic()
        self._no_retry_until[upload.entrant_id] = now + min(_LONGEST_PAUSE, 3 * took)
        hold(upload, worded(error) if is_its_own else _MACHINE, lacks_toolchain=is_its_own)
        self._bots.are_changed = True


def _admitted(folder: SiteFolder, upload: VersionRow, rules: Rules) -> Unpacked:
    """Unpack an upload, and raise NoBotError unless its languages and its libraries are allowed."""
    found = unpacking.unpacked(folder, upload, rules.settings)
    if not upload.is_house_bot:
        require_languages(found.source, rules.languages)
        try:
            if found.source.recipe.build:
                unpacking.apart(partial(worker.require_starters_libraries, found.source))
        except JobTimeout:
            # An ordinary manifest takes milliseconds, and this must not pass for the machine's trouble.
            raise NoBotError(
                "The files that name this bot's libraries took minutes to read.",
                "Make them as short as the starter's.",
            ) from None
    return found


def _rules_for(upload: VersionRow) -> Rules:
    return Rules.of(Competition.objects.get(entrants=upload.entrant_id))


def _longest(limits: Limits) -> float:
    """Return more seconds than a check can take of a bot that keeps to its limits, if it has any."""
    move_ms = limits.move_ms or limits.increment_ms + (limits.clock_ms or 60_000) / 4
    return 300 + (150 * move_ms + 60 * (limits.start_ms or 10_000)) / 1000


def _write(upload: VersionRow, status: str, steps: Sequence[Step], *parts: str, **more: object) -> None:
    detail = "\n\n".join(filter(None, parts))[:_LONGEST_DETAIL].encode(errors="backslashreplace").decode()
    listed = Report(tuple(steps)).to_dict()["steps"]
    undecided = Version.objects.undecided().filter(id=upload.id)
    undecided.update(status=status, steps=listed, detail=detail, **more)


def show_progress(upload: VersionRow, steps: Sequence[Step]) -> None:
    _write(upload, Status.CHECKING, steps)


def hold(upload: VersionRow, why: str, *, lacks_toolchain: bool = False) -> None:
    text = f"This upload has no verdict yet, and will be tried again. {why}"
    _write(upload, Status.WAITING, (), text, lacks_toolchain=lacks_toolchain)


def reject_unread(upload: VersionRow, why: str) -> None:
    step = Step(UNPACKED.name, UNPACKED.title, "failed", failure=StepFailure("bad_input", why))
    _write(upload, Status.REJECTED, [step], why)


def reject(upload: VersionRow, steps: Sequence[Step], notes: Sequence[str]) -> None:
    failures = (
        f'It failed at the step "{step.title}".\n{step.failure.explain()}' for step in steps if step.failure
    )
    _write(upload, Status.REJECTED, steps, *failures, "\n".join(notes))


@transaction.atomic
def accept(upload: VersionRow, digest: str, steps: Sequence[Step], notes: Sequence[str]) -> None:
    """Pass a version, which then plays unless a later upload has passed while it was held up."""
    own = Version.objects.filter(entrant_id=upload.entrant_id)
    if not own.undecided().filter(id=upload.id).exists():
        return
    is_late = own.passed().filter(id__gt=upload.id).exists()
    if not is_late:
        own.active().exclude(id=upload.id).update(status=Status.RETIRED)
    _write(upload, Status.RETIRED if is_late else Status.ACTIVE, steps, "\n".join(notes), digest=digest)
