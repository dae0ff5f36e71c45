"""Writes all that a grading yields, and says in the terminal what matters most."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tabulate import tabulate

from diam_arena.course.exports import Exports
from diam_arena.course.feedback.pages import number, signed
from diam_arena.course.feedback.student import (
    FEEDBACK,
    AtHome,
    command_for,
    explanations,
    remove_feedback,
    write_feedback,
)
from diam_arena.course.feedback.summary import SUMMARY, write_summary
from diam_arena.course.grading.class_league import LEAGUE_FOLDER
from diam_arena.course.grading.copies import Copy, find_copies
from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.grading.grader import Graded
from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.scoring import Grade
from diam_arena.course.ledger.history import (
    CHANGES,
    Change,
    Ledger,
    keep_edited_table,
    read_ledger,
    regraded,
    write_ledger,
)
from diam_arena.course.ledger.rows import GRADES, Row, common_causes, row_of, write_rows
from diam_arena.course.rubric.overrides import OVERRIDES, offer_overrides
from diam_arena.course.similarity.authors import Author, student
from diam_arena.course.similarity.comparing import Comparison
from diam_arena.course.similarity.report import SIMILARITY_PAGE, write_similarity
from diam_arena.files import replacing
from diam_arena.submissions.sources import full_name
from diam_arena.submissions.work import some
from diam_arena.text import count, one_line, printable

_CHANGED_GRADES = "grades-changed.csv"
_MOST_LINES = 20
_NEARLY_ALL = 0.8


def write_own_results(graded: Graded, plan: Plan, home: AtHome) -> str:
    """Write the results of a student who grades their own bot, and return the text to print."""
    (grade,) = graded.grades
    _write_tables(regraded(Ledger(), [row_of(grade, plan)], plan), graded, plan)
    page = write_feedback(grade, plan, graded.store, home)
    rows = [(i.heading.title, number(i.points), number(i.heading.maximum), i.reason) for i in grade.items]
    rows += [(each.title, signed(each.points), "", each.reason) for each in grade.adjustments]
    parts = [*explanations(grade, plan)]
    if grade.status == "graded":
        parts.append(tabulate(rows, ("Item", "Points", "Of", "Why"), disable_numparse=True))
    if grade.check and not grade.check.passed:
        parts.append(f"To try the check again: {command_for('check', grade, plan, home)}")
    if grade.points is not None:
        parts.append(f"Total: {number(grade.points)} of {number(plan.assignment.maximum)} points.")
    if source := grade.examinee.source:
        parts.append(f"The submission's hash is {source.digest}.")
    return printable("\n\n".join([*parts, *plan.notes, f"Your feedback, with the lost games: {page}"]))


def write_class_results(
    graded: Graded, plan: Plan, exports: Exports, earlier: Sequence[Author] = (), kit: Path | None = None
) -> str:
    """Write a class's results, and return the text to print.

    `earlier` and `kit` are for comparing the code.
    """
    out, old = plan.settings.out, read_ledger(plan.settings.out)
    rows, copies, comparison = compared_rows(graded.grades, plan, plan.authors, earlier, kit)
    ledger, edited = regraded(old, rows, plan), keep_edited_table(old, out)
    write_ledger(ledger, out)
    _write_tables(ledger, graded, plan)
    offer_overrides(out)
    # Removed first: where the system ignores case, an old name and a new one can be the same folder.
    for name in {row.feedback for row in old.rows} - {"", *(row.feedback for row in ledger.rows)}:
        remove_feedback(out / FEEDBACK / name)
    for grade in graded.grades:
        write_feedback(grade, plan, graded.store)
    written = {GRADES: "a row for each student", FEEDBACK: "a page for each student"}
    notes = [*plan.notes, *_notes_on_only(ledger.rows, plan), *_note_on_replays(old.rows, ledger.rows)]
    if edited:
        notes.append(
            f"{GRADES} had been edited, and is kept as {edited}. To change a grade, use {OVERRIDES}."
        )
    # The gradebook's questions are worked out anew each time, so they join the table and not the ledger.
    ledger = exports.write(ledger, plan, written, notes)
    write_rows(out / GRADES, ledger.rows, ledger.columns)
    if changed := {change.id for change in ledger.latest_changes}:
        write_rows(out / _CHANGED_GRADES, (row for row in ledger.rows if row.id in changed), ledger.columns)
        written |= {CHANGES: "every change to a grade", _CHANGED_GRADES: "only the rows that changed last"}
    if any(row.place for row in ledger.rows):
        written[f"{LEAGUE_FOLDER}/report-public.html"] = "the league, for the class to see"
    elif plan.assignment.league:
        notes.append("There was no league, because fewer than two bots started.")
    write_similarity(comparison, out, plan.assignment.title)
    written[SIMILARITY_PAGE] = f"{count(len(comparison.pairs), 'pair')} with similar code, side by side"
    similar = [(pair.student.name, pair.other.name, pair.share) for pair in comparison.pairs]
    write_summary(ledger, plan, copies, similar, notes)
    written |= {SUMMARY: "your own page: read it first", OVERRIDES: "for your decisions; then grade again"}
    notes += [
        f"{what}: {'; '.join(full_name(each.submission) for each in group)}." for what, group, _ in copies
    ]
    notes += [f"Similar code: {one} and {other}, {share:.0%} in common." for one, other, share in similar[:5]]
    parts = [
        *(f"{each.sentence}\n{each.advice}" for each in common_causes(ledger.rows)),
        _overview(ledger.rows, plan),
        _changes(ledger.changes[len(old.changes) :]) if old.rows else "",
        _looks(ledger.rows),
        "\n".join(notes),
        tabulate([(str(out / name), what) for name, what in written.items()], tablefmt="plain"),
    ]
    return printable("\n\n".join(filter(None, parts)))


def compared_rows(
    grades: Sequence[Grade],
    plan: Plan,
    authors: Sequence[Examinee],
    earlier: Sequence[Author],
    kit: Path | None,
) -> tuple[list[Row], list[Copy], Comparison]:
    """Compare the code of `authors`, and return the grades' rows with what that has found."""
    counting = {grade.examinee.id: grade.examinee for grade in grades}
    authors = [counting.get(each.id, each) for each in authors]
    copies = list(find_copies(authors))
    comparison = Comparison([student(each.submission) for each in authors], earlier, kit)
    borrowed = _borrowed(copies, comparison)
    return [row_of(grade, plan, borrowed.get(grade.examinee.id, ())) for grade in grades], copies, comparison


