"""Work that comes after feedback has shown the private openings waits for the teacher."""

from tests.course.fake_grading import FILE, LOSES, SENT, WINS, worksheet
from tests.course.made_up_class import write_tree
from tests.support import table


def doubted(course):
    return [key for key, why in course.column("attention").items() if "private openings" in why]


def uploaded(course):
    return [row["Grade"] for row in table(course.out / "gradebook-filled.csv")]


def test_later_work_is_graded_and_held_back_until_it_is_settled(course):
    book = worksheet(course, (1, "Ann", SENT, ""), (2, "Bo", SENT, ""), (3, "Cy", SENT, ""))
    write_tree(course.folder / "class", {f"Ann_1{FILE}": LOSES})
    course.grade(gradebook=book)
    write_tree(course.folder / "class", {f"Bo_2{FILE}": WINS, f"Cy_3{FILE}": WINS + "#"})
    for _ in range(2):
        course.grade()
        assert course.column("points")["2"] == "100" and doubted(course) == ["2", "3"]
        assert uploaded(course) == ["30.00"]
    course.decide('id = "2", settled = true')
    course.grade()
    assert doubted(course) == ["3"] and uploaded(course) == ["30.00", "100.00"]
    for forget in (["feedback"], []):
        course.grade(forget=forget)
        assert not doubted(course) and uploaded(course) == ["30.00", "100.00", "100.00"]


def test_only_work_that_can_have_seen_the_openings_is_doubted(course):
    def hand_in(**times):
        rows = "".join(f"{key},{key},{time}\n" for key, time in times.items())
        files = {f"{key}/bot.py": f"{LOSES}# {key}" for key in times}
        write_tree(course.folder / "class", files | {"submissions.csv": f"id,student,handed_in\n{rows}"})
        course.grade()
        return doubted(course)

    course.rubric('deadline = "2099-01-01"')
    assert hand_in(ann="") == []
    course.rubric('deadline = "2020-01-01"')
    assert hand_in(ann="", bo="") == []
    assert hand_in(ann="", bo="", cy="2020-01-02 09:00", di="2099-01-01 09:00", ed="") == ["di", "ed"]
    course.decide('id = "di", partner = "flo"')
    course.grade()
    assert doubted(course) == ["di", "flo", "ed"]
