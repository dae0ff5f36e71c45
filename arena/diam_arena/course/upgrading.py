"""The door to a grading folder, and the only module that knows what earlier releases left in one.

Release 1 kept no records but the store, grades.csv and the filled-in gradebook. Release 2 added a ledger, the
held submissions and the exports, the last two with fewer facts than today. Neither had a memory.
"""

import html
import json
import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from diam_arena.course.exports import CHANGED_GRADEBOOK, GRADEBOOK, MOODLE_FEEDBACK
from diam_arena.course.feedback.student import FEEDBACK, PAGE
from diam_arena.course.feedback.summary import SUMMARY
from diam_arena.course.grading.plan import Plan
from diam_arena.course.ledger.history import LEDGER, Ledger, read_ledger, read_table, write_ledger
from diam_arena.course.ledger.rows import GRADES, Row
from diam_arena.course.memory import Identity, Memory, has_memory, read_memory
from diam_arena.course.own_check import RUBRIC
from diam_arena.course.platforms.gradebook.book import read_gradebook
from diam_arena.course.platforms.gradebook.filling import EXPORTS, Exports, History, read_exports
from diam_arena.course.platforms.gradebook.names import comment_key
from diam_arena.errors import InputError
from diam_arena.files import read_text
from diam_arena.json_records import MOST_BYTES, write_record
from diam_arena.results.store import Store
from diam_arena.sheets import cell_text, number
from diam_arena.submissions import SUBMISSIONS, Download, folders
from diam_arena.submissions.held import HELD, INDEX, Held, Holding, holding_of, read_holding
from diam_arena.submissions.merging import arrivals
from diam_arena.submissions.parcels import Parcel
from diam_arena.submissions.reading import read_download
from diam_arena.submissions.sources import full_name
from diam_arena.submissions.taking import digest_of_work
from diam_arena.submissions.work import Work, some

_DEFAULT_COLUMNS = ("check", "no_forfeits", "vs_random", "vs_greedy", "vs_lookahead", "vs_expert")
_RELEASE_1_COMMENT = re.compile(
    r"Full marks\.|Failed the check |Forfeited \d|Scored \d|The bot does not start: |There is no code"
    r"|The submission holds no files|Played in no league"
)


@dataclass(frozen=True)
class FolderRecords:
    """What a grading folder knows, in today's form. It is not yet written, since the command may fail."""

    memory: Memory
    ledger: Ledger
    holding: Holding
    upgraded_exports: dict[str, Exports]
    """An earlier release's exports in today's form, by the gradebook's column. Otherwise it is empty."""

    def save_upgrade(self, out: Path) -> None:
        """Write what had to be converted, apart from the memory and the holding, which a grading writes."""
        if self.ledger.rows and not (out / LEDGER).exists():
            write_ledger(self.ledger, out)
        if self.upgraded_exports:
            write_record(out / EXPORTS, self.upgraded_exports)


def open_folder(out: Path, column: str | None) -> FolderRecords:
    """Read the folder `out` of any release. `column` is that of --gradebook-column. Raises InputError."""
    is_graded = (out / GRADES).exists() and (out / SUMMARY).exists()
    ledger = _ledger_from_table(out) if is_graded and not (out / LEDGER).exists() else read_ledger(out)
    if has_memory(out):
        return FolderRecords(read_memory(out), ledger, read_holding(out / SUBMISSIONS), {})
    if (out / SUBMISSIONS / INDEX).exists():
        holding = read_holding(out / SUBMISSIONS)
    else:
        holding = _holding_from_ledger(out, ledger)
    _add_digests(holding, out / SUBMISSIONS)
    return FolderRecords(_memory(out, ledger, holding), ledger, holding, _exports(out, column))


def require_no_replaced_bot(records: FolderRecords, download: Download, plan: Plan) -> None:
    """Raise InputError if the download brings back work that was replaced under an earlier release.

    Those releases kept no history of the work, so only the store's checks show it.
    """
    graded = {row.id: row.version for row in records.ledger.rows}
    old_bots = {*records.memory.unrecorded_bots}
    for each in plan.submitted:
        bot = each.source if each.id in download.new_work else None
        if bot and bot.key in old_bots and graded.get(each.id) not in (None, "", bot.digest):
            raise InputError(
                f"This download is older than the last: its work by {full_name(each.submission)} was "
                "graded before, and has since been replaced.",
                "Give the newer one, or add --as-newest.",
            )


def _stored_grading(out: Path) -> tuple[int | None, list[tuple[str, str]]]:
    """Return the seed of the store's grading, if any, and the name and version of every bot checked."""
    with Store.open_if_there(out) as store:
        if store is None or not store.run_number or store.run().kind != "grade":
            return None, []
        keys = store.query("SELECT key FROM checks")
        bots = {(name, version) for name, version, *_ in (json.loads(key) for (key,) in keys)}
        return store.run().settings.seed, sorted(bots)


def _ledger_from_table(out: Path) -> Ledger:
    """Make the ledger from grades.csv, which is all that release 1 kept of the grades."""
    try:
        header, lines = read_table(out / GRADES)
        columns = tuple(header[header.index("points") + 1 : header.index("late")])
        rows = [_row(line, columns) for line in lines]
    except (ValueError, KeyError, InputError):
        raise InputError(
            f"{out / GRADES} is not as the arena wrote it, so changes to the grades cannot be told.",
            "Move it elsewhere, and grade the whole class again.",
        ) from None
    seed, bots = _stored_grading(out)
    names = folders.folder_names({row.id: row.student for row in rows})
    for at, row in enumerate(rows):
        # A version starts with the digest of the files. Of several, the store does not say which was last.
        digests = {version.partition("+")[0] for name, version in bots if name == row.id}
        digest = digests.pop() if len(digests) == 1 else ""
        rows[at] = replace(row, folder=names[row.id], feedback=names[row.id], version=digest)
    return Ledger(columns, None, tuple(rows), seed=seed)


