"""From an upload to the Source that is built and played."""

import json
import os
import threading
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from diam_arena.bots.builtin import builtin_source, is_builtin
from diam_arena.bots.finding import find_source
from diam_arena.bots.intake import take_upload
from diam_arena.bots.source import Source
from diam_arena.builds.confinement import confined
from diam_arena.errors import InputError, MachineError
from diam_arena.execution.helper import Helper, WorkerLost
from diam_arena.files import replacing
from diam_arena.settings import Settings
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner.rules import Upload
from diam_arena.system.file_trees import remove
from diam_arena.system.machine import usable_cores

_LONGEST = 120
_at_once = threading.Semaphore(2)


class NoBotError(InputError):
    """The upload is at fault. The message is for its owner."""


class Unpacked(NamedTuple):
    source: Source
    notes: tuple[str, ...] = ()
    """What was made of untidy work."""


def unpacked(folder: SiteFolder, upload: Upload, settings: Settings) -> Unpacked:
    """It may take a while. Raises NoBotError, or another error for the machine's trouble."""
    if upload.is_house_bot:
        if not is_builtin(upload.name):
            raise NoBotError(f"{upload.name} is no built-in bot. Take it out in the competition's settings.")
        return Unpacked(builtin_source(upload.name))
    place = folder.unpacked(upload.id)
    found = _kept(place, upload)
    if not found:
        with _at_once:
            found = _kept(place, upload) or _unpack(folder.upload(upload.sha256), place, upload)
    return found._replace(source=confined(replace(found.source, name=upload.name), settings))


def _kept(place: Path, upload: Upload) -> Unpacked | None:
    """The earlier copy, unless a power cut or a restored backup has left it other than it should be."""
    with suppress(OSError, ValueError, KeyError, InputError):
        made = json.loads((place / "made.json").read_text("utf-8"))
        source = find_source(place / made["bot"])
        if (made["sha256"], made["digest"]) == (upload.sha256, source.digest):
            return Unpacked(source, tuple(made["notes"]))
    return None


def _unpack(file: Path, place: Path, upload: Upload) -> Unpacked:
    if not file.is_file():
        raise MachineError(f"{file} is missing. Put it back from a backup.")
    remove(place)
    place.mkdir(parents=True)
    # An archive may take much memory or time, which must be another process's.
    with closing(Helper(usable_cores()[0])) as helper:
        timer = threading.Timer(_LONGEST, helper.abort)
        timer.daemon = True
        timer.start()
        try:
            work = helper.call(partial(take_upload, file, place / "bot", name=upload.file_name))
        except WorkerLost as error:
            raise MachineError(f"It could not be unpacked within {_LONGEST} s: {error}.") from None
        finally:
            timer.cancel()
    notes = (*work.notes, *(concern.text for concern in work.concerns))
    if work.bot is None:
        raise NoBotError("\n".join([work.problem or "", *notes]))
    try:
        source = find_source(work.bot)
    except InputError as error:
        if isinstance(error.__context__, OSError):
            raise MachineError(str(error)) from None
        said = str(error).replace(f"{work.folder}{os.sep}", "").replace(str(work.folder), "The upload")
        raise NoBotError("\n".join([said, *notes])) from None
    with replacing(place / "made.json") as made:
        bot = str(work.bot.relative_to(place))
        json.dump({"bot": bot, "sha256": upload.sha256, "digest": source.digest, "notes": notes}, made)
    return Unpacked(source, notes)
