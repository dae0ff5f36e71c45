"""Joins downloads to one another, and to the class that a folder holds already."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path
from typing import Literal

from diam_arena.errors import InputError
from diam_arena.submissions.held import Held
from diam_arena.submissions.layouts import attempts
from diam_arena.submissions.layouts.listed import OFF_ROSTER
from diam_arena.submissions.records import PLATFORMS, Concern, Kind
from diam_arena.submissions.taking import digest_of_work, gather
from diam_arena.submissions.uploads import Layout
from diam_arena.submissions.work import Name, Work, some
from diam_arena.text import count, one_line

_NAMED = (*PLATFORMS, "listed")
# Fewer students than this may well all have handed in again.
_A_CLASS = 5


def kind_of(layouts: list[tuple[Path, Layout]], earlier: Mapping[str, Held]) -> Kind:
    """The platform, if some of the work came from one. Two platforms' ids cannot be mixed."""
    for path, layout in layouts:
        if layout.kind == "single":
            if len(layouts) == 1:
                return "single"
            raise InputError(
                f"{path} is a single bot, so it is not clear whose it is. Put it in a folder that is named "
                "by the student's id, and give the folder above that."
            )
    kinds = [*(layout.kind for _, layout in layouts), *(each.kind for each in earlier.values())]
    if len(platforms := {kind for kind in kinds if kind in PLATFORMS}) > 1:
        names = " and ".join(sorted(kind.title() for kind in platforms))
        raise InputError(f"The downloads are from {names}, whose ids differ. Give each its own --out folder.")
    return next((kind for kind in kinds if kind in PLATFORMS), kinds[0])


def work_of(each: Held) -> tuple[Work, dict[Name, Name]]:
    """Unpack work whose download is open. It returns what `gather` does."""
    return gather(each.upload.members, uploaded=not each.is_plain, canvas=each.kind == "canvas")


