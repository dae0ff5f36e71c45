"""Released grades on their way to a platform's gradebook."""

import threading
import time
from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.http import http_date

from diam_arena.site.courses import years
from diam_arena.site.erasure.asking import ask_for
from diam_arena.site.erasure.rules import losses
from diam_arena.site.erasure.work import erase_all
from diam_arena.site.grades import releasing
from diam_arena.site.grades.models import Grading
from diam_arena.site.lti import fates, jobs
from diam_arena.site.lti.columns import columns_of, note_listed
from diam_arena.site.lti.deliveries import MOST_REFUSALS, note_changes
from diam_arena.site.lti.delivery_models import Delivery, SendingState
from diam_arena.site.lti.sending import send_waiting
from diam_arena.site.runner.loop import Loop
from diam_arena.site.runner.troubles import Troubles
from tests.course.fake_grading import WINS
from tests.site.grades.conftest import klass, quick_grader  # noqa: F401
from tests.site.grades.klass import Klass
from tests.site.lti.gradebook import Gradebook, Server
from tests.site.lti.signing import key_set
from tests.support import wait_until

BOTH = pytest.mark.parametrize("school", ["canvas", "moodle"], indirect=True)


class School:
    """A linked class, in which ann's draft is 80 of 100, bob's is 0, and cy's has no points."""

    def __init__(self, platform, made=None):
        self.platform, self.klass = platform, made or Klass()
        self.link, self.coursework = platform.link(self.klass.course), self.klass.coursework
        self.link.assignments.create(
            coursework=self.coursework, resource_link_id="r", line_item_url=platform.column()
        )
        if not made:
            self.snapshot = self.coursework.snapshots.create()
            Grading.objects.create(coursework=self.coursework, snapshot=self.snapshot)
            for name, points in ("ann", 80), ("bob", 0), ("cy", None):
                self.klass.student(name)
                self.draft(name, points)
        for name in self.klass.students:
            platform.enrol(name)
            self.tie(name)

    def tie(self, name):
        self.link.people.create(subject=name, member=self.klass.members[name])

    def draft(self, name, points, maximum=100):
        member, status = self.klass.members[name], "undecided" if points is None else "graded"
        outcome = member.outcomes.create(
            snapshot=self.snapshot, status=status, points=points, maximum=maximum
        )
        self.coursework.grades.update_or_create(member=member, defaults={"draft": outcome})

    def release(self, **points):
        for name, each in points.items():
            self.draft(name, each)
        releasing.release(self.klass.members["tina"].account, self.coursework)

    def withdraw(self):
        releasing.withdraw(self.klass.members["tina"].account, self.coursework)

    def send(self):
        send_waiting(self.link)
        return self.platform.shown()

    def fate(self, name):
        return fates.fate_of(fates.report_on(self.coursework), self.klass.members[name])

    def again(self, name=None):
        form = {"member": self.klass.members[name].key} if name else {}
        assert "will send" in self.klass.press("tina", "send", **form).text


@pytest.fixture
def platform(site, configure, request):
    with Gradebook() as made:
        configure(lti=(made.platform,))
        yield made


@pytest.fixture
def school(platform, request):
    platform.kind = getattr(request, "param", "canvas")
    yield School(platform)
    assert not platform.was_locked


@pytest.fixture
def wait(monkeypatch):
    """Moves the site's clock by some seconds."""

    def move(seconds):
        before = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: before() + timedelta(seconds=seconds))

    return move


@BOTH
def test_the_gradebook_follows_what_students_see(school):
    assert school.send() == {}
    assert not school.platform.asked
    school.release()
    assert school.fate("ann").word == "on its way"
    assert school.send() == {"ann": 80, "bob": 0}
    assert [school.fate(name).word for name in ("ann", "cy")] == ["arrived", "not sent"]
    school.draft("ann", 90)
    school.platform.asked.clear()
    assert school.send() == {"ann": 80, "bob": 0}
    assert not school.platform.asked
    school.release(bob=None)
    assert school.send() == {"ann": 90}
    school.withdraw()
    assert school.send() == {}
    assert school.fate("ann").word == "taken back"
    school.release()
    assert school.send() == {"ann": 90}
    assert "cy" not in {each["userId"] for each in school.platform.scores}


