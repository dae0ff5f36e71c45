"""The rows of the latest grading, and every change that a regrade has made to a grade."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.scoring import headings
from diam_arena.course.ledger.rows import GRADES, Row, write_rows
from diam_arena.course.rubric.late import moment_text
from diam_arena.errors import InputError
from diam_arena.files import read_bytes, replacing, write_csv
from diam_arena.json_records import MOST_BYTES, read_record, write_record
from diam_arena.sheets import read_sheet

CHANGES = "changes.csv"
LEDGER = ".grades.json"


@dataclass(frozen=True)
class Change:
    regrade: int
    """The number of the regrade. Only gradings that changed something are counted, from 1."""
    at: str
    id: str
    student: str
    before: str
    after: str
    why: str

    @property
    def when(self) -> str:
        return moment_text(datetime.fromisoformat(self.at))


@dataclass(frozen=True)
class Ledger:
    columns: tuple[str, ...] = ()
    maximum: float | None = None
    rows: tuple[Row, ...] = ()
    changes: tuple[Change, ...] = ()
    seed: int | None = None

    @property
    def latest_changes(self) -> list[Change]:
        """The changes of the last regrade that made any."""
        return [each for each in self.changes if each.regrade == self.changes[-1].regrade]


def read_ledger(out: Path) -> Ledger:
    """Return the folder's ledger, which is empty before the first grading. Raises InputError."""
    cure = "Move it elsewhere, and grade the whole class again."
    return read_record(out / LEDGER, Ledger, cure) if (out / LEDGER).exists() else Ledger()


def require_fit(ledger: Ledger, plan: Plan) -> None:
    """Raise InputError if --only would keep rows from another rubric or seed than the plan's."""
    is_other = ledger.columns != _columns(plan) or ledger.maximum not in (None, plan.assignment.maximum)
    if plan.only and ledger.rows and is_other:
        raise InputError(
            "The rubric has other items or another total than at the last grading, so the other students' "
            "rows would not fit it.",
            "Leave out --only: stored games are not played again.",
        )
    if plan.only and ledger.rows and ledger.seed not in (None, plan.settings.seed):
        raise InputError(
            "The last grading had another seed, so this student would not meet the others' openings.",
            "Put that seed back, or leave out --only.",
        )


def _columns(plan: Plan) -> tuple[str, ...]:
    return tuple(heading.column for heading in headings(plan.assignment))


def regraded(old: Ledger, fresh: Sequence[Row], plan: Plan) -> Ledger:
    """Return `old` with the `fresh` rows. With --only, everyone else's rows stay as they were."""
    kept = [row for row in old.rows if plan.only and not {row.id, row.shares} & plan.only]
    before = {row.id: row for row in old.rows}
    fresh = [_after(before[row.id], row) if row.id in before else row for row in fresh]
    order = {examinee.id: at for at, examinee in enumerate(plan.examinees)}
    rows = sorted(
        {row.id: row for row in (*kept, *fresh)}.values(), key=lambda r: order.get(r.id, len(order))
    )
    number = old.changes[-1].regrade + 1 if old.changes else 1
    now = datetime.now(UTC).isoformat(timespec="seconds")
    changes = (Change(number, now, *facts) for facts in _differences(old.rows, rows, plan) if old.rows)
    log = (*old.changes, *changes)
    return Ledger(_columns(plan), plan.assignment.maximum, tuple(rows), log, plan.settings.seed)


def _after(was: Row, row: Row) -> Row:
    """Return `row` with the doubts that new work raises about it, until the teacher has looked."""
    if row.rulings and row.rulings == was.rulings and was.ruled_on != row.work:
        doubt = "New work has come since your override, which still holds. Take it out, or reword its reason."
        return replace(row, ruled_on=was.ruled_on, attention=(*row.attention, doubt))
    best = was.replaced_points if was.work == row.work else was.replaced_points or was.points
    if row.is_order_unproven and best and (row.points is None or row.points < best) and not row.rulings:
        doubt = (
            f"This replaced work that earned {best:g} points, and nothing shows which is newer. To settle "
            "it, grade the newer download with --as-newest."
        )
        return replace(row, replaced_points=best, attention=(*row.attention, doubt))
    return row


