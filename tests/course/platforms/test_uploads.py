"""A teacher's sequences of gradings and uploads, against models of the platforms' importers."""

import json
import random
import re
import zipfile

import pytest

from tests.course.fake_grading import FILE, LOSES, WINS
from tests.course.helpers import text_of
from tests.course.made_up_class import write_tree, zip_of
from tests.course.platforms.models import BOT, MIDTERM, NAMES, Canvas, Moodle
from tests.support import ROOT, table

FILLED, CHANGED = "gradebook-filled.csv", "gradebook-changed.csv"
BEHIND = "was used for an earlier export"


@pytest.fixture(params=[Canvas, Moodle])
def platform(request, tmp_path):
    return request.param(tmp_path)


def hand_in(course, platform, work, late=()):
    """Write class.zip. Work that wins earns 100, and work that loses 30."""
    files = {}
    for key, code in work.items():
        on_canvas = f"{NAMES[key].lower()}{'_LATE' * (key in late)}_{key}_{900 + key}_bot.py"
        files[on_canvas if isinstance(platform, Canvas) else f"{NAMES[key]}_{key}{FILE}"] = f"{code}#{key}"
    write_tree(course.folder, {"class.zip": zip_of(files)})


def grade(course, sheet, **options):
    column = "77" if sheet.name.startswith("canvas") else None
    return course.grade("class.zip", gradebook=sheet, gradebook_column=column, **options)


def grade_and_upload(course, platform, **options):
    said = grade(course, platform.export(), **options)
    assert not platform.upload(course.out / FILLED)
    return said


def asked(course):
    """What `attention` says of the gradebook, for each student that it concerns."""
    return {key: why for key, why in course.column("attention").items() if "keep_grade" in why}


def test_an_upload_to_canvas_undoes_nothing_that_happened_since_the_export(course, tmp_path):
    canvas = Canvas(tmp_path)
    canvas.scores[MIDTERM][1] = 41
    hand_in(course, canvas, {1: WINS, 2: LOSES})
    sheet = canvas.export()
    assert BEHIND not in grade(course, sheet)
    canvas.scores[MIDTERM] |= {1: 45, 2: 20}
    canvas.possible[BOT], canvas.notes[1] = 110, "Spoke to her."
    canvas.edit(3, 60)
    canvas.upload(course.out / FILLED)
    assert canvas.scores == {MIDTERM: {1: 45, 2: 20, 3: None}, BOT: {1: 100, 2: 30, 3: 60}}
    assert (canvas.possible[BOT], canvas.notes[1]) == (110, "Spoke to her.")
    canvas.upload(sheet)
    assert canvas.scores[MIDTERM][1] == 41 and canvas.grades[3] is None, "the model does undo things"


def test_an_upload_to_moodle_leaves_the_teachers_comments(course, tmp_path):
    moodle = Moodle(tmp_path)
    moodle.comments[2] = "See me."
    hand_in(course, moodle, {1: WINS, 2: LOSES})
    grade(course, moodle.export())
    moodle.comments[3] = "Where is it?"
    assert not moodle.upload(course.out / FILLED)
    assert moodle.grades == {1: 100, 2: 30, 3: None}
    assert moodle.comments == {1: "Full marks.", 2: "See me.", 3: "Where is it?"}


def test_a_regrade_replaces_the_arenas_own_grades(course, platform):
    hand_in(course, platform, {1: WINS, 2: LOSES})
    grade_and_upload(course, platform)
    assert not (course.out / CHANGED).exists()
    course.decide('id = "2", extra = 5')
    assert BEHIND not in grade_and_upload(course, platform)
    assert platform.grades == {1: 100, 2: 35, 3: None} and not asked(course)
    assert len(table(course.out / CHANGED)) == 1
    grade(course, platform.export())
    assert not (course.out / CHANGED).exists()


def test_a_teachers_grade_is_asked_about_at_the_first_export_and_settled_either_way(course, platform):
    hand_in(course, platform, {1: WINS, 2: WINS, 3: WINS})
    platform.edit(1, 55)
    platform.edit(2, 62.5)
    said = grade_and_upload(course, platform)
    assert platform.grades == {1: 55, 2: 62.5, 3: 100} and [*asked(course)] == ["1", "2"]
    for text in (said, asked(course)["2"], text_of(course.out / "summary.html")):
        assert "replace_grade = 62.5" in text
    course.decide('id = "1", keep_grade = true', 'id = "2", settled = true')
    grade_and_upload(course, platform, only=["1"])
    assert [*asked(course)] == ["2"] and asked(course)["2"].count("replace_grade") == 1
    course.decide('id = "1", keep_grade = true', 'id = "2", replace_grade = 62.5')
    grade_and_upload(course, platform)
    assert platform.grades == {1: 55, 2: 100, 3: 100} and not asked(course)
    platform.edit(2, 70)
    grade_and_upload(course, platform)
    assert platform.grades[2] == 70 and [*asked(course)] == ["2"], "the decision was about 62.5 alone"
    grade_and_upload(course, platform, overwrite_edits=True)
    assert platform.grades == {1: 55, 2: 100, 3: 100}


