"""The runner's duty that takes each upload to its verdict: unpacked, built and checked."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import Max, Q

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.check import Report, Step, StepFailure
from diam_arena.engine.helper import JobTimeout
from diam_arena.settings import Limits
from diam_arena.site.competitions.models import Competition
from diam_arena.site.folder import SiteFolder
from diam_arena.site.limits import megabytes, site_limits
from diam_arena.site.runner import admission, check_job, unpacking, worker
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty
from diam_arena.site.runner.lent import Lent
from diam_arena.site.runner.policy import Claim, Priority
from diam_arena.site.runner.queue import Job
from diam_arena.site.runner.repute import reputes
from diam_arena.site.runner.snapshots import Rules, VersionRow, version_rows
from diam_arena.site.runner.troubles import worded
from diam_arena.site.runner.worker import NoBotError, Unpacked
from diam_arena.site.uploads.models import NO_ROOM, Version, VersionQuerySet
from diam_arena.site.uploads.quota import room_for_copies
from diam_arena.system.file_trees import size_of
from diam_arena.text import count

_MACHINE = "The server is in trouble, which is no fault of yours. The organisers can see why."
Status = Version.Status
UNPACKED = Step("upload", "holds a bot whose language and libraries are allowed", "passed")
_LONGEST_DETAIL = 20_000


class _Checked(NamedTuple):
    rules: Rules
    bot: Unpacked
    report: Report | None
    """What the check found, or None for a house bot, which needs none."""
    size: int = 0
    """The bytes of the unpacked and the built copy."""


class _NoRoomError(NoBotError):
    """An upload is within the limits, but the site is too full to give its account so much."""


class CheckDuty(Duty):
    """Has every upload checked. An entrant's newest goes first, and none is left out for a newer one."""

    def __init__(self, bots: Bots) -> None:
        self._bots = bots
        self._uploads: list[VersionRow] = []
        # The machine may have changed, so no round passes over an upload before it has been tried again.
        Version.objects.undecided().update(status=Status.WAITING, steps=[], lacks_toolchain=False)

    def refresh(self) -> None:
        due = Version.objects.undecided().in_good_standing()
        before, self._uploads = self._uploads, version_rows(due)
        self._bots.queue.offer(self, self._jobs(due) if self._uploads else ())
        for upload in set(before).difference(self._uploads):
            Version.objects.filter(id=upload.id, status=Status.CHECKING).update(
                status=Status.WAITING, steps=[]
            )

    def _jobs(self, due: VersionQuerySet) -> Iterator[Job]:
        alive = Version.objects.filter(entrant__in=due.values("entrant")).exclude(status=Status.REJECTED)
        newest = set(alive.values("entrant").annotate(last=Max("id")).values_list("last", flat=True))
        known, places = reputes(due), dict(due.values_list("id", "entrant__competition"))
        competitions = Competition.objects.in_bulk(set(places.values()))
        # The web process may have cancelled one between these queries.
        for upload in (each for each in self._uploads if each.id in places and each.entrant_id in known):
            priority = Priority.VERDICT if upload.id in newest else Priority.LATER
            yield Job(
                (Version, upload.id),
                f"The check of {upload.name}'s version {upload.number}",
                Claim(upload.name, priority, known[upload.entrant_id], age=-upload.id),
                partial(_check, self._bots.folder, upload, competitions[places[upload.id]]),
                partial(self._give_verdict, upload),
                partial(_put_off, upload),
            )

    def step(self) -> str:
        running = self._bots.queue.running(self)
        return f"checking {count(running, 'upload')}" if running else ""

    def _give_verdict(self, upload: VersionRow, found: _Checked | NoBotError) -> None:
        if isinstance(found, _NoRoomError):
            set_aside(upload, str(found))
            return
        if isinstance(found, NoBotError):
            reject_unread(upload, str(found))
            return
        (source, notes), now = found.bot, Rules.of(Competition.objects.get(entrants=upload.entrant_id))
        if not found.report:
            accept(upload, source.version, (), ())
        elif (now.languages, now.libraries) != (
            found.rules.languages,
            found.rules.libraries,
        ) or not now.plays_like(found.rules.settings):
            hold(upload, "The rules changed while it was checked.")
        elif not found.report.passed:
            reject(upload, (UNPACKED, *found.report.steps), notes)
        else:
            accept(upload, source.version, (UNPACKED, *found.report.steps), notes, found.size)
            self._bots.note_built(upload, source)


