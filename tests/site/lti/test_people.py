"""Whose account, row and role a launch leads to."""

from dataclasses import replace

import pytest
from django.test import Client

from diam_arena.site.access import CourseVisit
from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.rules import new_link, use_link
from diam_arena.site.lti.models import AccountLink, MemberLink
from diam_arena.site.people import roster
from diam_arena.site.people.members import set_role
from diam_arena.site.people.models import Member
from diam_arena.site.people.roster_file import Person
from diam_arena.site.people.rules import copy_staff
from diam_arena.submissions.layouts.listed import OFF_ROSTER
from tests.site.lti.launching import CORE, launch, make_course, path_of, reply, who
from tests.site.lti.platform import ASSISTANT, IN_COURSE, STUDENT, TEACHER
from tests.site.world import browser_of, notes, upload

PAGE, PLATFORM = "/c/ai-one/assignment/", "/courses/ai/platform"
PASSWORD = "a long phrase"


def member(sub="sam"):
    return MemberLink.objects.get(subject=sub).member


def teacher():
    return browser_of(Account.objects.get(username="olga"))


def give(course, role):
    set_role(CourseVisit(Account.objects.get(username="olga"), course), member(), role)


def roles_after(*launches):
    return [launch(roles=roles) and member().role for roles in launches]


def settle(**answers):
    """Apply the changes that give rows to those who wait, and return the answer."""
    page = teacher().get(f"{PLATFORM}/who")
    return page.client.post(f"{PLATFORM}/roster/apply", {"list": page.context["sealed"], **answers})


def sign_in(question, name):
    form = reply(question, account="other")
    fields = {"login": name, "password": PASSWORD, "next": form.context["redirect_field_value"]}
    return form.client.post("/accounts/login/", fields, follow=True)


def test_a_student_is_on_the_assignment_s_page_and_the_roster_at_once(linked):
    page = launch(email="Sam@example.edu", **{f"{CORE}lis": {"person_sourcedid": "0042"}})
    assert (path_of(page), who(page.client)) == (PAGE, "Sam.Smith")
    sam = linked.community.members.students().get()
    assert (sam.roster_id, sam.roster_name, sam.roster_email) == ("0042", "Sam Smith", "sam@example.edu")
    assert who(launch(name="New Name").client) == "Sam.Smith"


def test_a_person_is_their_issuer_and_subject(linked, campus, configure):
    launch(email="sam@example.edu")
    twin = launch(sub="twin", name="Sam Smith", email="sam@example.edu")
    assert (who(twin.client), member("twin").roster_id) == ("Sam.Smith2", "twin")
    configure(lti=(replace(campus.registered, issuer="https://other.invalid"),))
    make_course("other")
    assert who(launch().client) == "Sam.Smith3"
    assert who(launch(sub="shy", name=None).client) == "user"


def test_only_a_role_in_the_course_counts_and_only_there(linked):
    make_course("other", "other-one", context="c-2")
    vocabulary = "http://purl.imsglobal.org/vocab/lis/v2"
    grand = [f"{vocabulary}/institution/person#Instructor", f"{vocabulary}/system/person#Administrator"]
    for roles in [], grand, [f"{IN_COURSE}#Mentor"], [f"{IN_COURSE}#ContentDeveloper"]:
        page = launch(roles=roles)
        assert (page.status_code, who(page.client)) == (403, None)
    launch(roles=grand + STUDENT)
    assert member().role == "student"
    client = reply(launch(None, "tess", grand + TEACHER), account="new").client
    addresses = PLATFORM, "/courses/other/", "/c/other-one/assignment/", "/organise/platforms"
    assert [client.get(each).status_code for each in addresses] == [200, 404, 404, 403]


def test_a_role_follows_the_platform_and_never_rises_above_one_given_here(linked):
    reply(launch(None, "tess", TEACHER), account="new")
    assert roles_after(STUDENT, TEACHER, ASSISTANT, STUDENT) == ["student", "teacher", "assistant", "student"]
    give(linked, "assistant")
    assert roles_after(STUDENT, TEACHER, STUDENT, TEACHER) == [
        "assistant",
        "assistant",
        "student",
        "assistant",
    ]
    MemberLink.objects.all().delete()
    assert roles_after(TEACHER) == ["assistant"]


