"""Making a course, its settings, and next year's copy."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from diam_arena.site.accounts.models import Account
from diam_arena.site.courses import private_files, years
from diam_arena.site.courses.hand_ins import hand_ins
from diam_arena.site.courses.models import Course
from tests.site.courses.helpers import coursework, student
from tests.site.world import browser_of, file, notes, program_of, submit, upload

OWN_RUNG = (
    '[[rung]]\nbot = "random"\npoints = 1\ntarget = 1\n[[rung]]\nbot = "own.py"\npoints = 1\ntarget = 1\n'
)


@pytest.fixture
def api(olga):
    program = program_of("olga")
    fields = {"slug": "ai", "title": "AI", "time_zone": "America/New_York"}
    made = program.post("/api/v1/courses", fields, content_type="application/json")
    assert (made.status_code, made.json()) == (201, fields | {"ends_on": None})
    return program


def add(api, slug, text, **more):
    return api.post("/api/v1/courses/ai/assignments", {"slug": slug, **more, **file("a.toml", text.encode())})


@pytest.mark.parametrize(
    ("fields", "status"),
    [({"title": "Other"}, 409), ({"slug": "../x"}, 400), ({"time_zone": "Mars"}, 400), ({"title": " "}, 400)],
)
def test_a_bad_course_is_refused(api, fields, status):
    answer = api.post(
        "/api/v1/courses", {"slug": "ai", "title": "AI"} | fields, content_type="application/json"
    )
    assert (answer.status_code, Course.objects.count()) == (status, 1)


def test_each_assignment_has_its_own_uploads_and_is_hidden_until_it_opens(api):
    assert add(api, "hw1", 'title = "First"').status_code == 201
    assert (
        add(api, "hw2", 'title = "Hidden"', opens_at="2999-01-01T09:00").json()["opens_at"].endswith("-05:00")
    )
    assert [add(api, slug, "title = 'x'").status_code for slug in ("hw1", "main", "A B")] == [409, 409, 400]
    ann, asa = student("ann", slug="hw1"), student("asa", role="assistant", slug="hw1")
    version = upload(ann, slug="hw1")
    assert 'href="/courses/ai/"' in browser_of(ann).get("/").text
    (row,) = browser_of(ann).get("/courses/ai/").context["rows"]
    assert row["hand_in"].version == version
    for page in "/", "/account", "/courses/ai/", "/api/v1/competitions":
        assert "Hidden" not in browser_of(ann).get(page).text
    assert [browser_of(each).get("/c/hw2/kit.zip").status_code for each in (ann, asa)] == [404, 200]
    trial = upload(asa, slug="hw2")
    assert "this is a trial" in browser_of(asa).get("/c/hw2/mine").text and trial.is_trial
    assert [(each.id, each.version) for each in hand_ins(coursework("hw2"))] == [("account:ann", None)]
    assert "/courses/ai/" not in browser_of(Account.objects.create_user("out")).get("/").text


def test_a_new_time_zone_moves_no_deadline(api, olga):
    add(api, "hw1", 'deadline = "2030-10-26 21:30"')
    before, page = coursework("hw1").deadline, "/courses/ai/settings"
    said = notes(
        submit(
            olga, page, page, title="AI", time_zone="Europe/Berlin", ends_on="2031-01-31", admission="roster"
        )
    )
    # In Berlin that is the second time that it is half past two.
    assert "same moment" in said and coursework("hw1").deadline == before == datetime(
        2030, 10, 27, 1, 30, tzinfo=UTC
    )
    assert coursework("hw1").competition.time_zone == "Europe/Berlin"
    assert (
        Course.objects.get().community.actions.last().text.endswith("Europe/Berlin; last day to 2031-01-31")
    )


@pytest.mark.parametrize(
    ("before", "days", "after"),
    [
        ("2030-03-06 17:00", 7, "2030-03-13 17:00-04:00"),
        ("2030-03-03 02:30", 7, "2030-03-10 03:30-04:00"),
        ("2030-10-27 01:30", 7, "2030-11-03 01:30-05:00"),
    ],
)
def test_a_moved_date_keeps_its_time_of_day_or_comes_later(before, days, after):
    zone = ZoneInfo("America/New_York")
    moment = datetime.fromisoformat(before).replace(tzinfo=zone).astimezone(UTC)
    assert years.moved(moment, days, zone) == datetime.fromisoformat(after)


def test_a_copy_has_the_assignments_and_staff_with_new_dates_and_seeds_and_no_students(api, olga):
    add(api, "ai-hw1", f'deadline = "2030-03-06 17:00"\n{OWN_RUNG}', opens_at="2030-03-01T09:00")
    add(api, "mistake", "title = 'x'")
    submit(olga, "/", "/c/mistake/manage/course/remove")
    Course.objects.update(ends_on=date(2030, 6, 1))
    student("ann", slug="ai-hw1")
    private_files.store(
        student("tina", role="teacher", slug="ai-hw1"), coursework("ai-hw1"), "own", "own.py", b"1"
    )
    assert olga.get("/courses/ai/copy").context["form"].initial["starts_on"] == date(2031, 2, 28)
    stays, _ = (student(name, role="assistant", slug="ai-hw1").memberships.get() for name in ("asa", "ben"))
    tina = browser_of(Account.objects.get(username="tina"))
    assert tina.get("/courses/ai/copy").context["form"].initial["staff"] == [
        stays.community.members.get(role="teacher").id
    ]
    submit(
        tina, "/", "/courses/ai/copy", slug="ai31", title="AI 2031", starts_on="2031-03-07", staff=stays.id
    )
    course = Course.objects.get(slug="ai31")
    (new,), old = course.assignments(), coursework("ai-hw1")
    assert (new.competition.slug, course.ends_on) == ("ai31-hw1", date(2031, 6, 7))
    assert new.competition.opens_at == datetime(2031, 3, 7, 14, tzinfo=UTC)
    assert (old.deadline.hour, new.deadline) == (22, datetime(2031, 3, 12, 21, tzinfo=UTC))
    assert new.seed != old.seed and new.competition.seed != old.competition.seed
    assert new.assignment.rungs == old.assignment.rungs and list(new.earlier_years()) == [old]
    assert new.private_files.get().sha256 == old.private_files.get().sha256
    assert {each.name: each.role for each in course.community.members.all()} == {
        "tina": "teacher",
        "asa": "assistant",
    }


def test_the_copy_of_an_assignment_that_was_made_after_its_deadline_does_not_open_at_once(api, olga):
    add(api, "ai-hw1", 'deadline = "2020-03-20 17:00"')
    submit(olga, "/", "/courses/ai/copy", slug="next", title="Next", starts_on="2999-03-01")
    copy = coursework("next-hw1")
    assert (copy.has_opened, copy.competition.opens_at.day, copy.deadline.day) == (False, 1, 15)
