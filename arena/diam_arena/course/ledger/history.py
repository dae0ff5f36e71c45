"""The rows of the latest grading, and every change that a regrade has made to a grade."""

import csv
import io
import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter

from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.scoring import headings
from diam_arena.course.ledger.rows import GRADES, Row, write_rows
from diam_arena.errors import InputError
from diam_arena.files import read_text, replacing, write_csv
from diam_arena.results.store import STORE_NAME, Store
from diam_arena.text import csv_cell

CHANGES = "changes.csv"
_RECORD = ".grades.json"
_MOST_BYTES = 1 << 28


@dataclass(frozen=True)
class Change:
    regrade: int
    """Counts the gradings that changed something, from 1."""
    at: str
    id: str
    student: str
    before: str
    after: str
    why: str


@dataclass(frozen=True)
class Ledger:
    columns: tuple[str, ...] = ()
    maximum: float | None = None
    rows: tuple[Row, ...] = ()
    changes: tuple[Change, ...] = ()
    seed: int | None = None

    @property
    def latest_changes(self) -> list[Change]:
        """Those of the last regrade that changed anything."""
        return [each for each in self.changes if each.regrade == self.changes[-1].regrade]


def read_ledger(plan: Plan) -> Ledger:
    """It is empty before the first grading. Raises InputError, also if --only cannot keep its rows."""
    out, ledger = plan.settings.out, Ledger()
    try:
        if (path := out / _RECORD).exists():
            ledger = TypeAdapter(Ledger).validate_python(json.loads(read_text(path, _MOST_BYTES)))
        elif (path := out / GRADES).exists():
            ledger = _from_table(path, plan)
    except (ValueError, KeyError, TypeError, csv.Error):
        raise InputError(
            f"{path} is not as the arena wrote it, so changes to the grades cannot be told. "
            "Move it elsewhere, and grade the whole class again."
        ) from None
    is_other = ledger.columns != _columns(plan) or ledger.maximum not in (None, plan.assignment.maximum)
    if plan.only and ledger.rows and is_other:
        raise InputError(
            "The rubric has other items or another total than at the last grading, so the other students' "
            "rows would not fit it. Leave out --only: stored games are not played again."
        )
    if plan.only and ledger.rows and ledger.seed not in (None, plan.settings.seed):
        raise InputError(
            "The last grading had another seed, so this student would not meet the others' openings. "
            "Put that seed back, or leave out --only."
        )
    return ledger


def _columns(plan: Plan) -> tuple[str, ...]:
    return tuple(heading.column for heading in headings(plan.assignment))


def _from_table(path: Path, plan: Plan) -> Ledger:
    """Release 1 kept nothing but grades.csv."""
    table = csv.DictReader(io.StringIO(read_text(path, _MOST_BYTES)))
    header = list(table.fieldnames or ())
    columns = tuple(header[header.index("points") + 1 : header.index("late")])
    submissions = {str(csv_cell(each.id)): each.submission for each in plan.submitted}
    rows = []
    for line in table:
        known, points = submissions.get(line["id"]), float(line["points"]) if line["points"] else None
        row = Row(
            id=known.id if known else line["id"],
            student=known.student if known else line["student"],
            status=line["status"],
            points=points,
            cells={column: float(line[column]) for column in columns if line[column]},
            late=line["late"],
            reason=line["reason"],
            attention=() if points else (line["reason"],),
            folder=known.folder.name if known else "",
            feedback=known.folder.name if known else "",
        )
        rows.append(replace(row, adjustments=(row.reason,)) if row.adjustment else row)
    return Ledger(columns, None, tuple(rows), seed=_stored_seed(path.parent))


def _stored_seed(out: Path) -> int | None:
    if not (out / STORE_NAME).exists():
        return None
    with Store.open(out) as store:
        return store.run().settings.seed if store.run_number else None


