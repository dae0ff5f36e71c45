from datetime import timedelta

import pytest
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.courses.models import Course
from diam_arena.site.erasure import expiry
from diam_arena.site.erasure.models import Erasure, Expiry
from tests.site.grades.klass import Klass
from tests.site.world import browser_of

KEEPING, WARNING = "/courses/hw-course/keeping", "will erase itself on"


class Term:
    """A course that is set to erase itself 100 days after its end, on a clock that the test moves."""

    def __init__(self, monkeypatch):
        self.now = timezone.now()
        monkeypatch.setattr(timezone, "now", lambda: self.now)
        monkeypatch.setattr(expiry, "_LONGEST_GAP", timedelta(days=1))
        self.klass = Klass()
        assert self.klass.browser("tina").post(KEEPING, {"days": 100}).status_code == 409
        self.ends_in(0)
        assert self.klass.browser("tina").post(KEEPING, {"days": 100}).status_code == 302

    def ends_in(self, days):
        Course.objects.update(ends_on=self.now.date() + timedelta(days))
        expiry.count_down()

    def run_for(self, days):
        """Keep the server running, and say whether the course is then being erased."""
        for _ in range(days):
            self.now += timedelta(days=1)
            expiry.count_down()
        return Erasure.objects.exists()

    def warns(self, name):
        return WARNING in browser_of(Account.objects.get(username=name)).get("/account").text


@pytest.fixture
def term(site, monkeypatch):
    return Term(monkeypatch)


def test_a_course_erases_itself_after_a_month_s_warning_to_its_teachers(term):
    term.klass.student("ann")
    assert not term.run_for(69) and not term.warns("tina")
    assert not term.run_for(1) and term.warns("tina")
    assert not term.warns("ann")
    assert not term.run_for(30)
    assert term.run_for(1)
    assert Erasure.objects.get().number == term.klass.course.community_id


def test_a_mistyped_end_erases_nothing_until_a_teacher_has_long_been_warned(term):
    Account.objects.create_user("olga", is_organiser=True)
    term.ends_in(-3650)
    assert term.warns("olga") and not term.run_for(60)
    assert term.warns("tina") and not term.run_for(29)
    term.ends_in(10)
    assert not term.warns("tina") and not term.run_for(5)
    term.ends_in(-3650)
    assert term.warns("tina") and not term.run_for(29)
    assert term.run_for(1)


def test_the_days_for_which_the_server_was_down_do_not_count(term):
    term.ends_in(-200)
    assert term.warns("tina") and not term.run_for(29)
    term.now += timedelta(days=365)
    expiry.count_down()
    assert not term.run_for(6)
    assert term.run_for(1)


def test_a_teacher_can_call_it_off(term):
    term.ends_in(-200)
    assert term.warns("tina") and not term.run_for(29)
    assert term.klass.browser("tina").post(KEEPING, {"days": ""}).status_code == 302
    assert not term.warns("tina") and not term.run_for(5)


def test_a_course_that_is_used_after_its_last_day_counts_from_that_use(term):
    term.ends_in(-200)
    assert term.warns("tina") and not term.run_for(29)
    term.klass.student("ann", "code", late=term.now - term.klass.deadline)
    assert not term.run_for(5) and not term.warns("tina")
    assert expiry.kept_until(Expiry.objects.get()) == term.now.date() + timedelta(95)
