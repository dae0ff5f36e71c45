"""The one reader of CSV files, and the one way from bytes to text."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from diam_arena.errors import InputError
from diam_arena.files import decode
from diam_arena.sheets import read_sheet, title_key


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


@given(st.binary(max_size=60))
@example("การบ้านของนักเรียน".encode("cp874"))
def test_any_bytes_become_text(data):
    assert isinstance(decode(data), str)


@given(st.text("a \x1b$B(éŁж課😀"))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode(f"#{text}".encode()) == f"#{text}"
