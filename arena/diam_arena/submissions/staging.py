"""Puts a class together from downloads and from what its folder holds, apart from that folder at first."""

import filecmp
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from diam_arena.files import replacing
from diam_arena.submissions import folders, held, starters
from diam_arena.submissions.held import FALLBACK, Held, Holding
from diam_arena.submissions.junk import is_litter
from diam_arena.submissions.layouts import moodle
from diam_arena.submissions.merging import Merger, kind_of
from diam_arena.submissions.parcels import Layout, Parcel
from diam_arena.submissions.reading import describe, members_of, read_download, require_one_bot
from diam_arena.submissions.records import NOTHING_SENT, PLATFORMS, Concern, Download, Submission
from diam_arena.submissions.repositories import NO_DEADLINES, Deadlines, read_class, with_commits
from diam_arena.submissions.roster import Person
from diam_arena.submissions.taking import digest_of_files, digest_of_work, gather, take
from diam_arena.submissions.work import some
from diam_arena.system.file_trees import remove


@dataclass(frozen=True)
class Intake:
    """What the teacher says about the downloads. Each mapping is by id."""

    entry_points: Mapping[str, str] = field(default_factory=dict)
    """The file or folder that is each student's bot, by id, such as one of the `candidates`."""
    replacements: Mapping[str, Path] = field(default_factory=dict)
    """A file, archive or folder to grade in place of what was handed in."""
    roster: Mapping[str, str] = field(default_factory=dict)
    """The names in the gradebook, by id."""
    kit: Path | None = None
    """The folder that was handed out."""
    single: bool = False
    """Whether all of the one download is one student's."""
    entry: str | None = None
    """The entry point, when the download is a `single` student's."""
    as_newest: bool = False
    """Whether the downloads' work counts even where it is known to be older than the folder's."""
    people: Sequence[Person] = ()
    """The roster, if each download is a folder of its people's repositories."""
    deadlines: Deadlines | None = None
    """The deadlines by which commits are chosen. With neither these nor a roster, git is not asked."""


@contextmanager
def staged(
    paths: Sequence[Path], into: Path, intake: Intake, holding: Holding | None = None
) -> Iterator["Stage"]:
    """Take in downloads. Nothing is written in `into` before `commit`, and no student's code is run.

    A later download adds to an earlier one's students, and replaces the work of those whom both have.
    `holding` is the class that `into` holds, which comes first and is changed. Without it, `into` remembers
    nothing. `into` must be new, empty or from an earlier call, and may lie inside a download.

    A bad submission is one with a `problem`. Raises InputError only if a download as a whole is unreadable,
    holds no submission or does not fit the others, or `into` is in use; MachineError if the disk is full.
    """
    earlier = holding.students if holding else {}
    is_plain = all(each.kind not in PLATFORMS for each in earlier.values())
    joins = is_plain and (bool(earlier) or len(paths) > 1)
    known = {**intake.roster, **{key: each.upload.student for key, each in earlier.items()}}
    with ExitStack() as stack:

        def read(path: Path) -> Layout:
            if intake.people:
                return read_class(path, into, stack, intake.people, intake.deadlines or NO_DEADLINES)
            layout = read_download(path, into, stack, single=intake.single, joins_folders=joins, roster=known)
            return with_commits(path, layout, stack, intake.deadlines) if intake.deadlines else layout

        layouts = [(path, read(path)) for path in paths]
        folders.check(into)
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="diam-intake-")))
        yield Stage(layouts, into, scratch, intake, holding)


