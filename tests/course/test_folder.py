"""A grading folder knows its assignment, its downloads, its gradebook and its flags."""

import json
import shutil
import sys

import pytest

from diam_arena.bots.builds.program import is_sealed
from diam_arena.course.kit import open_assignment, write_kit
from diam_arena.course.platforms.gradescope import write_autograder
from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.errors import InputError
from diam_arena.results.store import Store
from tests.course.fake_grading import FILE, LOSES, SENT, WINS, worksheet
from tests.course.helpers import ONE_RUNG, RUNG, SEED
from tests.course.made_up_class import write_tree, zip_of
from tests.support import table, write


def download(course, name, **work):
    write_tree(
        course.folder, {name: zip_of({f"{who}{FILE}": f"{code}# {who}" for who, code in work.items()})}
    )
    return name


def homework(course, name, title, seed, rungs=ONE_RUNG):
    return write(course.folder / name, f'title = "{title}"\nseed = {seed}\n{rungs}')


def settings_of(course):
    with Store.open(course.out) as store:
        return store.run().settings


def as_release_2_left_it(course):
    (course.out / ".grading.json").unlink()
    (course.out / "submissions/.held/downloads.json").unlink()
    index = course.out / "submissions/.held/index.json"
    keys, own = ("upload", "kind", "origin", "folder", "anonymous"), {"has_members": False, "unread": []}
    rows = json.loads(index.read_text())
    index.write_text(json.dumps([{key: row[key] for key in keys} | own for row in rows]))


@pytest.fixture
def hw3(course):
    course.assignment = homework(course, "hw3.toml", "Homework 3", 3)
    course.grade(download(course, "hw3.zip", Ann_1=LOSES, Bo_2=WINS))
    download(course, "hw4.zip", Ann_1=WINS + "# 4\n")
    return course


@pytest.mark.parametrize("is_old", [False, True], ids=["this release", "release 2"])
def test_another_assignment_is_refused_until_it_is_called_the_same(hw3, is_old):
    if is_old:
        as_release_2_left_it(hw3)
    for name, title, seed, zip_name in (
        ("hw4.toml", "Homework 4", 4, "hw4.zip"),
        ("hw4.toml", "Homework 4", 3, "hw4.zip"),
        ("hw4.toml", "Homework 3", 4, "hw3.zip"),
        ("hw3.toml", "Homework 4", 4, "hw3.zip"),
        ("hw3.toml", "Homework 4", 3, "hw4.zip"),
    ):
        before = hw3.snapshot()
        with pytest.raises(InputError, match=r"another assignment.*--same-assignment"):
            hw3.grade(zip_name, assignment=homework(hw3, name, title, seed))
        assert hw3.snapshot() == before
    hw3.grade("hw4.zip", same_assignment=True)
    assert hw3.column("points") == {"1": "100", "2": "100"}


def test_an_edited_rubric_regrades_without_a_game(hw3):
    homework(hw3, "hw3.toml", "Homework three", 3, RUNG.format("random", 20, "50%", 1))
    hw3.grade("hw3.zip")
    assert hw3.column("points") == {"1": "30", "2": "50"} and not hw3.machine.played
    hw3.grade("hw4.zip", assignment=homework(hw3, "copy.toml", "Homework three", 3))
    assert hw3.column("points") == {"1": "100", "2": "100"}


def test_a_forgotten_assignment_is_recalled_or_asked_for(hw3):
    assert "No grade has changed." in hw3.grade("hw3.zip", assignment=None) and not hw3.machine.played
    assert any("As at the last grading: --assignment" in line for line in hw3.told)
    moved = hw3.assignment.rename(hw3.folder / "moved.toml")
    with pytest.raises(InputError, match=r"no longer there.*--assignment"):
        hw3.grade("hw3.zip", assignment=None)
    as_release_2_left_it(hw3)
    with pytest.raises(InputError, match="Name it with --assignment"):
        hw3.grade("hw3.zip", assignment=None)
    assert "No grade has changed." in hw3.grade("hw3.zip", assignment=moved) and not hw3.machine.played


def test_a_class_without_a_seed_gets_one_from_its_work_and_keeps_it(course):
    unseeded = write(course.folder / "plain.toml", ONE_RUNG)
    seeds = []
    for name, code in (("a", WINS), ("b", WINS), ("c", LOSES)):
        course.out = course.folder / name
        course.grade(download(course, "all.zip", Ann_1=code), assignment=unseeded)
        seeds.append(settings_of(course).seed)
    assert seeds[0] == seeds[1] != seeds[2] and 1 not in seeds
    course.grade(download(course, "late.zip", Bo_2=WINS), assignment=unseeded)
    assert settings_of(course).seed == seeds[2] and len(course.machine.played) == 2


