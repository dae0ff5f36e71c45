"""Joins downloads to one another, and to the class that a folder holds already."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Literal

from diam_arena.errors import InputError
from diam_arena.submissions.held import Held, Holding
from diam_arena.submissions.layouts.listed import OFF_ROSTER
from diam_arena.submissions.parcels import Layout, Parcel
from diam_arena.submissions.records import NAMED, PLATFORMS, Concern, Kind
from diam_arena.submissions.taking import digest_of_work, work_of
from diam_arena.submissions.work import some
from diam_arena.text import count, one_line

# Fewer students than this may well all have handed in again.
_A_CLASS = 5


def kind_of(layouts: list[tuple[Path, Layout]], holding: Holding) -> Kind:
    """Return the class's kind, which is the platform if some work came from one. Raises InputError."""
    for path, layout in layouts:
        if layout.kind == "single":
            if len(layouts) == 1:
                return "single"
            raise InputError(
                f"{path} is a single bot, so it is not clear whose it is.",
                "Put it in a folder that is named by the student's id, and give the folder above that.",
            )
    kinds = [*(layout.kind for _, layout in layouts), *(each.kind for each in holding.students.values())]
    if len(platforms := {kind for kind in kinds if kind in PLATFORMS}) > 1:
        names = " and ".join(sorted(kind.title() for kind in platforms))
        raise InputError(
            f"The downloads are from {names}, whose ids differ.", "Give each its own --out folder."
        )
    return next((kind for kind in kinds if kind in PLATFORMS), kinds[0])


