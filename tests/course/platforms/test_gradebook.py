"""The platforms' files are filled in by id, with only the rows that get a grade."""

import csv
import io
import zipfile
from datetime import datetime, timedelta

import pytest

from diam_arena.course.exports import write_moodle_feedback
from diam_arena.course.platforms.gradebook.book import read_gradebook
from diam_arena.course.platforms.gradebook.filling import StudentGrade
from diam_arena.errors import InputError
from diam_arena.submissions import take_in
from tests.course.made_up_class import CANVAS_COLUMN, MadeUpClass, write_tree, zip_of

MADE = MadeUpClass()
GERMAN = [
    [
        "ID",
        "Vollständiger Name",
        "Matrikelnummer",
        "Status",
        "Bewertung",
        "Bestwertung",
        "Bewertung kann geändert werden",
        "Zuletzt geändert (Abgabe)",
        "Texteingabe online",
        "Zuletzt geändert (Bewertung)",
        "Feedback als Kommentar",
    ],
    [
        "Teilnehmer/in11",
        "Erfundene Jürgen; Söhne",
        "0012",
        "Abgegeben",
        "",
        "20,00",
        "Ja",
        "Montag, 2. März",
        'Zwei\r\n"Zeilen"',
        "-",
        "",
    ],
    [
        "Teilnehmer/in12",
        "Erfundene Käthe",
        "0013",
        "Keine Abgabe",
        "3,50",
        "20,00",
        "Ja",
        "-",
        "",
        "-",
        "=Gut",
    ],
]
MOODLE = "Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed,Feedback comments\n"
CANVAS = "Student,ID,SIS Login ID,Section,Bot (5)\n"


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def changes(before, after, key=0):
    """Each changed cell, by its row's number in `before` and its column's header. Ids are at `key`."""
    old = {row[key]: (at, dict(zip(before[0], row, strict=True))) for at, row in enumerate(before)}
    return {
        (old[row[key]][0], title): new
        for row in after
        for title, new in zip(after[0], row, strict=True)
        if old[row[key]][1][title] != new
    }


def filled_from(book, marks, folder):
    return book.fill(marks, folder / "out.csv", folder / "changed.csv")


def fill(tmp_path, data, marks, column=None):
    path = write_tree(tmp_path, {"in.csv": data}) / "in.csv"
    return filled_from(read_gradebook(path, column), marks, tmp_path), table(tmp_path / "out.csv")


def marks_for(path):
    """Each submission of a made-up download, with the last two digits of its id as its points."""
    submissions = take_in(path, path.parent / "unpacked").submissions
    return [StudentGrade(s.id, s.student, int(s.id) % 100, 100) for s in submissions]


@pytest.mark.parametrize("blind", [False, True])
def test_moodle(tmp_path, blind):
    marks = marks_for(MADE.moodle_zip(tmp_path, blind=blind))
    path = MADE.moodle_worksheet(tmp_path, blind=blind)
    book = read_gradebook(path)
    filled = filled_from(book, [*marks, StudentGrade("5", "Made-up Guest", 1, 100)], tmp_path)
    assert changes(table(path), table(tmp_path / "out.csv")) == {
        (n, "Grade"): f"{n}.00" for n in range(1, 31)
    }
    assert (book.platform, filled.rows, filled.notes) == ("moodle", 30, ())
    assert len(table(tmp_path / "out.csv")) == 31
    assert filled.without_row == (("5", "Made-up Guest"),)
    submissions = book.annotate(take_in(MADE.moodle_zip(tmp_path, blind=blind), tmp_path / "in")).submissions
    assert {s.id: s.late_by for s in submissions if s.late} == {"7012": timedelta(hours=2, minutes=5)}
    assert {s.handed_in for s in submissions} == {datetime(2026, 3, 2, 9, 30)}


@pytest.mark.parametrize("blind", [False, True])
@pytest.mark.parametrize("header", ["Group", "Gruppe"])
def test_a_groups_grade_goes_to_its_members_and_not_to_the_row_with_its_number(tmp_path, blind, header):
    marks = marks_for(MADE.moodle_zip(tmp_path, groups=True))
    data = MADE.moodle_worksheet(tmp_path, groups=True, blind=blind).read_bytes()
    filled, rows = fill(tmp_path, data.replace(b",Group,", f",{header},".encode()), marks)
    group, grade = rows[0].index(header), rows[0].index("Grade")
    expected = [[mark.student, f"{mark.points}.00"] for mark in marks for _ in range(2)]
    assert [[row[group], row[grade]] for row in rows[1:]] == expected
    assert filled.notes == (f'30 groups found by name, in the column "{header}".',)


