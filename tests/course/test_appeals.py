"""Overrides, marks and regrades, on made-up games."""

import re
import zipfile

import pytest

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.errors import InputError
from diam_arena.results.store import Store
from diam_arena.system.folders import locked
from tests.course.fake_grading import CRASHES, FILE, LOSES, NEEDS_NUMPY, SENT, WINS, worksheet
from tests.course.helpers import ONE_RUNG, RUNG, feedback, rows, text_of
from tests.course.made_up_class import write_tree, zip_of
from tests.support import games, table, write


def filled(course, name="gradebook-filled.csv"):
    return {row["Identifier"].split()[-1]: row["Grade"] for row in table(course.out / name)}


def test_each_override_is_shown_with_its_reason_and_every_row_adds_up(course):
    two = {"di/alphabeta.py": WINS, "di/minimax.py": LOSES}
    others = {"ed/hw.zip": b"PK", "flo/report.pdf": b"%PDF", "gus/bot.py": NEEDS_NUMPY}
    write_tree(course.folder / "class", {f"{n}/bot.py": WINS for n in ("ann", "bo", "cy")} | two | others)
    course.grade()
    assert [key for key, why in course.column("attention").items() if why] == ["di", "ed", "flo", "gus"]
    write(course.out / "appeals/gus.py", WINS)
    course.decide(
        'id = "ann", late_penalty = "100%"',
        'id = "bo", points = 42.5',
        'id = "cy", extra = -120',
        'id = "di", entry = "alphabeta.py"',
        'id = "ed", extra = 40',
        'id = "flo", settled = true',
        'id = "gus", file = "appeals/gus.py"',
        'id = "nobody", extra = 1',
    )
    decisions = (course.out / "overrides.toml").read_bytes()
    assert "no submission has: nobody" in course.grade()
    assert [*course.column("points").values()] == ["0", "42.5", "0", "100", "40", "0", "100"]
    for row in rows(course.out).values():
        parts = (row[name] or 0 for name in ("check", "no_forfeits", "vs_random", "adjustments"))
        assert sum(map(float, parts)) == float(row["points"])
    summary = text_of(course.out / "summary.html")
    assert "Need a look 0" in summary and "Total set to 42.5 (-57.5): Reason 2." in summary
    for at, key in enumerate(rows(course.out), 1):
        said = (summary.partition("Everyone")[2], rows(course.out)[key]["reason"])
        assert all(f"Reason {at}." in each for each in said)
        assert f"Reason {at}." in text_of(feedback(course.out, key) / "feedback.html")
    assert (course.out / "overrides.toml").read_bytes() == decisions


def test_an_override_for_a_pending_student_is_told_to_wait_or_sets_the_grade(course):
    write_tree(course.folder / "class", {"ann.py": WINS, "bo.py": WINS})
    course.machine.build_errors = dict.fromkeys(("ann", "bo"), MissingToolchainError("It needs cobol."))
    course.decide('id = "ann", extra = 5', 'id = "bo", points = 80')
    assert "Your override counts once there is a grade" in course.grade()
    assert course.column("points") == {"ann": "", "bo": "80"} and not course.column("attention")["bo"]
    assert "Extra marks of +5, once graded: Reason 1." in course.column("reason")["ann"]
    course.machine.build_errors = {}
    course.grade()
    assert course.column("points") == {"ann": "105", "bo": "80"}


