"""What a dropped person has when they come back."""

import pytest

from diam_arena.site.access import Visit
from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.people import members, teams
from diam_arena.site.people.entrants import enter
from tests.site.forms import agree, hidden_fields
from tests.site.people.school import AI, enrol
from tests.site.world import browser_of, file, program_of, upload


def test_dropped_staff_come_back_only_with_the_role_that_is_asked_for(school):
    tom = enrol(school.community, "tom", role="teacher", is_dropped=True)
    sue = enrol(school.community, "sue", "7", role="assistant", is_dropped=True)
    school.browser.post(f"{AI}/people/add", {"account": "tom", "role": "student"})
    answer = program_of("tina").post(f"/api/v1{AI}/roster", file("class.csv", b"id,name\n7,Sue\n")).json()
    assert (answer["added"], answer["brought_back"]) == ([], ["7"])
    assert set(school.community.members.students()) == {tom, sue}


@pytest.fixture
def visit(main):
    """Visits as ann, bo, cy or the organiser olga. bo has been dropped from ann's team."""
    Competition.objects.update(team_size=2)
    for name in ("ann", "bo", "cy", "olga"):
        Account.objects.create_user(name, is_organiser=name == "olga")

    def visit(name):
        return Visit(Account.objects.get(username=name), Competition.objects.get())

    teams.join(visit("bo"), enter(visit("ann")))
    members.set_dropped(visit("olga"), visit("bo").member, True)
    return visit


def test_nobody_lets_themselves_back_into_a_team(visit):
    teams.join(visit("cy"), team := visit("ann").entrant)
    secret = upload(visit("cy").account)
    assert enter(visit("bo")) != team
    assert not visit("bo").sees_version(secret) and team.members.count() == 2


def test_a_teacher_is_asked_before_bringing_someone_back_whose_team_has_filled_up(visit):
    teams.join(visit("cy"), team := visit("ann").entrant)
    olga = browser_of(visit("olga").account)
    question = olga.post(f"/c/main/manage/people/{visit('bo').record.id}/remove", {"back": ""})
    assert "ann is full, so bo is no longer in it" in question.text and not visit("bo").member
    agree(olga, question)
    assert visit("bo").member and (visit("bo").entrant, team.members.count()) == (None, 2)


def test_whoever_leaves_an_entrant_whose_other_person_was_dropped_gets_it_back(visit):
    own = visit("ann").entrant
    teams.join(visit("ann"), enter(visit("cy")))
    assert enter(visit("bo")) != own
    assert teams.leave(visit("ann")) == own


def test_my_bot_left_open_never_acts_on_another_entrant_than_it_showed(visit):
    own, team = enter(visit("cy")), visit("ann").entrant
    teams.join(visit("cy"), team)
    cy = browser_of(visit("cy").account)
    page = hidden_fields(cy.get("/c/main/mine"))
    stranger = browser_of(visit("olga").account).get(f"/join/{visit('ann').entrant.invitation}")
    assert "ann is full" in stranger.text and "Join as" not in stranger.text
    teams.remove(visit("ann"), visit("cy").member.id)
    for action, form in ("upload", file()), ("rename", {"name": "Dream Team"}), ("withdraw", {}):
        answer = cy.post(f"/c/main/mine/{action}", page | form)
        assert answer.status_code == 409 and "you are now in cy" in answer.text
    own.refresh_from_db()
    assert (own.name, own.is_withdrawn, own.versions.count()) == ("cy", False, 0)
    fresh = cy.get("/c/main/mine")
    assert "no longer in the team <bdi>ann" in fresh.text
    assert cy.post("/c/main/mine/withdraw", hidden_fields(fresh)).status_code == 302


def test_someone_dropped_from_a_private_competition_is_told_so(visit):
    Competition.objects.update(is_public=False)
    assert "You are no longer in" in browser_of(visit("bo").account).get("/c/main/").text
    assert "no such competition" in browser_of(visit("cy").account).get("/c/main/").text


def test_an_organiser_s_name_for_an_entrant_holds_and_so_does_a_disqualified_one_s(visit):
    ann, olga = (browser_of(visit(name).account) for name in ("ann", "olga"))
    page = f"/c/main/manage/entrants/{visit('ann').entrant.id}"
    for action, form, answer in (
        ("rename", {"name": "Plain", "fixed": "on"}, 403),
        ("rename", {"name": "Plain"}, 302),
        ("disqualify", {"reason": "Rude"}, 403),
    ):
        olga.post(f"{page}/{action}", form)
        assert ann.post("/c/main/mine/rename", {"name": "Rude"}).status_code == answer


def test_restoring_a_suspended_account_signs_no_old_browser_in_again(visit):
    ann, olga = (browser_of(visit(name).account) for name in ("ann", "olga"))
    for change in ("suspend", "restore"):
        assert (
            olga.post(f"/organise/accounts/{visit('ann').account.id}", {"change": change}).status_code == 302
        )
    assert [each.get("/account").status_code for each in (ann, olga)] == [302, 200]
