"""Grades a class for the site, from what the site exports and on an executor that it lends.

The export is the whole truth, so the folder keeps no memory, ledger or tables: only the stores with their
logs, `submissions` and `feedback`. The students' files are unpacked and read in a helper process.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple, TypeVar

from diam_arena.config import beside
from diam_arena.course.feedback.student import FEEDBACK, write_feedback, write_page_without_games
from diam_arena.course.grading.grader import grading
from diam_arena.course.grading.lateness import by_its_own_deadline, with_doubts_on_time
from diam_arena.course.grading.losses import analyse_losses
from diam_arena.course.grading.plan import Plan, bots_of, make_plan, narrowed
from diam_arena.course.grading.scoring import Adjustment, Grade, Heading, Selection, headings
from diam_arena.course.ledger.rows import Row
from diam_arena.course.outputs import compared_rows
from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.course.rubric.marks import read_marks
from diam_arena.course.rubric.overrides import read_overrides
from diam_arena.course.similarity.authors import Author, student
from diam_arena.course.similarity.comparing import Comparison
from diam_arena.course.similarity.report import MOST_SHOWN, ExcerptLine, excerpts
from diam_arena.engine.executor import Executor
from diam_arena.engine.helper import Helper, WorkerLost, say
from diam_arena.errors import InputError, MachineError
from diam_arena.results.store import Store
from diam_arena.submissions import SUBMISSIONS, Intake, staged, take_in
from diam_arena.system.file_trees import remove
from diam_arena.system.machine import usable_cores

T = TypeVar("T")
Excerpts = list[tuple[str, list[ExcerptLine], int]]


@dataclass(frozen=True)
class Order:
    """What is to be graded."""

    download: Path
    assignment: Path
    """The assignment's file. Any overrides.toml lies beside it."""
    out: Path
    only: Sequence[str] = ()
    """The ids to grade, if not everyone. Their code is then not compared with their classmates'."""
    retry: Sequence[str] = ()
    earlier: Mapping[str, Path] = field(default_factory=dict)
    """The downloads of earlier classes, by a label for each."""


class Detail(NamedTuple):
    """What a grade has besides its row."""

    items: list[tuple[str, float, float, str]]
    """Each item's title, points, maximum and reason."""
    adjustments: list[Adjustment]
    problem: str
    selection: Selection
    feedback: Path


class SimilarPair(NamedTuple):
    id: str
    other_id: str
    other_name: str
    other_class: str
    """The label of the other's class, if it is an earlier one."""
    other_kind: Literal["student", "earlier", "shipped"]
    share: float
    excerpts: Excerpts
    other_excerpts: Excerpts


