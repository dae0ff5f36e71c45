"""Puts a class together from downloads and from what its folder holds, apart from that folder at first."""

import filecmp
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from diam_arena.files import replacing
from diam_arena.submissions import folders, held, starters
from diam_arena.submissions.held import Held
from diam_arena.submissions.junk import is_litter
from diam_arena.submissions.layouts import moodle
from diam_arena.submissions.merging import Class, kind_of, work_of
from diam_arena.submissions.reading import describe, members_of, read_download, require_one_bot
from diam_arena.submissions.records import NOTHING_SENT, PLATFORMS, Concern, Download, Submission
from diam_arena.submissions.taking import digest_of_files, digest_of_work, gather, take
from diam_arena.submissions.uploads import Parcel
from diam_arena.submissions.work import some


@dataclass(frozen=True)
class Staged:
    download: Download
    """Its folders are temporary."""
    _scratch: Path
    _into: Path
    _index: list[Held] | None
    _seen: list[str]
    _edited: Mapping[Path, Path]
    """The folders that were edited by hand, each with where it is to be kept."""
    _renamed: Sequence[str]
    """The names of the folders whose students now have others."""

    def commit(self) -> Download:
        """Write the folders in their place, and return the same download there. Raises MachineError."""
        folders.claim(self._into)
        with folders.writing(self._into):
            for folder, kept in self._edited.items():
                shutil.copytree(folder, kept, symlinks=True)
        for submission in self.download.submissions:
            folders.write(self._moved(submission.folder), folders.read(submission.folder))
        if self._index is not None:
            with folders.writing(self._into):
                (self._into / held.HELD).mkdir(exist_ok=True)
                for path in (self._scratch / held.HELD).iterdir():
                    if not (place := self._moved(path)).exists() or not filecmp.cmp(path, place, False):
                        with replacing(place) as file, path.open("rb") as original:
                            shutil.copyfileobj(original, file.buffer)
            held.write_index(self._into, self._index, self._seen)
            with folders.writing(self._into):
                for name in self._renamed:
                    folders.remove(self._into / name)
                    folders.remove(held.work_file(self._into, name))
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
    roster: Mapping[str, str] | None = None,
    kit: Path | None = None,
    single: bool = False,
    remember: bool = True,
    as_newest: bool = False,
) -> Iterator[Staged]:
    """Take in downloads. Nothing is written in `into` before `commit`, and no student's code is run.

    A later download adds to an earlier one's students, and replaces the work of those whom both have, unless
    its own is known to be older and `as_newest` is not set. With `remember`, the class that `into` holds
    comes first. `into` must be new, empty or from an earlier call, and may lie inside a download.

    By id, `entry_points` names a file or folder within a submission, such as one of its `candidates`, and
    `replacements` names a file, archive or folder to grade in its place. `roster` has the gradebook's names,
    and `kit` is the folder that was handed out. With `single`, all of the one path is one student's.

    A bad submission is one with a `problem`. Raises InputError only if a download as a whole is unreadable,
    holds no submission or does not fit the others, or `into` is in use; MachineError if the disk is full.
    """
    chosen, replacements, roster = entry_points or {}, replacements or {}, roster or {}
    with ExitStack() as stack:
        known = held.read_index(into) if remember else {}
        earlier = {key: each for key, each in known.items() if not each.is_removed}
        is_plain = all(each.kind not in PLATFORMS for each in earlier.values())
        joins = is_plain and (bool(earlier) or len(paths) > 1)
        layouts = [
            (path, read_download(path, into, stack, single=single, joins_folders=joins, roster=roster))
            for path in paths
        ]
        folders.check(into)
        kind = kind_of(layouts, earlier)
        if kind == "single":
            if remember and not single:
                require_one_bot(*layouts[0])
            remember, known, earlier = False, {}, {}
        for each in known.values():
            each.files = each.files or digest_of_work(held.stored_work(into, each)[0])
        old_names = {key: each.folder for key, each in earlier.items()}
        removed = {key: each for key, each in known.items() if each.is_removed}
        whole = Class(dict(earlier), held.read_seen(into) if known else [], removed)
        whole.merge(layouts, as_newest)
        everyone, notes = whole.students, whole.notes
        present = {each.former_id: key for key, each in everyone.items() if each.former_id}
        chosen = {present.get(key, key): entry for key, entry in chosen.items()}
        replacements = {present.get(key, key): path for key, path in replacements.items()}
        for key in replacements.keys() - everyone.keys() if kind != "single" else ():
            doubt = Concern("identity", "No download has this id. Its work is only the replacement file.")
            everyone[key] = Held(Parcel(key, roster.get(key, key), concerns=[doubt]), kind, "")
        names = folders.folder_names({key: each.upload.student for key, each in everyone.items()})
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="diam-intake-")))
        (scratch / held.HELD).mkdir()
        before = {each.folder: each.written for each in earlier.values()}
        given = starters.handed_out(kit)
        submissions, sent = [], {}
        for key, each in sorted(
            everyone.items(), key=lambda pair: (pair[1].upload.student.casefold(), pair[0])
        ):
            is_stored = each.origin and not each.has_members
            work, renamed = held.stored_work(into, each) if is_stored else work_of(each)
            each.folder = names[key]
            if remember and each.origin:
                held.store_work(scratch, each.folder, work, renamed)
            if each.origin:
                sent[key] = each.upload.student, each.files
            if path := replacements.get(key):
                work, renamed = gather(members_of(path, into), uploaded=not path.is_dir())
                work.notes.append(f"The work that was handed in is replaced by {path.name}.")
            place, last = scratch / each.folder, into / each.folder
            taken = take(each.upload, work, renamed, place, chosen.get(key), given, last)
            if not each.origin:
                taken = replace(taken, known_from="override")
            elif each.upload.is_missing and key not in replacements:
                taken = replace(taken, known_from="roster", problem=NOTHING_SENT)
            submissions.append(replace(taken, former_id=each.former_id, version=each.version))
            each.written = _digest_of_folder(place) if remember else ""
        if groups := moodle.groups(sent) if kind == "moodle" else {}:
            submissions = [replace(each, group=groups.get(each.id)) for each in submissions]
        in_use = {name.casefold() for name in names.values()}
        moved = {
            name
            for key, name in old_names.items()
            if (present.get(key, key) in names or earlier[key].upload.is_missing)
            and name.casefold() not in in_use
        }
        edited = _edited(into, scratch, before, {*names.values(), *moved})
        notes += [
            f"{folder} had been edited, and is unpacked again. The edited files are kept as {kept}: to grade "
            "them, name that as the file of an override."
            for folder, kept in edited.items()
        ]
        notes += _leftovers(into, names, chosen, moved)
        description = " ".join(describe(*each) for each in layouts)
        download = Download(
            kind, description, tuple(submissions), tuple(notes), frozenset(whole.new_work), whole.stranger
        )
        index = (
            [each for each in (*everyone.values(), *removed.values()) if each.origin] if remember else None
        )
        yield Staged(download, scratch, into, index, whole.seen, edited, sorted(moved))


