from datetime import datetime, timedelta

import pytest

from diam_arena.course.grading.lateness import by_its_own_deadline, lateness_of
from diam_arena.course.rubric.assignment import assignment_from
from diam_arena.submissions import take_in
from tests.support import write

RUNGS = [{"bot": "random", "points": 10, "target": 0.8}]
TABLE = "id,student,handed_in,due\n1,Ann,2030-03-01T17:30:00+09:00,2030-03-01T18:00:00+09:00"


@pytest.mark.parametrize(
    ("deadline", "minutes_late", "is_told"),
    [
        ("2030-03-01T18:00:00", 0, False),
        ("2030-03-01T09:00:00Z", 0, False),
        ("2030-03-02T18:00:00", 0, False),
        ("2030-03-01T17:00:00", 30, True),
        ("2030-03-01T08:00:00Z", 30, True),
    ],
)
def test_the_teacher_is_told_of_work_that_is_late_only_by_another_deadline(
    tmp_path, deadline, minutes_late, is_told
):
    write(tmp_path / "class/submissions.csv", TABLE)
    write(tmp_path / "class/1/bot.py", "from diam_protocol import run\nrun(lambda turn: turn.legal_moves[0])")
    policy = assignment_from({"deadline": datetime.fromisoformat(deadline), "rung": RUNGS}, "test").late
    [ann] = (
        by_its_own_deadline(each, policy)
        for each in take_in(tmp_path / "class", tmp_path / "out").submissions
    )
    assert (lateness_of(ann, policy, []).by or timedelta()) == timedelta(minutes=minutes_late)
    assert ["were shown the deadline" in each.text for each in ann.concerns] == [True] * is_told
