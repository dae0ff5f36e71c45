"""What a grading folder remembers of the commands that graded into it, and whether another fits them."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from diam_arena.course.feedback.commands import RUBRIC
from diam_arena.course.feedback.student import FEEDBACK, PAGE
from diam_arena.course.feedback.summary import SUMMARY
from diam_arena.course.grading.checks import checked_bots
from diam_arena.course.ledger.rows import GRADES
from diam_arena.course.rubric.assignment import PUBLIC_SEED, Assignment, read_assignment
from diam_arena.errors import InputError
from diam_arena.files import read_text, replacing
from diam_arena.results.store import STORE_NAME, Store
from diam_arena.submissions import Download
from diam_arena.submissions.held import HELD
from diam_arena.text import suggest

SETTINGS = ("build_time", "offline", "build_network")
"""Those that bear on a grade. Turning the sandbox off is not among them: it has to be asked for each time."""
_FORGETTABLE = ("gradebook", "gradebook_column", "earlier", *SETTINGS)
_RECORD = ".grading.json"
_GRADEBOOK = ".gradebook"
_DEFAULT_COLUMNS = "no_forfeits,vs_random,vs_greedy,vs_lookahead,vs_expert,late"
_MOST_BYTES = 1 << 28


@dataclass(frozen=True)
class Identity:
    """What tells one assignment from another."""

    path: str | None
    """Of its file. It is empty for the default rubric, and None if an earlier release kept no note of it."""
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


@dataclass(frozen=True)
class Memory:
    assignment: Identity | None = None
    """None until a class has been graded."""
    seed: int | None = None
    """The one that the games were played on."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    earlier: Sequence[str] = ()
    gradebook: str = ""
    """The name of the newest gradebook, of which the folder has a copy."""
    gradebook_column: str | None = None
    gradebooks: Sequence[str] = ()
    """The digests of all that were given, the newest last."""
    gradebook_knows: Mapping[str, str] = field(default_factory=dict)
    """By id, the version of the work that the folder had when the newest gradebook came."""
    old_bots: Sequence[tuple[str, str]] = ()
    """The name and the version of each bot that an earlier release graded here."""

    def without(self, flags: Sequence[str]) -> "Memory":
        """This memory after `--forget` of each of `flags`. Raises InputError."""
        names = {flag.removeprefix("--").replace("-", "_") for flag in flags}
        for name in sorted(names - {*_FORGETTABLE}):
            known = [each.replace("_", "-") for each in _FORGETTABLE]
            raise InputError(f'--forget "{name}": the folder cannot forget that. {suggest(name, known)}')
        memory = replace(self, settings={k: value for k, value in self.settings.items() if k not in names})
        if "gradebook" in names:
            memory = replace(memory, gradebook="", gradebooks=(), gradebook_knows={})
        if names & {"gradebook", "gradebook_column"}:
            memory = replace(memory, gradebook_column=None)
        return replace(memory, earlier=()) if "earlier" in names else memory

    def assignment_file(self, out: Path) -> Path | None:
        """The file to grade with when none is named. Raises InputError if that is not to be found."""
        if not self.assignment or self.assignment.path == "":
            return None
        path = self.assignment.path
        if path and Path(path).is_file():
            return Path(path)
        where = f"{path}, which is no longer there" if path else "an assignment's file"
        raise InputError(f"{out} was graded with {where}. Name it with --assignment FILE.")

    def earlier_classes(self) -> list[Path]:
        """Raises InputError if one has gone."""
        for path in self.earlier:
            if not Path(path).exists():
                raise InputError(
                    f"This class was compared with {path}, which is no longer there. Name it with "
                    "--earlier DIR, or do without it: --forget earlier."
                )
        return [*map(Path, self.earlier)]

    def gradebook_copy(self, out: Path) -> Path | None:
        """Raises InputError if it has been deleted."""
        copy = out / _GRADEBOOK / self.gradebook
        if self.gradebook and not copy.is_file():
            raise InputError(
                f"{out} was graded with {self.gradebook}, and has lost its copy. Add --gradebook FILE, or do "
                "without one: --forget gradebook."
            )
        return copy if self.gradebook else None

    def require_same(self, now: Identity, download: Download, out: Path) -> None:
        """Raises InputError if the assignment or the download looks like another than the folder's."""
        if self.assignment and (why := _why_another(self.assignment, now, download) or download.stranger):
            raise InputError(
                f"{out} seems to hold another assignment's grades, so nothing was changed. {why} Give each "
                "assignment its own --out folder. If this is the same one, add --same-assignment."
            )


