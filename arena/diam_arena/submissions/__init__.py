"""Takes in work as students really send it, and gives one folder and one bot for each."""

from collections.abc import Callable
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.submissions import starters
from diam_arena.submissions.junk import is_litter
from diam_arena.submissions.layouts.listed import Fallback, HandedIn, write_download
from diam_arena.submissions.members import archive_stem
from diam_arena.submissions.parcels import Parcel
from diam_arena.submissions.reading import members_of
from diam_arena.submissions.records import Concern, Download, Submission
from diam_arena.submissions.staging import Intake, Stage, staged
from diam_arena.submissions.taking import gather, take
from diam_arena.submissions.work import BOT_FILES
from diam_arena.system.file_trees import BLOCK
from diam_arena.text import one_line

__all__ = [
    "SUBMISSIONS",
    "Concern",
    "Download",
    "Fallback",
    "HandedIn",
    "Intake",
    "Stage",
    "Submission",
    "is_download",
    "staged",
    "take_in",
    "take_upload",
    "write_download",
]
SUBMISSIONS = "submissions"
"""The folder of unpacked work, in a grading folder."""


def is_download(path: Path) -> bool:
    """Whether `path` is for `take_in`, and not a BOT as it stands.

    That is an archive, or a folder that is not empty but has no bot.py or bot.toml. No file is read.
    """
    try:
        if not path.is_dir():
            return path.is_file() and archive_stem(path.name) is not None
        names = {child.name for child in path.iterdir() if not is_litter(child.name)}
    except (OSError, ValueError):
        return False
    return bool(names) and names.isdisjoint(BOT_FILES)


def take_in(path: Path, into: Path, intake: Intake | None = None) -> Download:
    """Unpack a download, a folder of bots or a single bot into one folder for each student under `into`.

    It is `staged` and committed at once, with no regard to what `into` held before.
    """
    with staged([path], into, intake or Intake()) as stage:
        return stage.commit()


def take_upload(
    path: Path,
    folder: Path,
    *,
    name: str | None = None,
    entry: str | None = None,
    admit: Callable[[int], None] = lambda _: None,
) -> Submission:
    """Unpack one person's file, archive or folder into `folder`, which must be new or empty.

    `name` is what they called the file, if it is stored under another name. `entry` chooses among the
    `candidates`. Bad work gives a `problem`, and none of it is run. Raises InputError if `path` is missing
    or `folder` is in use, and MachineError if that cannot be written.

    `admit` is told the bytes that the files will take, and may raise to keep them from being written.
    """
    if folder.exists() and not (folder.is_dir() and next(folder.iterdir(), None) is None):
        raise InputError(f"{folder} is in use.", "Unpack the upload into a new folder.")
    called = one_line(name or path.name)
    work = gather(members_of(path, folder, name), uploaded=not path.is_dir())
    admit(sum(max(len(data), BLOCK) for data in (work.spared | work.files).values()))
    return take(Parcel(called, called), work, folder, entry, starters.handed_out())
