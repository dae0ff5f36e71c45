"""Removes the stored files that no row names. Uploads of the same bytes, and private rungs, share a file."""

from contextlib import suppress

from django.db import transaction

from diam_arena.site.courses.models import PrivateFile
from diam_arena.site.folder import SiteFolder
from diam_arena.site.uploads.models import Version
from diam_arena.system.file_trees import remove
from diam_arena.system.folders import LockHeldError, locked


def remove_unneeded_uploads(folder: SiteFolder, *, wait: bool = False) -> None:
    """Remove them, unless a backup is being made and one would not `wait`. Raises OSError.

    Call it only once the rows' change is committed, since nothing brings a file back.
    """
    if not _unneeded(folder):
        return
    # A new file is written under the database's lock, before its row.
    with suppress(LockHeldError), locked(folder.lock("backup"), wait=wait), transaction.atomic():
        for name in _unneeded(folder):
            remove(folder.upload(name))


def _unneeded(folder: SiteFolder) -> set[str]:
    return {each.name for each in folder.uploads.glob("*")}.difference(
        Version.objects.values_list("sha256", flat=True), PrivateFile.objects.values_list("sha256", flat=True)
    )