def test_the_only_teacher_stays_one_until_there_is_another(linked):
    reply(launch(roles=TEACHER), account="new")
    assert roles_after(STUDENT) == ["teacher"]
    reply(launch(None, "tess", TEACHER), account="new")
    assert roles_after(STUDENT) == ["student"]


def test_a_learner_loses_a_staff_role_that_a_copy_brought(linked):
    reply(launch(roles=ASSISTANT), account="new")
    new = make_course("next", context="c-2")
    copy_staff(linked.community.members.all(), new.community)
    assert len(teacher().get("/courses/next/platform").context["unlinked_staff"]) == 1
    launch(context="c-2")
    assert new.community.members.get().role == "student"


def test_staff_who_are_made_observers_lose_their_rights(linked):
    client = reply(launch(roles=TEACHER), account="new").client
    assert launch(roles=[f"{IN_COURSE}#Mentor"]).status_code == 403
    assert client.get(PLATFORM).status_code == 403
    assert roles_after(TEACHER) == ["teacher"]


def test_the_dropped_and_the_suspended_stay_out(linked):
    launch()
    Account.objects.filter(username="Sam.Smith").update(is_active=False)
    assert "suspended" in launch().text
    Member.objects.update(is_dropped=True)
    AccountLink.objects.all().delete()
    page = launch(roles=TEACHER)
    assert ("You were removed" in page.text, who(page.client), Account.objects.count()) == (True, None, 2)


def test_a_browser_that_is_signed_in_as_someone_else(linked):
    launch(sub="bea")
    client = launch().client
    assert "was signed in as Sam.Smith" in notes(launch(client, "bea"))
    assert who(launch(client, "cy").client) == "Cy.Smith"
    question = launch(browser_of(ann := Account.objects.create_user("ann")), "dee")
    assert "I am" not in question.text
    assert "Make a new account" in reply(question, account=ann.id).text
    assert (who(reply(question, account="new").client), ann.platform_links.count()) == ("Dee.Smith", 0)


def test_an_account_is_linked_only_by_signing_in_to_it(linked):
    ann = Account.objects.create_user("ann", password=PASSWORD)
    linked.community.members.create(account=ann, roster_id="1", roster_email="sam@example.edu")
    question = launch(email="sam@example.edu")
    assert who(reply(question, account=ann.id).client) is None
    assert path_of(reply(sign_in(question, "ann"), account=ann.id)) == PAGE
    assert (who(launch().client), member().roster_id) == ("ann", "1")
    use_link(new_link(ann).removeprefix("/welcome/"), PASSWORD)
    again = launch()
    assert "belongs to an account here" in again.text
    assert who(reply(again, account="new").client) is None


def test_a_platform_never_opens_an_organiser_s_account(linked):
    launch()
    sam = member().account
    sam.is_organiser = True
    sam.set_password(PASSWORD)
    sam.save()
    question = launch()
    for said in sam.id, "new":
        assert who(reply(question, account=said).client) is None
    assert path_of(sign_in(question, "Sam.Smith")) == PAGE


def test_a_platform_does_not_open_an_account_that_has_another_course(linked):
    launch()
    sam = member().account
    sam.set_password(PASSWORD)
    sam.save()
    make_course("here", context="c-2").community.members.create(account=sam)
    assert who(launch().client) == "Sam.Smith"
    make_course("elsewhere", context=None).community.members.create(account=sam)
    question = launch()
    for said in sam.id, "new":
        assert who(reply(question, account=said).client) is None
    assert path_of(client := sign_in(question, "Sam.Smith")) == path_of(launch(client.client)) == PAGE


def test_signing_out_ends_an_unfinished_launch(campus):
    question = reply(launch(None, "tess", TEACHER), account="new")
    question.client.post("/accounts/logout/")
    assert (question.client.get(path_of(question)).status_code, who(question.client)) == (403, None)


def test_a_row_from_the_member_list_is_claimed_by_its_subject(linked):
    row = linked.community.members.create(roster_id="7")
    linked.link.people.create(subject="sam", member=row)
    assert path_of(launch()) == PAGE
    assert linked.community.members.get(roster_id="7").account.username == "Sam.Smith"