def test_an_assignment_that_the_first_command_lacked_can_be_given_for_the_same_work(course):
    course.grade(download(course, "all.zip", Ann_1=WINS), assignment=None)
    with pytest.raises(InputError, match="default rubric, with other work"):
        course.grade(download(course, "other.zip", Ann_1=LOSES))
    course.grade("all.zip")
    assert settings_of(course).seed == SEED


def test_a_download_in_which_all_the_work_is_new_is_another_assignments(course):
    names = [f"Student {n}_{n}" for n in range(5)]
    course.grade(download(course, "hw3.zip", **dict.fromkeys(names, WINS)))
    with pytest.raises(InputError, match="all 5 of the students"):
        course.grade(download(course, "hw4.zip", **dict.fromkeys(names, LOSES)))


def test_one_bot_that_is_handed_in_again_does_not_hide_another_assignment(course):
    work = {f"Student {n}_{n}": WINS for n in range(7)}
    course.grade(download(course, "hw3.zip", **work))
    with pytest.raises(InputError, match="6 of the students"):
        course.grade(download(course, "hw4.zip", **dict.fromkeys(work, LOSES) | {"Student 0_0": WINS}))


def test_another_assignments_gradebook_is_refused_though_the_rubric_is_only_recalled(hw3):
    sheet, before = worksheet(hw3, (1, "Ann", SENT, ""), (2, "Bo", "No submission", "")), hw3.snapshot()
    with pytest.raises(InputError, match=r"work by Bo, but sheet\.csv.*--same-assignment"):
        hw3.grade("hw4.zip", assignment=None, gradebook=sheet)
    assert hw3.snapshot() == before


def test_new_work_for_another_column_of_canvas_is_refused(course):
    write_tree(course.folder, {"a/ann_1_90_bot.py": WINS, "b/ann_1_95_bot.py": LOSES})
    book = write(course.folder / "book.csv", "Student,ID,HW3 (3),HW4 (4)\nAnn,1,,\n")
    course.grade("a", gradebook=book, gradebook_column="3")
    with pytest.raises(InputError, match="went to the column"):
        course.grade("b", gradebook_column="4")
    course.grade("a", gradebook_column="4")


@pytest.mark.parametrize(("deadline", "is_named"), [("2026-04-06", True), ("2026-03-06", False)])
def test_a_file_that_was_reused_for_the_next_assignment_regrades_nobody(course, deadline, is_named):
    course.rubric('title = "Homework 3"\ndeadline = "2026-03-06"')
    course.grade(download(course, "hw3.zip", Ann_1=WINS))
    course.rubric(f'title = "Homework 4"\ndeadline = "{deadline}"')
    with pytest.raises(InputError, match='graded as "Homework 3"'):
        course.grade("hw3.zip", assignment=course.assignment if is_named else None)


def test_work_in_no_known_order_that_lowers_a_grade_is_put_to_the_teacher(hw3):
    for _ in range(2):
        hw3.grade(download(hw3, "other.zip", Ann_1=WINS, Bo_2=LOSES), forget=["feedback"])
        assert hw3.column("points") == {"1": "100", "2": "30"} and not hw3.column("attention")["1"]
        assert "replaced work that earned 100 points" in hw3.column("attention")["2"]
    hw3.grade("other.zip", as_newest=True)
    assert not any(hw3.column("attention").values())


