"""What erasure notes outside the database, since a restore must not undo it. It needs no Django."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from diam_arena.files import replacing
from diam_arena.site.folder import SiteFolder

RESTORING = (
    "Restoring such a backup brings back all that it holds. The site then lists what has come back, "
    "under Organise, Erasures, so that you can erase it again."
)


class Backup(NamedTuple):
    path: Path
    made_at: datetime


def noted(folder: SiteFolder, subject: str) -> list[Any]:
    with suppress(FileNotFoundError):
        return list(json.loads(folder.notes(subject).read_text("utf-8")))
    return []


def note(folder: SiteFolder, subject: str, fact: Any) -> None:
    if fact not in (known := noted(folder, subject)):
        with replacing(folder.notes(subject)) as file:
            json.dump([*known, fact], file)


def caches(folder: SiteFolder) -> list[Path]:
    """Return each build cache that a runner of this site has used, and that is still there."""
    return [path for path in map(Path, noted(folder, "caches")) if path.is_dir()]


def backups(folder: SiteFolder, before: datetime | None = None) -> list[Backup]:
    """Return the backups that are in the site's folder or where `admin` wrote them, the oldest first."""
    found = []
    for path in {
        each.resolve() for each in (*folder.backups.glob("*"), *map(Path, noted(folder, "backups")))
    }:
        with suppress(OSError):
            found.append(Backup(path, datetime.fromtimestamp(path.stat().st_mtime, UTC)))
    # What a restore set aside is a folder, whose date is that of the restore.
    return sorted(
        (each for each in found if not before or each.made_at <= before), key=lambda each: each.made_at
    )