def _differences(
    old: Sequence[Row], new: Sequence[Row], plan: Plan
) -> Iterator[tuple[str, str, str, str, str]]:
    before = {row.id: row for row in old}
    titles = {heading.column: heading.title for heading in headings(plan.assignment)}
    for row in new:
        if (was := before.pop(row.id, None)) is None:
            if _outcome(row) != "missing":
                yield row.id, row.student, "no row", _outcome(row), " ".join(("New.", *row.adjustments))
        elif _outcome(was) != _outcome(row):
            why = " ".join(_reasons(was, row, titles, row.id in plan.retry)) or row.reason
            yield row.id, row.student, _outcome(was), _outcome(row), why
    for row in before.values():
        if _outcome(row) != "missing":
            yield row.id, row.student, _outcome(row), "no row", "No longer in the class or the overrides."


def _outcome(row: Row) -> str:
    return row.status.replace("graded", "unmarked") if row.points is None else f"{row.points:.10g}"


def _reasons(was: Row, row: Row, titles: Mapping[str, str], is_retried: bool) -> Iterator[str]:
    if row.pinned != was.pinned:
        yield f"The roster pins commit {row.pinned[:10]}." if row.pinned else "The roster pins no commit now."
    elif was.version and row.version and was.version != row.version:
        yield "The files have changed."
    if row.selection != was.selection and row.selection:
        yield row.selection
    if is_retried:
        yield "Played again."
    if was.status != row.status:
        yield f"It was {was.status}, and is {row.status}."
    for column, points in row.cells.items():
        if was.cells.get(column, points) != points and was.status == row.status:
            yield f'"{titles[column]}" went from {was.cells[column]:g} to {points:g}.'
    yield from (each for each in row.adjustments if each not in was.adjustments)
    yield from (f"No longer: {each}" for each in was.adjustments if each not in row.adjustments)


def keep_edited_table(ledger: Ledger, out: Path) -> Path | None:
    """Copy grades.csv aside if it is not as `ledger` left it, and return the copy."""
    if not ((out / LEDGER).exists() and (out / GRADES).exists()):
        return None
    with TemporaryDirectory() as scratch:
        write_rows(Path(scratch, GRADES), ledger.rows, ledger.columns)
        with suppress(InputError):
            found, written = _cells(out / GRADES), _cells(Path(scratch, GRADES))
            if len(found) == len(written) and all(map(_is_within, found, written)):
                return None
    kept = next(path for n in count(1) if not (path := out / "edited" / f"grades-{n}.csv").exists())
    kept.parent.mkdir(exist_ok=True)
    with replacing(kept) as file:
        file.buffer.write((out / GRADES).read_bytes())
    return kept


def _is_within(found: dict[str, str], written: dict[str, str]) -> bool:
    """Whether a row says nothing that the arena's does not. To delete a column loses nothing."""
    return all(written.get(column) == cell for column, cell in found.items())


def _cells(table: Path) -> list[dict[str, str]]:
    """Read the table without `attention`, which also holds the gradebook's questions."""
    return [row | {"attention": ""} for row in read_table(table)[1]]


def read_table(table: Path) -> tuple[list[str], list[dict[str, str]]]:
    """Return the header and the rows of a grades.csv, however it was saved again. Raises InputError."""
    sheet = read_sheet(read_bytes(table, MOST_BYTES), str(table), lambda row, _: "id" in row)
    # Rows above the header are someone's notes, which must not be passed over.
    if not sheet.header or sheet.has_title_rows:
        raise InputError(f"{table} does not start with its header.")
    return sheet.header, [dict(zip(sheet.header, row, strict=True)) for row in sheet.rows]


def write_ledger(ledger: Ledger, out: Path) -> None:
    write_record(out / LEDGER, ledger)
    if ledger.changes:
        lines = [(c.at, c.id, c.student, c.before, c.after, c.why) for c in ledger.changes]
        write_csv(out / CHANGES, [("time", "id", "student", "before", "after", "why"), *lines])
