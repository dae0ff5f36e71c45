import re
from datetime import timedelta

import pytest
from django.utils import timezone

from diam_arena.site import access
from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses.models import Coursework
from diam_arena.site.people import entrants, members, rules
from diam_arena.site.people.roster_file import Person
from diam_arena.site.refusals import Conflict, Forbidden
from diam_arena.site.uploads.models import Version
from tests.site.forms import agree
from tests.site.people.school import AI, enrol, make_course, send_roster
from tests.site.world import browser_of, join, notes, rate, submit, upload

MINE = "/c/main/mine"


def plays(version):
    return Version.objects.playing().filter(id=version.id).exists()


def student(school, name, roster_id="", **fields):
    member = enrol(school.community, name, roster_id, **fields)
    return member, rate(upload(member.account, name.encode(), "hw1"), 100)


def act(school, member, action, **data):
    page = f"{AI}/people/{member.id}"
    return notes(submit(school.browser, page, f"{page}/{action}", **data))


def test_a_bot_plays_while_someone_is_behind_it(school):
    (ann, version), bo = student(school, "ann"), enrol(school.community, "bo")
    join(bo.account, version.entrant)
    assert "is dropped" in act(school, ann, "remove") and plays(version)
    Account.objects.filter(username="bo").update(is_active=False)
    assert not plays(version)
    assert "is back" in act(school, ann, "remove", back="") and plays(version)


def test_only_a_teacher_brings_someone_back_into_a_course(site):
    community = make_course(admission="open")
    ann = enrol(community, "ann", is_dropped=True).account
    for way_in in (lambda: rules.accept(ann, community.invitation), lambda: upload(ann, slug="hw1")):
        with pytest.raises(Forbidden, match="removed from this course"):
            way_in()


def test_someone_removed_from_a_club_rejoins_with_their_entrant_and_without_their_role(main):
    ann = enrol(main.community, "ann", role="assistant")
    first = upload(ann.account)
    main.community.members.update(is_dropped=True)
    assert upload(ann.account, b"2").entrant == first.entrant
    assert access.visit(ann.account, "main").role == "student"


def test_whoever_joins_a_team_and_leaves_it_gets_their_entrant_back(world):
    cy, own = browser_of(world.cy), world.cy.uploads.get()
    cy.post(f"/join/{world.entrant.invitation}")
    shared = upload(world.cy, b"for the team")
    assert not plays(own) and f"versions/{own.id}" in cy.get(MINE).text
    assert "You have cy back" in notes(submit(cy, MINE, f"{MINE}/leave", confirmed="yes")) and plays(own)
    seen = [cy.get(f"/c/main/versions/{each.id}").status_code for each in (own, shared, world.new)]
    assert seen == [200, 200, 403]


def test_a_team_removes_whoever_found_its_link_and_not_the_other_way(world):
    ann, cy = browser_of(world.ann), browser_of(world.cy)
    number = {each.account.username: each.id for each in world.main.community.members.exclude(account=None)}

    def link():
        return re.search(r'data-live="team".*?(/join/\w+)', ann.get(MINE).text, re.DOTALL)[1]

    cy.post(leaked := link())
    assert cy.post(f"{MINE}/team/{number['ann']}/remove").status_code == 403
    assert ann.post(f"{MINE}/team/{number['bob']}/remove").status_code == 404
    assert "removed cy" in notes(submit(ann, MINE, f"{MINE}/team/{number['cy']}/remove", confirmed="yes"))
    assert (cy.post(leaked).status_code, access.visit(world.cy, "main").entrant.name) == (404, "cy")
    second = link()
    ann.post(f"{MINE}/team/link")
    assert [cy.get(each).status_code for each in (second, link())] == [404, 200]


def test_an_entrant_is_told_that_it_plays_again_only_if_it_does(world):
    ann = browser_of(world.ann)
    ann.post(f"{MINE}/withdraw")
    said = notes(submit(ann, MINE, f"/c/main/versions/{world.old.id}/play"))
    assert "does not play while your entrant is withdrawn" in said and "plays again" not in said
    assert "plays again" in notes(submit(ann, MINE, f"{MINE}/withdraw", back=""))
    out = browser_of(world.out)
    out.post(f"{MINE}/rename", {"name": "New"})
    assert "once an upload passes" in notes(submit(out, MINE, f"{MINE}/withdraw", back=""))