def _borrowed(copies: Sequence[Copy], comparison: Comparison) -> dict[str, list[str]]:
    """Say, by id, why the code seems to be that of a bot which comes with the arena."""
    found = {
        pair.student.id: [f"{pair.share:.0%} of the code is like {pair.other.name}."]
        for pair in reversed(comparison.pairs)
        if pair.other.id.startswith("shipped:") and pair.share >= _NEARLY_ALL
    }
    exact = {each.id: [f"{copy.what}."] for copy in copies if copy.is_shipped for each in copy.examinees}
    return found | exact


def _write_tables(ledger: Ledger, graded: Graded, plan: Plan) -> None:
    write_rows(plan.settings.out / GRADES, ledger.rows, ledger.columns)
    with replacing(plan.settings.out / "games.jsonl") as file:
        file.writelines(f"{line}\n" for line in graded.store.lines())


def _notes_on_only(rows: Sequence[Row], plan: Plan) -> Iterator[str]:
    """Say what --only has left undone."""
    known = {row.id: row for row in rows}
    others = [(each, known.get(each.id)) for each in plan.submitted if plan.only and each.id not in plan.only]
    for lead, left in (
        ("have no grade yet", [each for each, row in others if not row]),
        (
            "have other files than those that were graded",
            [
                c
                for c, row in others
                if row and c.source and row.version not in ("", *(s.digest for s in c.sources))
            ],
        ),
    ):
        if left:
            yield f"Left out by --only, these {lead}: {one_line(', '.join(each.id for each in left), 500)}."
    if plan.only and plan.assignment.league:
        yield "The others keep their places and bonuses in the league until you grade without --only."


def _note_on_replays(old: Sequence[Row], new: Sequence[Row]) -> Iterator[str]:
    """Name those who were graded on other files than before, and whom the list of changes leaves out."""
    before = {row.id: row for row in old if row.version}
    pairs = ((before[row.id], row) for row in new if row.version and row.id in before)
    if names := [row.name for was, row in pairs if was.version != row.version and was.points == row.points]:
        yield f"Graded on other files than before, with the same points: {some(names, 20)}."


def _overview(rows: Sequence[Row], plan: Plan) -> str:
    tally = Counter(row.status for row in rows)
    missing = tally.pop("missing", 0)
    statuses = ", ".join(f"{n} {status}" for status, n in tally.most_common())
    line = f"{count(tally.total(), 'submission')}: {statuses}."
    if missing:
        line += f" {missing:,} handed nothing in."
    if points := [row.points for row in rows if row.points is not None]:
        line += f" The mean is {sum(points) / len(points):.1f} of {number(plan.assignment.maximum)} points."
    return line


def _changes(changes: Sequence[Change]) -> str:
    lines = [f"{each.student} ({each.id}): {each.before} -> {each.after}. {each.why}" for each in changes]
    return _listed(f"{count(len(lines), 'grade')} changed:", lines, CHANGES) or "No grade has changed."


def _looks(rows: Sequence[Row]) -> str:
    lines = [f"{row.name}: {' '.join(row.attention)}" for row in rows if row.attention]
    return _listed(f"These need a look ({len(lines):,}):", lines, SUMMARY)


def _listed(lead: str, lines: Sequence[str], file: str) -> str:
    rest = [f"{file} lists {len(lines) - _MOST_LINES:,} more."] if len(lines) > _MOST_LINES else []
    return "\n  ".join([lead, *(one_line(line, 400) for line in lines[:_MOST_LINES]), *rest]) if lines else ""