def _check(
    folder: SiteFolder, upload: VersionRow, competition: Competition, lent: Lent
) -> _Checked | NoBotError:
    """Unpack, build and check an upload. Whatever it raises is the machine's trouble."""
    rules, steps = Rules.of(competition), {UNPACKED.name: UNPACKED}

    built = 0

    def show(step: Step | int) -> None:
        nonlocal built
        if isinstance(step, int):
            built = step
            return
        # Steps go by name, since a check that lost its core begins again.
        steps[step.name] = step
        lent.tell(partial(show_progress, upload, list(steps.values())))

    lent.tell(partial(show_progress, upload, ()))
    try:
        room = room_for_copies(Version.objects.get(id=upload.id))
    finally:
        connection.close()
    try:
        # A bot is built in a second copy.
        bot = _admitted(folder, upload, rules, room // 2, lent)
    except NoBotError as error:
        return error
    if upload.is_house_bot:
        return _Checked(rules, bot, None)
    show(UNPACKED)
    limits = rules.settings.limits()
    unpacked = size_of(folder.unpacked(upload.id))
    job = partial(check_job.check, limits, rules.settings.players, most=room - unpacked)
    try:
        report = lent.run(bot.source, job, _longest(limits), show).result()
    except MissingToolchainError as error:
        if rejection := admission.unoffered(error, rules.languages):
            return rejection
        raise
    if (size := unpacked + built) > room:
        return _NoRoomError(
            f"Unpacked and built it takes {megabytes(size)}, and may take only {megabytes(room)}."
        )
    return _Checked(rules, bot, report, size)


def _admitted(folder: SiteFolder, upload: VersionRow, rules: Rules, room: int, lent: Lent) -> Unpacked:
    """Unpack an upload, and raise NoBotError unless its languages and its libraries are allowed."""
    limit = site_limits().unpacked_size
    try:
        found = unpacking.unpacked(folder, upload, rules.settings, lent, min(room, limit))
    except worker.TooLargeError as error:
        if error.size > limit:
            raise worker.TooLargeError.of(error.size, limit) from None
        raise _NoRoomError(error.cause) from None
    if upload.is_house_bot:
        return found
    admit = partial(admission.admit, found.source, rules.languages, rules.libraries)
    try:
        # Only a bot that is built has manifests to read.
        return found._replace(source=lent.apart(admit) if found.source.recipe.build else admit())
    except JobTimeout:
        # An ordinary manifest takes milliseconds, and this must not pass for the machine's trouble.
        raise NoBotError(
            "The files that name this bot's libraries took minutes to read.",
            "Make them as short as the starter's.",
        ) from None


def _put_off(upload: VersionRow, error: BaseException) -> None:
    is_its_own = isinstance(error, MissingToolchainError)
    hold(upload, worded(error) if is_its_own else _MACHINE, lacks_toolchain=is_its_own)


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


def set_aside(upload: VersionRow, why: str) -> None:
    """End a check for want of room. As with a cancelled one, no round waits for it, and a grader gets it."""
    cure = (
        "Send a smaller bot. Or delete old uploads, or have an organiser free some room, "
        "and then have this one checked after all."
    )
    _write(upload, Status.REJECTED, (), f"{NO_ROOM} {why} {cure}", is_cancelled=True)


def reject(upload: VersionRow, steps: Sequence[Step], notes: Sequence[str]) -> None:
    failures = (
        f'It failed at the step "{step.title}".\n{step.failure.explain()}' for step in steps if step.failure
    )
    _write(upload, Status.REJECTED, steps, *failures, "\n".join(notes))


@transaction.atomic
def accept(
    upload: VersionRow, digest: str, steps: Sequence[Step], notes: Sequence[str], size: int = 0
) -> None:
    """Pass a version, which then plays unless a later one has passed, or another was chosen since."""
    own = Version.objects.filter(entrant_id=upload.entrant_id)
    if not (version := own.undecided().filter(id=upload.id).first()):
        return
    is_late = own.passed().filter(Q(id__gt=upload.id) | Q(choices__at__gte=version.uploaded_at)).exists()
    if not is_late:
        own.active().exclude(id=upload.id).update(status=Status.RETIRED)
    _write(
        upload,
        Status.RETIRED if is_late else Status.ACTIVE,
        steps,
        "\n".join(notes),
        digest=digest,
        copies_size=size,
    )
