"""Reads a student's work out of their git repository, as it was at their deadline and as it is now.

A repository is the student's own file. Git is only asked to print its objects, so nothing in its settings
or its hooks is run, and it may not lead anywhere else.
"""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from diam_arena.bots.git import LFS_POINTER, LINK, SUBMODULE, Commit, File, Repository, contents
from diam_arena.errors import InputError
from diam_arena.files import decode
from diam_arena.submissions.members import PackedFile, UnreadableError, split
from diam_arena.submissions.parcels import Parcel
from diam_arena.submissions.records import Concern
from diam_arena.submissions.work import is_reading_matter, some
from diam_arena.system.children import Child
from diam_arena.text import one_line

_MOST_COMMITS = 100_000
_PATIENCE = 60
_LEADING_ELSEWHERE = ("commondir", "objects/info/alternates", "info/grafts")


class Cutoff(NamedTuple):
    """Until when one student's commits are on time."""

    time: datetime | None = None
    """Their deadline with any grace, in a named zone. With none, the last commit counts."""
    earlier: Sequence[datetime] = ()
    """The deadlines before that, the latest first. Neither grace nor an extension may lower a grade."""


def git_folder(folder: Path) -> Path | None:
    """Return git's own folder of a clone or of a bare repository, or None if `folder` is neither."""
    if os.path.lexists(folder / ".git"):
        return folder / ".git"
    return folder if os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects") else None


class CommitReader:
    """Fills parcels from repositories. Their members can be read until `stack` closes."""

    def __init__(self, stack: ExitStack, zone: tzinfo | None) -> None:
        self._zone = zone or UTC
        # One process serves the repository that was read last, since a class has too many for one each.
        self._running = stack.enter_context(ExitStack())
        self._reader: tuple[Repository, Child] | None = None

    def fill(self, parcel: Parcel, folder: Path, cutoff: Cutoff, pinned: str = "") -> Parcel:
        """Return `parcel` with the work in git's `folder`, or with why there is none. Raises MachineError."""
        repository = Repository(folder, is_git_folder=True, patience=_PATIENCE)
        if cutoff.time and cutoff.time < datetime.now(UTC) and not pinned:
            parcel = replace(parcel, passed_deadline=cutoff.time)
        try:
            _require_self_contained(folder)
            if not repository.ask("for-each-ref", "--count=1") and not _has_objects(repository):
                concern = Concern("files", f"The repository {parcel.repository} has no commits.")
                return replace(parcel, members=[], is_missing=True, concerns=[*parcel.concerns, concern])
            if pinned:
                commit = repository.history(_commit(repository, pinned), 1)[0]
                return self._at(
                    replace(parcel, is_pinned=True), repository, commit, "which your teacher chose"
                )
            history = repository.history(_commit(repository, "HEAD"), _MOST_COMMITS)
            _require_latest(repository, history[0])
            return self._by_date(parcel, repository, history, cutoff)
        except (InputError, PermissionError) as error:
            cause, cure = (error.cause, error.cure) if isinstance(error, InputError) else (str(error), "")
            problem = one_line(f"The repository {parcel.repository} cannot be graded: {cause}", 500)
            # The cure is the teacher's to apply, so the student does not read it.
            concerns = [*parcel.concerns, *([Concern("files", f"{problem} {cure}")] if cure else [])]
            return replace(parcel, members=[], unread=[problem], concerns=concerns, passed_deadline=None)

    def _by_date(
        self, parcel: Parcel, repository: Repository, history: Sequence[Commit], cutoff: Cutoff
    ) -> Parcel:
        last = history[0]
        if cutoff.time is None:
            return self._at(parcel, repository, last, "the last one")
        ends = [each.timestamp() for each in (cutoff.time, *cutoff.earlier)]
        timely = [next((each for each in history if each.committed <= end), None) for end in ends]
        if timely[0] is None and (repository.folder / "shallow").exists():
            raise InputError("this shallow clone lacks any commit that was on time.", "Clone it in full.")
        doubts = [Concern("time", text) for text in _doubts(repository, history, timely[0], ends[0])]
        parcel = replace(
            parcel, concerns=[*parcel.concerns, *doubts], timely_commit=timely[0].hash if timely[0] else ""
        )
        # Of the commits that have the same files, the earliest stays.
        commits = {each.tree: each for each in (last, *timely) if each}
        latest, *fallbacks = (
            self._at(
                parcel, repository, each, "the last one" if each == last else "the last one before a deadline"
            )
            for each in commits.values()
        )
        return replace(latest, fallbacks=fallbacks)

    def _at(self, parcel: Parcel, repository: Repository, commit: Commit, which: str) -> Parcel:
        try:
            time = datetime.fromtimestamp(commit.committed, self._zone)
        except (OverflowError, OSError, ValueError):
            raise InputError(f"commit {commit.hash[:10]} has a date that no calendar has.") from None
        files = repository.files("-r", commit.hash)
        notes = [
            f"This is commit {commit.hash} of {parcel.repository}, {which}. Its time, "
            f"{time:%Y-%m-%d %H:%M:%S %Z}, is the date in the commit, and not when it was pushed."
        ]
        concerns = [*parcel.concerns]
        if modules := [file.name for file in files if file.mode == SUBMODULE]:
            notes.append(f"Left out submodules, whose files are not in the commit: {some(modules)}.")
            concerns.append(Concern("files", notes[-1]))
        members = list(self._members(repository, files))
        return replace(
            parcel, members=members, handed_in=time, commit=commit.hash, notes=notes, concerns=concerns
        )

    def _members(self, repository: Repository, files: Sequence[File]) -> Iterator[PackedFile]:
        for file in files:
            opener = partial(self._open, repository, file)
            if file.mode == SUBMODULE or not (parts := split(file.name)):
                continue
            member = PackedFile(parts, "file", file.size, opener)
            yield PackedFile(parts, "link", target=partial(_target, member)) if file.mode == LINK else member

    def _open(self, repository: Repository, file: File) -> IO[bytes]:
        if not self._reader or self._reader[0] != repository:
            self._running.close()
            self._reader = repository, self._running.enter_context(repository.reader())
        with ExitStack() as unless_whole:
            copy = unless_whole.enter_context(SpooledTemporaryFile(4 << 20))
            try:
                for part in contents(self._reader[1], file):
                    copy.write(part)
            except InputError:
                self._reader = None
                raise UnreadableError("is damaged in the repository") from None
            copy.seek(0)
            if copy.read(len(LFS_POINTER)) == LFS_POINTER and not is_reading_matter(file.name):
                raise UnreadableError("is kept in Git LFS, and not in the commit")
            copy.seek(0)
            unless_whole.pop_all()
        return copy


