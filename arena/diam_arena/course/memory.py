"""What a grading folder remembers of the commands that graded into it, and whether another fits them."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from diam_arena.course.grading.openings import Disclosure
from diam_arena.course.rubric.assignment import PUBLIC_SEED, Assignment, read_assignment
from diam_arena.errors import InputError
from diam_arena.files import replacing
from diam_arena.json_records import read_record, write_record
from diam_arena.text import suggest

SETTINGS = ("build_time", "offline", "build_network")
"""The settings that bear on a grade. Turning the sandbox off is not one: it is asked for each time."""
_OF_THE_GRADEBOOK = ("gradebook", "gradebook_column", "groups")
OPTIONS = (*_OF_THE_GRADEBOOK, "earlier", "roster")
"""The flags besides SETTINGS that a folder remembers, and can forget."""
RECORD = ".grading.json"
COPIES = ".gradebook"


@dataclass(frozen=True)
class Identity:
    """What tells one assignment from another."""

    path: str | None
    """The path of the assignment's file. It is empty for the default rubric, and None if it is not known."""
    title: str | None
    seed: int
    deadline: str = ""

    @staticmethod
    def of(assignment: Assignment, path: Path | None) -> "Identity":
        file = path / "assignment.toml" if path and path.is_dir() else path
        deadline = str(assignment.table.get("deadline", ""))
        return Identity(
            str(file.resolve()) if file else "", assignment.title, assignment.settings().seed, deadline
        )

    @property
    def is_nameless(self) -> bool:
        """Whether it has neither a title nor a seed of its own."""
        return self.seed == PUBLIC_SEED and self.title in (None, read_assignment(None).title)

    def why_another(self, now: "Identity", *, has_new_work: bool, is_named: bool) -> str:
        """Say why `now` looks like another assignment, if it does. `is_named` if the command named it."""
        changes = []
        if self.title not in (None, now.title):
            changes.append(f'It was graded as "{self.title}", and this is "{now.title}".')
        if self.seed != now.seed:
            changes.append("It was graded with another seed.")
        if self.path == now.path:
            # One change to a file that the teacher names, for the same work, is an edit.
            is_edit = is_named and not has_new_work and len(changes) == 1 and self.deadline == now.deadline
            return "" if is_edit else " ".join(changes)
        if self.path == "":
            # The first command may have lacked its --assignment.
            return "It was graded on the default rubric, with other work." if has_new_work else ""
        is_beside = self.path and Path(self.path).exists()
        if is_beside and has_new_work and (self.is_nameless or self.deadline != now.deadline):
            changes.append(f"It was graded with {self.path}.")
        return " ".join(changes)


@dataclass(frozen=True)
class Memory:
    """What the last grading of a class was given."""

    assignment: Identity | None = None
    """The class's assignment, or None until one has been graded."""
    seed: int | None = None
    """The seed that the games were played on."""
    flags: Mapping[str, Any] = field(default_factory=dict)
    """The SETTINGS and OPTIONS that are set. The gradebook is the name of the folder's own copy."""
    column: str = ""
    """The header of the assignment's column, if the gradebook is from Canvas."""
    gradebooks: Sequence[str] = ()
    """The digests of all the gradebooks that were given, the newest last."""
    gradebook_knows: Mapping[str, str] = field(default_factory=dict)
    """By id, the version of the work that the folder had when the newest gradebook came."""
    unrecorded_bots: Sequence[tuple[str, str]] = ()
    """The name and the version of each bot that was graded before the folder recorded replaced work."""
    disclosures: Mapping[int, Disclosure] = field(default_factory=dict)
    """When feedback first showed the openings, by their seed."""
    home: str = ""
    """The path of the grading folder when this memory was written."""

    def without(self, flags: Sequence[str]) -> "Memory":
        """Return this memory after `--forget` of each of `flags`. Raises InputError."""
        memory, names = self, {flag.removeprefix("--").replace("-", "_") for flag in flags}
        for name in sorted(names - {*OPTIONS, *SETTINGS, "feedback"}):
            known = [each.replace("_", "-") for each in (*OPTIONS, *SETTINGS, "feedback")]
            raise InputError(f'--forget "{name}": the folder cannot forget that.', suggest(name, known))
        if "feedback" in names:
            memory = replace(memory, disclosures={})
        if "gradebook" in names:
            names.update(_OF_THE_GRADEBOOK)
            memory = replace(memory, column="", gradebooks=(), gradebook_knows={})
        return replace(memory, flags={name: value for name, value in self.flags.items() if name not in names})

    def recall(self, out: Path, given: Collection[str]) -> dict[str, Any]:
        """Return the assignment and the flags that are not `given`. Raises InputError if a file has gone."""
        flags = {name: value for name, value in self.flags.items() if name not in given}
        if "assignment" not in given and self.assignment and (path := self.assignment.path) != "":
            if not (path and os.path.isfile(path)):
                where = f"{path}, which is no longer there" if path else "an assignment's file"
                raise InputError(f"{out} was graded with {where}.", "Name it with --assignment FILE.")
            flags = {"assignment": Path(path), **flags}
        if name := flags.get("gradebook"):
            flags["gradebook"] = out / COPIES / name
            if not os.path.isfile(flags["gradebook"]):
                raise InputError(
                    f"{out} was graded with {name}, and has no copy of it.",
                    "Add --gradebook FILE, or do without one: --forget gradebook.",
                )
        if "roster" in flags:
            flags["roster"] = Path(flags["roster"])
            if not flags["roster"].is_file():
                raise InputError(
                    f"{out} was graded with the roster {flags['roster']}, which is no longer there.",
                    "Name it with --roster FILE, or do without it: --forget roster.",
                )
        if "earlier" in flags:
            flags["earlier"] = [*map(Path, flags["earlier"])]
            for gone in (each for each in flags["earlier"] if not each.exists()):
                raise InputError(
                    f"This class was compared with {gone}, which is no longer there.",
                    "Name it with --earlier DIR, or do without it: --forget earlier.",
                )
        return flags


def has_memory(out: Path) -> bool:
    return (out / RECORD).exists()


def read_memory(out: Path) -> Memory:
    """Return the memory of a folder that has one. Raises InputError."""
    cure = "Delete it, and grade again with --assignment and every other flag."
    memory = read_record(out / RECORD, Memory, cure)
    if memory.assignment and memory.assignment.path:
        path = _after_a_move(memory.assignment.path, memory.home, out)
        memory = replace(memory, assignment=replace(memory.assignment, path=path))
    if roster := memory.flags.get("roster"):
        memory = replace(memory, flags={**memory.flags, "roster": _after_a_move(roster, memory.home, out)})
    return memory


def _after_a_move(path: str, home: str, out: Path) -> str:
    """Return where a file is now, since a term's folder may be moved or copied with the file in it."""
    # Two drives have no relative path.
    with suppress(ValueError):
        near = (out.resolve() / os.path.relpath(path, home)).resolve()
        if near.is_file():
            return str(near)
    return path


def write_memory(memory: Memory, out: Path, gradebook: Path | None) -> None:
    """Write `memory`, and the copy of `gradebook` that it names. Raises MachineError."""
    copies = out / COPIES
    if gradebook:
        copies.mkdir(exist_ok=True)
        with replacing(copies / gradebook.name) as file:
            file.buffer.write(gradebook.read_bytes())
    write_record(out / RECORD, replace(memory, home=str(out.resolve())))
    for copy in copies.glob("*"):
        if not (gradebook and copy.samefile(copies / gradebook.name)):
            copy.unlink()
