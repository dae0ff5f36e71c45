"""What `grade` is asked for, joined with what its folder remembers, and the plan that follows from both."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from diam_arena.config import beside
from diam_arena.course.exports import CHANGED_GRADEBOOK, GRADEBOOK
from diam_arena.course.feedback.summary import SUMMARY
from diam_arena.course.grading.examinees import ROW, Roster, is_for_a_row
from diam_arena.course.grading.lateness import by_its_own_deadline, with_doubted_time, with_unknown_time
from diam_arena.course.grading.openings import who_may_still_hand_in
from diam_arena.course.grading.plan import Plan, make_plan, narrowed
from diam_arena.course.grading.standing import with_standing_games
from diam_arena.course.kit import kit_beside, kit_notes
from diam_arena.course.ledger.history import Ledger
from diam_arena.course.memory import (
    SETTINGS,
    Identity,
    Memory,
    digest_of,
    has_memory,
    read_memory,
    write_memory,
)
from diam_arena.course.platforms.gradebook import Gradebook, read_gradebook
from diam_arena.course.rubric.aliases import derived
from diam_arena.course.rubric.assignment import PUBLIC_SEED, read_assignment
from diam_arena.course.rubric.marks import read_marks
from diam_arena.course.rubric.overrides import ON_LATENESS, Override, read_overrides
from diam_arena.course.similarity import earlier_classes
from diam_arena.errors import InputError
from diam_arena.settings import Settings, flag_of
from diam_arena.submissions import Concern, Download, Staged, Submission, staged
from diam_arena.submissions.sources import full_name

Notify = Callable[[str], None]


@dataclass(frozen=True)
class Request:
    """The arguments of `grade`. `flags` are its settings, as written."""

    submissions: Sequence[str]
    flags: Mapping[str, Any] = field(default_factory=dict)
    assignment: Path | None = None
    gradebook: Path | None = None
    gradebook_column: str | None = None
    overwrite_edits: bool = False
    earlier: Sequence[Path] = ()
    only: Sequence[str] = ()
    retry: Sequence[str] = ()
    entry: str | None = None
    same_assignment: bool = False
    as_newest: bool = False
    forget: Sequence[str] = ()
    dry_run: bool = False


class Inputs:
    """The files that a request names or its folder remembers, read and checked. Raises InputError."""

    def __init__(self, request: Request) -> None:
        self.out = out = Settings.parse(request.flags).out
        self._asked, self._memory = request, read_memory(out).without(request.forget)
        self._is_older_gradebook = False
        self._request = request = self._recalled()
        self._rubric = read_assignment(request.assignment)
        self._overrides = read_overrides(out)
        self._replacements = {each.id: beside(out, each.file) for each in self._overrides if each.file}
        self.book = _gradebook(request, out)
        self.kit = kit_beside(request.assignment)
        if any(path.resolve() == out.resolve() for path in request.earlier):
            raise InputError(f"--earlier names {out}, which holds this class. Give another class's folder.")
        self.earlier = list(earlier_classes(request.earlier))

    def _recalled(self) -> Request:
        """The request, with what the folder remembers wherever it is silent or gives an older gradebook."""
        asked, memory, out = self._asked, self._memory, self.out
        request = replace(
            asked,
            flags={**memory.settings, **asked.flags},
            assignment=asked.assignment or memory.assignment_file(out),
            gradebook=asked.gradebook or memory.gradebook_copy(out),
            gradebook_column=asked.gradebook_column or memory.gradebook_column,
            earlier=[path.expanduser() for path in asked.earlier] or memory.earlier_classes(),
        )
        if asked.gradebook and not asked.as_newest and memory.gradebooks:
            self._is_older_gradebook = digest_of(asked.gradebook) in memory.gradebooks[:-1]
        return replace(request, gradebook=memory.gradebook_copy(out)) if self._is_older_gradebook else request

    @contextmanager
    def staged(self, paths: Sequence[Path]) -> Iterator[Staged]:
        into, entry = self.out / "submissions", self._request.entry
        if entry:
            with staged(paths, into, single=True) as stage:
                (own,) = stage.download.submissions
            self._overrides = [Override(id=own.id, entry=entry, reason="You named it with --entry.")]
        names = self.book.roster if self.book else {}
        with staged(
            paths,
            into,
            entry_points={each.id: each.entry for each in self._overrides if each.entry},
            replacements=self._replacements,
            roster={**names, **{ROW + key: name for key, name in names.items()}},
            kit=self.kit,
            single=bool(entry),
            as_newest=self._request.as_newest,
        ) as stage:
            yield stage

    def admit(self, download: Download, path: Path, notify: Notify) -> None:
        """Say what is to be graded, and with what. Raises InputError if it does not belong in the folder."""
        request, alone = self._request, download.kind == "single"
        seed = " It is graded on the public seed." * alone
        default = " The rubric is the default one: --assignment FILE names another."
        notify(download.description + seed + default * (not request.assignment))
        if alone:
            if self.book or self._memory.assignment or (self.out / SUMMARY).exists():
                raise InputError(
                    f"{path} is a single bot, so it cannot join a class's grades or gradebook. Name it as "
                    "the file of an override and grade the class again, or choose another --out and no "
                    "--gradebook."
                )
            return
        if not request.same_assignment:
            self._memory.require_same(Identity.of(self._rubric, request.assignment), download, self.out)
        if recalled := ", ".join(self._recalled_flags()):
            notify(f"As at the last grading: {recalled}.")
        self._memory = self._next_memory(download)

    def _recalled_flags(self) -> Iterator[str]:
        asked, request = self._asked, self._request
        if request.assignment and not asked.assignment:
            yield f"--assignment {request.assignment}"
        if request.gradebook and not asked.gradebook:
            yield f"--gradebook {request.gradebook.name}"
        if request.gradebook_column and not asked.gradebook_column:
            yield f"--gradebook-column {request.gradebook_column}"
        if not asked.earlier:
            yield from (f"--earlier {path}" for path in request.earlier)
        for name, value in request.flags.items():
            if name not in asked.flags:
                yield flag_of(name) if value is True else f"{flag_of(name)} {value}"

    def _next_memory(self, download: Download) -> Memory:
        request, memory = self._request, self._memory
        versions = {each.id: each.version for each in download.submissions}
        if self._rubric.has_seed:
            seed = self._rubric.settings().seed
        else:
            # No student can foresee a seed that depends on everyone's work.
            seed = derived(0, repr(sorted(versions.values()))) if memory.seed is None else memory.seed
        if path := request.gradebook:
            digest = digest_of(path)
            if [digest] != [*memory.gradebooks[-1:]] or (request.as_newest and self._asked.gradebook):
                others = [each for each in memory.gradebooks if each != digest]
                memory = replace(memory, gradebooks=[*others, digest], gradebook_knows=versions)
        return replace(
            memory,
            assignment=Identity.of(self._rubric, request.assignment),
            seed=seed,
            settings={name: request.flags[name] for name in SETTINGS if name in request.flags},
            earlier=[str(each.resolve()) for each in request.earlier],
            gradebook=path.name if path else "",
            gradebook_column=request.gradebook_column,
        )

    def remember(self) -> None:
        """Make the folder this class's. It is closed to others once, so that its owner can open it again."""
        if not has_memory(self.out):
            self.out.mkdir(parents=True, exist_ok=True)
            # The files inside keep their modes, so that copies of the feedback can be read.
            with suppress(OSError):
                self.out.chmod(0o700)
        write_memory(self._memory, self.out, self._request.gradebook)

    def plan(self, download: Download, paths: Sequence[Path], notify: Notify) -> Plan:
        request, alone = self._request, download.kind == "single"
        download, roster = (download, None) if alone else self._annotated(download)
        private = [*paths, *request.earlier, request.assignment, request.gradebook, self._asked.gradebook]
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
        return narrowed(with_standing_games(plan), request.only, request.retry)

    def _annotated(self, download: Download) -> tuple[Download, Roster | None]:
        """The download with what the deadline and the gradebook say of it, and the gradebook's class."""
        book, policy, roster = self.book, self._rubric.late, None
        apart = [each for each in download.submissions if is_for_a_row(each)]
        timed = (by_its_own_deadline(each, policy) for each in download.submissions if not is_for_a_row(each))
        download = replace(download, submissions=tuple(timed))
        members: dict[str, list[str]] = {}
        if book:
            download = book.annotate(download)
            members = {
                key: [row for row, _ in rows] for key, rows in book.members(download.submissions).items()
            }
            has_groups = download.kind == "moodle" and any(rows != [key] for key, rows in members.items())
            roster = Roster(book.roster, members, has_groups)
        is_worksheet = bool(book and book.platform == "moodle")
        submissions = []
        for each in (*download.submissions, *apart):
            if each.known_from != "download":
                # The platform's times are not about work that it never had.
                each = replace(each, concerns=tuple(c for c in each.concerns if c.kind != "time"))
                each = each if each.known_from == "roster" else with_unknown_time(each, policy, False)
            elif is_worksheet and each.id in members and not (download.kind == "listed" and each.handed_in):
                each = self._with_worksheets_age(with_doubted_time(each, policy))
            else:
                each = with_unknown_time(each, policy, download.kind == "canvas")
            submissions.append(each)
        return replace(download, submissions=tuple(submissions)), roster

    def _with_worksheets_age(self, submission: Submission) -> Submission:
        if (
            self._memory.gradebook_knows.get(submission.id) == submission.version
            or not self._rubric.late.costs
        ):
            return submission
        text = (
            "This work came after the worksheet, and may be later than that says. Give a fresh --gradebook."
        )
        return replace(submission, concerns=(*submission.concerns, Concern("time", text)))

    def require_no_step_back(self, download: Download, plan: Plan, last: Ledger) -> None:
        """Raises InputError if this would undo what an earlier release graded but kept no record of."""
        self._require_times(download, plan, last)
        graded, old_bots = {row.id: row.version for row in last.rows}, {*self._memory.old_bots}
        for each in () if self._request.as_newest else plan.submitted:
            bot = each.source if each.id in download.new_work else None
            if bot and bot.key in old_bots and graded.get(each.id) not in (None, "", bot.digest):
                raise InputError(
                    f"This download is older than the last: its work by {full_name(each.submission)} was "
                    "graded before, and has since been replaced. Give the newer one, or add --as-newest."
                )

    def _require_times(self, download: Download, plan: Plan, last: Ledger) -> None:
        """Raises InputError if an earlier release charged for lateness by a worksheet that is not given."""
        if download.kind != "moodle" or self.book or not self._rubric.late.costs or has_memory(self.out):
            return
        late = {row.id for row in last.rows if row.late}
        for each in plan.examinees:
            if (
                each.id in late
                and not each.lateness.is_late
                and not each.has_override("points", *ON_LATENESS)
            ):
                raise InputError(
                    f"{full_name(each.submission)} was late at the last grading, and only Moodle's worksheet "
                    "says who is late. Add --gradebook FILE."
                )

    def _notes(self, download: Download) -> Iterator[str]:
        policy, asked = self._rubric.late, self._asked.gradebook
        yield from kit_notes(self._rubric, self._request.assignment)
        if self._memory.seed == PUBLIC_SEED:
            yield (
                "The class is graded on the public seed, whose openings any student can see. "
                "diam-arena assignment makes a rubric with a private one."
            )
        if asked and self._is_older_gradebook:
            yield (
                f"{asked.name} is older than a gradebook that this folder has, so that one is used. To use "
                "the older, add --as-newest."
            )
        elif self.book and not asked:
            yield (
                f"The gradebook is the copy of {self._memory.gradebook} from an earlier grading. If you have "
                "changed grades on the platform since, give a fresh --gradebook before you upload."
            )
        if download.kind == "moodle" and not self.book:
            if policy.costs or policy.deadline:
                yield "No work counts as late, since only Moodle's worksheet says so. Add --gradebook FILE."
        elif download.kind not in ("moodle", "canvas") and (policy.costs or policy.deadline):
            sent = [each for each in download.submissions if each.known_from != "roster"]
            if untimed := [each for each in sent if not (each.handed_in and policy.deadline)]:
                lack = "the download does not say when it came" if policy.deadline else "there is no deadline"
                yield (
                    f"For {len(untimed):,} of {len(sent):,} submissions it is not known "
                    f"whether the work is late, since {lack}. An override's late_by can say so."
                )


def _gradebook(request: Request, out: Path) -> Gradebook | None:
    if not (path := request.gradebook):
        if request.gradebook_column:
            raise InputError("--gradebook-column names a column of the gradebook. Add --gradebook FILE.")
        if request.overwrite_edits:
            raise InputError("--overwrite-edits is about the grades in a gradebook. Add --gradebook FILE.")
        return None
    if path.resolve() in {(out / name).resolve() for name in (GRADEBOOK, CHANGED_GRADEBOOK)}:
        raise InputError(f"The filled-in copy would replace {path}. Give the platform's own file.")
    return read_gradebook(path, request.gradebook_column)
