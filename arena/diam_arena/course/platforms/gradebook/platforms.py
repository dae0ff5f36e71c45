"""Finds the students, columns and statuses in Moodle's grading worksheet and Canvas's gradebook export."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import Literal

from diam_arena.course.platforms.gradebook.names import plain
from diam_arena.errors import InputError
from diam_arena.sheets import Row, Rows, number
from diam_arena.text import one_line
from diam_arena.times import read_time

# "Participant 123", "Teilnehmer/in123"
_IDENTIFIER = re.compile(r"(?=.{2,100}$)([^\d@]*[^\W\d][^\d@]*?)([0-9]+)")
_ASSIGNMENT = re.compile(r"(.*) \((\d+)\)", re.DOTALL)
_CANVAS_PERSON = (
    *("Student", "LastName", "FirstName", "ID"),
    *("SIS User ID", "SIS Login ID", "Integration ID", "Root Account"),
)
_TOTAL = re.compile(r"(Current|Final|Override) (Score|Points|Grade|Status)")
State = Literal["submitted", "draft", "none", "unknown"]

_STATES: dict[State, str] = {
    "draft": "draft|entwurf|brouillon|borrador|kladwerk|rascunho|bozza|черновик|مسودة|草稿|下書き"
    "|reopened|erneut geöffnet|rouvert|re-?abierto|heropend",
    "none": "no submission|no attempt|keine abgabe|pas de travail|sin entrega|no entregado|geen ingestuurde"
    "|nenhum envio|nessuna consegna|нет ответа|لا تسليم|尚未繳交|提出なし",
    "submitted": "submitted|zur bewertung|abgegeben|remis|enviado|opdracht ingestuurd|consegnato|отправлено"
    "|مسلمة|已經繳交|評定のため提出",
}
_LATE = re.compile(
    r"\blate\b|später|spät|retard|\blaat\b|tard|después|retraso|atras|ritardo|назад|之后|之後|遅|sonras"
)
_UNITS = (
    (365 * 86400, "year|jahr|ans?\\b|año|ano|ann|jaar|jaren|г\\.|год|лет|年"),  # noqa: RUF001
    (86400, "day|tag|jour|d[ií]a|dies|dag|giorn|дн|день|gün|天|日"),
    (3600, "hour|stunde|heure|hor[ae]|uur|uren|or[ae]|час|saat|小时|小時|時間"),
    (60, "min|мин|dk|dakika|分"),
    (1, "sec|sek|seg|сек|sn|saniye|秒"),
)
_AMOUNT = re.compile(r"(\d{1,6}) ?(\D{1,12})")


@dataclass(frozen=True)
class Status:
    text: str = ""
    state: State = "unknown"
    late: bool = False
    late_by: timedelta | None = None
    has_unread_time: bool = False
    """Whether the status has a number that is no date, in unknown words. That may be lateness."""

    @property
    def is_extended(self) -> bool:
        """Whether it shows an extension. In any language, only that puts a date in the status."""
        return bool(re.search(r"(?<!\d)20\d\d(?!\d)", self.text))


def state_of(cell: str) -> State:
    start = cell.strip()[:100].casefold()
    return next((state for state, words in _STATES.items() if re.match(words, start)), "unknown")


def read_status(cell: str) -> Status:
    """Read a status, such as `Submitted for grading - 6 days 2 hours late - Graded`."""
    text = " ".join(cell[:1000].split())
    state = state_of(text)
    # An extension's date has a year. Where nothing was sent, the time given is how long it is overdue.
    timed = [part for part in text.casefold().split(" - ") if re.search(r"\d", part)]
    timed = [part for part in timed if state != "none" and not re.search(r"\d{4}|early|overdue", part)]
    late = next((part for part in timed if _LATE.search(part)), None)
    if late is None:
        return Status(text, state, has_unread_time=bool(timed))
    seconds = [
        next((int(number) * size for size, words in _UNITS if re.match(words, unit)), None)
        for number, unit in _AMOUNT.findall(late)
    ]
    known = [each for each in seconds if each is not None]
    return Status(text, state, True, timedelta(seconds=sum(known)) if known and known == seconds else None)


@dataclass(frozen=True)
class Student:
    id: str
    name: str
    row: int


@dataclass(frozen=True)
class Sheet:
    platform: Literal["moodle", "canvas"]
    rows: Rows
    """The rows, the header first. None is shorter than the header."""
    students: list[Student]
    grade: int
    maximum: float | None
    decimals: int = 2
    # The other columns of Moodle's worksheet.
    key: int = 0
    name: int | None = None
    status: int | None = None
    handed_in: int | None = None
    comment: int | None = None

    def column(self, title: str) -> int | None:
        return _index(self.rows[0], title)

    def number(self, cell: str) -> float | None:
        return number(cell) if self.platform == "canvas" else _moodles(cell)

    def status_of(self, student: Student) -> Status:
        return Status() if self.status is None else read_status(self.rows[student.row][self.status])

    def to_upload(self, rows: Iterable[list[str]]) -> Rows:
        """Return the header and `rows`, with only the columns on who it is and on this assignment.

        Canvas imports every cell that it is given, Points Possible too. It wants its own headers in its own
        order, up to Section. All of Moodle's worksheet is about one assignment.
        """
        if self.platform == "moodle":
            return [self.rows[0], *rows]
        person = {title: at for title in _CANVAS_PERSON if (at := self.column(title)) is not None}
        section = self.column("Section")
        table = [[*person, "Section", self.rows[0][self.grade]]]
        for row in rows:
            who = [row[at] for at in person.values()]
            table.append([*who, "" if section is None else row[section], row[self.grade]])
        return table


def _moodles(cell: str) -> float | None:
    """Read a number as Moodle writes it: with no groups of thousands, and perhaps three decimals."""
    return number(cell, grouped=False)


def header_score(row: Row, below: Row) -> int:
    """Say how surely `row` is a gradebook's header. Canvas's is the surer, since it goes by its titles."""
    return 2 if _canvas_columns(row) else int(_is_moodles_header(row, below))


def _canvas_columns(header: Row) -> tuple[int, list[int]] | None:
    """Return the columns of the id and of the name, if this is Canvas's header."""
    names = [
        at for title in ("Student", "LastName", "FirstName") if (at := _index(header, title)) is not None
    ]
    key = _index(header, "ID")
    return (key, names) if names and key is not None else None


