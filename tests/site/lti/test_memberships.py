"""The roster, as it comes from a platform's list of members."""

import pytest

from diam_arena.site.access import CourseVisit
from diam_arena.site.accounts.models import Account
from diam_arena.site.lti import memberships, services
from diam_arena.site.lti.models import AccountLink, MemberLink
from diam_arena.site.lti.roles import follow_role
from diam_arena.site.people.members import set_role
from diam_arena.site.people.rules import claim_by_address
from diam_arena.site.refusals import Conflict
from tests.site.grades.klass import Klass
from tests.site.lti.gradebook import ROLE, Gradebook, Server
from tests.site.world import MARKUP, notes, submit

PEOPLE, FETCH = "/courses/hw-course/people", "/courses/hw-course/platform/roster"


class School:
    def __init__(self, platform):
        self.platform, self.klass = platform, Klass()
        self.link, self.members = platform.link(self.klass.course), self.klass.course.community.members
        self.browser = self.klass.browser("tina")

    def enrol(self, *names):
        for name in names:
            facts = {"name": name.title(), "email": f"{name}@Example.edu", "lis_person_sourcedid": name}
            self.platform.enrol(f"s-{name}", **facts)

    def fetch(self):
        return self.browser.post(FETCH)

    def apply(self, page=None, **answers):
        return self.browser.post(
            f"{FETCH}/apply", {"list": (page or self.fetch()).context["sealed"], **answers}
        )

    def linked(self):
        return dict(MemberLink.objects.values_list("subject", "member__roster_id"))

    def absent(self):
        return [each.roster_id for each in self.fetch().context["changes"].absent]


@pytest.fixture
def school(site, configure, request):
    with Gradebook(getattr(request, "param", "canvas")) as platform:
        configure(lti=(platform.platform,))
        yield School(platform)
        assert not platform.was_locked


@pytest.mark.parametrize("school", ["canvas", "moodle"], indirect=True)
def test_the_roster_comes_page_by_page_and_changes_nothing_until_it_is_applied(school):
    school.enrol("ann", "bob", "cy", "di", "ed")
    page = submit(school.browser, PEOPLE, FETCH)
    assert school.platform.asked == ["/token", "/members", "/members", "/members"]
    assert not school.members.on_roster()
    school.apply(page)
    assert school.linked() == {f"s-{name}": name for name in ("ann", "bob", "cy", "di", "ed")}
    assert school.members.get(roster_id="ann").roster_email == "ann@example.edu"
    assert school.apply(page).status_code == 409
    assert school.browser.get(FETCH)["Location"] == PEOPLE
    assert school.fetch().context["changes"].unchanged == 5


def test_roles_inactive_people_and_the_test_student(school):
    platform = school.platform
    platform.enrol("teacher", "Instructor", name=MARKUP)
    platform.enrol("helper", "Instructor", f"{ROLE}/Instructor#TeachingAssistant")
    platform.enrol("parent", "Mentor")
    platform.enrol("gone", status="Inactive")
    platform.enrol("view", "Learner", "http://purl.imsglobal.org/vocab/lti/system/person#TestUser")
    platform.enrol(12, given_name="Al", family_name="Bo")
    platform.enrol(12, "Instructor", status="Inactive", given_name="Al", family_name="Bo")
    page = school.fetch()
    assert "Added as staff" in page.text
    assert MARKUP not in page.text
    school.apply(page)
    roles = dict(MemberLink.objects.values_list("subject", "member__role"))
    assert roles == {"teacher": "teacher", "helper": "assistant", "12": "student"}
    assert school.members.get(roster_id="12").roster_name == "Al Bo"
    del platform.members[1]
    assert "and none on the platform" in school.fetch().text


def test_a_linked_person_is_followed_through_any_change_of_name(school):
    school.enrol("ann", "bob")
    school.apply()
    school.platform.members[0] |= {"name": "Bob", "email": "bob@example.edu", "lis_person_sourcedid": "bob"}
    school.platform.members[1] |= {"name": None, "email": "new@example.edu"}
    school.apply()
    assert school.linked() == {"s-ann": "ann", "s-bob": "bob"}
    rows = school.members.on_roster().values_list("roster_name", "roster_email")
    assert set(rows) == {("Bob", "ann@example.edu"), ("Bob", "new@example.edu")}


def test_only_a_teacher_s_word_links_someone_to_a_row(school):
    for name in ("ann", "bob", "cy", "di"):
        school.klass.student(name)
    school.enrol("ann", "bob")
    school.platform.enrol("s-cy", name="Cy")
    school.apply()
    assert not school.linked()
    assert school.absent() == ["di"]
    school.apply(same_all="on", other="s-bob")
    assert school.linked() == {"s-ann": "ann", "s-bob": "s-bob"}
    school.apply(same="s-cy")
    assert school.linked()["s-cy"] == "cy"
    assert not AccountLink.objects.exists()


def test_a_row_with_a_role_that_nobody_gave_here_gets_the_platform_s(school):
    school.members.create(roster_id="ann", role="assistant")
    school.members.create(roster_id="bob", role="assistant", given_role="assistant")
    school.enrol("ann", "bob")
    school.apply(same=["s-ann", "s-bob"])
    assert dict(MemberLink.objects.values_list("subject", "member__role")) == {
        "s-ann": "student",
        "s-bob": "assistant",
    }


