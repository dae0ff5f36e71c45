"""What students see, and when, and their appeals."""

import io
import zipfile
from datetime import timedelta

from django.utils import timezone

from diam_arena.site.courses import extensions, rules
from diam_arena.site.grades.models import Appeal, Mark, Outcome, Snapshot
from diam_arena.site.grades.rules import released_grade
from tests.course.fake_grading import LOSES, WINS
from tests.site.grades.klass import REPORT
from tests.site.world import file, notes

OWN = "/c/hw/grade"


def lost_games(klass, name):
    bob = klass.browser(name)
    names = zipfile.ZipFile(io.BytesIO(bob.get(f"{OWN}/feedback.zip").content)).namelist()
    found = [each for each in names if each.endswith(".json")]
    assert ("The moves, from ply 0" in bob.get(f"{OWN}/feedback").text) == bool(found)
    return len(found)


def test_a_student_sees_nothing_before_the_release_only_their_own_after_it_and_it_can_be_withdrawn(klass):
    klass.grade()
    bob = klass.browser("bob")
    assert klass.listed("bob") | {"items": []} == klass.listed("bob")
    assert bob.get(f"{OWN}/feedback").status_code == 404 and "has not been released" in bob.get(OWN).text
    asked = klass.browser("tina").get(f"{klass.page}/release")
    assert "No points: 1." in asked.text and "Need a look: 1." in asked.text
    klass.override("ann", extra=-1)
    klass.work()
    assert "have changed since" in notes(klass.press("tina", "release", seen=asked.context["seen"]))
    assert klass.seen_by("ann") == []
    klass.press("tina", "release", seen=klass.browser("tina").get(f"{klass.page}/release").context["seen"])
    assert [klass.seen_by(name) for name in klass.students] == [[99], [30], [None]]
    assert klass.listed("cy")["items"][0]["attention"] == ""
    assert "This is not a 0" in klass.browser("cy").get(OWN).text
    assert f'href="{OWN}"' in bob.get(f"{OWN}/feedback").text and lost_games(klass, "bob") == 2

    klass.release()
    assert released_grade(klass.members["bob"], klass.coursework).revision == 1
    klass.press("tina", "withdraw", confirmed="yes")
    assert (klass.seen_by("bob"), klass.listed()["status"]) == ([], "draft")
    assert bob.get(f"{OWN}/feedback.zip").status_code == 404
    klass.override("bob", extra=1)
    klass.work()
    assert klass.seen_by("bob") == []
    klass.release()
    assert (klass.seen_by("bob"), klass.grade_of("bob").revision) == ([31], 3)


def test_a_regrade_waits_for_the_teacher_and_so_does_a_decision_on_top_of_it(released):
    klass = released
    klass.rubric(rung=50)
    klass.upload("bob", f"{WINS}# better")
    klass.student("dee", f"{WINS}# joined")
    klass.override("ann", extra=-2)
    klass.grade()
    assert klass.column() == {"ann": 78, "bob": 80, "cy": None, "dee": 80}
    assert [klass.seen_by(name) for name in klass.students] == [[98], [30], [None], []]
    assert (klass.listed()["status"], klass.listed("bob")["status"]) == ("draft", "released")

    form = {"change": "extra", "value": "-5", "reason": "No report."}
    assert "once a teacher releases" in notes(klass.press("asa", f"{klass.page_of('bob')}overrides", **form))
    klass.override("dee", extra=-5)
    klass.work()
    assert (klass.column()["bob"], klass.seen_by("bob"), klass.seen_by("dee")) == (75, [30], [])
    own = klass.browser("bob").get(OWN).text
    assert "waits for the teacher" in own and "75 of" not in own
    assert lost_games(klass, "bob") == 2

    klass.release()
    assert [klass.seen_by(name) for name in klass.students] == [[78], [75], [None], [75]]
    klass.grade()
    assert (klass.listed()["status"], Snapshot.objects.count(), Outcome.objects.count()) == ("released", 1, 4)
    klass.override("bob", extra=1)
    klass.work()
    assert klass.seen_by("bob") == [76]


def test_a_decision_that_moves_the_league_changes_a_classmate_s_draft_alone(klass):
    klass.rubric(more="[league]\nbonus = 4\n")
    better = klass.upload("bob", f"{WINS}# better")
    klass.upload("bob", f"{LOSES}# worse")
    klass.grade()
    klass.release()
    klass.override("bob", version=better.id)
    klass.work()
    assert klass.column() == {"ann": 102, "bob": 102, "cy": None}
    assert (klass.seen_by("ann"), klass.seen_by("bob")) == ([104], [102])


def test_a_likely_slip_does_not_reach_the_student(released):
    released.override("ann", points=700)
    released.override("bob", entry="no_such_file.py")
    released.work()
    assert (released.column()["ann"], released.column("status")["bob"]) == (700, "undecided")
    assert (released.seen_by("ann"), released.seen_by("bob")) == ([100], [30])
    assert "waits for the teacher" in released.browser("ann").get(OWN).text
    released.override("ann", points=70)
    released.work()
    assert released.seen_by("ann") == [70]


