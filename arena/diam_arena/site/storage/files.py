"""Removes the stored files that were discarded. Uploads of the same bytes, and private rungs, share a file.

A file that the database does not know stays, since the database may be an older one than the folder's own.
"""

from contextlib import suppress

from django.db import transaction

from diam_arena.site.courses.models import PrivateFile
from diam_arena.site.folder import SiteFolder
from diam_arena.site.uploads.models import DiscardedFile, Version
from diam_arena.site.uploads.rules import DRAFT
from diam_arena.system.file_trees import remove
from diam_arena.system.folders import LockHeldError, locked


def remove_unneeded_uploads(folder: SiteFolder, *, wait: bool = False) -> None:
    """Remove them, unless a backup is being made and one would not `wait`. Raises OSError.

    Call it only once the rows' change is committed, since nothing brings a file back.
    """
    discarded, draft = DiscardedFile.objects.all(), folder.upload(DRAFT)
    if not (discarded.exists() or draft.exists()):
        return
    # A new file is written under the database's lock, before its row.
    with suppress(LockHeldError), locked(folder.lock("backup"), wait=wait), transaction.atomic():
        named = Version.objects.values("sha256"), PrivateFile.objects.values("sha256")
        for each in discarded.exclude(sha256__in=named[0]).exclude(sha256__in=named[1]):
            remove(folder.upload(each.sha256))
        discarded.delete()
        remove(draft)


def remove_scores_of_deleted(folder: SiteFolder) -> None:
    deleted = Version.objects.uploaded().filter(sha256="")
    for slug, number in deleted.values_list("entrant__competition__slug", "id"):
        remove(folder.score(slug, number))
