"""Uploads: taking one safely, reading it back, and going back to an earlier one. None is opened here."""

import os
import re
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from diam_arena.site.access import Visit
from diam_arena.site.limits import limit_hourly, megabytes, site_limits, upload_too_large
from diam_arena.site.people.entrants import enter, require_running
from diam_arena.site.refusals import Conflict, DiskFull, Missing, Refusal, TooLarge
from diam_arena.site.uploads.models import Version
from diam_arena.text import one_line

_LONGEST_FILE_NAME = 60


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
    require_running(entrant)
    # Their own earlier uploads count too, or a change of team would start the limits afresh.
    own = Q(uploaded_by=visit.account, entrant__competition=visit.competition)
    earlier = Version.objects.filter(Q(entrant=entrant) | own)
    limit_hourly(earlier, "uploaded_at", site_limits().uploads_an_hour, "uploads")
    _require_quota(earlier, digest, len(data))
    keep_file(settings.SITE_FOLDER.upload(digest), data)
    return entrant.versions.create(
        uploaded_by=visit.account, file_name=plain_name(file_name), sha256=digest, size=len(data)
    )


def plain_name(file_name: str) -> str:
    """Return a file's name made safe for a path and a header. Its ending, which says what it is, stays."""
    name = re.sub(r'[<>:"|?*]', "_", one_line(re.split(r"[/\\]", file_name)[-1], 1000)).replace("\\", "_")
    return name[-_LONGEST_FILE_NAME:].strip(". ") or "upload"


def _require_quota(earlier: QuerySet[Version], digest: str, size: int) -> None:
    stored = dict(earlier.values_list("sha256", "size")) | {digest: size}
    if sum(stored.values()) > (most := site_limits().stored_size):
        raise TooLarge(
            f"With this one, your uploads would pass the limit of {megabytes(most)} in all.",
            "Send a smaller file, or ask an organiser to raise stored_size.",
        )


def keep_file(path: Path, data: bytes) -> None:
    """Write a file durably. The caller holds the database's lock, so even a kill leaves only one draft."""
    draft = path.with_name(".draft")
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
    if not version.sha256:
        raise Missing("upload", "A house bot comes with Diam Arena.")
    path: Path = settings.SITE_FOLDER.upload(version.sha256)
    try:
        return path.open("rb")
    except FileNotFoundError:
        raise Missing("file on the server", "Ask an organiser to restore it from a backup.") from None


@transaction.atomic
def go_back_to(version: Version) -> None:
    """Make an earlier version play again, with the games that it had."""
    version.refresh_from_db()
    require_running(version.entrant)
    if version.status not in Version.PASSED:
        raise Conflict(f"Version {version.id} has not passed its check, so it cannot play.")
    versions = version.entrant.versions
    undecided = versions.undecided()
    if undecided.filter(detail="").exists():
        raise Conflict("A newer upload is being checked, and would take its place.", "Wait for that verdict.")
    awaited = [each for round in version.entrant.competition.rounds.planned() for each in round.awaited]
    if undecided.filter(id__in=awaited).exists():
        raise Conflict("A round waits for the verdict on a newer upload.", "Choose again once it has begun.")
    # The others are held up by the machine, and could pass days later, in place of the version chosen now.
    undecided.update(
        status=Version.Status.REJECTED,
        is_cancelled=True,
        detail=f"Version {version.id} was chosen before this upload could be checked. "
        "Nothing was found wrong with it. To have it play, upload it again.",
    )
    versions.active().update(status=Version.Status.RETIRED)
    versions.filter(id=version.id).update(status=Version.Status.ACTIVE)
    version.choices.create(at=timezone.now())