def test_a_row_moves_with_its_work_to_the_same_person_s_new_account(school):
    ann, version = student(school, "ann", "1")
    new = Account.objects.create(username="ann2")
    assert "Say whether" in act(school, ann, "account", account="ann2")
    assert "with the account ann2" in act(school, ann, "account", account="Ann2", work="row")
    assert access.visit(new, "hw1").entrant == version.entrant and plays(version)
    old, source = browser_of(ann.account), f"/api/v1/versions/{version.id}/source"
    assert old.get("/c/hw1/mine").status_code == 404
    assert source in old.get("/account").text and old.get(source).getvalue() == b"ann"


def test_the_wrong_person_loses_a_row_and_takes_their_work_to_their_own(school):
    bo, version = student(school, "bo", "1", roster_name="Ann")
    own = members.add_row(school.visit, Person("2", "Bo", ""))
    school.hw1.coursework.extensions.create(member=own, until=timezone.now())
    assert "waits for whoever" in act(school, bo, "account", work="account") and not plays(version)
    freed = school.community.members.get(roster_id="1")
    assert (freed.account, freed.places.count()) == (None, 0) and freed.invitation != bo.invitation
    rules.accept(bo.account, own.invitation)
    now = bo.account.memberships.get()
    assert (now.key, now.alias, now.roster_name, now.extensions.count()) == (bo.key, bo.alias, "Bo", 1)
    assert plays(version) and school.community.members.count() == 4
    assert entrants.with_people(school.community.actions.earliest("id").text) == "added Bo to the roster"


def test_two_records_that_both_have_work_are_not_merged_by_a_guess(school):
    (row, kept), (spare, other) = student(school, "ann", "1"), student(school, "ann2")
    assert "which work counts" in act(school, row, "account", account="ann2", work="row")
    school.browser.post(f"/c/hw1/manage/people/{spare.id}/team", {"out": ""})
    assert "with the account ann2" in act(school, row, "account", account="ann2", work="row")
    assert (plays(kept), plays(other), spare.account.memberships.get().roster_id) == (True, False, "1")


def test_a_row_is_corrected_but_takes_no_other_person_s_id(school):
    (ann, version), _ = student(school, "ann", "1"), enrol(school.community, "bo", "2", is_dropped=True)
    assert "belongs to 2, who was dropped" in act(school, ann, "row", id="2")
    assert "no e-mail address" in act(school, ann, "row", id="1", email="ann")
    assert "saved" in act(school, ann, "row", id="01", name="Ann", email="A@x.edu", alias="Red Fox")
    ann.refresh_from_db()
    assert (ann.roster_id, ann.roster_email, ann.entrant_in(school.hw1).name) == ("01", "a@x.edu", "Red Fox")
    school.browser.post(f"/c/hw1/manage/entrants/{version.entrant_id}/rename", {"name": "Blue Fox"})
    assert ann.entrant_in(school.hw1).name == "Blue Fox"


def test_a_teacher_mends_a_team_after_the_deadline(school):
    (_, first), (bo, second) = student(school, "ann"), student(school, "bo")
    Coursework.objects.update(text="deadline = 2020-01-01T00:00:00Z")
    with pytest.raises(Conflict, match="deadline has passed"):
        rules.accept(bo.account, first.entrant.invitation)
    mend = f"/c/hw1/manage/people/{bo.id}/team"
    school.browser.post(mend, {"entrant": first.entrant.name})
    assert bo.entrant_in(school.hw1) == first.entrant
    school.browser.post(mend, {"out": ""})
    assert bo.entrant_in(school.hw1) == second.entrant