def test_one_member_and_a_partner_reach_their_own_rows_though_the_numbers_overlap(course):
    write_tree(course.folder / "class", {f"Reds_1{FILE}": WINS, f"Blues_4{FILE}": LOSES})
    people = [(1, "Ann", SENT, "Blues"), (2, "Bo", SENT, "Reds"), (3, "Cy", SENT, "Reds")]
    sheet = worksheet(course, *people, (4, "Di", "No submission", "Greens"))
    course.decide('id = "1", member = "3", extra = -20', 'id = "1", partner = "4"')
    course.grade(gradebook=sheet)
    assert filled(course) == {"1": "30.00", "2": "100.00", "3": "80.00", "4": "100.00"}
    assert course.column("points") == {"4": "30", "1": "100", "1/3": "80", "1/4": "100"}
    assert len(course.machine.played) == 4
    with zipfile.ZipFile(course.out / "feedback-moodle.zip") as archive:
        assert not archive.namelist(), "each group's number is also a stranger's"
    pages = {path.parent.name: text_of(path) for path in course.out.glob("feedback/*/feedback.html")}
    assert [re.search(r"Feedback for (\w+)", p)[1] for p in pages.values() if "Reason 1." in p] == ["Cy"]
    course.decide('id = "1", partner = "4"')
    course.grade(gradebook=sheet)
    assert filled(course, "gradebook-changed.csv") == {"3": "100.00"}
    for wrong, said in (
        ('member = "1", extra = 1', "does not have 1 as a member of Reds .*Bo is 2"),
        ('partner = "1"', "has handed in work too"),
        ('partner = "9"', "no row for the partner 9"),
    ):
        course.decide(f'id = "1", {wrong}')
        with pytest.raises(InputError, match=said):
            course.grade(gradebook=sheet)


def test_marks_come_from_a_file_and_a_missing_one_is_no_zero(course):
    write_tree(course.folder / "class", {"ann.py": WINS, "bo.py": WINS, "cy.py": NEEDS_NUMPY})
    course.rubric(rungs=ONE_RUNG + '[[item]]\nname = "report"\npoints = 20\nfile = "report.csv"\n')
    write(course.folder / "report.csv", "ID;Points;Comment\nann;17,5;Clear.\nbo;;\ncy;20;\nzed;1;\n")
    assert "Marks for report are given for ids that no submission has: zed" in course.grade()
    assert course.column("points") == {"ann": "117.5", "bo": "", "cy": "20"}
    assert "Marked 17.5 of 20 for report. Clear." in course.column("reason")["ann"]
    attention = course.column("attention")
    assert "no mark for report" in attention["bo"] and "0 points for the bot" in attention["cy"]
    for text, said in (
        ("id,points\nann,21", "line 2: 21 is more than the 20"),
        ("id,points\nann,1\nann,2", "ann a second time"),
        ("id,points\nann,17,5", "more cells"),
        ("id,points\nann,good", "a number of points"),
        ("name,mark\nann,1", "must name the columns"),
    ):
        write(course.folder / "report.csv", text)
        with pytest.raises(InputError, match=said):
            course.grade()


def test_grading_again_changes_nothing_until_a_retry_is_asked_for(course):
    write_tree(course.folder / "class", {"ann.py": CRASHES, "bo.py": LOSES})
    course.grade()
    before = rows(course.out)
    course.machine.habits = {"ann": WINS, "bo": WINS}
    assert "No grade has changed." in course.grade() and rows(course.out) == before
    assert course.machine.built == ["random"] and not (course.out / "changes.csv").exists()
    said = course.grade(retry=["ann"])
    assert 'ann (ann): 15 -> 100. Played again. "Plays without forfeits" went from 0 to 15.' in said
    assert course.machine.checked == ["ann"] and rows(course.out)["bo"] == before["bo"]
    course.machine.habits = {}
    assert "No grade has changed." in course.grade() and not course.machine.played
    with Store.open(course.out) as store:
        assert (len(games(course.out)), store.value("SELECT count(*) FROM games")) == (4, 6)


