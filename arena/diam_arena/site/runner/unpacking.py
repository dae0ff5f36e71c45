"""Turns an upload into the Source that is built and played."""

import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from diam_arena.bots.builds.confinement import confined
from diam_arena.bots.builtin import builtin_source, is_builtin
from diam_arena.engine.helper import Helper, WorkerLost
from diam_arena.errors import MachineError
from diam_arena.settings import Settings
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner.snapshots import VersionRow
from diam_arena.site.runner.troubles import MendableError
from diam_arena.site.runner.worker import NoBotError, Unpacked, unpack, unpacked_before
from diam_arena.system.machine import usable_cores

T = TypeVar("T")
_LONGEST = 120
_at_once = threading.Semaphore(2)
_places = [threading.Lock() for _ in range(64)]
"""Locks that keep two threads from unpacking into one place."""


def unpacked(folder: SiteFolder, upload: VersionRow, settings: Settings) -> Unpacked:
    """Return a version's Source, which may take a while. Any error but NoBotError is the machine's."""
    if upload.is_house_bot:
        if not is_builtin(upload.name):
            raise NoBotError(
                f"{upload.name} is no built-in bot.", "Take it out in the competition's settings."
            )
        return Unpacked(builtin_source(upload.name))
    file, place = folder.upload(upload.sha256), folder.unpacked(upload.id)
    with _places[upload.id % len(_places)]:
        if not (found := unpacked_before(file, place)):
            require_upload(file)
            found = apart(partial(unpack, file, upload.file_name, place))
    return found._replace(source=confined(replace(found.source, name=upload.name), settings))


def require_upload(file: Path) -> None:
    if not file.is_file():
        raise MendableError(f"{file} is missing.", "Put it back from a backup.")


def apart(unpacking: Callable[[], T]) -> T:
    """Unpack or read an upload in another process, since that may take much memory or time."""
    with _at_once, closing(Helper(usable_cores()[0])) as helper:
        try:
            return helper.call(unpacking, limit=_LONGEST)
        except WorkerLost as error:
            raise MachineError(f"Its unpacking was cut short: {error}.") from None
