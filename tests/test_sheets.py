"""The one reader of CSV files, and the one way from bytes to text."""

from datetime import datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from diam_arena.course.rubric.assignment import assignment_from
from diam_arena.course.rubric.marks import read_marks
from diam_arena.errors import InputError
from diam_arena.files import decode
from diam_arena.sheets import read_sheet, title_key
from diam_arena.submissions import take_in
from tests.course.made_up_class import write_tree


def records(data):
    sheet = read_sheet(data, "a.csv", lambda row, _: {"id", "full_name"} <= {*map(title_key, row)})
    return [(row["id"], row["full_name"]) for _, row in sheet.records("id", "full_name")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250"])
@pytest.mark.parametrize(
    "text",
    [
        'id,full_name\n1,"Żółkiewski, Łukasz"\n2,\n',
        "Class of 2026, spring, a, b, c\r\n\r\nID;Full name;\r\n;;\r\n1;Żółkiewski, Łukasz;\r\n2\r\n\x1a",
        "sep=\t\rFULL-NAME\tId\rŻółkiewski, Łukasz\t1\r\t2",
        'id, full name\n1, "Żółkiewski, Łukasz"\n\n2, ',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(text, encoding):
    assert records(text.encode(encoding)) == [("1", "Żółkiewski, Łukasz"), ("2", "")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Title\n\nid,full name\n1,Roy, Zoe", 'a.csv, line 4: the row of "1" has more cells'),
        ('id,full name\n1,"Zoe\n2,Bo', "a.csv has a quotation mark out of place"),
        ("id,full name,ID\n1,Zoe,2", 'a.csv has two columns called "id"'),
    ],
)
def test_a_doubtful_sheet_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError) as error:
        records(text.encode())
    assert error.value.cause.startswith(cause) and error.value.cure


def marks(folder, text, most=20):
    write_tree(folder, {"marks.csv": text})
    item = {"name": "Lab report", "points": most, "file": "marks.csv"}
    return read_marks(assignment_from({"item": [item]}, "a.toml", folder))["Lab report"]


def test_marks_as_a_spreadsheet_saves_them(tmp_path):
    text = 'Marks, spring\n\nID;LAB REPORT;Points\n;;\n="007";7,125;1\n8,0;20;2\n9'
    assert marks(tmp_path, text) == {"007": (7.12, ""), "8": (20, "")}
    with pytest.raises(InputError, match=r"line 2: .* thousands or decimals"):
        marks(tmp_path, "id;points\n7;1,000", most=1000)


@pytest.mark.parametrize("time", ["2026/03/01 09:30:05", "01.03.2026 09:30:05", "1 Mar 2026 9:30:05 am"])
def test_a_list_and_a_deadline_take_a_time_that_has_one_meaning(tmp_path, time):
    listed = f"id,student,handed in\n7.0,Ann,{time}"
    write_tree(tmp_path / "class", {"submissions.csv": listed, "7/bot.py": "def choose(): ..."})
    (work,) = take_in(tmp_path / "class", tmp_path / "out").submissions
    deadline = assignment_from({"deadline": time}, "a.toml").late.deadline
    assert (work.id, work.handed_in, deadline) == ("7", deadline, datetime(2026, 3, 1, 9, 30, 5))


@given(st.binary(max_size=60))
@example("การบ้านของนักเรียน".encode("cp874"))
def test_any_bytes_become_text(data):
    assert isinstance(decode(data), str)


@given(st.text("a \x1b$B(éŁж課😀"))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode(f"#{text}".encode()) == f"#{text}"


def test_polish_that_also_fits_iso_8859_2_is_read_as_a_spreadsheet_wrote_it():
    names = ["Łukasz Nowak", "Anna Kamińska", "Paweł Dąbrowski", "Michał Wójcik", "Joanna Bąk"]
    text = "id;full_name\n" + "".join(f"1;{name}\n" for name in names)
    assert [name for _, name in records(text.encode("cp1250"))] == names