def test_a_decision_to_replace_can_be_taken_back(course, platform):
    hand_in(course, platform, {1: WINS, 2: WINS})
    platform.edit(1, 55)
    course.decide('id = "1", replace_grade = 55')
    grade(course, platform.export())
    course.decide()
    grade_and_upload(course, platform)
    assert platform.grades[1] == 55 and [*asked(course)] == ["1"]


def test_canvas_s_zero_for_missing_work_that_then_came(course, tmp_path):
    canvas = Canvas(tmp_path)
    canvas.apply_missing_policy(2, 3)
    hand_in(course, canvas, {1: WINS})
    assert "Canvas's stays: Bo (0.00); Cy (0.00)" in grade_and_upload(course, canvas)
    hand_in(course, canvas, {1: WINS, 2: WINS})
    grade_and_upload(course, canvas)
    assert [*asked(course)] == ["2"] and "given the 0 by itself" in asked(course)["2"]
    guide = (ROOT / "docs/reference/course-platforms.md").read_text("utf-8")
    (course.out / "overrides.toml").write_text(re.findall(r"(?s)```toml\n(.*?)```", guide)[0])
    grade(course, canvas.export())
    canvas.upload(course.out / CHANGED)
    assert canvas.grades == {1: 100, 2: 100, 3: 0} and not asked(course)


def test_an_excused_student_stays_so_unless_named(course, tmp_path):
    canvas = Canvas(tmp_path)
    canvas.edit(1, "EX")
    hand_in(course, canvas, {1: LOSES, 2: WINS})
    grade_and_upload(course, canvas, overwrite_edits=True)
    assert canvas.grades[1] == "EX" and 'replace_grade = "EX"' in asked(course)["1"]
    course.decide('id = "1", replace_grade = "EX"')
    grade_and_upload(course, canvas)
    assert canvas.grades[1] == 30


def test_a_locked_grade_in_moodle_gets_no_feedback_on_points_that_it_lacks(course, tmp_path):
    moodle = Moodle(tmp_path)
    moodle.locked = {1}
    hand_in(course, moodle, {1: WINS, 2: WINS})
    grade_and_upload(course, moodle)
    assert (moodle.grades[1], moodle.comments[1]) == (None, "") and "locked" in asked(course)["1"]
    with zipfile.ZipFile(course.out / "feedback-moodle.zip") as archive:
        assert {name.split("_")[0] for name in archive.namelist()} == {"Bo"}


def test_a_stale_canvas_export_is_named_and_the_changes_alone_undo_nothing(course, tmp_path):
    canvas = Canvas(tmp_path)
    hand_in(course, canvas, {1: LOSES, 2: LOSES, 3: LOSES})
    grade(course, first := canvas.export())
    canvas.upload(course.out / FILLED)
    canvas.edit(1, 85)
    course.decide('id = "2", extra = 5')
    grade(course, first)
    course.decide('id = "2", extra = 5', 'id = "3", extra = 6')
    said = grade(course, first)
    assert BEHIND in said and "Export the gradebook again" in said
    canvas.upload(course.out / CHANGED)
    assert canvas.grades == {1: 85, 2: 35, 3: 36}
    assert BEHIND not in grade_and_upload(course, canvas)
    assert canvas.grades[1] == 85 and [*asked(course)] == ["1"]


def test_a_second_upload_to_moodle_needs_a_new_worksheet_and_the_command_says_so(course, tmp_path):
    moodle = Moodle(tmp_path)
    hand_in(course, moodle, {1: WINS, 2: LOSES})
    grade(course, first := moodle.export())
    moodle.upload(course.out / FILLED)
    course.decide('id = "2", extra = 5')
    said = grade(course, first)
    assert BEHIND in said and "Download the worksheet again" in said
    assert moodle.upload(course.out / FILLED) == [1, 2] and moodle.grades[2] == 30
    assert BEHIND not in grade_and_upload(course, moodle)
    assert moodle.grades[2] == 35 and "Reason 1." in moodle.comments[2]


def test_moodle_s_feedback_goes_after_the_grades_and_needs_the_worksheet(course, tmp_path):
    moodle = Moodle(tmp_path)
    hand_in(course, moodle, {1: WINS, 2: LOSES})
    assert "To get feedback-moodle.zip, add --gradebook" in course.grade("class.zip")
    assert not (course.out / "feedback-moodle.zip").exists()
    assert "after you upload the grades" in grade(course, moodle.export())
    moodle.upload_feedback(course.out / "feedback-moodle.zip")
    assert moodle.upload(course.out / FILLED) == [1, 2]