def test_only_keeps_everyone_elses_rows_pages_and_games(course):
    write_tree(course.folder / "class", {"ann.py": LOSES, "bo.py": LOSES, "cy.py": NEEDS_NUMPY})
    course.grade()
    before, page = rows(course.out), (feedback(course.out, "bo") / "feedback.html").read_bytes()
    write_tree(course.folder / "class", {"ann.py": WINS, "di.py": WINS})
    course.decide('id = "bo", extra = 9')
    assert "these have no grade yet: di" in course.grade(only=["ann"], forget=["feedback"])
    assert rows(course.out) == before | {"ann": rows(course.out)["ann"]}
    assert course.column("points")["ann"] == "100" and course.machine.checked == ["ann"]
    assert (feedback(course.out, "bo") / "feedback.html").read_bytes() == page
    assert len(games(course.out)) == 4 and "Need a look 1" in text_of(course.out / "summary.html")
    course.grade()
    log = [(row["id"], row["before"], row["after"]) for row in table(course.out / "changes.csv")]
    assert log == [("ann", "30", "100"), ("bo", "30", "39"), ("di", "no row", "100")]
    assert [row["id"] for row in table(course.out / "grades-changed.csv")] == ["bo", "di"]


def test_a_late_download_adds_a_row_and_an_edit_on_the_platform_is_left(course):
    first = {f"Ann_1{FILE}": LOSES, f"Bo_2{FILE}": LOSES + "#"}
    write_tree(course.folder, {"all.zip": zip_of(first), "late.zip": zip_of({f"Cy_3{FILE}": WINS})})
    ann, bo, cy = ((at, name, SENT, "") for at, name in enumerate(("Ann", "Bo", "Cy"), 1))
    course.grade("all.zip", gradebook=worksheet(course, ann, bo, cy))
    sheet = worksheet(course, (*ann, "30.00"), (*bo, "55.00"), cy)
    assert "--overwrite-edits" in course.grade("late.zip", gradebook=sheet, forget=["feedback"])
    assert filled(course) == {"1": "30.00", "3": "100.00"} and len(rows(course.out)) == 3
    assert filled(course, "gradebook-changed.csv") == {"3": "100.00"}
    course.grade("all.zip", "late.zip", gradebook=sheet, overwrite_edits=True)
    assert filled(course)["2"] == "30.00"


def test_a_refused_command_writes_nothing(course):
    write_tree(course.folder, {"class/ann.py": WINS, "class/bo.py": WINS, "boss.py": NEEDS_NUMPY})
    course.grade()
    write_tree(course.folder, {"class/ann.py": LOSES, "class/cy.py": WINS})
    before = course.snapshot()
    for rungs, options, said in (
        (ONE_RUNG, {"only": ["an"]}, '--only "an": no submission has this id. ann is ann.'),
        (ONE_RUNG, {"retry": ["zed"]}, '--retry "zed": no submission'),
        (RUNG.format("greedy", 70, "50%", 1), {"only": ["ann"]}, "Leave out --only"),
        (RUNG.format("boss.py", 70, "50%", 1), {}, "The rung boss fails its check"),
        (ONE_RUNG + '[[item]]\nname = "r"\npoints = 1\nfile = "no.csv"', {}, "does not exist"),
    ):
        course.rubric(rungs=rungs)
        with pytest.raises(InputError, match=said):
            course.grade(**options)
        assert course.snapshot() == before
    course.rubric()
    with locked(course.out / ".lock", wait=False), pytest.raises(InputError, match="is using"):
        course.grade()
    with pytest.raises(InputError, match="single bot"):
        course.grade("class/ann.py")
    assert course.snapshot() == before


def test_marks_from_a_spreadsheet_get_a_full_stop_and_a_hint_on_lost_zeros(course):
    course.rubric(rungs=ONE_RUNG + '[[item]]\nname = "report"\npoints = 20\nfile = "report.csv"\n')
    marks = "id;points;comment\n71;10;\nbo;0;None came\n"
    write_tree(course.folder, {"class/0071.py": WINS, "class/bo.py": LOSES, "report.csv": marks})
    assert "71 may be 0071." in course.grade() and course.column("points")["0071"] == ""
    assert "None came." in course.column("reason")["bo"]
