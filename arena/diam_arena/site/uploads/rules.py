"""Uploads: taking one safely, reading it back, cancelling it, and going back. None is opened here."""

import os
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from diam_arena.site.access import Visit, signed_in
from diam_arena.site.action_log import log_action
from diam_arena.site.file_names import plain_name
from diam_arena.site.limits import limit_hourly, site_limits, upload_too_large
from diam_arena.site.people.entrants import enter, require_running
from diam_arena.site.refusals import Conflict, DiskFull, Missing, Refusal
from diam_arena.site.uploads.models import Version
from diam_arena.site.uploads.quota import require_room

DRAFT = ".draft"


@transaction.atomic
def upload(visit: Visit, file_name: str, data: bytes) -> Version:
    """Store an upload. Once this returns, its file and its row are on the disk, and the file came first."""
    if not data:
        raise Refusal(
            "That file is empty.", "Save your work, and send it again. For a folder, send a zip of it."
        )
    if len(data) > site_limits().upload_size:
        raise upload_too_large()
    entrant, digest = enter(visit), sha256(data).hexdigest()
    require_running(entrant, visit)
    # Their own earlier uploads count too, or a change of team would start the limits afresh.
    own = Q(uploaded_by=visit.account, entrant__competition=visit.competition)
    earlier = Version.objects.filter(Q(entrant=entrant) | own)
    limit_hourly(earlier, "uploaded_at", site_limits().uploads_an_hour, "uploads")
    require_room(signed_in(visit.account).id, earlier, digest, len(data))
    keep_file(settings.SITE_FOLDER.upload(digest), data)
    return entrant.versions.create(
        uploaded_by=visit.account,
        file_name=plain_name(file_name),
        sha256=digest,
        size=len(data),
        is_trial=not visit.competition.has_opened or (visit.competition.is_course and visit.is_staff),
    )


def state_for_uploading(visit: Visit) -> object:
    """Return all that decides whether the file that was uploaded a moment ago is still the one to play."""
    versions = Version.objects.filter(entrant=visit.entrant)
    newest = versions.aggregate(Max("id"), Max("choices__id"))
    rejected = versions.filter(status=Version.Status.REJECTED).count()
    return visit.competition.has_opened, newest, rejected, versions.kept().count()


def keep_file(path: Path, data: bytes) -> None:
    """Write a file durably. The caller holds the database's lock, so even a kill leaves only one draft."""
    draft = path.with_name(DRAFT)
    try:
        path.parent.mkdir(exist_ok=True)
        if shutil.disk_usage(path.parent).free < len(data) + site_limits().free_for_uploads:
            raise DiskFull
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        for folder in (path.parent, path.parent.parent):
            _sync_names(folder)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise DiskFull from error


def _sync_names(folder: Path) -> None:
    # Windows cannot open a folder, and has no need to.
    with suppress(PermissionError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def open_source(visit: Visit, version: Version) -> BinaryIO:
    visit.require_version(version)
    if version.is_deleted:
        raise Missing("upload", "It was deleted.")
    if not version.sha256:
        raise Missing("upload", "A house bot comes with Diam Arena.")
    path: Path = settings.SITE_FOLDER.upload(version.sha256)
    try:
        return path.open("rb")
    except FileNotFoundError:
        raise Missing("file on the server", "Ask an organiser to restore it from a backup.") from None


def require_kept(version: Version) -> None:
    if version.is_deleted:
        raise Conflict(f"Version {version.number} was deleted.", "If you have its file, upload it again.")


@transaction.atomic
def go_back_to(version: Version, visit: Visit | None = None) -> None:
    """Make an earlier version play again, with the games that it had. No waiting upload replaces it."""
    version.refresh_from_db()
    require_running(version.entrant, visit)
    require_kept(version)
    if version.status not in Version.PASSED:
        raise Conflict(f"Version {version.number} has not passed its check, so it cannot play.")
    versions = version.entrant.versions
    versions.active().update(status=Version.Status.RETIRED)
    versions.filter(id=version.id).update(status=Version.Status.ACTIVE)
    version.choices.create(at=timezone.now())


@transaction.atomic
def cancel(visit: Visit, version: Version) -> None:
    """End an upload's check. The upload is kept, with its time, so `check_after_all` undoes this."""
    is_own = _require_say(visit, version)
    if version.is_cancelled:
        return
    if version.status not in Version.UNDECIDED:
        raise Conflict(f"Version {version.number} already has its verdict, so there is nothing to cancel.")
    who = "Its own team" if is_own else "A teacher or an organiser"
    version.status, version.is_cancelled, version.steps = Version.Status.REJECTED, True, []
    version.detail = f"{who} cancelled this upload before its verdict. Nothing was found wrong with it."
    version.save()
    if not is_own:
        log_action(
            visit.account, f"cancelled version {version.number}, of {version.entrant.key}", visit.competition
        )


def losses_of_cancelling(visit: Visit) -> list[str]:
    if visit.has_closed and not visit.is_teacher:
        return ["Uploads have closed, so this one will not count unless a teacher has it checked after all."]
    return []


@transaction.atomic
def check_after_all(visit: Visit, version: Version) -> None:
    """Put a cancelled upload back in the queue."""
    is_own = _require_say(visit, version)
    if version.status in Version.UNDECIDED:
        return
    if not version.is_cancelled:
        raise Conflict(f"Version {version.number} already has its verdict.", "For another, upload it again.")
    if is_own:
        require_running(version.entrant, visit)
    else:
        text = f"had version {version.number}, of {version.entrant.key}, checked after all"
        log_action(visit.account, text, visit.competition)
    version.status, version.is_cancelled, version.detail = Version.Status.WAITING, False, ""
    version.lacks_toolchain = False
    version.save()


def _require_say(visit: Visit, version: Version) -> bool:
    """Refuse all but a version's team and the teachers, and return whether the visitor is of its team."""
    version.refresh_from_db()
    if not (is_own := visit.owns(version.entrant.key)):
        visit.require_teacher()
    if version.entrant.is_house_bot:
        raise Conflict("A house bot has no check.", "Take it out in the competition's settings.")
    return is_own
