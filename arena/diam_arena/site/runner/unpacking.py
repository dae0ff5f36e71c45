"""Turns an upload into the Source that is built and played."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

from diam_arena.bots.builds.confinement import confined
from diam_arena.bots.builtin import builtin_source, is_builtin
from diam_arena.settings import Settings
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner.lent import Lent
from diam_arena.site.runner.snapshots import VersionRow
from diam_arena.site.runner.troubles import MendableError
from diam_arena.site.runner.worker import NoBotError, Unpacked, unpack, unpacked_before


def unpacked(
    folder: SiteFolder, upload: VersionRow, settings: Settings, lent: Lent, most: float = math.inf
) -> Unpacked:
    """Return a version's Source, which may take a while. Any error but NoBotError is the machine's."""
    if upload.is_house_bot:
        if not is_builtin(upload.name):
            raise NoBotError(
                f"{upload.name} is no built-in bot.", "Take it out in the competition's settings."
            )
        return Unpacked(builtin_source(upload.name))
    file, place = folder.upload(upload.sha256), folder.unpacked(upload.id)
    if not (found := unpacked_before(file, place)):
        require_upload(file)
        found = lent.apart(partial(unpack, file, upload.file_name, place, most))
    return found._replace(source=confined(replace(found.source, name=upload.name), settings))


def require_upload(file: Path) -> None:
    if not file.is_file():
        raise MendableError(f"{file} is missing.", "Put it back from a backup.")
