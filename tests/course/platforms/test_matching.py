"""A grade lands on the right row, or on none."""

import csv
import html
import io
import random
import re
from datetime import datetime, timedelta

import pytest

from diam_arena.course.exports import withheld_feedback
from diam_arena.course.platforms.gradebook.book import read_gradebook
from diam_arena.course.platforms.gradebook.filling import StudentGrade
from diam_arena.course.platforms.gradebook.matching import Answers
from diam_arena.course.platforms.gradebook.platforms import read_status
from diam_arena.course.upgrading import open_folder
from diam_arena.errors import InputError
from diam_arena.submissions import Intake, staged
from tests.course.made_up_class import write_tree, zip_of

SENT = "Submitted for grading"
HEADER = ["Identifier", "Full name", "Status", "Grade", "Maximum grade", "Feedback comments"]
CANVAS = [["Student", "ID", "Section", "Bot (5)"], ["Points Possible", "", "", "100.00"]]


def csv_of(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def uploaded(rows, path):
    """`rows`, with those of the file in their places."""
    key = int(rows[0] == CANVAS[0])
    new = {row[key]: row for row in read(path)}
    return [new.get(str(row[key]), row) for row in rows]


def graded(folder, files, rows, has_groups=False):
    """The submissions, and the filled-in rows. Each one's work is a number, which it gets as its points."""
    write_tree(folder, {"class.zip": zip_of(files), "sheet.csv": csv_of(rows)})
    book = read_gradebook(folder / "sheet.csv", None, Answers(has_groups))
    with staged([folder / "class.zip"], folder / "in", Intake(roster=book.roster)) as stage:
        submissions = book.annotate(stage.download).submissions
        points = {s.id: int(next(s.folder.iterdir()).read_text()) for s in submissions}
    marks = [StudentGrade(s.id, s.student, points[s.id], 100, contested=s.is_contested) for s in submissions]
    (folder / ".gradebook-exports.json").unlink(missing_ok=True)
    book.fill(marks, folder / "out.csv", folder / "changed.csv", overwrite=True)
    return {s.id: s for s in submissions}, uploaded(rows, folder / "out.csv")


def moodle(**points):
    return {f"{name}_assignsubmission_file/bot.py": str(value) for name, value in points.items()}


def worksheet(*people):
    return [HEADER, *([f"Participant {key}", name, status, "", "100.00", ""] for key, name, status in people)]


PEOPLE = [
    "Ann Lee",
    "Ann Lee",
    "Lee Ann",
    "Ann Marie Lee",
    "Bo O'Neil",
    "Bo ONeil",
    "Zoë Roy-Day",
    "李 明",
    "Cy",
]
GROUPS = [
    "A & B",
    "A amp; B",
    "AB",
    "A_B",
    "A B",
    "C++",
    "C#",
    "C",
    "Team 1",
    "Team 2",
    "Team 1.1",
    "Team 11",
]
GROUPS += ['The "Best"', "x<y", "🦦", "🐙", "red", "Red", "Red", "Ann Lee", "Cy", "3", "1/2", "12"]
LANGUAGES = [
    ("Identifier", "Full name", "Status", "Group", "Grade", "Participant ", SENT, "No submission"),
    (
        "ID",
        "Name",
        "Stand",
        "Gruppe",
        "Bewertung",
        "Teilnehmer/in",
        "Zur Bewertung abgegeben",
        "Keine Abgabe",
    ),
    ("Tunniste", "Koko nimi", "Tila", "Ryhmä", "Arviointi", "Osallistuja ", "Lähetetty", "Ei palautusta"),
]


def as_in_moodles_zip(name, is_group):
    name = html.escape(name, quote=False) if is_group else name
    return re.sub(r"""[&<>"`|':\\/]""", "", name.replace("_", " "))


def made_up_moodle_class(generator):
    """Its download, its worksheet, the grade's column, and the points that each row has earned."""
    identifier, full_name, status, group, grade, participant, sent, absent = generator.choice(LANGUAGES)
    size, in_groups, blind = generator.randint(1, 8), generator.random() < 0.6, generator.random() < 0.2
    ids = generator.sample(range(1, 10), size)
    names = [generator.choice(PEOPLE) for _ in ids]
    teams = list(zip(generator.sample(range(1, 10), 4), generator.sample(GROUPS, 4), strict=True))
    owners = [generator.choice(teams) if in_groups else each for each in zip(ids, names, strict=True)]
    handed_in = [owner for owner in dict.fromkeys(owners) if generator.random() < 0.8] or owners[:1]
    if in_groups and sent == "Lähetetty":
        # In an unknown language nothing tells a group that sent nothing from its exact namesake.
        handed_in = [owner for owner in dict.fromkeys(owners) if owner[1] in {name for _, name in handed_in}]
    points = {owner: 10 + at for at, owner in enumerate(handed_in)}
    files = {}
    for (key, name), value in points.items():
        shown = participant.strip() if blind and not in_groups else name
        files[f"{as_in_moodles_zip(shown, in_groups)}_{key}_assignsubmission_file/bot.py"] = str(value)
    columns = [(identifier, [f"{participant}{key}" for key in ids])]
    if not blind:
        columns.append((full_name, names))
        extras = [("Username", [name.lower().replace(" ", ".") for name in names]), ("Nr", ids[::-1])]
        columns += generator.sample(extras, generator.randint(0, 1 if in_groups else 2))
    columns.append((status, [sent if owner in points else absent for owner in owners]))
    columns += [(f"Marker {n + 1}", ["Dr Made-up"] * size) for n in range(generator.randint(0, 3))]
    if in_groups:
        place = generator.randint(2, len(columns))
        columns.insert(place, (group, [name for _, name in owners]))
    columns += [(grade, [""] * size), ("Maximum grade", ["100.00"] * size), ("Open", ["Yes"] * size)]
    rows = [list(row) for row in zip(*([title, *cells] for title, cells in columns), strict=True)]
    return files, rows, len(columns) - 3, [points.get(owner) for owner in owners], False


def made_up_canvas_class(generator):
    size, form = generator.randint(1, 8), generator.choice(["alone", "members", "one for all"])
    ids = generator.sample(range(1, 12), size)
    names = [generator.choice(PEOPLE) for _ in ids]
    teams = generator.sample(["team_1", "team_2", "Team 3", "4", "a_5_b", "Otters", "x_10"], 3)
    owners = list(ids) if form == "alone" else [generator.choice(teams) for _ in ids]
    file = generator.choice(["bot.py", "3_bot.py", "2026_03_bot.py"])
    points = {owner: 10 + at for at, owner in enumerate(dict.fromkeys(owners))}
    files = {}
    for at, (key, name, owner) in enumerate(zip(ids, names, owners, strict=True)):
        if form != "one for all" or owner not in owners[:at]:
            shown = re.sub(r"\W", "", re.sub(r"_(\d+)_", r"\1", owner if form == "one for all" else name))
            late = generator.choice(["", "", "_LATE"])
            files[f"{shown.lower()}{late}_{key}_{9000 + points[owner]}_{file}"] = str(points[owner])
    rows = [*CANVAS, *([name, key, "A", ""] for key, name in zip(ids, names, strict=True))]
    return files, rows, 3, [points[owner] for owner in owners], form == "one for all"


def count_rows(folder, make, classes):
    """How many rows had earned points, and how many of those got them. None may get any others."""
    due = filled = 0
    for seed in range(classes):
        files, rows, column, earned, has_groups = make(random.Random(seed))
        due += sum(points is not None for points in earned)
        try:
            _, after = graded(folder, files, rows, has_groups)
        except InputError:
            continue
        for row, points in zip(after[-len(earned) :], earned, strict=True):
            assert row[column] in ("", points and f"{points:.2f}"), (seed, files, after)
            filled += bool(row[column])
    return due, filled


@pytest.mark.parametrize(("make", "least"), [(made_up_moodle_class, 0.9), (made_up_canvas_class, 0.7)])
def test_no_grade_ever_lands_on_a_wrong_row(tmp_path, make, least):
    due, filled = count_rows(tmp_path, make, 120)
    # Filling in nothing is never wrong. Where Canvas lists one member for all, the others do stay empty.
    assert filled > least * due


def test_an_id_under_another_name_is_left_empty_with_the_reason(tmp_path):
    sheet = worksheet((1, "Ann Lee", SENT), (2, "Bo Roy", SENT), (3, "Cy Day", SENT), (4, "Di Fox", SENT))
    files = moodle(**{"Lee Ann_1": 1, "Cy Day_2": 2, "Otters_3": 3, "Di May Fox_4": 4})
    submissions, rows = graded(tmp_path, files, sheet)
    assert [row[3] for row in rows[1:]] == ["1.00", "", "", "4.00"]
    assert [key for key, each in submissions.items() if each.is_contested] == ["2", "3"]
    assert "but Bo Roy in the gradebook, where Cy Day has the id 3" in submissions["2"].concerns[0].text


def test_groups_get_no_rows_from_a_worksheet_that_has_no_groups(tmp_path):
    with pytest.raises(InputError, match=r"No row .* is Team 1 in the download, but Ann"):
        graded(tmp_path, moodle(**{"Team 1_1": 1}), worksheet((1, "Ann", SENT)))


def in_groups(*people):
    return [[*HEADER, "Group"], *([*worksheet((key, name, SENT))[1], group] for key, name, group in people)]


def test_a_group_called_by_its_own_number_is_not_that_participant(tmp_path):
    sheet = in_groups((1, "Ann", "2"), (2, "Bo", "1"), (3, "Cy", "3"))
    submissions, rows = graded(tmp_path, moodle(**{"1_1": 10, "2_2": 20, "3_3": 30}), sheet)
    assert [row[3] for row in rows[1:]] == ["", "", "30.00"]
    assert "one student's work or a group's" in submissions["1"].concerns[0].text


def test_no_feedback_is_sent_to_a_number_that_a_stranger_has(tmp_path):
    sheet = in_groups((1, "Ann", "Otters"), (2, "Bo", "Owls"), (3, "Cy", "Foxes"))
    submissions = [*graded(tmp_path, moodle(Otters_1=1, Owls_3=2, Foxes_9=3), sheet)[0].values()]
    withheld, (note,) = withheld_feedback(submissions, read_gradebook(tmp_path / "sheet.csv"))
    assert withheld == {"3"} and note.endswith(": Owls.")


@pytest.mark.parametrize(
    ("sent", "grades"),
    [
        (["ann_1", "bo_2", "zed_3"], ["1.00", "2.00", "", ""]),
        (["ann_1", "bo_2", "yu_3", "zed_4"], ["1.00", "2.00", "", ""]),
        (["ann_1", "zed_2", "xi_7", "yu_8"], ["1.00", "", "", ""]),
        (["otters_1", "owls_2", "di_4"], ["", "", "", "3.00"]),
    ],
)
def test_canvas_takes_a_strange_name_for_a_groups_only_when_the_teacher_says_so(tmp_path, sent, grades):
    sheet = [*CANVAS, *([name, key, "A", ""] for key, name in enumerate(("Ann", "Bo", "Cy", "Di"), 1))]
    files = {f"{who}_{9000 + n}_bot.py": str(n) for n, who in enumerate(sent, 1)}
    submissions, rows = graded(tmp_path, files, sheet)
    assert [row[3] for row in rows[2:]] == grades
    assert all(each.is_contested for each in submissions.values() if each.student == "zed")
    if "otters_1" in sent:
        assert "add --groups" in submissions["1"].concerns[0].text
        assert [row[3] for row in graded(tmp_path, files, sheet, True)[1][2:]] == ["1.00", "2.00", "", "3.00"]


def test_one_number_on_two_peoples_work(tmp_path):
    sheet = worksheet((1, "Ann", SENT), (2, "Cy", SENT))
    submissions, rows = graded(tmp_path, moodle(Ann_1=1, Bo_1=2, Cy_2=3), sheet)
    assert [row[3] for row in rows[1:]] == ["", "3.00"]
    assert [each.is_contested for each in submissions.values()] == [True, True, False]


def test_another_platforms_gradebook_is_refused(tmp_path):
    with pytest.raises(InputError, match="from Moodle, but the submissions are from Canvas"):
        graded(tmp_path, {"ann_1_900_bot.py": "1"}, worksheet((1, "Ann", SENT)))


def test_folders_may_be_named_by_a_user_name(tmp_path):
    sheet = [[*HEADER, "Username"], *([*row, row[1].lower()] for row in worksheet((1, "Ann", SENT))[1:])]
    _, rows = graded(tmp_path, {"ann/bot.py": "7", "bo/bot.py": "8"}, sheet)
    assert rows[1][3] == "7.00"


@pytest.mark.parametrize(
    ("cell", "state", "late", "minutes"),
    [
        (SENT, "submitted", False, None),
        (f"{SENT} - 6 days 2 hours late - Graded", "submitted", True, 8760),
        (
            f"{SENT} - 4 mins 30 secs late - Extension granted until: 2 March 2026, 9:30 AM",
            "submitted",
            True,
            4.5,
        ),
        (f"{SENT} -  - Extension granted until: Monday, 2 March 2026, 9:30 AM", "submitted", False, None),
        ("Draft (not submitted) - 1 day late", "draft", True, 1440),
        ("No submission - Assignment is overdue by: 3 days", "none", False, None),
        ("Entwurf (nicht abgegeben) - 2 Stunden 5 Minuten später", "draft", True, 125),
        ("Remis pour évaluation - En retard de 1 jour 1 heure", "submitted", True, 1500),
        (f"{SENT} - 2 fortnights late", "submitted", True, None),
    ],
)
def test_statuses(cell, state, late, minutes):
    status = read_status(cell)
    assert status.is_extended == ("Extension" in cell)
    assert (status.state, status.late, status.late_by) == (
        state,
        late,
        minutes and timedelta(minutes=minutes),
    )


def test_extensions_are_read_also_for_those_who_have_sent_nothing(tmp_path):
    until = "No submission - Extension granted until: Monday, 9 March 2026, 5:00 PM - Not graded"
    sheet = worksheet((1, "Ann", SENT), (2, "Bo", until), (3, "Cy", "Ei palautusta - 9. maaliskuuta 2026"))
    book = read_gradebook(write_tree(tmp_path, {"a.csv": csv_of(sheet)}) / "a.csv")
    assert book.extensions() == {"2": datetime(2026, 3, 9, 17), "3": None}


def test_drafts_and_statuses_that_cannot_be_read_are_concerns(tmp_path):
    statuses = (SENT, "Draft (not submitted)", "Lähetetty - 2 päivää myöhässä", "No submission")
    sheet = worksheet(*((n, f"S{n}", status) for n, status in enumerate(statuses)))
    submissions, rows = graded(tmp_path, moodle(S0_0=1, S1_1=1, S2_2=1, S3_3=1), sheet)
    kinds = [[concern.kind for concern in each.concerns] for each in submissions.values()]
    assert kinds == [[], ["draft"], ["time"], ["time"]]
    assert {row[3] for row in rows[1:]} == {"1.00"}


def export(folder, rows, points, **options):
    write_tree(folder, {"sheet.csv": csv_of(rows)})
    marks = [StudentGrade(str(n), f"S{n}", each, 100, f"Has {each} < 100.") for n, each in enumerate(points)]
    book = read_gradebook(folder / "sheet.csv")
    filled = book.fill(marks, folder / "out.csv", folder / "changed.csv", **options)
    return filled, uploaded(rows, folder / "out.csv")


def cells(rows):
    return [(row[3], row[5]) for row in rows[1:]]


BLANK = worksheet(*((n, f"S{n}", SENT) for n in range(3)))


def test_a_regrade_replaces_what_is_its_own_and_leaves_what_is_the_teachers(tmp_path):
    _, platform = export(tmp_path, BLANK, [10, 20, 30])
    platform[1][5] = "<p>Has 10 < 100.</p>"
    platform[2][3], platform[3][5] = "25,00", "Well done."
    export(tmp_path, BLANK, [40, 40, 40])  # This one is never uploaded.
    filled, rows = export(tmp_path, platform, [50, 60, 70])
    assert cells(rows) == [
        ("50.00", "Has 50 &lt; 100."),
        ("25,00", "Has 20 &lt; 100."),
        ("70.00", "Well done."),
    ]
    assert [*filled.questions] == ["1"] and "Moodle has 25, " in filled.questions["1"][0]
    _, rows = export(tmp_path, platform, [50, 60, 70], overwrite=True)
    assert cells(rows)[1] == ("60.00", "Has 60 &lt; 100.")


def test_a_grade_that_the_teacher_put_back_is_theirs(tmp_path):
    _, first = export(tmp_path, BLANK, [10, 10, 10])
    _, second = export(tmp_path, first, [20, 20, 20])
    export(tmp_path, second, [20, 20, 20])
    assert len(export(tmp_path, first, [20, 20, 20])[0].questions) == 3


def test_the_same_worksheet_gives_the_same_copy_again(tmp_path):
    sheet = [BLANK[0], [*BLANK[1][:3], "5", *BLANK[1][4:]], *BLANK[2:]]
    first, rows = export(tmp_path, sheet, [1, 2, 3])
    again, same = export(tmp_path, sheet, [1, 2, 3])
    assert (rows, first.questions, first.changed) == (same, again.questions, again.changed)


def upgrade(folder, filled):
    write_tree(folder, {"gradebook-filled.csv": csv_of(filled)})
    open_folder(folder, None).save_upgrade(folder)


def test_release_1s_filled_copy_says_what_it_exported(tmp_path):
    old = [list(row) for row in BLANK]
    for row, comment in zip(old[1:], ("Full marks.", "Full marks.", "Mine."), strict=True):
        row[3], row[5] = "100.00", comment
    upgrade(tmp_path, old)
    old[2][3] = "90.00"
    _, rows = export(tmp_path, old, [1, 2, 3])
    assert cells(rows) == [("1.00", "Has 1 &lt; 100."), ("90.00", "Full marks."), ("3.00", "Mine.")]


def test_the_zeros_in_release_1s_copy_may_be_canvas_s_own(tmp_path):
    old = [*CANVAS, ["S0", 0, "A", "0.00"], ["S1", 1, "A", "30.00"]]
    upgrade(tmp_path, old)
    filled, rows = export(tmp_path, old, [1, 2])
    assert [row[3] for row in rows[2:]] == ["0.00", "2.00"] and [*filled.questions] == ["0"]


def test_a_grade_that_goes_back_to_what_an_old_export_shows_is_still_a_change(tmp_path):
    _, first = export(tmp_path, BLANK, [10, 10, 10])
    export(tmp_path, first, [20, 10, 10])
    assert export(tmp_path, first, [10, 10, 10])[0].changed == 1


@pytest.mark.parametrize("text", ["[", "[1]", '{"Grade": {"0": {"grades": "x"}}}'])
def test_a_damaged_record_is_named(tmp_path, text):
    write_tree(tmp_path, {".gradebook-exports.json": text})
    with pytest.raises(InputError, match="is damaged"):
        export(tmp_path, BLANK, [1])


LISTED = [
    [*HEADER, "ID number", "Email address"],
    ["Participant 1", "Ann Lee", SENT, "", "100.00", "", "2", "one@example.edu"],
    ["Participant 2", "Ann Lee", SENT, "", "100.00", "", "501", "two@example.edu"],
    ["Participant 3", "Bo Roy", SENT, "", "100.00", "", "1", "bo@example.edu"],
]


@pytest.mark.parametrize(
    ("row", "filled"),
    [
        ("501,Ann Lee,", 2),
        ("Participant 1,Ann Lee,", 1),
        ("1,Bo Roy,", 3),
        ("2,Ann Lee,ONE@example.edu", 1),
        ("999,A. Lee,two@example.edu", 2),
        ("2,Ann Lee,", None),
        ("501,Cy Fox,", None),
        ("account:bo@example.edu,Bo Roy,", None),
    ],
)
def test_a_roster_s_id_or_address_finds_its_row_or_none(tmp_path, row, filled):
    sheet = [*LISTED, ["Participant 4", "Di", SENT, "", "100.00", "", "", ""]]
    table = f"id,student,email,folder,attention\n{row},work,Look.\n4,Di,,other"
    found, rows = graded(
        tmp_path, {"submissions.csv": table, "work/bot.py": "70", "other/bot.py": "5"}, sheet
    )
    assert [at for at, each in enumerate(rows) if each[3].startswith("70")] == ([filled] if filled else [])
    assert len(concerns := found[row.partition(",")[0]].concerns) == (1 if filled else 2)
    assert concerns[0].text == "Look."


def test_a_roster_s_names_are_never_taken_for_canvas_groups(tmp_path):
    sheet = [*CANVAS, *([name, key, "A", ""] for key, name in enumerate(["Ann", "Bo", "Cy"], 1))]
    files = {"submissions.csv": "id,student\n1,Ann\n2,Di", "1/bot.py": "70", "2/bot.py": "5"}
    assert [row[3] for row in graded(tmp_path, files, sheet)[1][3:]] == ["", ""]


def test_moodle_s_statuses_say_nothing_of_work_that_was_handed_in_elsewhere(tmp_path):
    overdue = "No submission - Assignment is overdue by: 2 days"
    extended = "No submission - Extension granted until: Monday, 9 March 2026, 5:00 PM"
    table = "id,student,handed_in\n1,Ann,2026-03-01 09:30\n2,Bo,2026-03-01 09:30"
    files = {"submissions.csv": table, "1/bot.py": "70", "2/bot.py": "5"}
    ann, bo = graded(tmp_path, files, worksheet((1, "Ann", overdue), (2, "Bo", extended)))[0].values()
    assert (ann.late, ann.concerns, bo.extended) == (False, (), False)
    assert ["extension" in each.text for each in bo.concerns] == [True]