@dataclass
class Class:
    """The students, each with their newest work. Which is newest goes by content, never by a file's time."""

    students: dict[str, Held]
    seen: list[str]
    """The digests of the downloads that have been added."""
    removed: dict[str, Held]
    """Those whom the teacher has taken out. Only new work brings them back."""
    notes: list[str] = field(default_factory=list)
    new_work: set[str] = field(default_factory=set)
    stranger: str = ""
    """This and `new_work` are as in Download."""

    def merge(self, layouts: list[tuple[Path, Layout]], as_newest: bool) -> None:
        """Add the downloads in order. With `as_newest`, none is taken for older. Raises InputError."""
        names = {upload.student for _, layout in layouts for upload in layout.uploads}
        self.students = {
            k: each for k, each in self.students.items() if not _was_misread(each, layouts, names)
        }
        given: set[str] = set()
        older = []
        for path, layout in layouts:
            came = _arrivals(path, layout)
            if passed_over := self._add(path, came, as_newest):
                older.append((path, passed_over))
            given |= {each.upload.id for each in came}
            if layout.strays:
                self.notes.append(f"Left out, as nobody's submission: {some(layout.strays, 20)}.")
            if layout.kind == "canvas" and layout.anonymous:
                self.notes.append(
                    "Canvas's anonymous ids are not those of its gradebook, so that cannot be filled in."
                )
        for path, passed_over in older:
            self.notes.append(
                f"{one_line(path.name)} is older than work that this folder has. The newer work is kept for "
                f"{some(passed_over, 10)}. To grade the older work instead, add --as-newest."
            )
        if left_out := [each.upload.student for key, each in self.removed.items() if key in given]:
            self.notes.append(
                f"Left out, since their folders in submissions were deleted: {some(left_out, 10)}. To take "
                "them in again, add --as-newest."
            )
        if kept := [each.upload.student for key, each in self.students.items() if key not in given]:
            self.notes.append(
                f"Kept from earlier downloads, {count(len(kept), 'submission')}: {some(kept, 10)}. To take "
                "one out, delete its folder in submissions."
            )

    def _add(self, path: Path, came: list[Held], as_newest: bool) -> list[str]:
        """Returns the names of those whose work in it is older than what is held."""
        is_seen = self._has_seen(came)
        for new in came:
            self._join_accounts(new, came)
        self.stranger = self.stranger or ("" if is_seen else _why_a_stranger(path, came, self.students))
        self._attend_to_absent(path, came, is_seen)
        passed_over = []
        for new in self._on_newest_roster(came, as_newest):
            if gone := self.removed.get(new.upload.id):
                is_known = is_seen or new.files in gone.all_files or new.upload.is_missing
                # A changed name is mended by deleting the folder.
                if is_known and not as_newest and new.upload.student in (gone.upload.student, gone.upload.id):
                    continue
                del self.removed[new.upload.id]
            if not (old := self.students.get(new.upload.id)) or old.upload.is_missing:
                if not (is_seen or new.upload.is_missing):
                    self.new_work.add(new.upload.id)
                self.students[new.upload.id] = new
                continue
            if new.upload.is_missing:
                continue
            _follow(old, new, path)
            if as_newest or not _is_older(new, old, is_seen, path):
                if new.version not in (old.version, *old.superseded):
                    self.new_work.add(new.upload.id)
                history = dict.fromkeys((*old.superseded, old.version))
                new.superseded = [each for each in history if each != new.version]
                new.former_id = old.former_id
                self.students[new.upload.id] = new
            elif new.version != old.version:
                passed_over.append(old.upload.student)
                if not is_seen:
                    _doubt(
                        old,
                        "choice",
                        f"What is graded is the work in {Path(old.origin).name}, since that in {path.name} "
                        "came before it. If they have gone back to it, grade that download with --as-newest.",
                    )
        self.seen += [came[0].download] * (came[0].download not in self.seen)
        return passed_over

    def _on_newest_roster(self, came: list[Held], as_newest: bool) -> list[Held]:
        """Of those who have handed nothing in, keep only the ones whom the site's newest list names."""
        if not (made := came[0].upload.listed_at):
            return came
        times = filter(None, (each.upload.listed_at for each in self.students.values()))
        if not as_newest and any(time > made for time in times):
            return [each for each in came if not each.upload.is_missing]
        self.students = {key: each for key, each in self.students.items() if not each.upload.is_missing}
        return came

    def _has_seen(self, came: list[Held]) -> bool:
        if came[0].download in self.seen:
            return True
        # Release 2 noted only the path, so it is the same download if all that came from there is in it.
        versions = {each.upload.id: each.version for each in came}
        from_there = [each for each in self.students.values() if each.origin == came[0].origin]
        return bool(from_there) and all(
            not each.download and versions.get(each.upload.id) == each.version for each in from_there
        )

    def _join_accounts(self, new: Held, came: list[Held]) -> None:
        """Make one student of an account and the row of the site's roster that it has since been given."""
        key = new.upload.id
        if new.kind != "listed" or new.upload.is_missing:
            return
        present = {each.upload.id for each in came if not each.upload.is_missing}
        others = [
            each
            for other, each in self.students.items()
            if other not in present and other.startswith(OFF_ROSTER) != key.startswith(OFF_ROSTER)
        ]
        found = [each for each in others if _is_same_account(each, new)]
        if others and not found and (key not in self.students or self.students[key].upload.is_missing):
            # Without the account's name, the proof is one upload, to the second, that nobody else has.
            is_alone = sum(each.version == new.version for each in came) == 1
            found = [each for each in others if is_alone and each.version == new.version]
        if len(found) != 1:
            return
        (old,) = found
        if key.startswith(OFF_ROSTER):
            old.former_id = key
            new.upload.id, new.upload.student = old.upload.id, old.upload.student
            return
        del self.students[old.upload.id]
        self.students[key] = replace(
            old, upload=replace(old.upload, id=key, student=new.upload.student), former_id=old.upload.id
        )

    def _attend_to_absent(self, path: Path, came: list[Held], is_seen: bool) -> None:
        """A download that has most of the class should have had the rest too."""
        listed = {each.upload.id: each.upload for each in came}
        absent = [each for key, each in self.students.items() if key not in listed]
        if _is_own_folder(came[0], path):
            own = [key for key, each in self.students.items() if each.origin == came[0].origin]
            gone = [key for key in own if key not in listed]
            # A folder that has lost most of its students was emptied to take a later download.
            for key in gone if 2 * len(gone) <= len(own) else ():
                del self.students[key]
        if is_seen:
            return
        lacked = absent if 2 * len(absent) < len(self.students) else []
        lacked += [each for key, each in self.students.items() if key in listed and listed[key].is_missing]
        for each in lacked:
            if not each.upload.is_missing:
                origin = Path(each.origin).name
                _doubt(
                    each,
                    "identity",
                    f"Another download of the class lacks this work, which is from {origin}.",
                )