def test_the_last_teacher_stays_until_there_is_another(school):
    Account.objects.create(username="typo")
    slips = {"role": {"role": "student"}, "remove": {}, "account": {"account": "typo", "work": "row"}}
    school.browser.post(f"{AI}/people/add", {"id": "t2", "role": "teacher"})
    for action, data in slips.items():
        assert "the only teacher" in act(school, school.tina, action, **data)
    school.browser.post(f"{AI}/people/add", {"account": "tina", "role": "student"})
    school.browser.post(f"{AI}/people/add", {"account": "asa", "role": "teacher"})
    question = school.browser.post(f"{AI}/people/{school.tina.id}/role", {"role": "student"})
    assert "cannot undo that yourself" in question.text and school.community.members.teachers().count() == 2
    assert "now has the role of student" in agree(school.browser, question, follow=True).text
    olga = browser_of(Account.objects.create(username="olga", is_organiser=True))
    assert "AI will have no teacher" in olga.post(f"{AI}/people/{school.asa.id}/remove").text
    assert school.community.members.teachers().get() == school.asa


def test_an_old_page_does_not_undo_a_roster_s_correction(school):
    row = members.add_row(school.visit, Person("1", "Zoe", ""))
    was = school.browser.get(f"{AI}/people/{row.id}").context["row_digest"]
    send_roster(school.browser, "id,name\n1,Zoë")
    assert "nothing was saved" in act(school, row, "row", was=was, id="1", name="Zoe", email="z@x.edu")
    assert school.community.members.get(id=row.id).roster_name == "Zoë"


def test_an_assistant_sees_people_but_no_link_that_would_make_them_someone_else(school):
    row = members.add_row(school.visit, Person("1", "Ann", ""))
    for client, sees in (school.browser, True), (browser_of(school.asa.account), False):
        page = client.get(f"{AI}/people/{row.id}")
        assert (page.status_code, row.invitation in page.text) == (200, sees)


def test_an_alias_belongs_to_the_course_and_a_team_to_one_assignment(site):
    community, other = make_course(assignments=["hw1", "hw2"]), make_course("ml", ["ml1"])
    ann, bo, elsewhere = enrol(community, "ann"), enrol(community, "bo"), enrol(other, "ann")
    join(bo.account, upload(ann.account, slug="hw1").entrant)
    names = [upload(each.account, slug=slug).entrant.name for slug in ("hw1", "hw2") for each in (ann, bo)]
    assert names == [ann.alias, ann.alias, ann.alias, bo.alias]
    teacher = browser_of(enrol(other, "otto", role="teacher").account)
    page = teacher.get(f"/courses/ml/people/{elsewhere.id}").text
    assert elsewhere.alias in page and ann.alias not in page and "hw1" not in page
    for address in (f"/courses/ml/people/{ann.id}", f"{AI}/people", f"/c/ml1/manage/people/{ann.id}"):
        assert teacher.get(address).status_code == 404


def test_an_assignment_is_for_staff_until_it_opens_and_for_nobody_once_removed(school):
    def seen():
        listed = [access.visible_competitions(each).exists() for each in accounts]
        assert [browser_of(each).get("/c/hw1/rules").status_code == 200 for each in accounts] == listed
        return listed

    accounts = [None, enrol(school.community, "ann").account, school.asa.account]
    assert seen() == [False, True, True]
    Competition.objects.update(is_public=True, opens_at=timezone.now() + timedelta(days=1))
    assert seen() == [False, False, True]
    Competition.objects.update(opens_at=None)
    assert seen() == [True, True, True]
    Coursework.objects.update(removed_at=timezone.now())
    assert seen() == [False, False, False]


def test_people_are_counted_filtered_and_found(school):
    def shown(**query):
        return [each.member.name for each in school.browser.get(f"{AI}/people", query).context["page"]]

    student(school, "z1", "1", roster_name="Zoë")
    upload(enrol(school.community, "unchecked").account, slug="hw1")
    enrol(school.community, "idle")
    enrol(school.community, "gone", is_dropped=True)
    members.add_row(school.visit, Person("2", "Cy", ""))
    counts = school.browser.get(f"{AI}/people").context["counts"]
    assert counts == {"all": 6, "playing": 1, "no working bot": 2, "not joined": 1, "staff": 2, "dropped": 1}
    assert shown(show="no working bot") == ["idle", "unchecked"]
    assert (shown(find="zoe"), shown(find="gone"), shown(find="zoe", show="staff")) == (["Zoë"], ["gone"], [])