def test_an_interrupted_grading_leaves_no_trace_of_its_download_but_the_games(hw3, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    wrong = download(hw3, "wrong.zip", Bo_2=LOSES, Zed_9=LOSES)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("diam_arena.course.request.analyse_losses", interrupt)
        hw3.grade(wrong, gradebook=worksheet(hw3, (2, "Bo", SENT, "")))
    said = hw3.grade("hw3.zip")
    assert (
        hw3.column("points") == {"1": "30", "2": "100"} and "older" not in said and "gradebook is" not in said
    )
    assert sorted(path.name for path in hw3.out.glob("submissions/[!.]*")) == ["Ann_1", "Bo_2"]
    hw3.grade(wrong)
    assert hw3.column("points")["9"] == "30" and not hw3.machine.played and not (hw3.out / ".undo").exists()


def test_a_copy_of_the_terms_folder_is_graded_with_its_own_assignment(hw3, tmp_path_factory):
    copy = shutil.copytree(hw3.folder, tmp_path_factory.mktemp("terms") / "copy")
    hw3.folder, hw3.out = copy, copy / "out"
    homework(hw3, "hw3.toml", "Homework 3", 3, RUNG.format("random", 20, "50%", 1))
    hw3.grade("hw3.zip", assignment=None)
    assert hw3.column("points") == {"1": "30", "2": "50"}


def test_a_student_builds_as_the_class_will(course):
    write(course.folder / "mine.py", WINS)
    course.grade("mine.py")
    assert is_sealed(settings_of(course))


def test_a_page_that_the_teacher_must_send_is_named_and_bears_the_students_name(hw3):
    hw3.decide('id = "3", points = 40')
    sheet = worksheet(hw3, (1, "Ann", SENT, ""), (2, "Bo", SENT, ""), (3, "Cy Day", "No submission", ""))
    assert "send their pages yourself: Cy Day (3)" in hw3.grade("hw3.zip", gradebook=sheet)
    assert (hw3.out / "feedback/+Cy_Day+3/feedback.html").exists()


def test_gradescope_needs_a_seed_of_the_assignments_own(tmp_path):
    with pytest.raises(InputError, match=r"no seed of its own.*seed = \d{18}"):
        write_autograder(read_assignment(write(tmp_path / "a.toml", ONE_RUNG)), tmp_path)
    assert not (tmp_path / "autograder.zip").exists()


def test_the_teacher_says_whose_work_it_is_where_canvas_does_not(course):
    write_tree(course.folder / "class", {"team_1_2_90_bot.py": WINS, "otters_3_91_bot.py": LOSES})
    course.grade()
    assert "user 1 or of user 2" in course.column("attention")["team_1"]
    people = "Student,ID,Bot (3)\nAnn,1,\nBo,2,\nCy,3,\n"
    with pytest.raises(InputError, match="add --groups"):
        course.grade(gradebook=write(course.folder / "book.csv", people))
    course.decide('id = "team_1", gradebook_id = "9"')
    with pytest.raises(InputError, match="no such row"):
        course.grade(gradebook=course.folder / "book.csv")
    course.decide('id = "team_1", gradebook_id = "2"', 'id = "1", settled = true')
    for options in ({"gradebook": course.folder / "book.csv", "groups": True}, {}):
        course.grade(**options)
        filled = {row["ID"]: row["Bot (3)"] for row in table(course.out / "gradebook-filled.csv")}
        assert filled == {"2": "100.00", "3": "30.00"} and not any(course.column("attention").values())
    course.decide()
    course.grade(gradebook=write(course.folder / "book.csv", people.replace("Ann,1,\n", "")))
    assert course.column("points") == {"3": "30", "2": "100"}, "without Ann, the name has one reading"


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        (
            "7-30 - Ann - Mar 1, 2026 933 PM/bot.py",
            "8-40 - Bo - Mar 9, 2026 933 PM/bot.py",
            'assignment "40"',
        ),
        (f"Ann_1{FILE}", "bo_102_9002_bot.py", "Canvas and Moodle"),
    ],
)
def test_a_download_that_names_another_assignment_or_platform_is_refused(course, first, second, said):
    write_tree(course.folder, {"a.zip": zip_of({first: WINS}), "b.zip": zip_of({second: WINS})})
    course.grade("a.zip")
    with pytest.raises(InputError, match=said):
        course.grade("b.zip")


def test_older_work_in_a_download_never_seen_is_put_to_the_teacher(hw3):
    hw3.grade(download(hw3, "newer.zip", Ann_1=WINS, Bo_2=WINS))
    hw3.grade(download(hw3, "unseen.zip", Ann_1=LOSES, Bo_2=WINS, Cy_3=WINS))
    assert hw3.column("points") == {"1": "100", "2": "100", "3": "100"}
    assert "gone back to it" in hw3.column("attention")["1"]
    hw3.grade("unseen.zip", as_newest=True, forget=["feedback"])
    assert hw3.column("points")["1"] == "30" and not any(hw3.column("attention").values())


def test_a_folder_of_release_2_knows_its_first_download_for_older(hw3):
    hw3.grade("hw4.zip")
    as_release_2_left_it(hw3)
    for _ in range(2):
        assert "hw3.zip is older" in hw3.grade("hw3.zip")
        assert hw3.column("points") == {"1": "100", "2": "100"} and not hw3.machine.played


def test_a_folder_of_release_2_refuses_work_that_it_had_replaced(hw3):
    hw3.grade(download(hw3, "newer.zip", Ann_1=WINS, Bo_2=WINS))
    as_release_2_left_it(hw3)
    for _ in range(2):
        with pytest.raises(InputError, match=r"older than the last.*Ann \(1\)"):
            hw3.grade("hw3.zip")
        assert "No grade has changed." in hw3.grade("newer.zip") and not hw3.machine.played
    hw3.grade("hw3.zip", as_newest=True)
    assert hw3.column("points")["1"] == "30"


