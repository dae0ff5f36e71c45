"""Marks, overrides, appeals and extensions, when a roster's row joins an account or is taken from one."""

from datetime import timedelta

import pytest

from diam_arena.site.accounts.models import Account
from diam_arena.site.people import records
from diam_arena.site.refusals import Conflict
from tests.course.fake_grading import WINS
from tests.site.forms import agree
from tests.site.grades.conftest import klass, quick_grader  # noqa: F401
from tests.site.grades.klass import REPORT


@pytest.fixture
def graded(klass):  # noqa: F811
    """The row s9 and dee's own record, which has her work, were graded as two students."""
    klass.rubric(more=REPORT)
    members = klass.competition.community.members
    klass.members["s9"] = members.create(roster_id="s9")
    klass.members["dee"] = members.create(account=Account.objects.create_user("dee"))
    klass.upload("dee", WINS)
    klass.grade()
    return klass


def mark(klass, name, points):  # noqa: F811
    klass.grade_of(name).marks.create(item="Report", points=points, maximum=10)


def extend(klass, name, days):  # noqa: F811
    until = klass.deadline + timedelta(days=days)
    klass.coursework.extensions.create(member=klass.members[name], until=until, reason=name)


def claim(klass):  # noqa: F811
    return records.link_account(klass.members["s9"], klass.members["dee"].account)


def test_what_staff_gave_the_row_counts_for_the_student_who_claims_it(graded):
    mark(graded, "s9", 8)
    assert graded.override("s9", extra=-3).status_code == 201
    graded.grade_of("s9").appeals.create(question="Why?")
    extend(graded, "s9", 3)
    extend(graded, "dee", 2)
    dee = claim(graded)
    graded.work()
    assert graded.column()["s9"] == 105
    assert (dee.extensions.get().reason, graded.grade_of("dee").appeals.count()) == ("s9", 1)
    assert not dee.community.members.filter(account=None).exists()


def test_two_marks_for_one_item_are_for_a_teacher_to_settle(graded):
    mark(graded, "s9", 8)
    mark(graded, "dee", 5)
    with pytest.raises(Conflict, match="different marks for Report"):
        claim(graded)
    assert [graded.grade_of(name).marks.get().points for name in ("s9", "dee")] == [8, 5]


def test_a_row_that_has_the_work_brings_its_grade_to_the_new_account(graded):
    ann, new = graded.members["ann"], graded.members["cy"]
    mark(graded, "ann", 8)
    new.roster_id = ""
    new.save()
    form = {"account": "cy", "work": "row"}
    graded.browser("tina").post(f"/courses/hw-course/people/{ann.id}/account", form)
    graded.work()
    assert graded.column()["ann"] == 108


def test_a_row_taken_from_the_wrong_person_takes_its_extension_and_says_what_stays(graded):
    wrong, tina = graded.members["ann"], graded.browser("tina")
    mark(graded, "ann", 8)
    extend(graded, "ann", 3)
    question = tina.post(f"/courses/hw-course/people/{wrong.id}/account", {"work": "account"})
    assert "the mark for Report stays with the account ann" in question.text
    agree(tina, question)
    row = graded.coursework.extensions.get().member
    assert (row.roster_id, row.account, wrong.extensions.count()) == ("ann", None, 0)