def test_a_real_grading_is_charged_for_lateness_once_and_an_override_follows(platform, klass):  # noqa: F811
    klass.student("di", WINS, late=timedelta(hours=2))
    school = School(platform, klass)
    # The date there is even earlier than the site's.
    platform.due_at = klass.deadline - timedelta(days=1)
    klass.grade()
    klass.release()
    assert school.send() == {"ann": 100, "bob": 30, "di": 90}
    [late] = (each for each in platform.scores if each["userId"] == "di")
    assert late["submission"]["submittedAt"] == klass.deadline.isoformat(timespec="milliseconds")
    klass.override("bob", points=55)
    klass.work()
    assert school.send()["bob"] == 55


@BOTH
def test_a_clock_that_goes_back_neither_loses_a_grade_nor_lets_an_old_one_win(school, wait):
    school.release()
    school.send()
    [old] = (each for each in school.platform.scores if each["userId"] == "ann")
    school.release(ann=85)
    school.platform.fail("/scores", 503, b"")
    school.send()
    wait(-3600)
    school.release(ann=70)
    assert school.send()["ann"] == 70
    assert school.platform.score(1, old)[0] != 200


@BOTH
def test_a_late_try_leaves_a_newer_grade_there_until_the_teacher_says(school, wait):
    school.release(bob=None)
    school.platform.fail("/scores", 503, b"")
    school.send()
    wait(600)
    school.platform.stamps[1, "ann"], school.platform.cells[1, "ann"] = timezone.now(), 99
    wait(600)
    assert school.send()["ann"] == 99
    assert "a newer one" in school.fate("ann").why
    school.again()
    assert school.send()["ann"] == 99
    school.again("ann")
    assert school.send()["ann"] == 80


@BOTH
def test_a_grade_whose_answer_was_lost_is_sent_again(school, wait):
    school.release(bob=None)
    true_score = school.platform.score
    school.platform.score = lambda *given: true_score(*given) and (504, b"")
    school.send()
    school.platform.score = true_score
    wait(20)
    school.send()
    assert school.fate("ann").word == "arrived"


@pytest.mark.parametrize(
    ("end", "answer", "pause"),
    [
        ("/scores", (502, b""), 15),
        ("/scores", (403, b"403 Forbidden (Rate Limit Exceeded)"), 15),
        ("/scores", (429, b"", {"Retry-After": "120"}), 120),
        ("/token", (503, b"", {"Retry-After": "date"}), 300),
        ("/token", (200, b"<html>"), 15),
    ],
)
def test_sending_waits_for_a_platform_in_trouble(school, wait, end, answer, pause):
    if pause == 300:
        answer = 503, b"", {"Retry-After": http_date(time.time() + pause)}
    school.release()
    school.platform.fail(end, *answer)
    assert school.send() == {}
    assert "will try again" in school.fate("ann").why
    wait(pause - 8)
    assert school.send() == {}
    wait(9)
    assert school.send() == {"ann": 80, "bob": 0}
    assert not SendingState.objects.get().trouble


def test_a_teacher_cuts_short_the_site_s_pause_but_not_the_platform_s(school):
    school.release()
    school.platform.fail("/scores", 500, b"")
    school.platform.fail("/scores", 429, b"", {"Retry-After": "60"}, after=1)
    school.send()
    school.again()
    assert len(school.send()) == 1
    school.again()
    assert len(school.send()) == 1


def test_a_grade_that_the_platform_chokes_on_holds_up_no_other(school, wait):
    school.release()
    true_score = school.platform.score
    school.platform.score = lambda number, it: (500, b"") if it["userId"] == "bob" else true_score(number, it)
    school.send()
    wait(20)
    assert school.send() == {"ann": 80}


def test_a_key_that_the_platform_does_not_know_yet_only_delays(school, wait):
    school.release()
    school.platform.trusted_keys = key_set()
    assert school.send() == {}
    assert "no token: 400 invalid_client" in school.fate("ann").why
    school.platform.trusted_keys = None
    wait(20)
    assert len(school.send()) == 2