class Merger:
    """Gives each student of a `holding` their newest work. It goes by content, never by a file's time."""

    def __init__(self, holding: Holding) -> None:
        self.holding = holding
        self.notes: list[str] = []
        self.new_work: set[str] = set()
        """The ids whose work the folder has not seen before."""
        self.stranger = ""
        """Why a download looks like another assignment's, if one does."""
        self._students, self._removed = holding.students, holding.removed
        self._seen_before = frozenset(holding.seen)

    def merge(self, layouts: list[tuple[Path, Layout]], as_newest: bool) -> None:
        """Add the downloads in order. With `as_newest`, none is taken for older. Raises InputError."""
        given: set[str] = set()
        older = []
        for path, layout in layouts:
            came = arrivals(path, layout)
            self._drop(_misread(self._students, came))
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
        if left_out := [each.upload.student for key, each in self._removed.items() if key in given]:
            self.notes.append(
                f"Left out, since their folders in submissions were deleted: {some(left_out, 10)}. To take "
                "them in again, add --as-newest."
            )
        others = (each for key, each in self._students.items() if key not in given)
        if kept := [each.upload.student for each in others if not each.upload.is_missing]:
            self.notes.append(
                f"Kept from earlier downloads, {count(len(kept), 'submission')}: {some(kept, 10)}. To take "
                "one out, delete its folder in submissions."
            )

    def _drop(self, ids: Collection[str]) -> None:
        for key in ids:
            del self._students[key]

    def _add(self, path: Path, came: list[Held], as_newest: bool) -> list[str]:
        """Add one download, and return the names of those whose work in it is older than what is held."""
        is_seen = came[0].download in self.holding.seen
        for new in came:
            self._join_accounts(new, came)
        self._follow_repositories(came)
        if not is_seen:
            self.holding.seen.append(came[0].download)
            self.stranger = self.stranger or _why_a_stranger(path, came, self._students)
        self._attend_to_absent(path, came, is_seen)
        passed_over = []
        for new in self._on_newest_roster(came, as_newest):
            key, old = new.upload.id, self._students.get(new.upload.id)
            if key in self._removed and not as_newest and _stays_out(self._removed[key], new, is_seen):
                continue
            self._removed.pop(key, None)
            if old:
                _doubt_dates(old.upload, new.upload)
            if not old or old.upload.is_missing:
                self._students[key] = new
                if not (is_seen or new.upload.is_missing):
                    self.new_work.add(key)
            elif not new.upload.is_missing:
                _follow(old, new, path)
                is_older = False if as_newest else _is_older(new, old, is_seen, path)
                if not is_older:
                    self._replace(old, new, is_proven=is_older is not None, as_newest=as_newest)
                elif new.version != old.version:
                    passed_over.append(old.upload.student)
                    if not is_seen:
                        _doubt(
                            old,
                            "choice",
                            f"What is graded is the work in {Path(old.origin).name}, since that in "
                            f"{path.name} came before it. If they have gone back to it, grade that download "
                            "with --as-newest.",
                        )
        return passed_over

    def _replace(self, old: Held, new: Held, *, is_proven: bool, as_newest: bool) -> None:
        """Put `new` in the place of `old`. `is_proven` says that something shows it to be no older."""
        self._students[new.upload.id] = new
        if new.version not in (old.version, *old.superseded):
            self.new_work.add(new.upload.id)
        history = dict.fromkeys((*old.superseded, old.version))
        new.superseded = [each for each in history if each != new.version]
        new.former_id = old.former_id
        new.is_former_id_guessed = (
            old.is_former_id_guessed and OFF_ROSTER + new.upload.account != old.former_id
        )
        if new.version == old.version and not as_newest:
            new.is_order_unproven = old.is_order_unproven
            new.doubts = old.doubts if new.download == old.download else []
        elif not is_proven:
            new.is_order_unproven = True
            if old.download and old.download not in self._seen_before:
                first, last = Path(old.origin).name, Path(new.origin).name
                _doubt(
                    new,
                    "choice",
                    f"{first} and {last} have different work, and nothing shows which is newer. That in "
                    f"{last} is graded. To settle it, grade the newer download with --as-newest.",
                )

    def _on_newest_roster(self, came: list[Held], as_newest: bool) -> list[Held]:
        """Of those who have handed nothing in, keep only the ones whom the site's newest list names."""
        if not (made := came[0].upload.listed_at):
            return came
        times = filter(None, (each.upload.listed_at for each in self._students.values()))
        if not as_newest and any(time > made for time in times):
            return [each for each in came if not each.upload.is_missing]
        self._drop([key for key, each in self._students.items() if each.upload.is_missing])
        return came

    def _join_accounts(self, new: Held, came: list[Held]) -> None:
        """Make one student of an account and the row of the site's roster that it has since been given."""
        key = new.upload.id
        if new.kind != "listed" or new.upload.is_missing:
            return
        present = {each.upload.id for each in came if not each.upload.is_missing}
        others = [
            each
            for other, each in self._students.items()
            if other not in present and other.startswith(OFF_ROSTER) != key.startswith(OFF_ROSTER)
        ]
        found = [each for each in others if _is_same_account(each, new)]
        is_guess = not found
        if others and is_guess and (key not in self._students or self._students[key].upload.is_missing):
            # Without the account's name, the proof is one upload, to the second, that nobody else has.
            is_alone = sum(each.version == new.version for each in came) == 1
            found = [each for each in others if is_alone and each.version == new.version]
        if len(found) != 1:
            return
        (old,) = found
        old.is_former_id_guessed |= is_guess
        if key.startswith(OFF_ROSTER):
            old.former_id = key
            new.upload.id, new.upload.student = old.upload.id, old.upload.student
            return
        del self._students[old.upload.id]
        self._students[key] = replace(
            old, upload=replace(old.upload, id=key, student=new.upload.student), former_id=old.upload.id
        )

    def _follow_repositories(self, came: list[Held]) -> None:
        """Give up the ids that a repository had before the roster was given, changed or forgotten.

        Its new owner keeps the games and the overrides from when it went by its own name.
        """
        ids = {each.upload.id for each in came}
        owners = {each.upload.repository or each.upload.id: each for each in came if each.is_plain}
        for key, old in list(self._students.items()):
            new = owners.get(old.upload.repository or key)
            if key in ids or not (new and old.is_plain and (new.upload.repository or old.upload.repository)):
                continue
            del self._students[key]
            self._students[new.upload.id] = replace(
                old,
                upload=replace(old.upload, id=new.upload.id),
                former_id=key if key == new.upload.repository and not new.upload.group else "",
            )

    def _attend_to_absent(self, path: Path, came: list[Held], is_seen: bool) -> None:
        """Drop or doubt the work that a download lacks, if it has most of the class."""
        listed = {each.upload.id: each.upload for each in came}
        absent = [each for key, each in self._students.items() if key not in listed]
        if _is_own_folder(came[0], path):
            own = [key for key, each in self._students.items() if each.origin == came[0].origin]
            gone = [key for key in own if key not in listed]
            # A folder that has lost most of its students was emptied to take a later download.
            if 2 * len(gone) <= len(own):
                self._drop(gone)
        if is_seen:
            return
        lacked = absent if 2 * len(absent) < len(self._students) else []
        lacked += [each for key, each in self._students.items() if key in listed and listed[key].is_missing]
        for each in lacked:
            work, text = each.upload, "Another download of the class lacks this work, which is from"
            if work.commit and each.origin == came[0].origin:
                text = f"Commit {work.commit[:10]} from the last grading stands, since {work.repository} is"
                text += " now empty or missing in"
            if not work.is_missing:
                _doubt(each, "identity", f"{text} {Path(each.origin).name}.")


