"""The made-up class, from its untouched download to the gradebook."""

import csv
import re
import shutil
import zipfile
from types import SimpleNamespace

import pytest

from tests.course.helpers import RUNG, SEED, feedback, grade, rows, rubric, text_of
from tests.course.made_up_class import CANVAS_COLUMN, MadeUpClass
from tests.support import arena, games, need, need_sandbox, table

pytestmark = pytest.mark.slow
MADE = MadeUpClass()


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    need_sandbox()
    need("make", "cc")
    folder = tmp_path_factory.mktemp("class")
    assignment = rubric(folder, 'title = "<i>Made up</i>"', RUNG.format("greedy", 70, "75%", 1), "2s")
    out, worksheet = folder / "out", MADE.moodle_worksheet(folder, maximum=20)
    done = grade(MADE.moodle_zip(folder), out, assignment, "--gradebook", worksheet)
    return SimpleNamespace(folder=folder, out=out, worksheet=worksheet, assignment=assignment, done=done)


def row_of(graded, case):
    return rows(graded.out)[MADE.student(case).moodle_id]


def test_every_submission_has_one_row_with_the_right_status(graded):
    assert "a Moodle download with 30 submissions" in graded.done.stderr
    assert [row["status"] == "missing" for row in table(graded.out / "grades.csv")] == [False] * 30 + [True]
    for student in MADE.students:
        row = row_of(graded, student.case)
        if student.outcome == "plays" or student.case == "C without a manifest":
            assert (row["status"], row["check"], row["no_forfeits"]) == ("graded", "15", "15"), row
            assert float(row["points"]) == pytest.approx(30 + float(row["vs_greedy"]))
        elif student.outcome in ("crash", "illegal_move", "timeout"):
            assert (row["status"], row["points"]) == ("graded", "0") and student.outcome in row["reason"]
        elif student.outcome in ("no_start", "no_code"):
            assert (row["status"], row["points"]) == (student.outcome, "0"), row
        else:
            assert (row["status"], row["points"]) == (student.outcome.replace("toolchain", "pending"), "")
        assert row["reason"] and bool(row["late"]) == student.late
    assert row_of(graded, "identical")["points"] == row_of(graded, "other identical")["points"]
    assert row_of(graded, "strong")["points"] == "100"
    slow = MADE.student("too slow").moodle_id
    assert [game["reason"] for game in games(graded.out) if slow in game["seats"]] == ["timeout"] * 4


def test_the_grades_open_in_excel_with_no_formula(graded):
    assert (graded.out / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbfid,student,status,points,")
    cells = [cell for row in rows(graded.out).values() for cell in row.values()]
    assert not any(cell.startswith(tuple("=+-@")) or "\n" in cell for cell in cells)


def test_the_worksheet_has_each_grade_and_nothing_else_in_it_changes(graded):
    filled = {row["Identifier"]: row for row in table(graded.out / "gradebook-filled.csv")}
    for before in table(graded.worksheet):
        if points := rows(graded.out)[before["Identifier"].split()[-1]]["points"]:
            after = filled.pop(before["Identifier"])
            assert after["Grade"] == f"{float(points) / 5:.2f}"
            assert after | {"Grade": "", "Feedback comments": ""} == before
    assert not filled and rows(graded.out)[MADE.absent[0].moodle_id]["status"] == "missing"


def test_feedback_shows_the_students_own_fault_and_nothing_of_the_others(graded):
    for student in MADE.students:
        others = [other for other in MADE.students if other.name != student.name]
        names = "|".join(re.escape(other.name) + rf'|["\s>]{other.moodle_id}["\s<]' for other in others)
        for path in feedback(graded.out, student.moodle_id).iterdir():
            assert not re.search(f"{names}|{SEED}|{graded.folder}", path.read_text("utf-8")), path
    for case, said in (
        ("syntax error", "SyntaxError"),
        ("crashes", "ZeroDivisionError"),
        ("imports the arena", "No module named 'diam_arena'"),
        ("missing toolchain", "This is not a 0"),
        ("plain", "<i>Made up</i>"),
    ):
        assert said in text_of(feedback(graded.out, MADE.student(case).moodle_id) / "feedback.html")


def test_moodles_zip_holds_each_page_and_games_that_open_alone(graded, tmp_path):
    with zipfile.ZipFile(graded.out / "feedback-moodle.zip") as archive:
        archive.extractall(tmp_path)
    assert len(list(tmp_path.glob("*_assignsubmission_file_/feedback.html"))) == 30
    game = next(tmp_path.glob(f"*_{MADE.student('illegal move').moodle_id}_*/lost-*.json"))
    assert "a1e" in arena("replay", game).stdout


def test_the_teachers_page_says_what_needs_a_look(graded):
    page = text_of(graded.out / "summary.html")
    looks, copies, faults = re.search(
        "What needs a look(.*?)Identical code(.*)Commonest faults(.*)Everyone", page
    ).groups()
    for case in ("ambiguous", "damaged zip", "missing toolchain", "no code", "late"):
        assert MADE.student(case).name in looks
    cases = ("identical", "other identical", "unchanged starter", "C without a manifest")
    assert set(re.findall(r"\b7\d{3}\b", copies)) == {MADE.student(case).moodle_id for case in cases}
    assert "No module named 'diam_arena' 1" in faults and "played an illegal move 1" in faults
    assert len([*(graded.out / "submissions").glob("[!.]*")]) == 30


def test_the_pages_work_in_a_browser(graded):
    from playwright.sync_api import sync_playwright

    need("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto((graded.out / "summary.html").as_uri())
        assert sum(int(text or 0) for text in page.locator(".histogram .column").all_inner_texts()) == 27
        page.get_by_role("link", name=MADE.student("crashes").name).first.click()
        page.locator("details.game .board").first.wait_for()
        offered = page.locator("details.game").first.inner_text()
        assert "diam-arena debug BOT --game lost-greedy-" in offered and ".json --move-time " in offered
        assert not errors


def test_canvass_download_of_the_same_work_earns_the_same(graded, tmp_path):
    made = MadeUpClass()
    cases = ("late", "renamed by Canvas", "ambiguous")
    made.students = [made.student(case) for case in cases]
    export = made.canvas_gradebook(tmp_path, other_assignments=True)
    flags = ("--gradebook", export, "--gradebook-column", "501")
    grade(made.canvas_zip(tmp_path), tmp_path / "out", graded.assignment, *flags)
    with (tmp_path / "out/gradebook-filled.csv").open(encoding="utf-8-sig", newline="") as file:
        filled = {row["ID"]: row[CANVAS_COLUMN] for row in csv.DictReader(file)}
    for student in made.students:
        points = row_of(graded, student.case)["points"]
        assert filled.get(student.canvas_id, "") == (points and f"{float(points):.2f}")
    assert not (tmp_path / "out/feedback-moodle.zip").exists()