def _row(line: dict[str, str], columns: tuple[str, ...]) -> Row:
    points = _points(line["points"]) if line["points"] else None
    row = Row(
        id=cell_text(line["id"]),
        student=cell_text(line["student"]),
        status=line["status"],
        points=points,
        cells={column: _points(line[column]) for column in columns if line[column]},
        late=line["late"],
        reason=line["reason"],
        attention=() if points else (line["reason"],),
    )
    return replace(row, adjustments=(row.reason,)) if row.adjustment else row


def _points(cell: str) -> float:
    if (points := number(cell, grouped=False)) is None:
        raise ValueError(cell)
    return points


def _holding_from_ledger(out: Path, ledger: Ledger) -> Holding:
    """Make the class from release 1's unpacked folders. Its grades say whose each is."""
    everyone = [
        Held(
            Parcel(row.id, row.student, late=bool(row.late)),
            "moodle" if (out / MOODLE_FEEDBACK).exists() else "repositories",
            "an earlier download",
            row.folder,
            anonymous=row.student.endswith(row.id),
            load=partial(_unpacked_work, out / SUBMISSIONS / row.folder, row),
        )
        for row in ledger.rows
        if row.folder and not row.shares
    ]
    return holding_of(out / SUBMISSIONS, everyone, [])


def _unpacked_work(folder: Path, row: Row) -> Work:
    # What could not be unpacked left no trace in the folder.
    return Work(folders.read(folder), unread=[row.reason] if row.status == "undecided" else [])


def _add_digests(holding: Holding, into: Path) -> None:
    """Work out the digests of each student's work, and of the downloads that still lie where they did."""
    for each in (*holding.students.values(), *holding.removed.values()):
        each.files = each.files or digest_of_work(each.load())
    names = {key: each.upload.student for key, each in holding.students.items()}
    for origin in sorted({each.origin for each in holding.students.values() if not each.download}):
        with suppress(InputError), ExitStack() as stack:
            layout = read_download(Path(origin), into, stack, single=False, joins_folders=True, roster=names)
            came = arrivals(Path(origin), layout)
            versions = {each.upload.id: each.version for each in came}
            from_there = [each for each in holding.students.values() if each.origin == origin]
            # The file may since have been replaced by another of the same name.
            if all(versions.get(each.upload.id) == each.version for each in from_there):
                holding.seen.append(came[0].download)
                for each in from_there:
                    each.download = came[0].download


def _memory(out: Path, ledger: Ledger, holding: Holding) -> Memory:
    """Make the memory from the store, which has the seed, and the summary, which has the title."""
    seed, bots = _stored_grading(out)
    has_summary = (out / SUMMARY).exists()
    is_one_bot = (out / GRADES).exists() and not has_summary
    if seed is None or is_one_bot:
        return Memory()
    if not (has_summary or (out / SUBMISSIONS / HELD).exists()):
        # This grading was interrupted, and may have been of a single bot.
        return Memory(None, seed)
    heading = re.search("<h1>(.*?)</h1>", read_text(out / SUMMARY, MOST_BYTES)) if has_summary else None
    identity = Identity(None, html.unescape(heading[1]) if heading else None, seed)
    if identity.is_nameless and not _had_a_rubric(out, ledger):
        identity = replace(identity, path="")
    flags = {}
    late = [row.name for row in ledger.rows if row.late]
    if late and (out / GRADEBOOK).exists() and any(e.kind == "moodle" for e in holding.students.values()):
        # Only the worksheet says who is late. There is no copy of it, so it will be asked for by this name.
        flags["gradebook"] = f"a worksheet by which {some(late, 1)} was late"
    return Memory(identity, seed, flags, unrecorded_bots=bots)


def _had_a_rubric(out: Path, ledger: Ledger) -> bool:
    """Whether the grades have other items than those releases' default, or a page names a rubric's file."""
    pages = (read_text(page, MOST_BYTES) for page in out.glob(f"{FEEDBACK}/*/{PAGE}"))
    is_default = ledger.columns in ((), _DEFAULT_COLUMNS)
    return not is_default or any(f"--assignment {RUBRIC}" in page for page in pages)


def _exports(out: Path, column: str | None) -> dict[str, Exports]:
    if not (out / EXPORTS).exists():
        return _exports_from_copy(out, column)
    record = read_exports(out)
    for title, exports in record.items():
        # Release 2 did not mark the changed grades. Its file of changes has the last regrade's rows, and
        # earlier regrades left more than one grade.
        with suppress(InputError):
            changed = read_gradebook(out / CHANGED_GRADEBOOK, title).roster
            for key, history in exports.items():
                history.is_change = key in changed or len(history.grades) > 1
    return record


def _exports_from_copy(out: Path, column: str | None) -> dict[str, Exports]:
    """Read what release 1 exported from its filled-in gradebook.

    That also holds what the platform had for the rows that it passed over. Moodle's status shows which
    those are. Canvas's copy does not, so a 0 there, which Canvas gives for missing work, is not claimed.
    """
    try:
        book = read_gradebook(out / GRADEBOOK, column)
    except InputError:
        return {}
    sheet, exports = book.sheet, {}
    for student in sheet.students:
        row = sheet.rows[student.row]
        comment = "" if sheet.comment is None else row[sheet.comment]
        grade = sheet.number(row[sheet.grade])
        own = [comment_key(comment)] if _RELEASE_1_COMMENT.match(comment) else []
        is_absent = sheet.status_of(student).state == "none" or (sheet.platform == "canvas" and not grade)
        exports[student.id] = History([] if grade is None or is_absent else [grade], own)
    return {book.column: exports}
