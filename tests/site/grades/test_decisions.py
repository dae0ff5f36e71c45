"""Marks, overrides and looks, by staff who work at once."""

from datetime import timedelta

import pytest

from diam_arena.site.grades.decisions import _version
from diam_arena.site.grades.models import Mark, Override
from diam_arena.site.refusals import Refusal
from tests.course.fake_grading import LOSES, WINS
from tests.site.forms import stamp
from tests.site.grades.klass import REPORT
from tests.site.world import file, notes


def marks():
    return {each.grade.member.roster_id: (each.points, each.by.username) for each in Mark.objects.all()}


def typed(klass, **points):
    """A page of marks that was opened before any was given."""
    form = {}
    for name in klass.students:
        number = klass.members[name].id
        form |= {f"points-{number}": points.get(name, ""), f"comment-{number}": "", f"was-{number}": ""}
    return form


def test_two_assistants_who_mark_at_once_lose_nothing(klass):
    klass.rubric(more=REPORT)
    klass.grade()
    assert klass.column()["ann"] is None
    klass.press("asa", "marks", **typed(klass, ann="8"))
    said = notes(klass.press("ben", "marks", **typed(klass, ann="5", bob="2,5", cy="11")))
    assert 'Ann, "5": asa has given "8".' in said and 'Cy, "11": Report is worth 10 points.' in said
    assert marks() == {"ann": (8, "asa"), "bob": (2.5, "ben")}
    klass.work()
    assert (klass.column(), klass.machine.played) == ({"ann": 108, "bob": 32.5, "cy": None}, [])
    klass.press("ben", f"{klass.page_of('ann')}mark", item="Report", points="", was="8")
    klass.work()
    assert klass.history("ann")[-4:] == [
        ("asa", 'Marked Report: "8".'),
        (None, "Draft: 108 of 110."),
        ("ben", 'Took away the mark for Report. It was "8".'),
        (None, "Draft: no points."),
    ]


def test_a_sheet_replaces_marks_only_if_asked_and_names_whom_it_cannot_place(klass):
    klass.rubric(more=REPORT)
    klass.press("asa", "marks", **typed(klass, ann="8"))
    sheet = "ID;Points\r\nann;5\r\nbob;6,5\r\ncy;\r\nzoë;1\r\n".encode("utf-16")
    said = notes(klass.press("ben", "marks", sheet="", **file("marks.csv", sheet)))
    assert 'asa has given "8"' in said and "No student has these ids: zoë." in said
    assert marks() == {"ann": (8, "asa"), "bob": (6.5, "ben")}
    klass.press("ben", "marks", sheet="", replace="on", **file("marks.csv", sheet))
    assert marks()["ann"] == (5, "ben")
    said = notes(klass.press("ben", "marks", sheet="", **file("bad.csv", b"id,points\ncy,1\nbob,ten\n")))
    assert said.startswith("bad.csv, line 3") and "cy" not in marks()


def test_an_override_from_an_outdated_page_is_refused_and_one_can_be_replaced_or_withdrawn(klass):
    klass.grade()
    address, form = f"{klass.page_of('bob')}overrides", {"change": "points", "reason": "Fair."}
    ben = klass.browser("ben")
    opened = stamp(ben)
    klass.press("asa", address, value="50", **form)
    assert ben.post(address, {"value": "60", **opened, **form}).status_code == 409
    assert "already sets points = 50" in klass.override("bob", who="ben", points=60).text
    klass.press("ben", address, value="60", **form)
    klass.work()
    assert klass.column()["bob"] == 60
    (held,) = klass.program("asa").get(f"{klass.api}/overrides").json()
    assert (held["id"], held["sets"], held["by"]) == ("bob", {"points": 60}, "ben")
    assert klass.program("asa").delete(f"{klass.api}/overrides/{held['number']}").status_code == 204
    klass.work()
    assert klass.column()["bob"] == 30
    assert [(by, text) for by, text in klass.history("bob") if by] == [
        ("asa", "Added an override: points = 50. Fair."),
        ("ben", "Withdrew an override: points = 50. Fair."),
        ("ben", "Added an override: points = 60. Fair."),
        ("asa", "Withdrew an override: points = 60. Fair."),
    ]
    assert klass.competition.actions.filter(text__contains=klass.members["bob"].key).count() == 4


def test_an_override_that_is_sent_twice_counts_once(klass):
    assert klass.override("bob", extra=5).json() == klass.override("bob", extra="5").json()
    klass.grade()
    assert klass.column()["bob"] == 35


def test_an_upload_is_named_as_the_page_shows_it_and_never_guessed_between_two_teams(klass):
    bob, coursework = klass.members["bob"], klass.competition.coursework
    own = bob.entrant_in(klass.competition).versions.get()
    assert own.id != 1 and all(_version(coursework, bob, each) == own for each in ("v1", "1", own.id))
    former = klass.members["ann"].entrant_in(klass.competition)
    bob.places.create(entrant=former, competition=klass.competition, state="past")
    with pytest.raises(Refusal, match="like v1 of "):
        _version(coursework, bob, "v1")
    assert _version(coursework, bob, f"v1 of {former.name}").entrant == former


