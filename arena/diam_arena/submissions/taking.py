"""From one student's members to their folder and their Submission."""

from collections.abc import Collection, Mapping
from hashlib import blake2b
from pathlib import Path

from diam_arena.submissions import folders
from diam_arena.submissions.entry import EntryPoint, find_entry
from diam_arena.submissions.members import PackedFile, UnreadableError
from diam_arena.submissions.names import restore_names
from diam_arena.submissions.parcels import Parcel
from diam_arena.submissions.reach import widen
from diam_arena.submissions.records import Concern, Submission
from diam_arena.submissions.unpacking import unpack
from diam_arena.submissions.work import Name, Work
from diam_arena.text import one_line


def gather(members: list[PackedFile], *, uploaded: bool, canvas: bool = False) -> Work:
    """Unpack one student's members, and give back the names that were changed on the way."""
    work = unpack(members, uploaded)
    restore_names(work, canvas)
    return work


def work_of(parcel: Parcel, *, uploaded: bool, canvas: bool = False) -> Work:
    """Unpack a parcel, with what its download has said of it."""
    work = gather(parcel.members, uploaded=uploaded, canvas=canvas)
    work.notes[:0] = parcel.notes
    work.unread[:0] = parcel.unread
    return work


def take(upload: Parcel, work: Work, folder: Path, chosen: str | None, given: Collection[str]) -> Submission:
    """Find the bot in `work`, and write `folder`. `chosen` and `given` are as for `find_entry`."""
    entry, bot = find_entry(work, chosen, given), None
    if entry.bot is not None:
        bot = folders.path_of(folder, widen(work, entry.bot, list(entry.rivals)))
    try:
        folders.write(folder, work.spared | work.files)
    except UnreadableError as error:
        entry, bot = EntryPoint(None, str(error), undecided=True), None
        folders.write(folder, {})
    notes = dict.fromkeys(note for note in work.notes + work.unread[:5] if note != entry.problem)
    concerns = dict.fromkeys((*upload.concerns, *work.concerns))
    return Submission(
        id=upload.id,
        student=upload.student,
        folder=folder,
        bot=bot,
        problem=entry.problem and one_line(entry.problem, 500),
        undecided=entry.undecided,
        candidates=tuple(map(str, entry.candidates)),
        late=upload.late,
        group=upload.group,
        notes=tuple(one_line(note, 500) for note in notes),
        concerns=tuple(Concern(each.kind, one_line(each.text, 500)) for each in concerns),
        handed_in=upload.handed_in,
        email=upload.email,
        due=upload.due,
        extension=upload.extension,
        repository=upload.repository,
        commit=upload.commit,
        is_pinned=upload.is_pinned,
    )


def digest_of_work(work: Work) -> str:
    return digest_of_files(work.spared | work.files)


def digest_of_files(files: Mapping[Name, bytes]) -> str:
    digest = blake2b(digest_size=16)
    for name, data in sorted(files.items()):
        digest.update(f"{name}\0{len(data)}\0".encode(errors="replace"))
        digest.update(data)
    return digest.hexdigest()
