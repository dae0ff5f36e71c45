"""A student's timely work beside their late work, for `grade` and for the site."""

from concurrent.futures import CancelledError
from datetime import UTC, datetime, timedelta

import pytest

from diam_arena.course.hosted import Order, grade_export
from diam_arena.errors import MachineError
from diam_arena.submissions import Fallback, HandedIn, write_download
from tests.course.fake_grading import LOSES, WINS
from tests.course.helpers import feedback, text_of
from tests.support import write

DEADLINE = datetime(2020, 3, 1, 12, tzinfo=UTC)
POLICY = 'deadline = 2020-03-01T12:00:00Z\n[late]\nper_day = "10%"\n'
HOUR = timedelta(hours=1)


def handed_in(course, key, late, timely=None, hours=1, **more):
    def work(name, code):
        return write(course.folder / f"work/{key}/{name}/bot.py", f"{code}# {name}\n")

    earlier = [Fallback(work("timely", timely), DEADLINE - HOUR)] if timely else []
    time = DEADLINE + hours * HOUR
    return HandedIn(key, key.title(), work("late", late), time=time, due=DEADLINE, fallbacks=earlier, **more)


def export(course, *everyone, name="class.zip"):
    course.rubric(POLICY)
    with (course.folder / name).open("wb") as file:
        write_download(file, everyone)
    return course.folder / name


def a_class(course):
    return [
        handed_in(course, "ann", LOSES, WINS),
        handed_in(course, "bob", WINS, LOSES),
        handed_in(course, "cat", WINS, WINS),
        handed_in(course, "dan", WINS, WINS, extension=DEADLINE + 2 * HOUR),
        handed_in(course, "eve", WINS, hours=26, extension=DEADLINE + 3 * HOUR),
        HandedIn("fay", "Fay", None),
    ]


POINTS = {"ann": "100", "bob": "90", "cat": "100", "dan": "100", "eve": "90", "fay": ""}


def test_the_better_after_lateness_counts_and_the_student_is_told_why(course):
    course.grade(export(course, *a_class(course)))
    assert course.column("points") == POINTS
    assert [key for key, late in course.column("late").items() if late] == ["bob", "eve"]
    for key, said in (
        ("cat", "earns 100 points. The work of 2020-03-01 13:00 UTC earns 90 points after lateness."),
        ("bob", "The work of 2020-03-01 13:00 UTC counts."),
        ("eve", "The deadline was moved to 2020-03-01 15:00 UTC."),
    ):
        assert said in course.column("reason")[key]
        assert said in text_of(feedback(course.out, key) / "feedback.html")
    assert not any(text for key, text in course.column("attention").items() if key != "fay")


def test_timely_work_keeps_the_games_that_it_played_alone_and_outlives_its_download(course):
    late = handed_in(course, "ann", LOSES, WINS)
    course.grade(export(course, HandedIn("ann", "Ann", late.fallbacks[0].work, time=late.fallbacks[0].time)))
    course.grade(export(course, late, name="second.zip"))
    assert (course.column("points"), len(course.machine.played)) == ({"ann": "100"}, 2)
    course.grade(export(course, handed_in(course, "bob", WINS), name="third.zip"))
    assert course.column("points") == {"ann": "100", "bob": "90"}
    assert all("ann" not in spec.seats for spec in course.machine.played)


def test_what_the_teacher_says_of_lateness_is_about_the_late_work(course):
    download = export(course, *a_class(course)[:3])
    course.decide('id = "ann", late_by = "9 days"', 'id = "bob", late_penalty = "100%", extra = 1')
    course.grade(download)
    assert course.column("points") == {"ann": "100", "bob": "31", "cat": "100"}


def test_a_replacement_file_stands_for_both_pieces(course):
    download = export(course, *a_class(course)[:1])
    write(course.out / "fixed.py", LOSES)
    course.decide('id = "ann", file = "fixed.py"')
    course.grade(download)
    assert course.column("points") == {"ann": "27"}


def test_no_grade_is_given_while_either_piece_is_pending(course):
    course.machine.errors["# late"] = MachineError("The disk is full.")
    course.grade(export(course, *a_class(course)[:1]))
    assert (course.column("status"), course.column("points")) == ({"ann": "pending"}, {"ann": ""})


def test_the_work_that_counts_plays_in_the_league(course):
    download = export(course, handed_in(course, "ann", LOSES, WINS), handed_in(course, "bob", LOSES, hours=0))
    course.rubric(f"{POLICY}[league]\nbonus = 4\nopenings = 1\n")
    course.grade(download)
    assert course.column("league") == {"ann": "4", "bob": "0"}


def test_the_site_gets_the_same_grades_resumes_and_forgets_who_has_left(course, monkeypatch):
    monkeypatch.setattr("diam_arena.course.hosted.analyse_losses", lambda *_: None)
    machine, everyone = course.machine, a_class(course)
    order = Order(export(course, *everyone), course.assignment, course.folder / "site")

    def stop(noun, done, total):
        if noun == "games" and done == 5:
            raise CancelledError

    with pytest.raises(CancelledError):
        grade_export(order, machine, stop)
    results = grade_export(order, machine, lambda *_: None)
    assert len(machine.played) <= 18 + 1, "Only the game that was under way is played again."
    assert {name for name, _ in machine.entered} == {"random"}
    assert [key for key, detail in results.details.items() if detail.selection.piece] == ["ann", "cat", "dan"]
    assert ("Identical code", ["ann", "cat", "dan"]) in results.copies
    assert "Feedback for Ann" in text_of(results.details["ann"].feedback / "feedback-no-games.html")
    course.grade(order.download)
    assert {row.id: row.reason for row in results.rows} == course.column("reason")
    assert {row.id: f"{row.points:g}" if row.points else "" for row in results.rows} == POINTS

    machine.played.clear()
    export(course, *everyone[1:])
    write(course.folder / "overrides.toml", '[[override]]\nid = "bob"\nextra = 3\nreason = "Neat."\n')
    order = Order(order.download, order.assignment, order.out, only=["bob"])
    assert [(row.id, row.points) for row in grade_export(order, machine, stop).rows] == [("bob", 93)]
    assert not machine.played
    assert not list(order.out.rglob("*ann*"))


def test_late_work_must_lead_by_more_than_the_bonus_that_it_could_lose(course):
    download = export(course, handed_in(course, "ann", WINS, LOSES), handed_in(course, "bob", LOSES, hours=0))
    course.rubric(f"{POLICY.replace('10%', '68%')}[league]\nbonus = 4\nopenings = 1\n")
    course.grade(download)
    assert course.column("late")["ann"] == ""
    assert "leads by less than the league's bonus" in course.column("attention")["ann"]


def test_with_no_terms_late_work_earns_nothing_until_the_teacher_prices_it(course):
    download = export(course, handed_in(course, "ann", WINS, LOSES), handed_in(course, "bob", WINS))
    course.rubric(POLICY.partition("[late]")[0])
    course.decide('id = "bob", extra = 1')
    course.grade(download)
    assert course.column("points") == {"ann": "30", "bob": ""}
    assert all("no terms for late work" in text for text in course.column("attention").values())
    assert "the teacher decides" in text_of(feedback(course.out, "bob") / "feedback.html")
    course.decide('id = "ann", late_penalty = "50%"', 'id = "bob", late_penalty = 0')
    course.grade(download)
    assert course.column("points") == {"ann": "50", "bob": "100"}
