"""Slips in a regrade, none of which may give a grade that was not earned."""

import pytest

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.errors import InputError
from tests.course.fake_grading import CRASHES, FILE, LOSES, SENT, WINS, worksheet
from tests.course.helpers import ONE_RUNG, SEED
from tests.course.made_up_class import write_tree, zip_of


@pytest.mark.parametrize("has_record", [True, False], ids=["this release", "grades.csv alone"])
def test_one_student_is_never_graded_on_another_seed_than_the_class(course, has_record):
    write_tree(course.folder / "class", {"ann.py": LOSES, "bo.py": WINS})
    course.grade()
    if not has_record:
        (course.out / ".grades.json").unlink()
    before = course.snapshot()
    course.assignment.write_text(course.assignment.read_text().replace(str(SEED), "5"))
    with pytest.raises(InputError, match="another seed"):
        course.grade(only=["ann"])
    assert course.snapshot() == before
    course.grade()
    course.grade(only=["ann"])


def test_a_retry_reaches_all_who_share_the_bot_and_a_dropped_partner_has_no_page(course):
    write_tree(course.folder / "class", {"ann.py": CRASHES, "bo.py": LOSES})
    course.decide('id = "ann", partner = "cy"')
    course.grade()
    course.machine.habits = {"ann": WINS, "bo": WINS}
    course.grade(only=["cy"], retry=["cy"])
    assert course.column("points") == {"ann": "100", "cy": "100", "bo": "30"}
    course.decide()
    course.grade()
    assert sorted(path.name for path in (course.out / "feedback").iterdir()) == ["ann", "bo"]


@pytest.mark.parametrize("names", [("ann", "bo"), ("ann", "bo", "cy")])
def test_a_toolchain_that_has_gone_holds_a_grade_back_and_costs_no_bonus(course, names):
    write_tree(course.folder / "class", {f"{name}.py": WINS + f"#{name}" for name in names})
    course.rubric(rungs=ONE_RUNG + "[league]\nbonus = 10\naliases = false\n")
    course.grade()
    before = course.column("points")
    course.machine.build_errors = {"bo": MissingToolchainError("It needs cobol.")}
    course.grade()
    assert course.column("points")["bo"] == "" and "toolchain" in course.column("attention")["bo"]
    course.machine.build_errors = {}
    course.grade()
    assert course.column("points") == before


def test_the_first_download_given_again_does_not_undo_a_late_one(course):
    first = {f"Ann_1{FILE}": LOSES, f"Bo_2{FILE}": LOSES + "#"}
    write_tree(course.folder, {"all.zip": zip_of(first), "late.zip": zip_of({f"Ann_1{FILE}": WINS})})
    for download in ("all.zip", "late.zip"):
        course.grade(download, forget=["feedback"])
    assert "all.zip is older" in course.grade("late.zip", "all.zip")
    assert course.column("points") == {"1": "100", "2": "30"} and not any(course.column("attention").values())
    course.grade("all.zip", as_newest=True)
    assert course.column("points") == {"1": "30", "2": "30"}


def test_work_that_only_the_deadline_makes_late_is_put_to_the_teacher(course):
    write_tree(course.folder / "class", {f"Ann_1{FILE}": WINS, f"Bo_2{FILE}": WINS + "#"})
    course.rubric('deadline = "2026-03-06 17:00"\n[late]\nper_day = "10%"\n')
    sheet = worksheet(course, (1, "Ann", SENT, ""), (2, "Bo", f"{SENT} - 3 hours late", ""))
    sheet.write_text(sheet.read_text().replace("Yes,-", 'Yes,"Friday, 6 March 2026, 8:00 PM"'))
    course.grade(gradebook=sheet)
    assert course.column("points") == {"1": "90", "2": "90"}
    assert [key for key, why in course.column("attention").items() if "Moodle does not" in why] == ["1"]
    course.decide('id = "1", extension = "1 day"')
    course.grade(gradebook=sheet)
    assert course.column("points")["1"] == "100" and not any(course.column("attention").values())


def test_a_forgotten_worksheet_takes_no_late_penalty_away(course):
    write_tree(course.folder / "class", {f"Ann_1{FILE}": WINS, f"Bo_2{FILE}": WINS + "#"})
    course.rubric('late_penalty = "20%"')
    course.grade(gradebook=worksheet(course, (1, "Ann", SENT, ""), (2, "Bo", f"{SENT} - 3 hours late", "")))
    course.grade()
    assert course.column("points") == {"1": "100", "2": "80"}
    # Release 2 kept no copy of it.
    (course.out / ".grading.json").unlink()
    before = course.snapshot()
    with pytest.raises(InputError, match=r"Bo \(2\) was late.*--gradebook"):
        course.grade()
    assert course.snapshot() == before
