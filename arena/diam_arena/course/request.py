"""All of `grade`, from what was asked for to the text that answers it."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from diam_arena.bots.builtin import BUILTIN, BUILTIN_FOLDER
from diam_arena.bots.downloads import full_name
from diam_arena.bots.intake import Download, Staged, staged
from diam_arena.course.exports import CHANGED_GRADEBOOK, GRADEBOOK, Exports
from diam_arena.course.feedback.student import AtHome
from diam_arena.course.feedback.summary import SUMMARY
from diam_arena.course.grading.candidates import Roster
from diam_arena.course.grading.checks import check_rungs
from diam_arena.course.grading.dry_run import describe_plan
from diam_arena.course.grading.grader import analyse_losses, grading
from diam_arena.course.grading.lateness import by_its_own_deadline, with_doubted_time
from diam_arena.course.grading.plan import Plan, make_plan, narrowed
from diam_arena.course.grading.standing import with_standing_games
from diam_arena.course.grading.tries import Progress
from diam_arena.course.kit import kit_beside, kit_notes
from diam_arena.course.ledger.history import Ledger, read_ledger
from diam_arena.course.outputs import write_class_results, write_own_results
from diam_arena.course.platforms.gradebook import Gradebook, read_gradebook
from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.course.rubric.fields import beside
from diam_arena.course.rubric.marks import read_marks
from diam_arena.course.rubric.overrides import ON_LATENESS, Override, read_overrides
from diam_arena.course.similarity import earlier_classes
from diam_arena.errors import InputError
from diam_arena.execution.opening import open_executor
from diam_arena.settings import Settings
from diam_arena.store import STORE_NAME, Store
from diam_arena.system.sandbox import choose_sandbox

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
    dry_run: bool = False


def carry_out(request: Request, notify: Notify, progress: Progress) -> tuple[str, Sequence[str]]:
    """The text to print, and the machine's troubles. Raises ArenaError; one that refuses writes nothing."""
    inputs = _Inputs(request)
    with ExitStack() as stack:
        paths = [stack.enter_context(_located(each)) for each in request.submissions]
        with inputs.staged(paths) as stage:
            inputs.announce(stage.download, paths[0], notify)
            plan = inputs.plan(stage.download, paths, notify)
            if not plan.self_grading:
                inputs.require_times(stage.download, plan, read_ledger(plan))
            if request.dry_run:
                return describe_plan(plan, notify), ()
            _require_machine(plan.settings, notify)
            rung_checks = check_rungs(plan, notify)
            # The store is refused if it is damaged, or if another grading is using the folder.
            with Store.open_to_write(inputs.out) if (inputs.out / STORE_NAME).exists() else nullcontext():
                download = stage.commit()
        plan = inputs.plan(download, paths, lambda _: None)
        try:
            graded = stack.enter_context(grading(plan, notify, progress, rung_checks))
            analyse_losses(graded, plan.settings.jobs, progress)
        except KeyboardInterrupt:
            notify("Interrupted, so no grades were written. Run the same command again to go on.")
            raise
        if plan.self_grading:
            home = AtHome(request.submissions[0], str(request.assignment) if request.assignment else None)
            text = write_own_results(graded, plan, home)
        else:
            exports = Exports(inputs.book, download.kind == "moodle", request.overwrite_edits)
            text = write_class_results(graded, plan, exports, inputs.earlier, inputs.kit)
        return f"\n{text}", graded.troubles