@dataclass(frozen=True)
class Results:
    rows: list[Row]
    details: dict[str, Detail]
    headings: list[Heading]
    maximum: float
    most_points: float
    notes: Sequence[str]
    troubles: Sequence[str]
    """Faults of the machine that left a submission pending."""
    pairs: list[SimilarPair]
    """The pairs with similar code, the closest first. Only the first hundred have excerpts."""
    copies: list[tuple[str, list[str]]]
    """Each kind of copy, with the ids of those who have it."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(heading.column for heading in self.headings)


def grade_export(order: Order, executor: Executor, progress: Callable[[str, int, int], None]) -> Results:
    """Grade as `grade` would into a new folder, but play only what the folder's store lacks.

    `progress` is told what is being counted, how many are done, and of how many. Raises ArenaError, or
    whatever the executor raises once it is taken back. The same call then goes on from there.
    """

    def report(noun: str, done: int, total: int) -> None:
        # An executor that has been taken back raises here.
        executor.slots()
        progress(noun, done, total)

    def counted(items: Iterable[T], done: int, total: int, noun: str = "games") -> Iterator[T]:
        report(noun, done, total)
        for number, item in enumerate(items, done + 1):
            yield item
            report(noun, number, total)

    with closing(Helper(usable_cores()[-1])) as helper:
        try:
            plan = helper.call(_plan, order)
            # No tables are kept here, so only a league has any use for those who are not being graded.
            needed = plan.examinees if plan.assignment.league else plan.wanted
            lent = replace(plan, examinees=needed, executor=executor)
            try:
                with grading(lent, _ignore, counted) as graded:
                    analyse_losses(graded, lent, counted)
            finally:
                for source in bots_of(needed):
                    executor.forget(source.key)
            return helper.call(
                _finish, order, plan, graded.grades, graded.troubles, on_note=lambda note: report(*note)
            )
        except WorkerLost as error:
            raise MachineError(
                f"The grading was cut short: {error}.", "Check the machine's memory."
            ) from None


def _plan(order: Order) -> Plan:
    rubric, folder = read_assignment(order.assignment), order.assignment.parent
    if not rubric.has_seed:
        raise InputError(f"{order.assignment} has no seed.", "Give it the assignment's private one.")
    overrides = read_overrides(folder)
    intake = Intake(
        entry_points={each.id: each.entry for each in overrides if each.entry},
        replacements={each.id: beside(folder, each.file) for each in overrides if each.file},
    )
    with staged([order.download], order.out / SUBMISSIONS, intake) as stage:
        _keep_only(order.out / SUBMISSIONS, {each.folder.name for each in stage.download.submissions})
        download = stage.commit()
    timed = (by_its_own_deadline(each, rubric.late) for each in download.submissions)
    doubted = (with_doubts_on_time(each, rubric.late, download.kind, {}) for each in timed)
    plan = make_plan(
        rubric,
        replace(download, submissions=tuple(doubted), notes=()),
        {"out": str(order.out)},
        _ignore,
        self_grading=False,
        overrides=overrides,
        marks=read_marks(rubric),
    )
    return narrowed(plan, order.only, order.retry)


def _finish(order: Order, plan: Plan, grades: Sequence[Grade], troubles: Sequence[str]) -> Results:
    """Write the feedback, and compare the code."""
    _keep_only(order.out / FEEDBACK, {each.feedback_name for each in plan.examinees})
    details = {}
    with Store.open(order.out) as store:
        for done, grade in enumerate(grades):
            say(("pages of feedback", done, len(grades)))
            folder = write_feedback(grade, plan, store).parent
            write_page_without_games(grade, plan, folder)
            details[grade.examinee.id] = _detail(grade, folder)
    authors = [each for each in plan.authors if each.id in details]
    say(("programs compared", 0, len(authors)))
    earlier = {} if order.only else _earlier_authors(order.earlier)
    rows, copies, comparison = compared_rows(grades, plan, authors, list(earlier), None)
    return Results(
        rows,
        details,
        headings(plan.assignment),
        plan.assignment.maximum,
        plan.assignment.most_points,
        plan.notes,
        troubles,
        [] if order.only else list(_pairs(comparison, earlier)),
        [] if order.only else [(copy.what, [each.id for each in copy.examinees]) for copy in copies],
    )


def _detail(grade: Grade, feedback: Path) -> Detail:
    items = [(each.heading.title, each.points, each.heading.maximum, each.reason) for each in grade.items]
    return Detail(items, grade.adjustments, grade.problem, grade.selection or Selection(0, ""), feedback)


def _earlier_authors(downloads: Mapping[str, Path]) -> dict[Author, str]:
    """Return the students of earlier classes, each with the label of their class."""
    found = {}
    for label, path in downloads.items():
        with TemporaryDirectory() as scratch:
            for submission in take_in(path, Path(scratch)).submissions:
                found[replace(student(submission), kind="earlier", group=None)] = label
    return found


def _pairs(comparison: Comparison, labels: Mapping[Author, str]) -> Iterator[SimilarPair]:
    for at, pair in enumerate(comparison.pairs):
        one, other = pair.student, pair.other
        ours = list(excerpts(comparison, one, other)) if at < MOST_SHOWN else []
        theirs = list(excerpts(comparison, other, one)) if at < MOST_SHOWN else []
        yield SimilarPair(
            one.id, other.id, other.name, labels.get(other, ""), other.kind, pair.share, ours, theirs
        )


def _keep_only(folder: Path, names: set[str]) -> None:
    for path in folder.glob("[!.]*"):
        if path.name not in names:
            remove(path)


def _ignore(_: str) -> None:
    pass