def _is_moodles_header(header: Row, below: Row) -> bool:
    key = _index(header, "Identifier") or 0
    if sum(bool(cell.strip()) for cell in header) < 4 or _IDENTIFIER.fullmatch(header[key].strip()):
        return False
    return key < len(below) and bool(_IDENTIFIER.fullmatch(below[key].strip()))


def canvas(rows: Rows, path: Path, column: str | None, control: str) -> Sheet | None:
    """Read Canvas's export, or return None if the rows are not one.

    Raises InputError if it cannot be filled in.
    """
    header = rows[0]
    if not (columns := _canvas_columns(header)):
        return None
    key, names = columns
    grade = _assignment(header, path, column, control)
    students, maximum = [], None
    for at, row in enumerate(rows[1:], 1):
        if any(plain(cell) == "pointspossible" for cell in row):
            maximum = _maximum(row[grade], path, number) if row[grade].strip() else None
        elif found := row[key].strip():
            name = ", ".join(row[index].strip() for index in names)
            students.append(Student(re.sub(r"[.,]0{1,2}$", "", found), one_line(name), at))
    return Sheet("canvas", rows, students, grade, maximum)


def _assignment(header: list[str], path: Path, wanted: str | None, control: str) -> int:
    titles = {
        at: found
        for at, title in enumerate(header)
        if (found := _ASSIGNMENT.fullmatch(title.strip())) and not _TOTAL.search(title)
    }
    if not titles:
        raise InputError(
            f'{path} has no column for an assignment, such as "Diam bot (123)".',
            "Publish the assignment in Canvas, and export the gradebook again.",
        )
    fits = [
        at
        for at, title in titles.items()
        if wanted is None or plain(wanted) in map(plain, title.group(0, 1, 2))
    ]
    if len(fits) == 1:
        return fits[0]
    fault = "has several assignments" if fits else "has no assignment"
    called = f' called "{one_line(wanted)}"' if wanted is not None else ""
    listed = ", ".join(f'"{one_line(header[at])}"' for at in fits or titles)
    raise InputError(f"{path} {fault}{called}.", f"Give {control} the title or number of one of: {listed}.")