def test_a_row_like_a_newcomer_waits_for_a_teacher_who_can_undo_a_mistake(linked):
    rows = linked.community.members
    own = rows.create(roster_id="7", roster_name="Samuel Smith", roster_email="sam@example.edu")
    assert path_of(launch(email="sam@example.edu")) == PAGE
    version = upload(member().account, slug="ai-one")
    assert (rows.get(id=own.id).account, "Find their rows" in teacher().get(PLATFORM).text) == (None, True)
    settle(same="sam")
    assert member().roster_id == "7"
    moved = teacher().post(f"/courses/ai/people/{member().id}/account?confirmed=yes", {"work": "account"})
    assert (moved.status_code, member().roster_id) == (302, "")
    assert member().entrant_in(version.entrant.competition) == version.entrant
    assert not rows.get(roster_id="7").places.exists()


def test_no_row_is_likely_for_two_people_or_given_twice(linked):
    linked.community.members.create(roster_id="7", roster_email="sam@example.edu")
    for sub in "sam", "twin":
        launch(sub=sub, email="sam@example.edu")
    changes = teacher().get(f"{PLATFORM}/who").context["changes"]
    assert (len(changes.conflicts), changes.likely, changes.absent) == (2, [], [])
    assert settle(same=["sam", "twin"]).status_code == 400
    settle(same="sam", other="twin")
    assert (member().roster_id, member("twin").roster_id, member("twin").roster_email) == ("7", "twin", "")


def test_a_row_that_is_in_use_is_moved_only_under_people_and_opens_no_account(linked):
    ann = Account.objects.create_user("ann")
    row = linked.community.members.create(account=ann, roster_id="7", roster_name="Sam Smith")
    version = upload(ann, slug="ai-one")
    reply(launch(), account="new")
    assert settle(same="sam").status_code == 400
    assert (member().roster_id, row.entrant_in(version.entrant.competition)) == ("", version.entrant)
    MemberLink.objects.update(member=row)
    assert who(launch().client) is None
    teacher().post(f"{PLATFORM}/forget?confirmed=yes", {"subject": "sam"})
    assert (who(launch().client), ann.memberships.get()) == ("Sam.Smith", row)


@pytest.mark.parametrize("whose", ["row", "account"])
def test_forgetting_a_wrong_person_takes_the_row_from_them(linked, whose):
    rows = linked.community.members
    linked.link.people.create(subject="sam", member=rows.create(roster_id="7", roster_name="Ann"))
    launch()
    entrant = upload(member().account, slug="ai-one").entrant
    assert teacher().post(f"{PLATFORM}/forget?confirmed=yes", {"subject": "sam"}).status_code == 400
    teacher().post(f"{PLATFORM}/forget?confirmed=yes", {"subject": "sam", "work": whose})
    assert path_of(launch()) == PAGE
    assert (member().roster_id, rows.get(roster_id="7").account) == ("", None)
    assert entrant.members.get() == (rows.get(roster_id="7") if whose == "row" else member())


def test_an_address_that_someone_typed_gives_them_no_classmate_s_id(linked):
    launch(email="bea@example.edu", **{f"{CORE}lis": {"person_sourcedid": f"{OFF_ROSTER}7"}})
    assert member().roster_id == "sam"
    changes = roster.compare(linked.community, [Person("bea@example.edu", "Bea Jones", "bea@example.edu")])
    assert (len(changes.conflicts), changes.corrected) == (1, [])


def test_canvas_s_test_student_changes_nobody(linked):
    page = launch(teacher(), "test", [*STUDENT, "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"])
    assert "on the page of Task ai-one" in page.text
    assert (who(page.client), Account.objects.count(), Member.objects.count()) == ("olga", 1, 0)


def test_a_link_is_removed_only_by_someone_who_has_a_password(linked):
    client, link = launch().client, AccountLink.objects.get()
    address = f"/account/platforms/{link.id}/remove"
    assert address in client.get("/account").text
    assert client.post(address).status_code == 409
    link.account.set_password(PASSWORD)
    link.account.save()
    browser_of(link.account).post(address)
    assert who(launch(Client()).client) is None