def _digest_of_folder(folder: Path) -> str:
    files = folders.read(folder)
    return digest_of_files(
        {name: data for name, data in files.items() if not any(map(is_litter, name.parts))}
    )


def _edited(into: Path, scratch: Path, written: Mapping[str, str], replaced: set[str]) -> dict[Path, Path]:
    """Those of the `replaced` folders that are not as they were `written`, each with a place to keep it."""
    edited = {}
    for name in sorted(name for name in replaced if written.get(name)):
        found = _digest_of_folder(into / name)
        if found != written[name] and found != _digest_of_folder(scratch / name):
            places = (into.parent / "edited" / f"{name}-{number}" for number in count(1))
            edited[into / name] = next(place for place in places if not place.exists())
    return edited


def _leftovers(
    into: Path, names: Mapping[str, str], chosen: Mapping[str, str], moved: set[str]
) -> Iterator[str]:
    present = {child.name for child in into.iterdir() if child.name[0] != "."} if into.is_dir() else set()
    for lead, found in (
        ("An entry point is set for ids that no submission has", chosen.keys() - names.keys()),
        (
            f"Still in {into} from an earlier download, but not in this one",
            present - {*names.values(), *moved},
        ),
    ):
        if found:
            yield f"{lead}: {some(sorted(found), 20)}."
