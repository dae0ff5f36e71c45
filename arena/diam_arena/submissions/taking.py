"""From one student's members to their folder and their Submission."""

from collections.abc import Collection, Mapping
from hashlib import blake2b
from pathlib import Path

from diam_arena.submissions import folders, starters
from diam_arena.submissions.entry import EntryPoint, find_entry
from diam_arena.submissions.members import PackedFile, UnreadableError
from diam_arena.submissions.names import restore_names
from diam_arena.submissions.reach import widen
from diam_arena.submissions.records import Concern, Narrower, Submission
from diam_arena.submissions.unpacking import unpack
from diam_arena.submissions.uploads import Parcel
from diam_arena.submissions.work import Name, Work
from diam_arena.text import one_line


def gather(
    members: list[PackedFile], *, uploaded: bool, canvas: bool = False
) -> tuple[Work, dict[Name, Name]]:
    """The work, and the new name of each file that had been changed on the way."""
    work = unpack(members, uploaded)
    return work, restore_names(work, canvas)


def take(
    upload: Parcel,
    work: Work,
    renamed: dict[Name, Name],
    folder: Path,
    chosen: str | None,
    given: Collection[str],
    before: Path | None = None,
) -> Submission:
    """Find the bot and write `folder`. `before` is where this student's work was last unpacked."""
    entry = find_entry(work, chosen, renamed, given)
    if before and work.from_starter:
        _keep_earlier_starter(work, folders.read(before), given)
    bot = narrower = None
    if entry.bot is not None:
        reach = widen(work, entry.bot, list(entry.rivals))
        bot = folders.path_of(folder, reach.bot)
        spared = sorted(name for name in work.spared.keys() - work.files.keys() if reach.bot in name.parents)
        if spared or reach.bot != entry.bot:
            is_named = reach.is_named or bool(spared)
            narrower = Narrower(folders.path_of(folder, entry.bot), tuple(map(str, spared)), is_named)
    try:
        folders.write(folder, work.spared | work.files)
    except UnreadableError as error:
        entry, bot, narrower = EntryPoint(None, str(error), undecided=True), None, None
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
        narrower=narrower,
        email=upload.email,
        due=upload.due,
    )


def _keep_earlier_starter(work: Work, before: dict[Name, bytes], given: Collection[str]) -> None:
    """Work that was made whole from an earlier release's starter stays so, and its games stand."""
    own = {name: data for name, data in work.files.items() if name not in work.from_starter}
    added = {name: data for name, data in before.items() if name not in own}
    manifests = {name for name in work.from_starter if name.name == "bot.toml"}
    is_whole = own.items() <= before.items() and manifests <= added.keys()
    if is_whole and added and all(starters.mark_of(data) in given for data in added.values()):
        work.files = before


def digest_of_work(work: Work) -> str:
    return digest_of_files(work.spared | work.files)


def digest_of_files(files: Mapping[Name, bytes]) -> str:
    digest = blake2b(digest_size=16)
    for name, data in sorted(files.items()):
        digest.update(f"{name}\0{len(data)}\0".encode(errors="replace"))
        digest.update(data)
    return digest.hexdigest()