def moodle(rows: Rows, path: Path, column: str | None, control: str) -> Sheet | None:
    """Read Moodle's worksheet, or return None if the rows are not one.

    Raises InputError if it cannot be filled in.

    The headers are in the teacher's language, so where they are not English the columns' order tells.
    """
    header = rows[0]
    if len(rows) < 2 or not _is_moodles_header(header, rows[1]):
        return None
    key = _index(header, "Identifier") or 0
    found = {at: match for at, row in enumerate(rows) if (match := _IDENTIFIER.fullmatch(row[key].strip()))}
    if len({plain(match[1]) for match in found.values()}) > 1:
        return None
    body = [rows[at] for at in found]
    grade, most = _grade_columns(header, body, path, column, control)
    status = _status_column(header, body, grade)
    name = _index(header, "Full name")
    if name is None and _index(header, "Identifier") is None and grade > 2 and status != 1:
        # Under blind marking the status stands here, and is the same for many.
        name = 1 if 2 * len({row[1] for row in body}) > len(body) else None
    students = [
        Student(match[2], one_line(rows[at][key if name is None else name]), at)
        for at, match in found.items()
    ]
    written = "" if most is None else body[0][most].strip()
    maximum = None if most is None else _maximum(written, path, _moodles)
    decimals = max(2, len(re.split("[.,]", written)[-1]) if re.search("[.,]", written) else 0)
    handed_in = _index(header, "Last modified (submission)") or _date_column(header, body, grade)
    comment = _comment_column(header, grade)
    return Sheet("moodle", rows, students, grade, maximum, decimals, key, name, status, handed_in, comment)


def _status_column(header: list[str], body: Rows, grade: int) -> int | None:
    known = {at: sum(state_of(row[at]) != "unknown" for row in body) for at in range(1, grade)}
    fits = [at for at, rows in known.items() if 2 * rows > len(body)]
    return _index(header, "Status") or max(fits, key=known.__getitem__, default=None)


def _date_column(header: list[str], body: Rows, grade: int) -> int | None:
    """Find the column of the time of handing in.

    Of the two headers with brackets, the first is the submission's and the second the grade's.
    """
    dates = _bracketed(header, grade)
    return dates[0] if len(dates) == 2 and any(read_time(row[dates[0]]) for row in body) else None


def _bracketed(header: list[str], grade: int) -> list[int]:
    return [at for at in range(grade + 2, len(header)) if header[at].strip().endswith((")", "\uff09"))]


def _grade_columns(
    header: list[str], body: Rows, path: Path, wanted: str | None, control: str
) -> tuple[int, int | None]:
    """Find the grade's column and the maximum's, which follows it and holds one number throughout."""

    def is_maximum(at: int) -> bool:
        values = {_moodles(row[at]) for row in body} if at < len(header) else {None}
        return len(values) == 1 and None not in values

    def is_grade(at: int) -> bool:
        return all(row[at].strip() in ("", "-") or _moodles(row[at]) is not None for row in body)

    grade = _index(header, wanted or "Grade")
    if wanted and grade is None:
        listed = ", ".join(f'"{one_line(title)}"' for title in header)
        raise InputError(f'{path} has no column "{one_line(wanted)}".', f"Its columns are: {listed}.")
    if grade is not None and _index(header, "Scale") is None:
        most = _index(header, "Maximum grade")
        return grade, most if most is not None else grade + 1 if is_maximum(grade + 1) else None
    fits = [
        at for at in range(1, len(header)) if is_grade(at) and is_maximum(at + 1) and not is_maximum(at + 2)
    ]
    if grade is None and len(fits) == 1:
        return fits[0], fits[0] + 1
    raise InputError(
        f"{path} looks like a Moodle grading worksheet, but no one column holds a grade in points.",
        "If the assignment is graded on a scale, change it to points and download the worksheet again. "
        f"Otherwise give {control} the column's header.",
    )


def _comment_column(header: list[str], grade: int) -> int | None:
    if _index(header, "Grade") is not None and _index(header, "Identifier") is not None:
        return _index(header, "Feedback comments")
    # It follows "Last modified (grade)", which is the last header with brackets.
    dates = _bracketed(header, grade)
    return dates[-1] + 1 if len(dates) == 2 and "".join(header[dates[-1] + 1 :][:1]).strip() else None


def _maximum(cell: str, path: Path, read: Callable[[str], float | None]) -> float:
    value = read(cell)
    if value is None or value < 0:
        raise InputError(
            f'{path} gives the assignment\'s maximum as "{one_line(cell)}", which is not clearly a number.',
            "Write it as 100 or 12.5.",
        )
    return value


def _index(header: list[str], title: str) -> int | None:
    return _columns(tuple(header)).get(plain(title))


@lru_cache(4)
def _columns(header: tuple[str, ...]) -> dict[str, int]:
    """Return the first column of each title. It is asked for again with every student."""
    return {plain(cell): at for at, cell in reversed(list(enumerate(header)))}
