"""How an upload is unpacked and read, which the runner has done in another process."""

import json
import math
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from diam_arena.bots.finding import find_source, shown_within
from diam_arena.bots.source import Source
from diam_arena.errors import InputError
from diam_arena.files import replacing
from diam_arena.submissions import Submission, take_upload
from diam_arena.system.file_trees import remove
from diam_arena.system.folders import locked
from diam_arena.text import megabytes

_MADE = "made.json"
_LOCKS = 64


class NoBotError(InputError):
    """An upload holds no bot that can be entered. The message is for its owner."""


class TooLargeError(NoBotError):
    """An upload would unpack to more than it may."""

    size = 0

    @classmethod
    def of(cls, size: int, most: int) -> "TooLargeError":
        error = cls(
            f"This upload unpacks to {megabytes(size)}, and may take only {megabytes(most)}.",
            "Leave out large data files, build folders and libraries.",
        )
        error.size = size
        return error


class Unpacked(NamedTuple):
    source: Source
    notes: tuple[str, ...] = ()
    """Notes that tell the owner how an untidy upload was read."""


def lock_of(place: Path, *, wait: bool) -> AbstractContextManager[None]:
    """Lock a copy. Two jobs may want one upload, and a process that was told to stop may not have gone."""
    return locked(place.parent / f".lock-{crc32(place.name.encode()) % _LOCKS}", wait=wait)


def unpack(file: Path, file_name: str, place: Path, most: float = math.inf) -> Unpacked:
    """Unpack at `most` so many bytes into `place`, and find the bot. Raises NoBotError or MachineError."""
    place.parent.mkdir(parents=True, exist_ok=True)
    with lock_of(place, wait=True):
        return unpacked_before(file, place) or _unpack(file, file_name, place, most)


def _take_afresh(file: Path, file_name: str, place: Path, most: float) -> Submission:
    """Unpack an upload into `place`, whatever an earlier try has left there."""

    def admit(size: int) -> None:
        if size > most:
            raise TooLargeError.of(size, int(most))

    remove(place)
    place.mkdir(parents=True)
    return take_upload(file, place / "bot", name=file_name, admit=admit)


def take_to_score(file: Path, file_name: str, place: Path, most: float) -> Submission:
    """Unpack an upload for its score. One that is too large is left undecided, and so is given no 0."""
    try:
        return _take_afresh(file, file_name, place, most)
    except TooLargeError as error:
        (place / "bot").mkdir()
        return Submission(
            id="", student="", folder=place / "bot", bot=None, problem=str(error), undecided=True
        )


def _unpack(file: Path, file_name: str, place: Path, most: float) -> Unpacked:
    work = _take_afresh(file, file_name, place, most)
    notes = (*work.notes, *(concern.text for concern in work.concerns))
    if work.bot is None:
        raise NoBotError("\n".join([work.problem or "", *notes]))
    try:
        source = find_source(work.bot, shown_within(work.folder, "The upload"))
    except InputError as error:
        raise NoBotError("\n".join([str(error), *notes])) from None
    with replacing(place / _MADE) as made:
        bot = str(work.bot.relative_to(place))
        json.dump({"bot": bot, "from": file.name, "digest": source.digest, "notes": notes}, made)
    return Unpacked(source, notes)


def unpacked_before(file: Path, place: Path) -> Unpacked | None:
    """Return what `unpack` left, unless a power cut or a restored backup has changed it."""
    with suppress(OSError, ValueError, KeyError, InputError):
        made = json.loads((place / _MADE).read_text("utf-8"))
        source = find_source(place / made["bot"])
        if (made["from"], made["digest"]) == (file.name, source.digest):
            return Unpacked(source, tuple(made["notes"]))
    return None