def test_a_mark_reaches_the_student_as_a_share_of_the_worth_that_they_have_been_shown(klass):
    def mark(points):
        klass.press("asa", "marks", sheet="", replace="on", **file("m.csv", b"id,points\nann,%d" % points))
        klass.work()

    klass.rubric(more=REPORT)
    klass.grade()
    klass.release()
    mark(8)
    assert klass.seen_by("ann") == [108]
    text = klass.coursework.text.replace(REPORT, REPORT.replace("10", "20").replace("Report", "Essay"))
    said = " ".join(rules.change_assignment(klass.members["tina"].account, klass.competition, text))
    assert "will count for Essay" in said and "scaled to its new worth of 20 points" in said
    assert list(Mark.objects.values_list("item", "points", "maximum")) == [("Essay", 16, 20)]
    mark(18)
    assert klass.seen_by("ann") == [109]
    klass.grade()
    klass.release()
    assert klass.seen_by("ann") == [118]


def test_a_release_straight_after_an_override_has_it_and_nothing_stale_is_shown_meanwhile(klass):
    klass.grade()
    for extra, total in ((5, 105), (-20, 85)):
        klass.override("ann", extra=extra)
        klass.release()
        assert klass.listed()["status"] == klass.listed("ann")["status"] == "grading"
        klass.work()
        assert (klass.listed()["status"], klass.seen_by("ann"), klass.seen_by("bob")) == (
            "released",
            [total],
            [30],
        )
    klass.override("ann", extra=1)
    klass.release()
    klass.press("tina", "withdraw", confirmed="yes")
    klass.work()
    assert klass.seen_by("ann") == []


def test_an_extension_after_the_grading_counts_at_once_and_so_does_its_withdrawal(klass):
    klass.upload("cy", f"{WINS}# late", late=timedelta(hours=5))
    klass.grade()
    klass.release()
    number = klass.override("cy", extension="6h").json()["number"]
    klass.work()
    assert (klass.seen_by("cy"), klass.machine.played) == ([100], [])
    klass.grade()
    assert klass.listed()["status"] == "released"
    assert klass.program("asa").delete(f"{klass.api}/overrides/{number}").status_code == 204
    klass.work()
    assert (klass.seen_by("cy"), klass.coursework.extensions.count()) == ([90], 0)


def test_a_student_who_is_dropped_during_a_regrade_comes_back_to_their_grade(released):
    ann = released.competition.community.members.filter(roster_id="ann")
    ann.update(is_dropped=True)
    released.grade()
    ann.update(is_dropped=False)
    assert (released.column()["ann"], released.seen_by("ann")) == (100, [100])
    released.student("dee")
    assert released.listed()["status"] == "draft"


def test_the_replays_wait_for_the_last_extension_even_one_given_after_the_grading(released):
    klass, cy = released, [released.members["cy"]]
    extensions.give(None, klass.coursework, cy, timezone.now() + timedelta(days=1), "")
    assert lost_games(klass, "bob") == 0
    assert "You can hand in until" in klass.browser("cy").get(OWN).text
    klass.upload("cy", f"{LOSES}# unaided", late=timezone.now() - klass.deadline)
    klass.press("tina", "replays", show="", confirmed="yes")
    assert lost_games(klass, "bob") == 2
    klass.press("tina", "replays")
    assert lost_games(klass, "bob") == 0
    klass.grade()
    assert klass.column("attention")["cy"] == ""

    klass.upload("cy", f"{WINS}# tuned", late=timezone.now() - klass.deadline)
    klass.grade()
    assert "after students had seen the replays" in klass.column("attention")["cy"]
    extensions.withdraw(None, klass.coursework, cy)
    assert lost_games(klass, "bob") == 2


def test_an_appeal_from_the_question_to_the_changed_grade(klass):
    def ask(question):
        return notes(klass.press("bob", f"{OWN}/appeal", question=question))

    klass.grade()
    assert "no grade to ask about" in ask("Early?")
    klass.release()
    assert "is empty" in ask(" ") and "Shorten it" in ask("x" * 4001)
    ask("A slip.")
    said = ask("Again.")
    assert "waiting for its answer" in said and "What you wrote: Again." in said
    klass.press("bob", f"{OWN}/appeal/take-back")
    ask("Why <b>30</b>?")
    listed = f"/courses/{klass.course.slug}/appeals"
    assert "Why &lt;b&gt;30" in klass.browser("asa").get(listed).text
    assert "Why" not in klass.browser("ann").get(OWN).text

    address = f"{klass.page_of('bob')}appeals/{Appeal.objects.get().id}"
    assert (
        klass.browser("asa").post(address.replace(klass.page_of("bob"), klass.page_of("ann"))).status_code
        == 404
    )
    klass.override("bob", extra=4, reason="You are right.")
    klass.press("asa", address, answer="Four more.")
    assert "asa has answered this already" in notes(klass.press("ben", address, answer="No."))
    assert "being worked out again" in klass.browser("bob").get(OWN).text
    klass.work()
    own = klass.browser("bob").get(OWN).text
    assert "Four more." in own and "Changed from 30 of 100 to 34 of 100." in own
    assert not klass.browser("asa").get(listed).context["page"]
    assert "Four more." in klass.browser("asa").get(f"{listed}?answered").text
    assert "with the staff" in ask("Thanks, and one more thing.")
    address = f"{klass.page_of('bob')}appeals/{Appeal.objects.latest('id').id}"
    klass.press("bob", f"{OWN}/appeal/take-back")
    assert "What you wrote: Too late." in notes(klass.press("asa", address, answer="Too late."))
    klass.competition.community.members.filter(roster_id="bob").update(is_dropped=True)
    assert "Four more." in klass.browser("asa").get(f"{listed}?answered").text