def regraded(old: Ledger, fresh: Sequence[Row], plan: Plan) -> Ledger:
    """`old` with the `fresh` rows. With --only, everyone else's rows stay as they were."""
    kept = [row for row in old.rows if plan.only and not {row.id, row.shares} & plan.only]
    before = {row.id: row for row in old.rows}
    fresh = [_with_old_rulings(row, before.get(row.id)) for row in fresh]
    order = {examinee.id: at for at, examinee in enumerate(plan.examinees)}
    rows = sorted(
        {row.id: row for row in (*kept, *fresh)}.values(), key=lambda r: order.get(r.id, len(order))
    )
    number = old.changes[-1].regrade + 1 if old.changes else 1
    now = datetime.now(UTC).isoformat(timespec="seconds")
    changes = (Change(number, now, *facts) for facts in _differences(old.rows, rows, plan.retry) if old.rows)
    log = (*old.changes, *changes)
    return Ledger(_columns(plan), plan.assignment.maximum, tuple(rows), log, plan.settings.seed)


def _with_old_rulings(row: Row, was: Row | None) -> Row:
    """An override holds for work that came after it too, and the teacher must hear of that."""
    if not (was and row.rulings and row.rulings == was.rulings) or was.ruled_on == row.work:
        return row
    doubt = "New work has come since your override, which still holds. Take it out, or reword its reason."
    return replace(row, ruled_on=was.ruled_on, attention=(*row.attention, doubt))


def _differences(
    old: Sequence[Row], new: Sequence[Row], retried: Collection[str]
) -> Iterator[tuple[str, str, str, str, str]]:
    before = {row.id: row for row in old}
    for row in new:
        if (was := before.pop(row.id, None)) is None:
            if _outcome(row) != "missing":
                yield row.id, row.student, "no row", _outcome(row), " ".join(("New.", *row.adjustments))
        elif _outcome(was) != _outcome(row):
            why = " ".join(_reasons(was, row, row.id in retried)) or row.reason
            yield row.id, row.student, _outcome(was), _outcome(row), why
    for row in before.values():
        if _outcome(row) != "missing":
            yield row.id, row.student, _outcome(row), "no row", "No longer in the class or the overrides."


def _outcome(row: Row) -> str:
    return row.status.replace("graded", "unmarked") if row.points is None else f"{row.points:.10g}"


def _reasons(was: Row, row: Row, is_retried: bool) -> Iterator[str]:
    if was.version and row.version and was.version != row.version:
        yield "The files have changed."
    if is_retried:
        yield "Played again."
    if was.status != row.status:
        yield f"It was {was.status}, and is {row.status}."
    for column, points in row.cells.items():
        if was.cells.get(column, points) != points and was.status == row.status:
            yield f"{column} went from {was.cells[column]:g} to {points:g}."
    yield from (each for each in row.adjustments if each not in was.adjustments)
    yield from (f"No longer: {each}" for each in was.adjustments if each not in row.adjustments)


def keep_edited_table(ledger: Ledger, out: Path) -> Path | None:
    """Copy grades.csv aside if it is not as `ledger` left it, and return the copy."""
    if not ((out / _RECORD).exists() and (out / GRADES).exists()):
        return None
    with TemporaryDirectory() as scratch:
        write_rows(Path(scratch, GRADES), ledger.rows, ledger.columns)
        with suppress(csv.Error):
            if _cells(out / GRADES) == _cells(Path(scratch, GRADES)):
                return None
    kept = next(path for n in count(1) if not (path := out / "edited" / f"grades-{n}.csv").exists())
    kept.parent.mkdir(exist_ok=True)
    with replacing(kept) as file:
        file.buffer.write((out / GRADES).read_bytes())
    return kept


def _cells(table: Path) -> list[dict[str, str]]:
    """The table without `attention`, which also holds the gradebook's questions."""
    return [row | {"attention": ""} for row in csv.DictReader(io.StringIO(read_text(table, _MOST_BYTES)))]


def write_ledger(ledger: Ledger, out: Path) -> None:
    with replacing(out / _RECORD) as file:
        # Unlike pydantic's writer, this takes a folder's name that the locale cannot spell.
        json.dump(asdict(ledger), file)
    if ledger.changes:
        lines = [(c.at, c.id, c.student, c.before, c.after, c.why) for c in ledger.changes]
        write_csv(out / CHANGES, [("time", "id", "student", "before", "after", "why"), *lines])
