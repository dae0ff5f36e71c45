"""The late policy."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from diam_arena.config import read_table
from diam_arena.course.grading.lateness import lateness_of
from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.course.rubric.overrides import Override
from diam_arena.errors import InputError
from diam_arena.submissions import Submission
from tests.course.fake_grading import FILE, SENT, WINS, worksheet
from tests.course.made_up_class import write_tree
from tests.support import write

POLICY = 'deadline = "2026-03-06 17:00"\n[late]\ngrace = "15min"\nper_day = "10%"\ncap = "50%"\n'
DEADLINE = datetime(2026, 3, 6, 17)
HOUR = timedelta(hours=1)


def policy(tmp_path, text=POLICY):
    return read_assignment(write(tmp_path / "a.toml", text)).late


@pytest.mark.parametrize(
    ("text", "costs"),
    [
        (POLICY, [0, 0, 8, 8, 16, 40]),
        ("[late]\nper_day = 15", [15, 15, 15, 30, 30, 80]),
        ('[late]\nper_day = "25%"\ncap = 30', [20, 20, 20, 30, 30, 30]),
        ('late_penalty = "10%"', [8] * 6),
        ('late_penalty = 5\n[late]\ngrace = "15 minutes"', [0, 0, 5, 5, 5, 5]),
    ],
)
def test_what_lateness_costs_of_80_points(tmp_path, text, costs):
    late, minutes = policy(tmp_path, text), (4, 15, 16, 1455, 1456, 6 * 1440)
    assert [late.charge(timedelta(minutes=each), 80)[0] for each in minutes] == costs


@pytest.mark.parametrize(
    ("facts", "decision", "hours"),
    [
        ({"handed_in": DEADLINE}, {}, None),
        ({"handed_in": DEADLINE + 3 * HOUR}, {}, 3),
        ({"handed_in": DEADLINE + 3 * HOUR, "extended": True}, {}, None),
        ({"handed_in": DEADLINE + 30 * HOUR, "late": True, "late_by": 6 * HOUR}, {}, 6),
        ({"handed_in": DEADLINE - HOUR, "late": True, "late_by": 6 * HOUR}, {}, None),
        ({"handed_in": DEADLINE + 50 * HOUR}, {"extension": "2 days"}, 2),
        ({"handed_in": DEADLINE + 50 * HOUR}, {"extension": "2026-03-08"}, None),
        ({"late": True, "late_by": 5 * HOUR}, {"extension": "2026-03-06 21:00"}, 1),
        ({"late": True}, {"extension": "1 day"}, None),
        ({"late": True}, {"late_by": "1 day 2h"}, 26),
        ({"late": True}, {"late_by": 0}, None),
    ],
)
def test_how_late_work_is(tmp_path, facts, decision, hours):
    overrides = (
        [read_table(Override, {"id": "1", "reason": "Why.", **decision}, "overrides.toml")]
        if decision
        else []
    )
    found = lateness_of(Submission("1", "Ann", Path(), **facts), policy(tmp_path), overrides)
    assert (found.is_late, found.by or None) == (bool(hours), hours and hours * HOUR)


def test_time_zones_count(tmp_path):
    late = policy(tmp_path, "deadline = 2026-03-06T17:00:00+02:00")
    work = Submission("1", "Ann", Path(), handed_in=DEADLINE.replace(tzinfo=UTC))
    assert lateness_of(work, late, []).by == 2 * HOUR


def test_moodles_worksheet_says_how_late(course):
    write_tree(course.folder / "class", {f"Ann_1{FILE}": WINS, f"Bo_2{FILE}": WINS + "#"})
    course.rubric(POLICY)
    assert "No work counts as late" in course.grade(dry_run=True)
    late = [(1, "Ann", f"{SENT} - 4 mins late", ""), (2, "Bo", f"{SENT} - 6 days 2 hours late", "")]
    course.grade(gradebook=worksheet(course, *late))
    assert course.column("points") == {"1": "100", "2": "50"} and not any(course.column("attention").values())
    assert "6 days 2 hours late, which counts as 7 days" in course.column("reason")["2"]


def test_where_the_download_does_not_say_how_late_the_teacher_is_asked(course):
    write_tree(course.folder / "class", {"ann_LATE_101_9001_bot.py": WINS, "bo_102_9002_bot.py": WINS})
    course.rubric(POLICY)
    course.grade()
    assert course.column("points")["101"] == "100" and "how late" in course.column("attention")["101"]
    course.decide('id = "101", late_by = "30h"')
    course.grade()
    assert course.column("points")["101"] == "80" and not any(course.column("attention").values())
    course.rubric('late_penalty = "10%"')
    course.decide()
    course.grade()
    assert course.column("points") == {"101": "90", "102": "100"}


@pytest.mark.parametrize(
    ("zone", "deadline", "handed_in", "hours"),
    [
        ("America/New_York", "2026-03-06 17:00", "2026-03-06T16:30-05:00", 0),
        ("UTC", "2026-03-06 17:00", "2026-03-06T16:30-05:00", 4.5),
        ("America/New_York", "2026-03-06 22:00Z", "2026-03-06T18:00", 1),
        # Summer time starts in between.
        ("America/New_York", "2026-03-07 17:00", "2026-03-08T18:00", 24),
    ],
)
def test_the_assignments_zone_places_every_time_that_names_none(tmp_path, zone, deadline, handed_in, hours):
    late = policy(tmp_path, f'deadline = "{deadline}"\ntime_zone = "{zone}"')
    work = Submission("1", "Ann", Path(), handed_in=datetime.fromisoformat(handed_in))
    assert (lateness_of(work, late, []).by or timedelta()) == hours * HOUR


def test_the_machines_zone_is_never_used(tmp_path):
    work = Submission("1", "Ann", Path(), handed_in=DEADLINE.replace(tzinfo=UTC))
    with pytest.raises(InputError, match="Add a line like time_zone"):
        lateness_of(work, policy(tmp_path), [])
    for wrong in ('"localtime"', '"../passwd"', '"New York"', "5"):
        with pytest.raises(InputError, match="name of a time zone"):
            policy(tmp_path, f"time_zone = {wrong}")