class Stage:
    """A class that is unpacked in a temporary folder. Its `download` names the folders there."""

    def __init__(
        self,
        layouts: list[tuple[Path, Layout]],
        into: Path,
        scratch: Path,
        intake: Intake,
        holding: Holding | None,
    ) -> None:
        kind = kind_of(layouts, holding or Holding())
        if kind == "single":
            if holding and not intake.single:
                require_one_bot(*layouts[0])
            holding = None
        self._into, self._scratch, self._holding = into, scratch, holding
        merger = Merger(holding or Holding())
        before = {key: replace(each) for key, each in merger.holding.students.items()}
        merger.merge(layouts, intake.as_newest)
        everyone = dict(merger.holding.students)
        present = {each.former_id: key for key, each in everyone.items() if each.former_id}
        self._entry_points = {present.get(key, key): entry for key, entry in intake.entry_points.items()}
        if intake.entry:
            self._entry_points = dict.fromkeys(everyone, intake.entry)
        self._replacements = {present.get(key, key): path for key, path in intake.replacements.items()}
        for key in self._replacements.keys() - everyone.keys() if kind != "single" else ():
            doubt = Concern("identity", "No download has this id. Its work is only the replacement file.")
            everyone[key] = Held(Parcel(key, intake.roster.get(key, key)), kind, "", doubts=[doubt])
        submissions = self._unpack(everyone, starters.handed_out(intake.kit))
        if kind == "moodle":
            groups = moodle.groups({k: (v.upload.student, v.files) for k, v in everyone.items() if v.origin})
            submissions = [replace(each, group=groups.get(each.id)) for each in submissions]
        names = {each.folder for each in everyone.values()}
        in_use = {name.casefold() for name in names}
        self._given_up = {
            each.folder
            for key, each in before.items()
            if present.get(key, key) in everyone or each.upload.is_missing
            if each.folder.casefold() not in in_use
        }
        """The folders whose students now have others, or have left the roster without sending work."""
        self._edited = self._find_edits(before.values(), names | self._given_up)
        self.download = Download(
            kind,
            " ".join(describe(*each) for each in layouts),
            tuple(submissions),
            (*merger.notes, *self._notes(everyone.keys(), names)),
            frozenset(merger.new_work),
            merger.stranger,
        )

    def _unpack(self, everyone: Mapping[str, Held], given: Collection[str]) -> list[Submission]:
        names = folders.folder_names({key: each.upload.student for key, each in everyone.items()})
        submissions = []
        for key in sorted(everyone, key=lambda key: (everyone[key].upload.student.casefold(), key)):
            everyone[key].folder = names[key]
            submissions.append(self._submission(everyone[key], given))
        return submissions

    def _submission(self, each: Held, given: Collection[str]) -> Submission:
        key, work, place = each.upload.id, each.load(), self._scratch / each.folder
        if self._holding and each.origin:
            held.store_work(self._scratch, each.folder, work)
        if path := self._replacements.get(key):
            work = gather(members_of(path, self._into), uploaded=not path.is_dir())
            work.notes.append(f"The work that was handed in is replaced by {path.name}.")
        parcel = replace(each.upload, concerns=[*each.upload.concerns, *each.doubts])
        if path:
            parcel.commit = ""
        if each.is_former_id_guessed:
            text = f"This is taken to be {each.former_id}, only because both sent the same files at one time."
            parcel.concerns.append(Concern("identity", text))
        taken = take(parcel, work, place, self._entry_points.get(key), given)
        for number, load in enumerate(each.load_fallbacks if self._holding else (), 1):
            held.store_work(self._scratch / f"{FALLBACK}{number}", each.folder, load())
        if parcel.fallbacks and not path:
            taken = self._with_fallbacks(taken, parcel, each, given)
        if not each.origin:
            taken = replace(taken, known_from="override")
        elif each.upload.is_missing and not path:
            # A list knows whose each piece of work is, so there is no mix-up of names to look for.
            problem = "Nothing was handed in." if each.kind == "listed" else NOTHING_SENT
            taken = replace(taken, known_from="roster", problem=problem)
        if self._holding:
            each.written = _digest_of_folder(place)
        return replace(
            taken, former_id=each.former_id, version=each.version, is_order_unproven=each.is_order_unproven
        )

    def _with_fallbacks(
        self, latest: Submission, parcel: Parcel, each: Held, given: Collection[str]
    ) -> Submission:
        """Unpack the earlier work too. An entry point that only some pieces have is meant for those."""
        chosen, pieces = self._entry_points.get(parcel.id), [latest]
        parcels, loads = [parcel, *parcel.fallbacks], [each.load, *each.load_fallbacks]
        for at in range(1, len(parcels)):
            place = self._scratch / f"{FALLBACK}{at}" / each.folder
            pieces.append(take(parcels[at], loads[at](), place, chosen, given))
        is_found = any(piece.bot for piece in pieces)
        for at, piece in enumerate(pieces):
            if chosen and is_found and not piece.bot:
                pieces[at] = take(parcels[at], loads[at](), piece.folder, None, given)
        fallbacks = (replace(pieces[at], version=digest_of_work(loads[at]())) for at in range(1, len(pieces)))
        return replace(pieces[0], fallbacks=tuple(fallbacks))

    def _find_edits(self, before: Collection[Held], replaced: Collection[str]) -> dict[Path, Path]:
        """Return the `replaced` folders that were edited by hand, each with a place to keep it."""
        edited = {}
        for each in before:
            if each.written and each.folder in replaced:
                found = _digest_of_folder(self._into / each.folder)
                if found not in (each.written, _digest_of_folder(self._scratch / each.folder)):
                    places = (self._into.parent / "edited" / f"{each.folder}-{n}" for n in count(1))
                    edited[self._into / each.folder] = next(place for place in places if not place.exists())
        return edited

    def _notes(self, ids: Collection[str], names: set[str]) -> Iterator[str]:
        for folder, kept in self._edited.items():
            yield (
                f"{folder} had been edited, and is unpacked again. The edited files are kept as {kept}: to "
                "grade them, name that as the file of an override."
            )
        if unknown := sorted(self._entry_points.keys() - ids):
            yield f"An entry point is set for ids that no submission has: {some(unknown, 20)}."
        present = {child.name for child in self._into.glob("[!.]*")}
        if left := sorted(present - names - self._given_up):
            yield f"Still in {self._into} from an earlier download, but not in this one: {some(left, 20)}."

    def commit(self) -> Download:
        """Write the folders in their place, and return the same download there. Raises MachineError."""
        folders.claim(self._into)
        with folders.writing(self._into):
            for folder, kept in self._edited.items():
                shutil.copytree(folder, kept, symlinks=True)
            submissions = tuple(map(self._put_in_place, self.download.submissions))
            if self._holding:
                self._remember(self._holding)
            self._drop_old_fallbacks()
        return replace(self.download, submissions=submissions)

    def _put_in_place(self, each: Submission) -> Submission:
        folders.write(self._moved(each.folder), folders.read(each.folder))
        each = replace(each, fallbacks=tuple(map(self._put_in_place, each.fallbacks)))
        return replace(each, folder=self._moved(each.folder), bot=each.bot and self._moved(each.bot))

    def _remember(self, holding: Holding) -> None:
        (self._into / held.HELD).mkdir(exist_ok=True)
        for path in (
            *self._scratch.glob(f"{held.HELD}/*"),
            *self._scratch.glob(f"{FALLBACK}*/{held.HELD}/*"),
        ):
            if not (place := self._moved(path)).exists() or not filecmp.cmp(path, place, shallow=False):
                place.parent.mkdir(parents=True, exist_ok=True)
                with replacing(place) as file, path.open("rb") as original:
                    shutil.copyfileobj(original, file.buffer)
        held.write_holding(self._into, holding)
        for name in self._given_up:
            remove(self._into / name)
            remove(held.work_file(self._into, name))

    def _drop_old_fallbacks(self) -> None:
        for path in (*self._into.glob(f"{FALLBACK}*/[!.]*"), *self._into.glob(f"{FALLBACK}*/{held.HELD}/*")):
            if not (self._scratch / path.relative_to(self._into)).exists():
                remove(path)

    def _moved(self, path: Path) -> Path:
        return self._into / path.relative_to(self._scratch)


def _digest_of_folder(folder: Path) -> str:
    files = folders.read(folder)
    return digest_of_files(
        {name: data for name, data in files.items() if not any(map(is_litter, name.parts))}
    )