def arrivals(path: Path, layout: Layout) -> list[Held]:
    """Return each student of a download that is open, with the digests of their work and of the whole."""
    came = []
    for upload in layout.uploads:
        each = Held(upload, layout.kind, str(path.resolve()), anonymous=layout.anonymous)
        each.is_plain, each.assignment = layout.kind not in NAMED, layout.assignment
        each.load = partial(work_of, upload, uploaded=not each.is_plain, canvas=each.kind == "canvas")
        each.files = digest_of_work(each.load())
        each.load_fallbacks = [partial(work_of, e, uploaded=not each.is_plain) for e in upload.fallbacks]
        came.append(each)
    facts = sorted(
        f"{each.upload.id} {each.upload.student} {each.upload.group} {each.upload.due} {each.version}"
        + "".join(f" {earlier.handed_in}" for earlier in each.upload.fallbacks)
        for each in came
    )
    digest = blake2b("\n".join(facts).encode(errors="replace"), digest_size=16).hexdigest()
    return [replace(each, download=digest) for each in came]


def _stays_out(gone: Held, new: Held, is_seen: bool) -> bool:
    """Whether `new` brings nothing new from a student whom the teacher has taken out."""
    is_known = is_seen or new.files in gone.all_files or new.upload.is_missing
    # A changed name is mended by deleting the folder.
    return is_known and new.upload.student in (gone.upload.student, gone.upload.id)


def _is_older(new: Held, old: Held, is_seen: bool, path: Path) -> bool | None:
    """Whether `new` is from before `old`, by the best evidence that the two have. None if there is none."""
    before, now = old.upload, new.upload
    if before.listed_at and now.listed_at:
        return now.listed_at < before.listed_at
    if new.download == old.download or (_is_own_folder(new, path) and new.origin == old.origin):
        return False
    if new.version == old.version:
        return is_seen
    if is_seen or new.version in old.superseded:
        return True
    if before.handed_in and now.handed_in and bool(before.handed_in.tzinfo) == bool(now.handed_in.tzinfo):
        return now.handed_in < before.handed_in
    return now.number < before.number if before.number and now.number else None


def _is_own_folder(each: Held, path: Path) -> bool:
    """Whether it came in a folder that the teacher keeps, where an edit may be undone."""
    return path.is_dir() and each.is_plain


def _is_same_account(one: Held, other: Held) -> bool:
    return any(
        a.upload.id in (OFF_ROSTER + b.upload.account, b.former_id) for a, b in ((one, other), (other, one))
    )


def _doubt_dates(old: Parcel, new: Parcel) -> None:
    """Doubt a timely commit that the repository lacked when it was read after that same deadline."""
    concern = Concern(
        "time",
        f"Commit {new.timely_commit[:10]} is dated before the deadline, but a grading after the deadline did "
        "not find it. It was pushed or pulled late, or its date is forged.",
    )
    was_read_since = old.passed_deadline is not None and old.passed_deadline == new.passed_deadline
    if concern in old.concerns or (was_read_since and new.timely_commit not in ("", old.timely_commit)):
        for piece in (new, *new.fallbacks):
            piece.concerns.append(concern)


def _doubt(each: Held, kind: Literal["choice", "identity"], text: str) -> None:
    if (concern := Concern(kind, one_line(text, 500))) not in each.doubts:
        each.doubts.append(concern)


def _why_a_stranger(path: Path, came: list[Held], students: Mapping[str, Held]) -> str:
    """Say why a download that has not been seen looks like another assignment's, if it does."""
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
    changed = sum(files.isdisjoint(each.all_files) for each in again)
    # A few may hand in last week's bot again, or the unchanged starter.
    if len(again) >= _A_CLASS and 2 * changed > len(held):
        share = f"all {changed:,}" if changed == len(again) else f"{changed:,}"
        return f"In {one_line(path.name)}, {share} of the students whom it shares have other work."
    return ""


def _follow(old: Held, new: Held, path: Path) -> None:
    """Give `new` what only `old` knows of the student. Raises InputError if they cannot be one person."""
    before, now = old.upload, new.upload
    if new.is_plain and before.student != before.id and not (now.repository or before.repository):
        # A plain folder has only the id to give.
        now.student, now.late, now.handed_in = before.student, before.late, before.handed_in
        now.due, now.extension, now.email, new.kind = before.due, before.extension, before.email, old.kind
    is_named = old.kind == new.kind == "moodle" and not (old.anonymous or new.anonymous)
    if is_named and before.student != now.student:
        raise InputError(
            f"The number {now.id} is {now.student} in {path}, but {before.student} in "
            f"{Path(old.origin).name}.",
            "Give each assignment its own --out folder. If a name has only changed, delete that student's "
            "folder in submissions, and give just the newer download.",
        )


def _misread(students: Mapping[str, Held], came: list[Held]) -> list[str]:
    """Return the ids that came of a name in Canvas with two readings, where the right one is now known."""
    ids, names = {each.upload.id for each in came}, {each.upload.student for each in came}
    spellings = names | {f"{each.upload.student}_{each.upload.id}" for each in came}
    return [
        key
        for key, each in students.items()
        if each.kind == came[0].kind == "canvas" and key not in ids
        if (key in spellings and not key.isdigit()) or f"{each.upload.student}_{key}" in names
    ]