@pytest.mark.parametrize("cure", ["status", "rubric", "too late"])
def test_lateness_is_charged_once_by_following_the_command(course, tmp_path, cure):
    canvas = Canvas(tmp_path)
    canvas.late_share, canvas.days_late = 0.15, {2: 1}
    hand_in(course, canvas, {1: WINS, 2: WINS}, late=[2])
    course.rubric('late_penalty = "10%"')
    assert "will charge these a second time: bo. " in grade(course, canvas.export())
    if cure == "too late":
        canvas.upload(course.out / FILLED)
        grade(course, canvas.export())
        assert canvas.grades[2] == 75 and "late policy may have taken it down from 90" in asked(course)["2"]
        course.decide('id = "2", replace_grade = 75')
    if cure == "status":
        canvas.days_late = {}
    else:
        course.rubric()
    said = grade_and_upload(course, canvas)
    assert canvas.grades == {1: 100, 2: 90 if cure == "status" else 85, 3: None}
    assert ("second time" in said) == (cure == "status")


@pytest.mark.parametrize("is_fresh", [True, False], ids=["new export", "first export"])
def test_a_removed_partners_uploaded_grade_is_asked_about(course, platform, is_fresh):
    hand_in(course, platform, {1: WINS, 2: LOSES})
    course.decide('id = "1", partner = "3"')
    grade(course, first := platform.export())
    platform.upload(course.out / FILLED)
    assert platform.grades[3] == 100
    course.decide()
    sheet = platform.export() if is_fresh else first
    grade(course, sheet)
    assert [*asked(course)] == ["3"] and "gave them 100, which no longer holds" in asked(course)["3"]
    course.decide('id = "3", keep_grade = true')
    grade(course, sheet)
    assert not asked(course)
    course.decide('id = "3", points = 0')
    grade_and_upload(course, platform)
    assert platform.grades == {1: 100, 2: 30, 3: 0} and not asked(course)


def test_a_decision_on_one_row_does_not_reach_a_partners(course, platform):
    hand_in(course, platform, {1: WINS, 2: LOSES})
    platform.edit(1, 55)
    course.decide('id = "1", partner = "3"', 'id = "1", keep_grade = true')
    grade_and_upload(course, platform)
    assert platform.grades == {1: 55, 2: 30, 3: 100}


def test_one_member_of_a_group_is_settled_alone(course, tmp_path):
    moodle = Moodle(tmp_path)
    moodle.groups = {1: "Reds", 2: "Reds", 3: "Blues"}
    write_tree(course.folder, {"class.zip": zip_of({f"Reds_7{FILE}": WINS, f"Blues_8{FILE}": LOSES})})
    moodle.edit(2, 55)
    grade_and_upload(course, moodle)
    assert moodle.grades == {1: 100, 2: 55, 3: 30} and 'Bo (member = "2")' in asked(course)["7"]
    course.decide('id = "7", member = "2", keep_grade = true', 'id = "7", extra = -1')
    grade_and_upload(course, moodle)
    assert moodle.grades == {1: 99, 2: 55, 3: 30} and not asked(course)


def test_a_total_above_the_maximum_is_uploaded_only_once_it_is_settled(course, tmp_path):
    canvas = Canvas(tmp_path)
    hand_in(course, canvas, {1: WINS, 2: WINS, 3: LOSES})
    course.decide('id = "1", points = 700', 'id = "2", extra = 5, settled = true')
    grade_and_upload(course, canvas)
    assert canvas.grades == {1: None, 2: 105, 3: 30} and "settled = true" in course.column("attention")["1"]


def test_release_2_s_record_says_which_grades_are_the_arenas(course, platform):
    column = BOT if isinstance(platform, Canvas) else "Grade"
    rows = {key: {"grades": grades, "comments": []} for key, grades in (("1", [20.0, 30.0]), ("2", []))}
    write_tree(course.out, {".gradebook-exports.json": json.dumps({column: rows})})
    hand_in(course, platform, {1: WINS, 2: WINS})
    platform.edit(1, 30)
    platform.edit(2, 30)
    grade_and_upload(course, platform)
    assert platform.grades == {1: 100, 2: 30, 3: None} and [*asked(course)] == ["2"]


@pytest.mark.parametrize("seed", range(3))
def test_in_any_sequence_a_grade_is_the_arenas_or_the_teachers_and_asked_about(course, platform, seed):
    generator, theirs = random.Random(seed), {}
    hand_in(course, platform, dict.fromkeys(NAMES, LOSES))
    for _ in range(6):
        student, extra = generator.choice([*NAMES]), generator.randrange(3)
        if generator.random() < 0.5:
            theirs[student] = generator.randrange(50, 99)
            platform.edit(student, theirs[student])
        replaced = {key for key in theirs if generator.random() < 0.3}
        course.decide(
            f'id = "{student}", extra = {extra}',
            *(f'id = "{key}", replace_grade = {theirs[key]}' for key in replaced),
        )
        grade(course, platform.export())
        assert {*map(int, asked(course))} == theirs.keys() - replaced
        if generator.random() < 0.7:
            platform.upload(course.out / FILLED)
            theirs = {key: value for key, value in theirs.items() if key not in replaced}
            assert platform.grades == dict.fromkeys(NAMES, 30) | {student: 30 + extra} | theirs