def test_a_release_that_is_withdrawn_during_the_sending_goes_no_further(school):
    school.release()
    between_requests = iter([lambda: None, school.withdraw])
    send_waiting(school.link, lambda: next(between_requests, lambda: True)())
    assert [each for each in school.platform.scores if "scoreGiven" in each] == school.platform.scores[:1]
    assert school.send() == {}
    assert len(school.platform.scores) == 2


def test_a_refusal_is_shown_tried_again_for_a_time_and_sent_again_on_request(school, wait):
    school.release()
    ann = school.platform.members.pop(0)
    assert school.send() == {"bob": 0}
    for page in school.klass.page, school.klass.page_of("ann"):
        assert "422 User not found in course" in school.klass.browser("asa").get(page).text
    for _ in range(MOST_REFUSALS + 2):
        wait(2 * 86400)
        school.send()
    assert school.platform.asked.count("/items/1/scores") == 1 + MOST_REFUSALS
    school.platform.members.append(ann)
    school.again()
    assert school.send() == {"ann": 80, "bob": 0}
    assert len(school.platform.scores) == 2


@BOTH
def test_bonus_points_and_another_maximum(school):
    school.draft("bob", 30, maximum=60)
    school.release(ann=110)
    assert school.send() == {"ann": 110 if school.platform.kind == "canvas" else 100, "bob": 50}
    assert "above the maximum" in school.fate("ann").why
    school.draft("bob", 30, maximum=120)
    school.release()
    assert school.send()["bob"] == 25


def test_a_deleted_column_is_told_of_and_its_successor_found(school):
    school.release()
    school.send()
    school.platform.fail("/scores", 404, b"")
    school.release(ann=81)
    school.send()
    assert "may have been deleted" in school.fate("ann").why
    assert school.fate("bob").word == "arrived"
    school.platform.items.clear()
    school.again()
    school.send(), school.send()
    assert "knows no column" in school.fate("bob").why
    for number, name in enumerate(["other", "another", "hw"], 2):
        school.platform.column(number, resourceId=name)
    school.again()
    school.send()
    assert [school.platform.shown(number) for number in (2, 4)] == [{}, {"ann": 81, "bob": 0}]


def test_a_column_that_is_chosen_anew_gets_no_grade_of_its_old_assignment(school):
    school.platform.items[1]["resourceId"] = "hw"
    school.release()
    school.send()
    school.platform.items[1]["resourceId"] = "another"
    school.release(ann=90)
    assert school.send()["ann"] == 80
    assert "names another assignment" in school.fate("ann").why
    # A launch says that the link means this assignment after all.
    school.link.assignments.update(is_in_doubt=False)
    assert school.send()["ann"] == 90


def test_an_override_keeps_the_gradebook_s_grade(school):
    school.release()
    school.send()
    override = school.coursework.grades.get(member__roster_id="ann").overrides.create(
        table={"keep_grade": True}
    )
    school.release(ann=73)
    assert (school.send()["ann"], school.fate("ann").word) == (80, "not sent")
    school.withdraw()
    assert school.send() == {"ann": 80}
    override.is_withdrawn = True
    override.save()
    school.release()
    assert school.send()["ann"] == 73


def test_a_duplicate_s_column_gets_no_grades(school):
    school.platform.column(2, resourceId="hw")
    school.release()
    assert (len(school.send()), school.platform.shown(2)) == (2, {})
    assert "second column" in school.klass.browser("tina").get(school.klass.page).text


def test_a_copied_column_is_found_for_the_assignment_s_copy(school):
    new = years.copy_course(
        school.klass.members["tina"].account, school.klass.course, "next", "Next", 365, ()
    )
    school.link.delete()
    note_listed(link := school.platform.link(new), {"https://x.invalid/9": {"resourceId": "hw"}})
    assert [each.link.coursework for each in columns_of(link)] == list(new.assignments())


