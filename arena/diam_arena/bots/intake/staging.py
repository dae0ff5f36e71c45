"""Puts a class together from downloads and from what its folder holds, apart from that folder at first."""

import filecmp
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from diam_arena.bots.intake import folders, held, starters
from diam_arena.bots.intake.held import Held
from diam_arena.bots.intake.layouts import moodle
from diam_arena.bots.intake.merging import kind_of, merge
from diam_arena.bots.intake.reading import describe, members_of, read_download
from diam_arena.bots.intake.records import PLATFORMS, Concern, Download, Submission
from diam_arena.bots.intake.taking import digest_of_work, gather, take
from diam_arena.bots.intake.uploads import Upload
from diam_arena.bots.intake.work import some
from diam_arena.files import replacing


@dataclass(frozen=True)
class Staged:
    download: Download
    """Its folders are temporary."""
    _scratch: Path
    _into: Path
    _index: list[Held] | None

    def commit(self) -> Download:
        """Write the folders in their place, and return the same download there. Raises MachineError."""
        folders.claim(self._into)
        for submission in self.download.submissions:
            folders.write(self._moved(submission.folder), folders.read(submission.folder))
        if self._index is not None:
            with folders.writing(self._into):
                (self._into / held.HELD).mkdir(exist_ok=True)
                for path in (self._scratch / held.HELD).iterdir():
                    if not (place := self._moved(path)).exists() or not filecmp.cmp(path, place, False):
                        with replacing(place) as file, path.open("rb") as original:
                            shutil.copyfileobj(original, file.buffer)
            held.write_index(self._into, self._index)
        return replace(self.download, submissions=tuple(map(self._in_place, self.download.submissions)))

    def _moved(self, path: Path) -> Path:
        return self._into / path.relative_to(self._scratch)

    def _in_place(self, each: Submission) -> Submission:
        narrower = each.narrower and replace(each.narrower, bot=self._moved(each.narrower.bot))
        bot = each.bot and self._moved(each.bot)
        return replace(each, folder=self._moved(each.folder), bot=bot, narrower=narrower)


@contextmanager
def staged(
    paths: Sequence[Path],
    into: Path,
    *,
    entry_points: Mapping[str, str] | None = None,
    replacements: Mapping[str, Path] | None = None,
    roster: Collection[str] = (),
    kit: Path | None = None,
    single: bool = False,
    remember: bool = True,
) -> Iterator[Staged]:
    """Take in downloads. Nothing is written in `into` before `commit`, and no student's code is run.

    A later download adds to an earlier one's students, and replaces the work of those whom both have. With
    `remember`, the class that `into` holds comes first. `into` must be new, empty or from an earlier call,
    and may lie inside a download.

    By id, `entry_points` names a file or folder within a submission, such as one of its `candidates`, and
    `replacements` names a file, archive or folder to grade in its place. `roster` has the gradebook's ids,
    and `kit` is the folder that was handed out. With `single`, all of the one path is one student's.

    A bad submission is one with a `problem`. Raises InputError only if a download as a whole is unreadable,
    holds no submission or does not fit the others, or `into` is in use; MachineError if the disk is full.
    """
    chosen, replacements = entry_points or {}, replacements or {}
    with ExitStack() as stack:
        earlier = held.read_index(into) if remember else {}
        is_plain = all(each.kind not in PLATFORMS for each in earlier.values())
        joins = is_plain and (bool(earlier) or len(paths) > 1)
        layouts = [
            (path, read_download(path, into, stack, single=single, joins_folders=joins, roster=roster))
            for path in paths
        ]
        folders.check(into)
        kind = kind_of(layouts, earlier)
        everyone, notes = merge(layouts, earlier)
        for key in replacements.keys() - everyone.keys() if kind != "single" else ():
            doubt = Concern("identity", "No download has this id. Its work is only the replacement file.")
            everyone[key] = Held(Upload(key, key, concerns=[doubt]), kind, "")
        names = folders.folder_names({key: each.upload.student for key, each in everyone.items()})
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="diam-intake-")))
        (scratch / held.HELD).mkdir()
        remember = remember and kind != "single"
        given = starters.handed_out(kit)
        submissions, sent = [], {}
        for key, each in sorted(
            everyone.items(), key=lambda pair: (pair[1].upload.student.casefold(), pair[0])
        ):
            if each.has_members or not each.origin:
                uploaded = each.kind in (*PLATFORMS, "listed")
                work, renamed = gather(each.upload.members, uploaded=uploaded, canvas=each.kind == "canvas")
            else:
                work, renamed = held.stored_work(into, each)
            each.folder = names[key]
            if remember and each.origin:
                held.store_work(scratch, each.folder, work, renamed)
            sent[key] = each.upload.student, digest_of_work(work)
            if path := replacements.get(key):
                work, renamed = gather(members_of(path, into), uploaded=not path.is_dir())
                work.notes.append(f"The work that was handed in is replaced by {path.name}.")
            place, before = scratch / each.folder, into / each.folder
            submissions.append(take(each.upload, work, renamed, place, chosen.get(key), given, before))
        if groups := moodle.groups(sent) if kind == "moodle" else {}:
            submissions = [replace(each, group=groups.get(each.id)) for each in submissions]
        notes += _leftovers(into, names, chosen)
        description = " ".join(describe(*each) for each in layouts)
        index = [each for each in everyone.values() if each.origin] if remember else None
        yield Staged(Download(kind, description, tuple(submissions), tuple(notes)), scratch, into, index)


def _leftovers(into: Path, names: Mapping[str, str], chosen: Mapping[str, str]) -> Iterator[str]:
    present = {child.name for child in into.iterdir() if child.name[0] != "."} if into.is_dir() else set()
    for lead, found in (
        ("An entry point is set for ids that no submission has", chosen.keys() - names.keys()),
        (f"Still in {into} from an earlier download, but not in this one", present - {*names.values()}),
    ):
        if found:
            yield f"{lead}: {some(sorted(found), 20)}."