def test_a_bad_override_is_refused_with_its_cause(klass):
    ann = klass.members["ann"].entrant_in(klass.competition).versions.get()
    for keys, cause in [
        ({}, "it changes nothing"),
        ({"points": -1}, "expected 0 points or more"),
        ({"extra": "nan"}, "expected a number of points"),
        ({"extra": 1, "reason": " "}, "needs a reason"),
        ({"extra": 1, "reason": "x" * 501}, "too long"),
        ({"extra": 1, "id": "tina"}, "No student has the id"),
        ({"pionts": 1}, "pionts"),
        ({"file": "../../secret-key"}, "only what was uploaded"),
        ({"extra": 1, "member": "ann"}, "not in a team with"),
        ({"version": ann.id}, "none of their uploads"),
        ({"partner": "ann"}, "handed nothing in"),
        ({"extension": "2001-01-01", "extra": 1}, "must end after"),
        ({"extension": "2 days", "version": ann.id}, "none of their uploads"),
    ]:
        answer = klass.override("bob", **keys)
        assert answer.status_code in (400, 409) and cause in answer.json()["detail"], keys
    assert not (Override.objects.exists() or klass.coursework.extensions.exists())


def test_a_look_settles_only_the_reasons_that_were_seen(klass):
    def needing():
        page = klass.browser("asa").get(f"{klass.page}?show=look").context["page"]
        return {line.student.id: line.looks for line in page}

    klass.grade()
    reasons = needing()["cy"]
    klass.press("asa", f"{klass.page_of('cy')}look", reason=reasons)
    klass.grade()
    assert needing() == {}
    klass.press("asa", f"{klass.page_of('cy')}look", again="")
    assert needing() == {"cy": reasons}

    klass.override("cy", points=0)
    Override.objects.update(at=klass.deadline.replace(year=2001))
    klass.upload("cy", f"{WINS}# after all")
    klass.grade()
    klass.press("asa", f"{klass.page_of('cy')}look", reason=reasons)
    assert "came after the override points = 0, which still holds" in needing()["cy"][0]


@pytest.mark.parametrize("habit", [WINS, LOSES])
def test_games_that_are_played_again_count_for_the_whole_team_and_are_played_once(klass, habit):
    klass.team("cy", "bob")
    klass.grade()
    klass.release()
    klass.machine.habits[klass.members["bob"].alias] = habit
    address = f"{klass.page_of('bob')}play-again"
    klass.press("asa", address, confirmed="yes")
    assert "being played again already" in notes(klass.press("ben", address, confirmed="yes"))
    klass.work()
    assert len(klass.machine.played) == 2
    assert klass.seen_by("bob") == klass.seen_by("cy") == [100 if habit == WINS else 30]
    klass.grade()
    assert (klass.machine.played, klass.listed()["status"]) == ([], "released")


def test_another_upload_is_as_late_as_it_was_itself(klass):
    timely = klass.upload("cy", f"{WINS}# timely")
    klass.upload("cy", f"{LOSES}# second")
    klass.upload("cy", f"{LOSES}# late", late=timedelta(hours=5))
    klass.upload("bob", f"{WINS}# late", late=timedelta(hours=20), status="rejected")
    klass.grade()
    klass.override("cy", version=timely.id)
    klass.override("bob", file="v2")
    klass.work()
    assert klass.column() == {"ann": 100, "bob": 90, "cy": 100}


def test_a_member_is_that_one_of_a_team(klass):
    klass.team("cy", "bob")
    klass.override("bob", member="cy", extra=2)
    klass.grade()
    assert klass.column() == {"ann": 100, "bob": 30, "cy": 32}


def test_a_partner_s_own_upload_stops_no_decision_and_needs_a_look(released):
    klass = released
    klass.override("ann", partner="cy")
    own = klass.upload("cy", f"{LOSES}# own", late=timedelta(hours=3))
    assert "as their partner" in klass.override("cy", version=own.id).text
    klass.override("bob", extra=5)
    klass.work()
    assert (klass.seen_by("bob"), klass.seen_by("cy")) == ([35], [100])
    klass.grade()
    assert "their own upload is graded" in klass.column("attention")["cy"]


def test_games_are_played_again_for_the_draft_that_staff_see(released):
    klass = released
    klass.upload("bob", f"{LOSES}# second")
    klass.grade()
    klass.machine.habits[klass.members["bob"].alias] = klass.machine.habits["bob"] = WINS
    klass.press("asa", f"{klass.page_of('bob')}play-again", confirmed="yes")
    klass.work()
    assert (klass.column()["bob"], klass.seen_by("bob")) == (100, [30])
