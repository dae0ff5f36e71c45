"""A class that is kept in git: a folder with a repository for each student or group."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import tzinfo
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.submissions.commits import CommitReader, Cutoff, git_folder
from diam_arena.submissions.junk import is_litter
from diam_arena.submissions.parcels import Layout, Parcel
from diam_arena.submissions.reading import members_of, require_apart
from diam_arena.submissions.records import Concern
from diam_arena.submissions.roster import Person, repositories_of
from diam_arena.submissions.taking import digest_of_work, gather
from diam_arena.text import one_line


@dataclass(frozen=True)
class Deadlines:
    """Which of the students' commits are on time."""

    cutoff_of: Callable[[Sequence[str]], Cutoff]
    """Gives the cutoff of the student who has one of these ids. It may raise InputError."""
    zone: tzinfo | None
    """The zone in which the commits' times are shown."""


NO_DEADLINES = Deadlines(lambda _: Cutoff(), None)


def read_class(
    path: Path, into: Path, stack: ExitStack, people: Sequence[Person], deadlines: Deadlines
) -> Layout:
    """Give each person on the roster the work in their repository. Raises ArenaError.

    A repository that is nobody's is graded under its own name, so that no work is lost.
    """
    if not os.path.isdir(path):
        raise InputError(
            f"{path} is not a folder, and the roster is for a folder of repositories.",
            "Give the folder that you cloned them into, or do without the roster: --forget roster.",
        )
    require_apart(path, into)
    children = sorted(each for each in path.iterdir() if each.name[0] != "." and not is_litter(each.name))
    folders = {
        one_line(each.name): each
        for each in children
        if each.is_dir() and not into.resolve().is_relative_to(each.resolve())
    }
    found = repositories_of(people, folders)
    owners, reader = Counter(found.values()), CommitReader(stack, deadlines.zone)

    def filled(parcel: Parcel, pinned: str = "") -> Parcel:
        folder = folders[parcel.repository]
        if git := git_folder(folder):
            return reader.fill(parcel, git, deadlines.cutoff_of([parcel.id, parcel.repository]), pinned)
        if pinned:
            return replace(
                parcel, unread=[f"The roster pins a commit, but {parcel.repository} is not in git."]
            )
        note = f"{parcel.repository} is not a git repository, so its files are graded as they are."
        members, concerns = members_of(folder, into), [*parcel.concerns, Concern("time", note)]
        return replace(parcel, members=members, is_missing=not members, notes=[note], concerns=concerns)

    parcels = []
    for person in people:
        parcel = Parcel(person.id, person.name, email=person.email, repository=found.get(person.id, ""))
        if parcel.repository:
            parcel.group = (person.group or parcel.repository) if owners[parcel.repository] > 1 else None
            parcels.append(filled(parcel, person.commit))
        else:
            parcels.append(replace(parcel, is_missing=True, concerns=[Concern("files", _why_none(person))]))
    ids = {person.id for person in people}
    for name in sorted(folders.keys() - owners.keys()):
        key = f"{name} (repository)" if name in ids else name
        doubt = Concern(
            "identity", 'Nobody on the roster has this repository. Name it in a column "repository".'
        )
        parcels.append(filled(Parcel(key, key, repository=name, concerns=[doubt])))
    strays = [each.name for each in children if not each.is_dir() and each.suffix.lower() != ".csv"]
    return Layout("repositories", parcels, strays)


def _why_none(person: Person) -> str:
    if name := person.repository or person.handle:
        return f"The folder has no repository for {name}."
    return "The roster has no user name for them."


def with_commits(path: Path, layout: Layout, stack: ExitStack, deadlines: Deadlines) -> Layout:
    """Go by the commits of each clone in a folder that has no roster. Raises ArenaError.

    A clone with work that is not committed is left as it is, since no commit says when that came.
    """
    reader = CommitReader(stack, deadlines.zone)

    def dated(parcel: Parcel) -> Parcel:
        if not (git := git_folder(path / parcel.id)):
            return parcel
        named = replace(parcel, repository=parcel.id)
        last = reader.fill(named, git, Cutoff())
        held, committed = (digest_of_work(gather(each.members, uploaded=False)) for each in (parcel, last))
        if not last.commit:
            # Its files are graded as they stand, and the teacher is told what kept git from it.
            return replace(parcel, concerns=last.concerns) if last.unread else parcel
        if held != committed:
            return parcel
        return reader.fill(named, git, deadlines.cutoff_of([parcel.id]))

    return replace(layout, uploads=[*map(dated, layout.uploads)]) if layout.kind == "repositories" else layout