def _arrivals(path: Path, layout: Layout) -> list[Held]:
    came = []
    for upload in layout.uploads:
        each = Held(upload, layout.kind, str(path.resolve()), has_members=True, anonymous=layout.anonymous)
        each.is_plain, each.assignment = layout.kind not in _NAMED, layout.assignment
        each.files = digest_of_work(work_of(each)[0])
        came.append(each)
    facts = sorted(
        f"{each.upload.id} {each.upload.student} {each.upload.group} {each.upload.due} {each.version}"
        for each in came
    )
    digest = blake2b("\n".join(facts).encode(errors="replace"), digest_size=16).hexdigest()
    return [replace(each, download=digest) for each in came]


def _is_older(new: Held, old: Held, is_seen: bool, path: Path) -> bool:
    """Whether `new` is from before `old`, by the best evidence that the two have."""
    before, now = old.upload, new.upload
    if before.listed_at and now.listed_at:
        return now.listed_at < before.listed_at
    if new.download == old.download or (_is_own_folder(new, path) and new.origin == old.origin):
        return False
    if new.version == old.version:
        return is_seen and bool(old.download)
    if is_seen or new.version in old.superseded:
        return True
    if before.handed_in and now.handed_in and bool(before.handed_in.tzinfo) == bool(now.handed_in.tzinfo):
        return now.handed_in < before.handed_in
    return bool(before.number and now.number and now.number < before.number)


def _is_own_folder(each: Held, path: Path) -> bool:
    """Whether it came in a folder that the teacher keeps, where an edit may be undone."""
    return path.is_dir() and each.is_plain


def _is_same_account(one: Held, other: Held) -> bool:
    return any(
        a.upload.id in (OFF_ROSTER + b.upload.account, b.former_id) for a, b in ((one, other), (other, one))
    )


def _doubt(each: Held, kind: Literal["choice", "identity"], text: str) -> None:
    if (concern := Concern(kind, one_line(text, 500))) not in each.upload.concerns:
        each.upload.concerns.append(concern)


def _why_a_stranger(path: Path, came: list[Held], students: Mapping[str, Held]) -> str:
    """Why a download that has not been seen looks like another assignment's, or else nothing."""
    titles = {each.assignment for each in students.values() if each.kind == came[0].kind} - {""}
    if titles and (title := came[0].assignment) and title not in titles:
        return one_line(f'{path.name} is from the assignment "{title}", and not from "{min(titles)}".')
    held = [each for each in students.values() if not each.upload.is_missing]
    if _is_own_folder(came[0], path) and any(each.origin == came[0].origin for each in held):
        return ""
    # Moodle numbers its participants anew for each assignment, so the names count too.
    people = {word for each in came for word in (each.upload.id, each.upload.student)}
    again = [each for each in held if people & {each.upload.id, each.upload.student}]
    files = {each.files for each in came}
    has_known_work = any(files & each.all_files for each in again)
    if len(again) >= _A_CLASS and 2 * len(again) > len(held) and not has_known_work:
        return f"In {one_line(path.name)}, all {len(again):,} of the students whom it shares have other work."
    return ""


def _follow(old: Held, new: Held, path: Path) -> None:
    """Raises InputError if the two cannot be the same person's."""
    before, now = old.upload, new.upload
    if new.is_plain and before.student != before.id:
        # A plain folder has only the id to give.
        now.student, now.late, now.handed_in = before.student, before.late, before.handed_in
        now.due, now.email, new.kind = before.due, before.email, old.kind
    is_named = old.kind == new.kind == "moodle" and not (old.anonymous or new.anonymous)
    if is_named and before.student != now.student:
        raise InputError(
            f"The number {now.id} is {now.student} in {path}, but {before.student} in "
            f"{Path(old.origin).name}. Give each assignment its own --out folder. If a name has only "
            "changed, delete that student's folder in submissions, and give just the newer download."
        )


def _was_misread(old: Held, layouts: list[tuple[Path, Layout]], students: Collection[str]) -> bool:
    """Whether this was never a student: a file that was taken for one, or `team_1` taken for user 1."""
    is_a_file = any(form.match(f"{old.upload.id}.py") for form in (attempts.BLACKBOARD, attempts.BRIGHTSPACE))
    is_read_now = any(layout.kind in ("blackboard", "brightspace") for _, layout in layouts)
    return (is_a_file and is_read_now) or f"{old.upload.student}_{old.upload.id}" in students