def test_two_groups_of_one_name_are_not_guessed(tmp_path):
    rows = "".join(
        f"Participant {n},Submitted,{group},,10\n" for n, group in enumerate(["Red", "Red", "A_B"], 1)
    )
    marks = [
        StudentGrade("3", "Red", 1, 10),
        StudentGrade("2", "Red", 2, 10),
        StudentGrade("1", "A B", 3, 10),
    ]
    filled, rows = fill(tmp_path, "Identifier,Status,Group,Grade,Maximum grade\n" + rows, marks)
    assert [(row[0], row[3]) for row in rows[1:]] == [("Participant 3", "3.00")]
    assert filled.without_row == (("3", "Red"), ("2", "Red"))


@pytest.mark.parametrize("column", [CANVAS_COLUMN, "diam BOT", "501"])
def test_canvas(tmp_path, column):
    path = MADE.canvas_gradebook(tmp_path, other_assignments=True, maximum=25)
    filled = filled_from(read_gradebook(path, column), marks_for(MADE.canvas_zip(tmp_path)), tmp_path)
    expected = {(n + 2, CANVAS_COLUMN): f"{n / 4:.2f}" for n in range(1, 31)}
    assert changes(table(path), table(tmp_path / "out.csv"), key=1) == expected
    assert filled.notes == ('Points out of 100 are scaled to the maximum of "Diam bot (501)", which is 25.',)
    header, *rows = table(tmp_path / "out.csv")
    assert header == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", CANVAS_COLUMN]
    assert len(rows) == 30


def test_canvas_gets_the_headers_that_it_wants_from_a_rearranged_export(tmp_path):
    rows = fill(tmp_path, "Bot (5),id,Notes,student\n,1,Mine,A\n", [StudentGrade("1", "A", 1, 10)])[1]
    assert rows == [["Student", "ID", "Section", "Bot (5)"], ["A", "1", "", "1.00"]]


def test_the_canvas_column_is_never_guessed(tmp_path):
    assert read_gradebook(MADE.canvas_gradebook(tmp_path)).column == CANVAS_COLUMN
    path = MADE.canvas_gradebook(tmp_path, other_assignments=True)
    for column in (None, "Diam", "Current Score"):
        with pytest.raises(InputError, match=r'--gradebook-column .*"Essay \(498\)", "Diam bot \(501\)"\.$'):
            read_gradebook(path, column)


def test_canvas_with_split_names_excused_students_and_no_maximum(tmp_path):
    data = "LastName,FirstName,ID,SIS Login ID,Section,Bot (5),Final Score (2026)\n"
    data += "".join(f"Made-up,{n},{n},x,y,{old},\n" for n, old in enumerate(["EX", "N/A", "4", "", "2"]))
    marks = [
        StudentGrade(str(n), f"madeup{n}", points, 10) for n, points in enumerate([1, 1, None, 12, 1 / 3])
    ]
    filled, rows = fill(tmp_path, data, marks)
    assert rows[1:] == [["Made-up", "3", "3", "x", "y", "12.00"]]
    assert [*filled.questions] == ["0", "1", "4"] and "not assigned" in filled.questions["1"][0]
    assert filled.notes == (
        "The arena has no grade for these, so Canvas's stays: Made-up, 2 (4).",
        "To replace all the grades that the arena did not write, add --overwrite-edits.",
        'Points out of 10 are written as they are, since "Bot (5)" has no maximum to scale to.',
    )


def test_moodle_limits_and_comments(tmp_path):
    data = MOODLE + "Participant 1,A,,,10,Yes,\nParticipant 2,B,,,10,Yes,Mine\nParticipant 3,C,,,10,Yes\n"
    marks = [
        StudentGrade("1", "A", 11, 10, "=1<2\n<b>"),
        StudentGrade("2", "B", 5, 10, "New"),
        StudentGrade("3", "C", -1, 10),
    ]
    filled, rows = fill(tmp_path, data, marks)
    assert [(row[3], row[6]) for row in rows[1:]] == [
        ("10.00", "'=1&lt;2 &lt;b&gt;"),
        ("5.00", "Mine"),
        ("0.00", ""),
    ]
    assert [note.rpartition(": ")[2] for note in filled.notes] == ["A; C.", "B."]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("above", ["", "sep={0}\r\n", "Noten{0}{0}\r\n\r\n"])
def test_a_german_worksheet_as_spreadsheets_save_it(tmp_path, separator, encoding, above):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([*GERMAN[:2], [""] * 11, GERMAN[2], []])
    data = (above.format(separator) + text.getvalue()).encode(encoding)
    filled, rows = fill(tmp_path, data, [StudentGrade("11", GERMAN[1][1], 62.5, 100, "Schön")])
    assert changes(GERMAN, rows) == {(1, "Bewertung"): "12.50", (1, "Feedback als Kommentar"): "Schön"}
    assert len(rows) == 2 and "Erfundene Käthe (3,50)" in filled.notes[0]