def _doubts(
    repository: Repository, history: Sequence[Commit], timely: Commit | None, end: float
) -> Iterator[str]:
    """Say why `timely`, the branch's last commit before `end`, may not be the last work that was on time."""
    if timely and (timely.authored > end or any(e.committed > end for e in history[history.index(timely) :])):
        yield (
            f"Commit {timely.hash[:10]} is dated before the deadline, but was written after it or rests "
            "on a later commit. A date is wrong or forged. To grade another, pin it in the roster."
        )
    others = repository.commits(_MOST_COMMITS, history[0].hash, *([f"^{timely.hash}"] if timely else []))
    if written := [each for each in others if min(each.committed, each.authored) <= end]:
        yield (
            f"Commit {written[0].hash[:10]} was written before the deadline, but was pulled, merged or "
            "rewritten after it, so it counts as late. If it was on time, pin it in the roster, and give an "
            "override with late_by = 0."
        )


def _target(link: PackedFile) -> str:
    with suppress(UnreadableError):
        return decode(link.read(1000))
    return ""


def _has_objects(repository: Repository) -> bool:
    counts = dict(line.split(": ", 1) for line in repository.ask("count-objects", "-v").splitlines())
    return (counts["count"], counts["in-pack"]) != ("0", "0")


def _commit(repository: Repository, name: str) -> str:
    with suppress(InputError):
        if not name.startswith(("-", "^", ":")):
            return repository.commit(name)
    if name != "HEAD":
        raise InputError(
            f'it has no commit "{name}", which the roster pins.', "Correct that, or pull it again."
        )
    branches = repository.ask("for-each-ref", "--count=20", "--format=%(refname:short)").split()
    raise InputError(
        f"its default branch has no commit. Its branches are: {some(branches) or 'none'}.",
        "Pin a commit or a branch in the roster.",
    )


def _require_latest(repository: Repository, head: Commit) -> None:
    """Raise InputError if the clone is on no branch, and one has newer work, as after a look at old work."""
    if repository.ask("rev-parse", "--symbolic-full-name", "HEAD") != "HEAD":
        return
    form = "--format=%(objectname) %(refname:short)"
    tips = repository.ask("for-each-ref", f"--contains={head.hash}", form, "refs/heads", "refs/remotes")
    if ahead := [line.partition(" ")[2] for line in tips.splitlines() if not line.startswith(head.hash)]:
        raise InputError(
            f"the clone is on the old commit {head.hash[:10]}, and {some(ahead)} has newer work.",
            "Check that branch out, or pin a commit in the roster.",
        )


def _require_self_contained(folder: Path) -> None:
    """Raise InputError if git could be led to a classmate's repository, or to a file that never ends."""
    paths = [folder]
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if Path(parent, name) != folder / "hooks"]
        paths += (Path(parent, name) for name in (*folders, *names))
    is_plain = all(stat.S_IFMT(path.lstat().st_mode) in (stat.S_IFREG, stat.S_IFDIR) for path in paths)
    if not (is_plain and folder.is_dir()) or any((folder / name).exists() for name in _LEADING_ELSEWHERE):
        raise InputError("its history is not all in its own folder.", "Clone it again.")
