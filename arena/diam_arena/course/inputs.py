"""What `grade` is asked for, joined with what its folder remembers, and the plan that follows from both."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any

from diam_arena.config import beside
from diam_arena.course.exports import CHANGED_GRADEBOOK, GRADEBOOK
from diam_arena.course.feedback.summary import SUMMARY
from diam_arena.course.grading.examinees import ROW, Roster, is_for_a_row
from diam_arena.course.grading.lateness import (
    by_its_own_deadline,
    deadlines_of,
    notes_on_times,
    with_doubts_on_time,
)
from diam_arena.course.grading.openings import Disclosure, who_may_still_hand_in, with_doubt_on_openings
from diam_arena.course.grading.plan import Plan, make_plan, narrowed
from diam_arena.course.kit import kit_beside, kit_notes
from diam_arena.course.ledger.history import require_fit
from diam_arena.course.memory import (
    OPTIONS,
    SETTINGS,
    Identity,
    has_memory,
    write_memory,
)
from diam_arena.course.platforms.gradebook.book import Gradebook, read_gradebook
from diam_arena.course.platforms.gradebook.matching import Answers
from diam_arena.course.rubric.aliases import derived
from diam_arena.course.rubric.assignment import PUBLIC_SEED, read_assignment
from diam_arena.course.rubric.marks import read_marks
from diam_arena.course.rubric.overrides import Override, read_overrides
from diam_arena.course.similarity.authors import earlier_classes
from diam_arena.course.undo import all_or_nothing, finish_undo, snapshot, undone_if_interrupted
from diam_arena.course.upgrading import open_folder, require_no_replaced_bot
from diam_arena.errors import InputError
from diam_arena.files import read_text
from diam_arena.json_records import MOST_BYTES
from diam_arena.settings import Settings, flag_of
from diam_arena.submissions import SUBMISSIONS, Download, Intake, Stage, staged
from diam_arena.submissions.roster import read_roster
from diam_arena.submissions.work import some

Notify = Callable[[str], None]


@dataclass(frozen=True)
class Request:
    """The arguments of `grade`. `flags` are its settings, as written."""

    submissions: Sequence[str]
    flags: Mapping[str, Any] = field(default_factory=dict)
    assignment: Path | None = None
    gradebook: Path | None = None
    gradebook_column: str | None = None
    groups: bool = False
    overwrite_edits: bool = False
    earlier: Sequence[Path] = ()
    roster: Path | None = None
    only: Sequence[str] = ()
    retry: Sequence[str] = ()
    entry: str | None = None
    same_assignment: bool = False
    as_newest: bool = False
    forget: Sequence[str] = ()
    dry_run: bool = False

    def lasting(self) -> dict[str, Any]:
        """Return those that are set and that a folder remembers, by name."""
        options = {name: value for name in ("assignment", *OPTIONS) if (value := getattr(self, name))}
        return options | {name: self.flags[name] for name in SETTINGS if name in self.flags}


class Inputs:
    """The files that a request names or its folder remembers, read and checked. Raises InputError."""

    def __init__(self, asked: Request) -> None:
        self.out = out = Settings.parse(asked.flags).out
        finish_undo(out)
        self._records = open_folder(out, asked.gradebook_column)
        self._memory = memory = self._records.memory.without(asked.forget)
        self._named_book, given = asked.gradebook, asked.lasting()
        self._book_digest = _digest_of(asked.gradebook) if asked.gradebook else ""
        if self._book_digest in memory.gradebooks[:-1] and not asked.as_newest:
            del given["gradebook"]
        self._recalled = recalled = memory.recall(out, given)
        self._request = request = replace(
            replace(asked, earlier=[path.expanduser() for path in asked.earlier]),
            flags={**asked.flags, **{name: recalled[name] for name in SETTINGS if name in recalled}},
            **{name: value for name, value in recalled.items() if name not in SETTINGS},
        )
        self._rubric = read_assignment(request.assignment)
        self._overrides = [] if request.entry else read_overrides(out)
        self._replacements = {each.id: beside(out, each.file) for each in self._overrides if each.file}
        rows = {each.id: each.gradebook_id for each in self._overrides if each.gradebook_id}
        self.book = _gradebook(request, out, Answers(request.groups, rows))
        self._people = read_roster(request.roster) if request.roster else ()
        self.kit = kit_beside(request.assignment)
        if any(path.resolve() == out.resolve() for path in request.earlier):
            raise InputError(
                f"--earlier names {out}, which holds this class.", "Give another class's folder."
            )
        self.earlier = list(earlier_classes(request.earlier))

    @property
    def has_old_gradebook(self) -> bool:
        """Whether the gradebook is the folder's copy, from an earlier grading."""
        return "gradebook" in self._recalled

    def staged(self, paths: Sequence[Path]) -> AbstractContextManager[Stage]:
        names, request = self.book.roster if self.book else {}, self._request
        intake = Intake(
            entry_points={each.id: each.entry for each in self._overrides if each.entry},
            replacements=self._replacements,
            roster={**names, **{ROW + key: name for key, name in names.items()}},
            kit=self.kit,
            single=bool(request.entry),
            entry=request.entry,
            as_newest=request.as_newest,
            people=self._people,
            deadlines=deadlines_of(self._rubric.late, self._overrides),
        )
        return staged(paths, self.out / SUBMISSIONS, intake, self._records.holding)

    def admit(self, download: Download, path: Path, notify: Notify) -> None:
        """Say what is to be graded, and with what. Raises InputError if it does not belong in the folder."""
        request, said = self._request, [download.description]
        if download.kind == "single":
            said.append("It is graded on the public seed.")
        if not request.assignment:
            said.append("The rubric is the default one: --assignment FILE names another.")
        notify(" ".join(said))
        if download.kind == "single":
            if self.book or self._memory.assignment or (self.out / SUMMARY).exists():
                raise InputError(
                    f"{path} is a single bot, so it cannot join a class's grades or gradebook.",
                    "Name it as the file of an override and grade the class again, or choose another --out "
                    "and no --gradebook.",
                )
            if request.entry:
                key = download.submissions[0].id
                self._overrides = [Override(id=key, entry=request.entry, reason="You named it with --entry.")]
            return
        if not request.same_assignment and (why := self._why_another(download)):
            raise InputError(
                f"{self.out} seems to hold another assignment's grades, so nothing was changed. {why}",
                "Give each assignment its own --out folder. If this is the same one, add --same-assignment.",
            )
        if self._recalled:
            notify(f"As at the last grading: {', '.join(_as_typed(self._recalled))}.")
        self._learn(download)

    def _why_another(self, download: Download) -> str:
        """Say why the rubric, the download or the gradebook looks like another assignment's, if one does."""
        memory, book = self._memory, self.book
        if not memory.assignment:
            return ""
        why = memory.assignment.why_another(
            Identity.of(self._rubric, self._request.assignment),
            has_new_work=bool(download.new_work),
            is_named="assignment" not in self._recalled,
        )
        if why or download.stranger or not (book and download.new_work):
            return why or download.stranger
        if memory.column not in ("", book.column):
            return f'Its grades went to the column "{memory.column}", and this is "{book.column}".'
        if download.kind == "moodle" and self._book_digest not in ("", *memory.gradebooks):
            held = [
                s
                for s in download.submissions
                if s.id not in download.new_work and s.known_from == "download"
            ]
            if absent := book.without_work(held):
                return f"It holds work by {some(absent)}, but {book.path.name} says that they have sent none."
        return ""

    def _learn(self, download: Download) -> None:
        """Put this grading in the memory, which `remember` writes."""
        request, memory, book = self._request, self._memory, self.book
        versions = {each.id: each.version for each in download.submissions}
        if self._rubric.has_seed:
            memory = replace(memory, seed=self._rubric.settings().seed)
        elif memory.seed is None:
            # No student can foresee a seed that depends on everyone's work.
            memory = replace(memory, seed=derived(0, repr(sorted(versions.values()))))
        if (digest := self._book_digest) and (request.as_newest or digest not in memory.gradebooks):
            others = [each for each in memory.gradebooks if each != digest]
            memory = replace(memory, gradebooks=[*others, digest], gradebook_knows=versions)
        flags = request.lasting()
        flags.pop("assignment", None)
        if book:
            flags["gradebook"] = book.path.name
        if request.roster:
            flags["roster"] = str(request.roster.resolve())
        if request.earlier:
            flags["earlier"] = [str(each.resolve()) for each in request.earlier]
        self._memory = replace(
            memory,
            assignment=Identity.of(self._rubric, request.assignment),
            flags=flags,
            column=book.column if book and book.platform == "canvas" else "",
        )

    def remember(self, stage: Stage, undo: ExitStack) -> Download:
        """Make the folder this class's, in today's format, and return the download as it lies there.

        Ctrl-C takes that back until `undo` closes, unless the folder had to be upgraded.
        """
        is_upgraded = not has_memory(self.out) and self._records.memory.assignment is not None
        if not has_memory(self.out):
            self.out.mkdir(parents=True, exist_ok=True)
            # It is closed to others only once, so that its owner can open it again. The files inside keep
            # their modes, so that copies of the feedback can be read.
            with suppress(OSError):
                self.out.chmod(0o700)
        undo.enter_context(snapshot(self.out))
        self._records.save_upgrade(self.out)
        with all_or_nothing(self.out):
            download = stage.commit()
            write_memory(self._memory, self.out, self._request.gradebook)
        if not is_upgraded:
            undo.enter_context(undone_if_interrupted(self.out))
        return download

    def remember_disclosure(self, plan: Plan) -> None:
        """Record that feedback is about to hold lost games, if that first shows private openings."""
        seed, earlier = plan.settings.seed, self._memory.disclosures
        if plan.hides_games or seed == PUBLIC_SEED or seed in earlier:
            return
        sent = [each.submission for each in plan.submitted]
        work = (piece.files for each in sent for piece in (each, *each.fallbacks))
        shown = Disclosure(datetime.now(UTC), [*work])
        self._memory = replace(self._memory, disclosures={**earlier, seed: shown})
        write_memory(self._memory, self.out, self._request.gradebook)

    def plan(self, download: Download, paths: Sequence[Path], notify: Notify) -> Plan:
        request, alone = self._request, download.kind == "single"
        download, roster = (download, None) if alone else self._annotated(download)
        private = [
            *paths,
            *request.earlier,
            request.assignment,
            request.roster,
            request.gradebook,
            self._named_book,
        ]
        private += [*self._replacements.values(), *(item.file for item in self._rubric.marked)]
        plan = make_plan(
            self._rubric,
            download,
            request.flags if alone else {**request.flags, "seed": self._memory.seed},
            notify,
            self_grading=alone,
            overrides=[each for each in self._overrides if not (alone and (each.partner or each.member))],
            marks=None if alone else read_marks(self._rubric),
            roster=roster,
            private=[*filter(None, private)],
            notes=[] if alone else [*self._notes(download)],
        )
        plan = replace(plan, has_rubric_file=bool(request.assignment))
        extensions = self.book.extensions() if self.book else {}
        why = who_may_still_hand_in(plan.examinees, self._rubric.late, extensions, datetime.now(UTC))
        if why and plan.settings.seed != PUBLIC_SEED:
            note = (
                f"Feedback has no lost games yet, since they show the openings and {why}. Grade again later."
            )
            plan = replace(plan, hides_games=True, notes=[*plan.notes, note])
        return narrowed(plan, request.only, request.retry)

    def _annotated(self, download: Download) -> tuple[Download, Roster | None]:
        """Return the download with what the deadline and the gradebook say of it, and the roster."""
        book, policy, roster = self.book, self._rubric.late, None
        apart = [each for each in download.submissions if is_for_a_row(each)]
        timed = (by_its_own_deadline(each, policy) for each in download.submissions if not is_for_a_row(each))
        download = replace(download, submissions=tuple(timed))
        worksheet: dict[str, str | None] = {}
        if book:
            download = book.annotate(download)
            members = book.members(download.submissions)
            matched = {key: rows for key, rows in members.items() if key not in book.answers.rows}
            has_groups = download.kind == "moodle" and any(rows != [key] for key, rows in matched.items())
            roster = Roster(book.roster, members, has_groups)
            if book.platform == "moodle":
                worksheet = {key: self._memory.gradebook_knows.get(key) for key in members}
        submissions = (*download.submissions, *apart)
        doubted = (with_doubts_on_time(each, policy, download.kind, worksheet) for each in submissions)
        shown = self._memory.disclosures.get(self._memory.seed or 0)
        checked = (
            with_doubt_on_openings(
                each, shown, policy, has_own_time=worksheet.get(each.id, each.version) == each.version
            )
            for each in doubted
        )
        return replace(download, submissions=tuple(checked)), roster

    def require_no_step_back(self, download: Download, plan: Plan) -> None:
        """Raise InputError if the plan would mix two rubrics, or put older work in the place of newer."""
        require_fit(self._records.ledger, plan)
        if not self._request.as_newest:
            require_no_replaced_bot(self._records, download, plan)

    def _notes(self, download: Download) -> Iterator[str]:
        yield from kit_notes(self._rubric, self._request.assignment)
        if self._memory.seed == PUBLIC_SEED:
            yield (
                "The class is graded on the public seed, whose openings any student can see. "
                "diam-arena assignment makes a rubric with a private one."
            )
        if self.has_old_gradebook and self._named_book:
            yield (
                f"{self._named_book.name} is older than a gradebook that this folder has, so that one is "
                "used. To use the older, add --as-newest."
            )
        yield from notes_on_times(download, self._rubric.late, has_gradebook=bool(self.book))


def _as_typed(flags: Mapping[str, Any]) -> Iterator[str]:
    for name, value in flags.items():
        for each in value if isinstance(value, list) else [value]:
            shown = each.name if name == "gradebook" else each
            yield flag_of(name) if each is True else f"{flag_of(name)} {shown}"


def _digest_of(gradebook: Path) -> str:
    return blake2b(read_text(gradebook, MOST_BYTES).encode(errors="replace"), digest_size=16).hexdigest()


def _gradebook(request: Request, out: Path, answers: Answers) -> Gradebook | None:
    if not (path := request.gradebook):
        for name, purpose in (
            ("gradebook_column", "names a column of the gradebook"),
            ("groups", "is about the rows of a gradebook"),
            ("overwrite_edits", "is about the grades in a gradebook"),
        ):
            if getattr(request, name):
                raise InputError(f"{flag_of(name)} {purpose}.", "Add --gradebook FILE.")
        return None
    if path.resolve() in {(out / name).resolve() for name in (GRADEBOOK, CHANGED_GRADEBOOK)}:
        raise InputError(f"The filled-in copy would replace {path}.", "Give the platform's own file.")
    return read_gradebook(path, request.gradebook_column, answers)