class _Inputs:
    """The files that a request names, read and checked."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.out = out = Settings.parse(request.flags).out
        self._rubric = read_assignment(request.assignment)
        self._overrides = read_overrides(out)
        self._replacements = {each.id: beside(out, each.file) for each in self._overrides if each.file}
        self.book = _gradebook(request, out)
        self.kit = kit_beside(request.assignment)
        if any(path.resolve() == out.resolve() for path in request.earlier):
            raise InputError(f"--earlier names {out}, which holds this class. Give another class's folder.")
        self.earlier = list(earlier_classes(path.expanduser() for path in request.earlier))

    @contextmanager
    def staged(self, paths: Sequence[Path]) -> Iterator[Staged]:
        into, entry = self.out / "submissions", self._request.entry
        if entry:
            with staged(paths, into, single=True) as stage:
                (own,) = stage.download.submissions
            self._overrides = [Override(id=own.id, entry=entry, reason="You named it with --entry.")]
        with staged(
            paths,
            into,
            entry_points={each.id: each.entry for each in self._overrides if each.entry},
            replacements=self._replacements,
            roster=self.book.roster if self.book else {},
            kit=self.kit,
            single=bool(entry),
        ) as stage:
            yield stage

    def announce(self, download: Download, path: Path, notify: Notify) -> None:
        alone = download.kind == "single"
        seed = " It is graded on the public seed." * alone
        default = " The rubric is the default one: --assignment FILE names another."
        notify(download.description + seed + default * (not self._request.assignment))
        if alone and (self.book or (self.out / SUMMARY).exists()):
            raise InputError(
                f"{path} is a single bot, so it cannot join a class's grades or gradebook. Name it as the "
                "file of an override and grade the class again, or choose another --out and no --gradebook."
            )

    def plan(self, download: Download, paths: Sequence[Path], notify: Notify) -> Plan:
        request, book, alone = self._request, self.book, download.kind == "single"
        timed = (by_its_own_deadline(each, self._rubric.late) for each in download.submissions)
        download, roster = replace(download, submissions=tuple(timed)), None
        if book:
            download = book.annotate(download)
            if book.platform == "moodle" and download.kind != "listed":
                doubted = (with_doubted_time(each, self._rubric.late) for each in download.submissions)
                download = replace(download, submissions=tuple(doubted))
            members = book.members(download.submissions)
            roster = Roster(book.roster, {key: [row for row, _ in rows] for key, rows in members.items()})
        private = [
            *paths,
            *request.earlier,
            request.assignment,
            request.gradebook,
            *self._replacements.values(),
        ]
        plan = make_plan(
            self._rubric,
            download,
            request.flags,
            notify,
            self_grading=alone,
            overrides=[each for each in self._overrides if not (alone and (each.partner or each.member))],
            marks=None if alone else read_marks(self._rubric),
            roster=roster,
            private=[*filter(None, [*private, *(item.file for item in self._rubric.marked)])],
            notes=[] if alone else [*kit_notes(self._rubric, request.assignment), *self._on_times(download)],
        )
        plan = replace(plan, has_rubric_file=bool(request.assignment))
        return narrowed(with_standing_games(plan), request.only, request.retry)

    def require_times(self, download: Download, plan: Plan, last: Ledger) -> None:
        """Raises InputError if a forgotten worksheet would take late penalties away."""
        if download.kind != "moodle" or self.book or not self._rubric.late.costs:
            return
        late = {row.id for row in last.rows if row.late}
        for each in plan.wanted:
            if (
                each.id in late
                and not each.lateness.is_late
                and not each.has_override("points", *ON_LATENESS)
            ):
                raise InputError(
                    f"{full_name(each.submission)} was late at the last grading, and only Moodle's worksheet "
                    "says who is late. Add --gradebook FILE."
                )

    def _on_times(self, download: Download) -> Iterator[str]:
        policy = self._rubric.late
        if download.kind == "moodle" and not self.book:
            if policy.costs or policy.deadline:
                yield "No work counts as late, since only Moodle's worksheet says so. Add --gradebook FILE."
        elif download.kind not in ("moodle", "canvas") and (policy.costs or policy.deadline):
            untimed = [each.id for each in download.submissions if not (each.handed_in and policy.deadline)]
            if untimed:
                lack = "the download does not say when it came" if policy.deadline else "there is no deadline"
                yield (
                    f"For {len(untimed):,} of {len(download.submissions):,} submissions it is not known "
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


def _require_machine(settings: Settings, notify: Notify) -> None:
    """Raises ArenaError if the cluster is out of reach, or the sandbox is needed and cannot run."""
    if settings.cluster:
        with open_executor(settings, notify):
            return
    choose_sandbox(settings.sandbox, [], lambda _: None)


@contextmanager
def _located(submissions: str) -> Iterator[Path]:
    """A built-in bot's name stands for its files, so that a teacher can see what it would earn."""
    path = Path(submissions).expanduser()
    if path.exists() or submissions not in BUILTIN:
        yield path.parent if path.name == "bot.toml" and path.is_file() else path
        return
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, submissions)
        folder.mkdir()
        for at, name in enumerate(BUILTIN[submissions][1]):
            shutil.copyfile(BUILTIN_FOLDER / name, folder / (name if at else "bot.py"))
        yield folder