def test_a_student_who_was_taken_out_stays_out_until_asked_for(hw3):
    shutil.rmtree(hw3.out / "submissions/Bo_2")
    for _ in range(2):
        assert "were deleted: Bo" in hw3.grade("hw3.zip")
        assert hw3.column("points") == {"1": "30"}
    hw3.grade("hw3.zip", as_newest=True)
    assert [(row["before"], row["after"]) for row in table(hw3.out / "changes.csv")] == [
        ("100", "no row"),
        ("no row", "100"),
    ]
    assert not hw3.machine.played


def test_a_folder_that_was_emptied_for_late_work_loses_nobody(course):
    write_tree(course.folder / "class", {"ann.py": WINS, "bo.py": WINS})
    course.grade()
    shutil.rmtree(course.folder / "class")
    write_tree(course.folder / "class", {"cy.py": LOSES})
    course.grade()
    assert course.column("points") == {"ann": "100", "bo": "100", "cy": "30"}


def test_a_class_with_a_stray_bot_at_its_top_is_asked_about(course):
    write_tree(course.folder / "class", {"bot.py": WINS, "ann/bot.py": WINS, "bo.py": LOSES})
    with pytest.raises(InputError, match=r"move bot\.py out of it.*--entry bot\.py"):
        course.grade()
    assert "Total: 100" in course.grade(entry="bot.py")


def test_an_interrupted_grading_of_one_bot_resumes(course):
    write(course.folder / "mine.py", WINS)
    course.grade("mine.py")
    (course.out / "grades.csv").unlink()
    assert "Total: 100" in course.grade("mine.py") and not course.machine.played


def test_edits_by_hand_are_kept(hw3):
    write(hw3.out / "submissions/Ann_1/bot.py", WINS)
    grades = hw3.out / "grades.csv"
    grades.write_text(edited := grades.read_text().replace("graded,30", "graded,77"))
    assert hw3.grade("hw3.zip").count("had been edited") == 2
    assert (hw3.out / "edited/grades-1.csv").read_text() == edited
    hw3.decide('id = "1", file = "edited/Ann_1-1"')
    assert "had been edited" not in hw3.grade("hw3.zip") and hw3.column("points")["1"] == "100"


def test_the_gradebook_is_kept_and_an_older_one_changes_nothing(course):
    course.rubric('late_penalty = "20%"')
    first = worksheet(course, (1, "Ann", SENT, "")).rename(course.folder / "first.csv")
    course.grade(download(course, "all.zip", Ann_1=LOSES), gradebook=first)
    course.grade(download(course, "late.zip", Ann_1=WINS), forget=["feedback"])
    assert "came after the worksheet" in course.column("attention")["1"]
    course.grade("late.zip", gradebook=worksheet(course, (1, "Ann", f"{SENT} - 3 hours late", "")))
    (course.folder / "sheet.csv").unlink()
    assert "first.csv is older" in course.grade("late.zip", gradebook=first)
    assert course.column("points") == {"1": "80"} and not course.column("attention")["1"]
    course.grade("late.zip", gradebook=first, as_newest=True)
    assert course.column("points") == {"1": "100"}
    course.grade("late.zip", forget=["gradebook"])
    assert "not known whether this is late" in course.column("attention")["1"]
    assert not list(course.out.glob(".gradebook/*"))


def test_flags_are_remembered_until_they_are_forgotten(hw3):
    earlier = write_tree(hw3.folder / "2025", {"zed.py": WINS})
    hw3.grade("hw3.zip", flags={"build_network": True, "build_time": "7s"}, earlier=[earlier])
    hw3.grade("hw3.zip")
    assert (settings_of(hw3).build_network, settings_of(hw3).given["build_time"]) == (True, "7s")
    shutil.rmtree(earlier)
    with pytest.raises(InputError, match="--forget earlier"):
        hw3.grade("hw3.zip")
    with pytest.raises(InputError, match="build-network"):
        hw3.grade("hw3.zip", forget=["network"])
    hw3.grade("hw3.zip", forget=["earlier", "build-network"])
    assert (settings_of(hw3).build_network, settings_of(hw3).given["build_time"]) == (False, "7s")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_grades_and_seeds_are_private_and_what_is_for_students_can_be_copied(hw3):
    folder = hw3.folder / "hw"
    write_kit(open_assignment(folder, []), folder, print)
    assert not any(path.stat().st_mode & 0o077 for path in (hw3.out, folder, folder / "assignment.toml"))
    usual = hw3.assignment.stat().st_mode
    assert (folder / "kit/HANDOUT.md").stat().st_mode == usual
    assert (hw3.out / "feedback/Ann_1/feedback.html").stat().st_mode == usual
    hw3.out.chmod(0o750)
    hw3.grade("hw3.zip")
    assert hw3.out.stat().st_mode & 0o777 == 0o750, "its owner has opened it to the assistants"
    as_release_2_left_it(hw3)
    hw3.grade("hw3.zip")
    assert hw3.out.stat().st_mode & 0o777 == 0o700