@pytest.mark.parametrize("school", ["moodle"], indirect=True)
def test_moodle_s_non_editing_teacher_stays_the_assistant_that_the_teacher_made(school):
    school.platform.enrol("ned", "non-editing", name="Ned")
    school.apply()
    set_role(
        CourseVisit(school.klass.members["tina"].account, school.klass.course),
        school.members.get(roster_id="ned"),
        "assistant",
    )
    follow_role(MemberLink.objects.get(), "teacher")
    assert school.members.get(roster_id="ned").role == "assistant"
    assert not list(school.fetch().context["found"].other_roles)


def test_someone_who_signs_in_to_a_row_s_account_is_linked_with_no_question(school):
    school.klass.student("ann")
    school.klass.members["ann"].account.platform_links.create(issuer=school.link.issuer, subject="s-ann")
    school.enrol("ann")
    page = school.fetch()
    assert (page.context["changes"].conflicts, page.context["changes"].absent) == ([], [])
    school.apply(page)
    assert school.linked() == {"s-ann": "ann"}


def test_a_fetch_settles_someone_who_came_without_a_row(school):
    school.members.create(roster_id="ann", roster_name="Ann")
    came = school.members.create(account=Account.objects.create_user("came"))
    school.link.people.create(subject="s-ann", member=came)
    school.enrol("ann")
    school.apply(same_all="on")
    assert (school.linked(), school.members.get(roster_id="ann")) == ({"s-ann": "ann"}, came)


def test_two_people_who_are_like_one_row_are_asked_about_singly(school):
    school.klass.student("ann")
    school.enrol("ann")
    school.platform.enrol("s-eve", name="Ann", email="ann@example.edu")
    assert not school.fetch().context["changes"].likely
    assert school.apply(same=["s-ann", "s-eve"]).status_code == 400
    assert not school.linked()


def test_an_address_from_the_platform_gives_its_row_to_no_account(school):
    school.enrol("ann")
    school.apply()
    claim_by_address(Account.objects.create_user("other"), "ann@example.edu")
    assert school.members.get(roster_id="ann").account is None


def test_withheld_names_neither_double_a_roster_nor_empty_it(school):
    school.klass.student("ann")
    school.platform.enrol("s-ann")
    page = school.fetch()
    assert "withholds their names: 1" in page.text
    school.apply(page, drop_all="on")
    assert [each.roster_id for each in school.members.students()] == ["ann"]


def test_those_who_leave_are_dropped_only_if_the_teacher_says_so_and_can_return(school):
    school.enrol("ann", "bob", "cy")
    school.apply()
    school.platform.members[0]["status"] = "Inactive"
    del school.platform.members[1]
    assert school.absent() == ["ann", "bob"]
    school.apply(drop="ann")
    assert school.members.students().count() == 2
    school.platform.members[0]["status"] = "Active"
    school.apply()
    assert school.members.students().count() == 3


def test_someone_who_leaves_between_two_pages_hides_nobody(school):
    school.enrol("ann", "bob", "cy", "di")
    school.apply()
    first_page = school.platform.members[:2]
    del school.platform.members[0]
    school.platform.fail("/members", 200, {"members": first_page}, {"Link": "</members?From=2>; rel=next"})
    assert "cy" not in school.absent()


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((500, b""), "has trouble: 500"),
        ((403, b"403 Forbidden (Rate Limit Exceeded)"), "fewer requests"),
        ((429, b"", {"Retry-After": "40"}), "in 40 seconds"),
        ((404, b""), "answered: 404"),
        ((200, b"<html>"), "not what LTI"),
        ((200, {}), "not what LTI"),
        ((200, {"members": [{"name": "Cy", "roles": []}]}), "not what LTI"),
        ((200, b"{", {"Content-Length": 9}), "did not answer"),
        ((200, b" " * 3000), "too large"),
        ((200, {"members": []}, {"Link": '</members>; rel="next"'}), "come to an end"),
    ],
)
def test_a_list_that_breaks_off_shows_no_changes(school, monkeypatch, answer, said):
    monkeypatch.setattr(services, "MOST_BYTES", 2000)
    school.enrol("ann", "bob", "cy")
    school.platform.fail("/members", *answer, after=1)
    with pytest.raises(Conflict, match=said):
        memberships.fetch(school.link)


def test_an_empty_list_is_a_failure_which_the_teacher_reads(school):
    answer = submit(school.browser, PEOPLE, FETCH)
    assert "lists nobody" in notes(answer)


@pytest.mark.parametrize("way", ["next", "redirect", "token"])
def test_no_token_goes_to_another_host(school, way):
    school.enrol("ann")
    with Server() as other:
        if way == "next":
            school.platform.fail("/members", 200, {"members": []}, {"Link": f"<{other.url}/>; rel=next"})
        else:
            school.platform.fail(
                "/token" if way == "token" else "/members", 307, b"", {"Location": other.url}
            )
        with pytest.raises(Conflict, match="address"):
            memberships.fetch(school.link)
        assert not other.asked


def test_a_token_that_expires_between_pages_is_replaced(school):
    school.enrol("ann", "bob", "cy")
    school.platform.faults.append(
        lambda _: len(school.platform.asked) == 3 and school.platform.tokens.clear()
    )
    assert len(memberships.fetch(school.link)) == 3
    assert school.platform.asked.count("/token") == 2