def test_a_polish_name_in_windows_1250_matches_its_row_from_a_list_and_from_a_gradebook(tmp_path):
    name = "Łukasz Żółkiewski"
    listed = f"id;student\n1;{name}\n".encode("cp1250")
    write_tree(tmp_path / "class", {"submissions.csv": listed, "1/bot.py": "def choose(): ..."})
    (submission,) = take_in(tmp_path / "class", tmp_path / "taken").submissions
    worksheet = f"{MOODLE}Participant 1,{name},,,10,Yes,\n".encode("cp1250")
    filled, rows = fill(tmp_path, worksheet, [StudentGrade("1", submission.student, 7, 10)])
    assert submission.student == name and filled.without_row == ()
    assert rows[1][:2] == ["Participant 1", name] and "7.00" in rows[1]


def test_a_russian_worksheet_in_which_everyone_has_full_marks(tmp_path):
    before = [
        [
            "Идентификатор",
            "Полное имя",
            "Статус",
            "Оценка",
            "Максимальная оценка",
            "Оценка может быть изменена",
        ]
    ]
    before += [[f"Участник{n}", f"Выдуманный {n}", "Отправлено", "5,00", "5,00", "Да"] for n in (1, 2)]
    data = "\n".join(";".join(row) for row in before).encode("cp1251")
    filled, rows = fill(tmp_path, data, [StudentGrade("2", "Выдуманный 2", 4, 5, replaces=("5",))])
    assert changes(before, rows) == {(2, "Оценка"): "4.00"}
    assert filled.notes[-1].endswith('was read as cp1251. If names look wrong, save it as "CSV UTF-8".')


@pytest.mark.parametrize(
    ("cell", "value"), [("1,000.00", 1000), ("1.000,00", 1000), ("12,5", 12.5), (" 7 ", 7)]
)
def test_maximums(tmp_path, cell, value):
    write_tree(tmp_path, {"a.csv": f'{CANVAS}Points Possible,,,,"{cell}"\nA,1,a,s,\n'})
    assert read_gradebook(tmp_path / "a.csv").maximum == value


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "not a Moodle grading worksheet"),
        (MOODLE, "with students in it"),
        (
            "First name,Last name,Email address,Assignment\nA,B,a1@example.org,\n",
            "Download grading worksheet",
        ),
        (zip_of({"xl/workbook.xml": ""}), "Save it as"),
        (MOODLE + 'Participant 1,"A,,,10,Yes,\nParticipant 2,B,,,10,Yes,\n', "quotation mark"),
        (MOODLE + "Participant 9,A,,,10,Yes,\n", 'Its ids are like "9", and theirs like "1"'),
        (
            'Identifier,Status,Grade,Scale,Grade can be changed\nParticipant 1,,,"Fail\nPass",Yes\n',
            "on a scale",
        ),
        (CANVAS + 'Points Possible,,,,"1,000"\nA,1,a,s,\n', "not clearly a number"),
        (CANVAS + "Points Possible,,,,10\nA,1,a,s,\nB, C,2,b,s,7\n", "more cells than the header"),
        ("Student,ID,Section,Current Score\nA,1,s,\n", "Publish the assignment"),
    ],
)
def test_what_cannot_be_filled_in_is_refused(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        fill(tmp_path, data, [StudentGrade("1", "A", 1, 10)])
    assert not (tmp_path / "out.csv").exists()


def test_the_original_is_never_replaced(tmp_path):
    path = MADE.moodle_worksheet(tmp_path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="would replace"):
        read_gradebook(path).fill([StudentGrade("7001", "7001", 1, 1)], path, tmp_path / "changed.csv")
    assert path.read_bytes() == before


def test_the_feedback_zip_is_named_as_moodle_reads_it(tmp_path):
    write_tree(tmp_path, {"a/feedback.html": "A", "a/game.json": "{}", "b/feedback.html": "B"})
    first, second = sorted((tmp_path / "a").iterdir()), [tmp_path / "b/feedback.html"]
    feedback = [
        ("11", "../Made_up_7 É", first),
        ("12", "", second),
        ("Default group", "Default group", second),
    ]
    assert write_moodle_feedback(tmp_path / "out.zip", feedback) == ["Default group"]
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            "Made up 7 É_11_assignsubmission_file_/feedback.html": b"A",
            "Made up 7 É_11_assignsubmission_file_/game.json": b"{}",
            "Participant_12_assignsubmission_file_/feedback.html": b"B",
        }