@BOTH
def test_a_grade_is_taken_back_from_someone_who_is_no_longer_linked(school):
    school.release()
    school.send()
    school.link.people.get(subject="ann").delete()
    assert school.send() == {"bob": 0}
    assert [each.subject for each in Delivery.objects.all()] == ["bob"]
    school.tie("ann")
    assert school.send() == {"ann": 80, "bob": 0}
    school.link.assignments.all().delete()
    assert school.send() == {}


def test_a_column_under_another_host_s_name_keeps_its_grades(school):
    school.release()
    school.send()
    school.link.assignments.update(
        line_item_url=school.platform.items[1]["id"].replace("127.0.0.1", "localhost")
    )
    note_changes(school.link)
    assert sorted(Delivery.objects.values_list("points", flat=True)) == [0, 80]


@BOTH
def test_linking_again_leaves_a_grade_that_was_typed_since_the_release(school, wait):
    school.platform.items[1]["resourceId"] = "hw"
    school.release()
    wait(100)
    school.platform.stamps[1, "ann"], school.platform.cells[1, "ann"] = timezone.now(), 95
    wait(100)
    school.link.delete()
    school.link = school.platform.link(school.klass.course)
    school.tie("ann"), school.tie("bob")
    assert school.send() == {"ann": 95, "bob": 0}


def test_grades_are_sent_while_play_is_paused(platform, site):
    School(platform).release()
    loop = Loop(site, None, 1 << 60, print)
    loop.step()
    assert loop.activity == "Paused."
    wait_until(lambda: len(platform.shown()) == 2)
    loop._sender.close()
    for each in loop._sender._rounds.values():
        each.result(30)


def test_a_column_on_another_host_gets_no_token(school):
    school.link.assignments.all().delete()
    with Server() as other:
        school.platform.column(resourceId="hw", id=f"{other.url}/items/1")
        school.release()
        school.send()
        assert not other.asked
    assert school.fate("ann").word == "not sent"


def test_a_student_who_links_later_or_comes_back_gets_their_grade_then(school):
    school.link.people.get(subject="ann").delete()
    bob = type(school.klass.members["bob"]).objects.filter(roster_id="bob")
    school.release()
    bob.update(is_dropped=True)
    assert school.send() == {}
    assert "does not know who" in school.fate("ann").why
    school.tie("ann")
    bob.update(is_dropped=False)
    assert school.send() == {"ann": 80, "bob": 0}
    school.release(bob=5)
    bob.update(is_dropped=True)
    assert school.send() == {"ann": 80, "bob": 0}
    school.withdraw()
    assert school.send() == {}


def test_the_sender_does_not_wait_for_the_platform_and_a_new_one_goes_on(platform, monkeypatch):
    monkeypatch.setattr(jobs, "_LOOK_EVERY", 0)
    school = School(platform)
    school.release()
    has_begun, may_answer = threading.Event(), threading.Event()

    def stall(path):
        if path.endswith("/scores"):
            has_begun.set()
            may_answer.wait(30)

    school.platform.faults.append(stall)
    first, second = jobs.Sender(), jobs.Sender()
    first.step(Troubles(print))
    assert has_begun.wait(30)
    first.step(Troubles(print))
    school.release(ann=1, bob=2)
    first.close()
    second.step(Troubles(print))
    may_answer.set()
    end = time.monotonic() + 30
    while {school.fate(name).word for name in ("ann", "bob")} != {"arrived"} and time.monotonic() < end:
        time.sleep(0.05)
    second.close()
    for sender in first, second:
        for each in sender._rounds.values():
            each.result(30)
    assert school.platform.shown() == {"ann": 1, "bob": 2}
    assert Delivery.objects.count() == 2


def test_erasure_leaves_nothing_of_a_student_to_send(school, site):
    school.release()
    school.send()
    said = " ".join(losses(school.klass.members["ann"], with_paths=False))
    assert "id there is ann" in said and "platform keeps any grades" in said
    ask_for(None, school.klass.members["ann"])
    assert erase_all(site)
    assert [*school.link.deliveries.values_list("subject", flat=True)] == ["bob"]
    school.withdraw()
    assert school.send() == {"ann": 80}
