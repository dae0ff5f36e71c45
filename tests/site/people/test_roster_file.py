import pytest

from diam_arena.site.people.roster_file import read_roster
from diam_arena.site.refusals import Refusal

ZOE, BO = ("007", "Zoë Roy", "zoe@x.edu"), ("8", "Bo Li", "bo@x.edu")
BY_ADDRESS = [(email, name, email) for _, name, email in (ZOE, BO)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,name,email\n007\0,Zoë Roy,Zoe@x.edu\n8,Bo Li,bo@x.edu\n8,Bo Li,bo@x.edu", "utf-8-sig"),
        (
            "Class list\r\n\r\nE-Mail;Nachname;Vorname;Matrikelnummer\r\n"
            'zoe@x.edu;Roy;Zoë;="007"\r\nbo@x.edu;Li;Bo;8,0\r\n;;;',
            "cp1252",
        ),
        (
            "Student ID\tFull name\tContact\r007\t Zoë  Roy \tmailto:zoe@x.edu\r8\tBo Li\tbo@x.edu\rTotal: 2",
            "utf-16",
        ),
        (
            "Student,ID,SIS User ID,Login,Mail\nPoints Possible,,,,\n"
            'Zoë Roy,007,1,z,zoe@x.edu\nBo Li,8,2,b,bo@x.edu\n"Student, Test",9,,,',
            "utf-8",
        ),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(text, encoding):
    assert read_roster("class.csv", text.encode(encoding)).people == [ZOE, BO]


@pytest.mark.parametrize(
    "text",
    [
        "Zoë Roy <zoe@x.edu>\nBo Li <bo@x.edu>",
        "Zoë;Roy;zoe@x.edu\nBo;Li;bo@x.edu",
        "Name,Email\nZoë Roy,zoe@x.edu\nBo Li,bo@x.edu",
    ],
)
def test_without_ids_people_go_by_address(text):
    assert read_roster("class.csv", text.encode()).people == BY_ADDRESS


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "No people were found in class.csv"),
        (b"1,Zoe\n2,Bo", "a first row that names its columns"),
        (b"PK\x03\x04", 'class.csv is a workbook or a zip, not a CSV file. Save it as "CSV UTF-8"'),
        (b"id,name\n1,Zoe\n1,Bo", 'Two rows have the id "1": Zoe and Bo'),
        (b"id,name\n1.23E+11,Zoe", "Format that column as text"),
        (b"id,name\n1,Roy, Zoe", "more cells than the header"),
        (b'id,name\n1,"Zoe\n2,Bo', "quotation mark out of place"),
        (b"id\n" + b"".join(b"%d\n" % n for n in range(5001)), "past the limit of 5,000"),
        (b" " * (3 << 20), "limit of 2 MB"),
    ],
    ids=range(9),
)
def test_a_doubtful_roster_is_refused_with_its_cure(data, words):
    with pytest.raises(Refusal) as refusal:
        read_roster("class.csv", data)
    assert words in str(refusal.value)


def test_a_row_with_only_an_id_is_a_person():
    found = read_roster("class.csv", b"SIS Id,Name\n1,Ann\n2,\nab,\nTotal,\n,Bo")
    assert ([each.id for each in found.people], found.skipped) == (["1", "2", "ab"], ["Total", "Bo"])


@pytest.mark.parametrize(
    ("data", "unread", "words"),
    [
        (b"id,name,Contact,Seat,,Empty\n1,Bo,bo@x.edu,A1,late,", ["Seat", "column 5"], ""),
        (b"id,email,email\n1,bo@x.edu,b@y.org", ["email"], ""),
        (b"Nr albumu,name,email\n74,Ewa,e@x.edu", ["Nr albumu"], "no heading that the site knows for ids"),
        (b"74;Ewa;e@x.edu", [], "no heading that the site knows for ids"),
        (b"id,email\n1,bo at x.edu", [], '"bo at x.edu" is no address'),
        ("id,name\n71,Joanna Bšk".encode("cp1250"), [], "class.csv is not in UTF-8"),
    ],
)
def test_what_was_not_read_is_named(data, unread, words):
    found = read_roster("class.csv", data)
    assert (found.unread, len(found.notes)) == (unread, bool(words)) and words in " ".join(found.notes)


def test_a_person_whose_role_is_student_is_not_taken_for_the_header():
    text = b"bo@x.edu,Bo Ray,Teacher\nann@x.edu,Ann Lee,Student\ncy@x.edu,Cy Day,Auditor"
    assert [each.email for each in read_roster("class.csv", text).people] == [
        "bo@x.edu",
        "ann@x.edu",
        "cy@x.edu",
    ]