def _why_another(was: Identity, now: Identity, download: Download) -> str:
    changes = []
    if was.title not in (None, now.title):
        changes.append(f'It was graded as "{was.title}", and this is "{now.title}".')
    if was.seed != now.seed:
        changes.append("It was graded with another seed.")
    if was.path == now.path:
        # One change to the same file, for the same work, is an edit.
        return " ".join(changes) if len(changes) > 1 or download.new_work else ""
    if was.path == "":
        # The first command may have lacked its --assignment.
        return "It was graded on the default rubric, with other work." if download.new_work else ""
    is_beside = was.path and Path(was.path).exists()
    if is_beside and download.new_work and (was.is_nameless or was.deadline != now.deadline):
        changes.append(f"It was graded with {was.path}.")
    return " ".join(changes)


def digest_of(gradebook: Path) -> str:
    """Raises InputError."""
    return blake2b(read_text(gradebook, _MOST_BYTES).encode(errors="replace"), digest_size=16).hexdigest()


def read_memory(out: Path) -> Memory:
    """It is empty for a folder that holds no class. Raises InputError."""
    if not (path := out / _RECORD).exists():
        return _of_earlier_release(out)
    try:
        return TypeAdapter(Memory).validate_python(json.loads(read_text(path, _MOST_BYTES)))
    except ValueError:
        raise InputError(
            f"{path} is damaged. Delete it, and grade again with --assignment and every other flag."
        ) from None


def has_memory(out: Path) -> bool:
    return (out / _RECORD).exists()


def write_memory(memory: Memory, out: Path, gradebook: Path | None) -> None:
    """`gradebook` is the file of which `memory` names a copy. Raises MachineError."""
    copies = out / _GRADEBOOK
    if gradebook:
        copies.mkdir(exist_ok=True)
        with replacing(copies / memory.gradebook) as file:
            file.buffer.write(gradebook.read_bytes())
    with replacing(out / _RECORD) as file:
        json.dump(asdict(memory), file)
    for copy in copies.glob("*"):
        if not (gradebook and copy.samefile(copies / memory.gradebook)):
            copy.unlink()


def _of_earlier_release(out: Path) -> Memory:
    """Releases 1 and 2 kept no such record, but their store has the seed and their pages have the title."""
    summary = out / SUMMARY
    is_one_bot = (out / GRADES).exists() and not summary.exists()
    if is_one_bot or not (out / STORE_NAME).exists():
        return Memory()
    with Store.open(out) as store:
        if not store.run_number or store.run().kind != "grade":
            return Memory()
        seed, bots = store.run().settings.seed, checked_bots(store)
    if not (summary.exists() or (out / "submissions" / HELD).exists()):
        # This grading was interrupted, and may have been of a single bot.
        return Memory(None, seed)
    heading = re.search("<h1>(.*?)</h1>", read_text(summary, _MOST_BYTES)) if summary.exists() else None
    identity = Identity(None, html.unescape(heading[1]) if heading else None, seed)
    if identity.is_nameless and not _had_a_rubric(out):
        identity = replace(identity, path="")
    return Memory(identity, seed, old_bots=bots)


def _had_a_rubric(out: Path) -> bool:
    """Whether the table has other rungs than those releases' default, or a page names the rubric's file."""
    if (out / GRADES).exists() and _DEFAULT_COLUMNS not in read_text(out / GRADES, _MOST_BYTES):
        return True
    pages = (read_text(page, _MOST_BYTES) for page in out.glob(f"{FEEDBACK}/*/{PAGE}"))
    return any(f"--assignment {RUBRIC}" in page for page in pages)
