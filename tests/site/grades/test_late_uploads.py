"""Without a choice, a late upload never lowers a grade."""

import random
from datetime import timedelta

import pytest
from django.db import transaction

from diam_arena.course.grading.best import best
from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.grading.lateness import lateness_of
from diam_arena.course.grading.scoring import Grade, Item, _finished, headings
from diam_arena.site.courses import extensions
from diam_arena.site.courses.hand_ins import hand_ins
from diam_arena.site.courses.models import Coursework, Score
from diam_arena.site.people import places
from diam_arena.submissions import Submission
from tests.course.fake_grading import LOSES, WINS
from tests.site.grades.klass import RUNG

HOUR = timedelta(hours=1)
TERMS = ['[late]\ngrace = "15min"\nper_day = "10%"\n', "[late]\nper_day = 30\n", ""]


def set_terms(klass, terms):
    Coursework.objects.update(text=f'deadline = "{klass.deadline.isoformat()}"\n{RUNG.format(70)}{terms}')


def move(klass, name, key):
    """Put a student in the entrant with this key, which may be new."""
    entrant, _ = klass.competition.entrants.get_or_create(key=key, defaults={"name": key})
    places.put(klass.members[name], entrant)


def points(coursework):
    """Each student's points by the grader's own rules, if every bot earns its provisional score."""
    rubric, found = coursework.assignment, {}

    def graded(student, version):
        times = {"handed_in": version.uploaded_at, "due": coursework.deadline, "extension": student.deadline}
        work = Submission(student.id, student.name, None, **times)
        examinee = Examinee(work, None, "", lateness_of(work, rubric.late, ()), (), {})
        items = [Item(headings(rubric)[0], version.score.points, "")]
        return _finished(Grade(examinee, "graded", items=items), rubric)

    for each in hand_ins(coursework):
        grades = [graded(each, version) for version in each.candidates]
        found[each.id] = (best(grades, 0).points if grades else None) or 0
    return found


@pytest.mark.parametrize("terms", TERMS)
def test_no_late_upload_lowers_anyone_s_points(klass, terms):
    set_terms(klass, terms)
    klass.competition.entrants.get(key="e-ann").versions.all().delete()
    klass.competition.entrants.get(key="e-bob").versions.all().delete()
    rises = 0
    for seed in range(3):
        chance, now = random.Random(seed), -3 * HOUR
        with transaction.atomic():
            for step in range(14):
                name = chance.choice(klass.students)
                if chance.random() < 0.3:
                    move(klass, name, f"team-{chance.randrange(3)}")
                if chance.random() < 0.15:
                    until = klass.deadline + chance.choice([1, 30]) * HOUR
                    extensions.give(None, klass.coursework, [klass.members[name]], until, "")
                now = (
                    timedelta(minutes=4)
                    if step == 4
                    else now + chance.choice([0.1, 0.5, 9][: step // 2 + 1]) * HOUR
                )
                before = points(klass.coursework)
                status = chance.choice(["active", "active", "active", "waiting", "rejected"])
                version = klass.upload(name, LOSES, late=now, status=status)
                Score.objects.create(
                    version=version, points=chance.randrange(100), maximum=100, passed_check=True
                )
                after = points(klass.coursework)
                if now > timedelta():
                    assert all(after[key] >= before[key] for key in after), (seed, step)
                    rises += after != before
            transaction.set_rollback(True)
    assert rises


def test_the_grader_keeps_timely_work_through_grace_a_second_late_upload_and_a_change_of_team(klass):
    set_terms(klass, TERMS[0])
    klass.upload("ann", f"{LOSES}# in the grace", late=HOUR / 12)
    klass.upload("ann", f"{LOSES}# late", late=5 * HOUR)
    klass.upload("bob", f"{WINS}# late", late=HOUR)
    klass.upload("bob", f"{LOSES}# later", late=2 * HOUR)
    timely = klass.student("dee", f"{WINS}# alone")
    for name in ("cy", "dee"):
        move(klass, name, "pair")
    klass.upload("cy", f"{LOSES}# for both", late=5 * HOUR)
    klass.grade()
    assert klass.column() == {"ann": 100, "bob": 90, "cy": 27, "dee": 100}
    assert klass.grade_of("dee").draft.version == timely
    assert "have since left" in klass.column("attention")["dee"]


def test_with_no_terms_a_later_student_does_no_better_than_an_earlier_one(klass):
    set_terms(klass, "")
    for name in ("bob", "cy"):
        klass.upload(name, f"{WINS}# {name}", late=HOUR)
    klass.grade()
    assert klass.column() == {"ann": 100, "bob": 30, "cy": None}
    assert [key for key, text in klass.column("attention").items() if "no terms" in text] == ["bob", "cy"]
    assert "counts only if staff agree" in klass.browser("cy").get("/c/hw/mine").text
