"""Which course and assignment a launch leads to."""

from copy import deepcopy
from datetime import UTC, datetime

from django.test import Client

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.lti.columns import columns_of
from diam_arena.site.lti.models import AssignmentLink, CourseLink
from tests.site.lti.launching import CORE, GRADES, PICKING, launch, make_course, path_of, reply, who
from tests.site.lti.platform import TEACHER
from tests.site.lti.signing import verified
from tests.site.world import notes

PLATFORM = "/courses/ai/platform"
ANSWER = "https://purl.imsglobal.org/spec/lti-dl/claim/"


def teach(**more):
    page = launch(None, "tess", TEACHER, **more)
    return reply(page, account="new") if "Make a new account" in page.text else page


def test_students_wait_until_a_teacher_s_first_launch_makes_the_course(campus):
    early = launch()
    assert ("has not set this course up" in early.text, Account.objects.count()) == (True, 0)
    question = teach(assignment="")
    assert 'value="Games 101"' in question.text
    assert "A short name has" in reply(question, title="Games", slug="no good", time_zone="UTC").text
    assert path_of(reply(question, title="Games", slug="games", time_zone="UTC")) == "/courses/games/"
    assert Course.objects.get().community.members.teachers().get().name == "Tess Smith"
    assert path_of(launch(assignment="")) == "/courses/games/"


def test_a_teacher_picks_only_their_own_course_and_can_undo_it(campus):
    right, wrong, _ = (make_course(slug, f"{slug}-one", context=None) for slug in ("ai", "wrong", "foreign"))
    question = teach()
    for course in right, wrong:
        course.community.members.create(account=Account.objects.get(username="Tess.Smith"), role="teacher")
    assert reply(question, course="foreign").status_code == 404
    assert question.client.get(f"{path_of(question)}?copy=foreign").status_code == 404
    assert "Which assignment?" in reply(question, course="wrong").text
    launch()
    question.client.post("/courses/wrong/platform/unlink?confirmed=yes", {"drop": "on"})
    assert [each.name for each in wrong.community.members.present()] == ["Tess Smith"]
    assert launch().status_code == 409
    assert path_of(reply(teach(), course="ai")) == path_of(launch()) == "/c/ai-one/assignment/"


def test_a_deep_link_has_the_maximum_and_no_due_date(linked, campus):
    picking = {PICKING: {"deep_link_return_url": f"{campus.url}/return", "data": "opaque"}}
    assert launch(**picking).status_code == 403
    make_course("other", "other-one", context=None)
    question = teach(**picking)
    assert reply(question, assignment="other-one").status_code == 404
    token = reply(question, assignment="ai-two").context["answer"]["token"]
    said = verified(token, Client().get("/lti/jwks").json(), campus.url)
    assert (said["iss"], said[f"{CORE}deployment_id"], said[f"{ANSWER}data"]) == ("tool-1", "d-1", "opaque")
    maximum = Coursework.objects.get(competition__slug="ai-two").assignment.maximum
    assert maximum >= 40
    assert said[f"{ANSWER}content_items"] == [
        {
            "type": "ltiResourceLink",
            "title": "Task ai-two",
            "url": "http://testserver/lti/launch",
            "custom": {"assignment": "ai-two"},
            "window": {"targetName": "_blank"},
            "lineItem": {"label": "Task ai-two", "scoreMaximum": maximum, "resourceId": "ai-two"},
        }
    ]


def test_a_link_without_a_name_is_given_its_assignment_by_a_teacher(linked):
    bare = {"assignment": "", GRADES: {"lineitem": "https://x.invalid/1", "lineitems": "https://x.invalid"}}
    assert "has not said yet" in notes(launch(**bare))
    reply(teach(**bare), assignment="ai-two")
    assert path_of(launch(**bare)) == "/c/ai-two/assignment/"
    launch(link="menu", assignment="")
    link = AssignmentLink.objects.get()
    assert (link.line_item_url, link.course_link.line_items_url) == (
        "https://x.invalid/1",
        "https://x.invalid",
    )


def test_a_link_leads_where_it_says(linked):
    for name in "ai-one", "ai-two", "ai-one":
        assert path_of(launch(assignment=name)) == f"/c/{name}/assignment/"
    make_course("other", "other-one", context="c-2")
    assert path_of(launch(assignment="other-one")) == "/courses/ai/"
    assert not AssignmentLink.objects.exists()


def test_a_duplicate_s_column_waits_for_a_teacher_s_word(linked):
    def filled():
        return [each.link.resource_link_id for each in columns_of(linked.link) if each.takes_grades]

    def of(name):
        return {"link": name, GRADES: {"lineitem": f"https://x.invalid/{name}"}}

    launch(**of("old"), assignment="ai-two"), launch(**of("first")), launch(**of("copy")), launch(**of("old"))
    page = teach(**of("copy"))
    assert (filled(), "second column" in notes(page)) == (["first"], True)
    address = f"{PLATFORM}/columns/{AssignmentLink.objects.get(resource_link_id='copy').id}"
    assert address in page.client.get(PLATFORM).text
    page.client.post(f"{address}?confirmed=yes")
    launch(**of("copy"))
    assert filled() == ["first", "copy"]


def test_an_assignment_that_is_early_or_removed_says_so(linked):
    Competition.objects.update(opens_at=datetime(2800, 1, 2, tzinfo=UTC))
    page = launch()
    assert (path_of(page), "2 Jan 2800" in notes(page), "Task ai-one" in page.text) == (
        "/courses/ai/",
        True,
        False,
    )
    assert path_of(teach()) == "/c/ai-one/assignment/"
    Coursework.objects.update(removed_at=datetime.now(UTC))
    assert "has been removed" in notes(launch())


def test_next_year_s_copied_links_lead_to_next_year_s_assignments(linked):
    teach(), launch()
    linked.community.members.create(account=Account.objects.create_user("tom"), role="assistant")
    assert launch(sub="new", context="c-2").status_code == 409
    question = teach(context="c-2")
    assert reply(question, course="ai").status_code == 404
    form = {"title": "AI again", "slug": "ai2", "starts_on": "2901-03-06"}
    assert (
        path_of(question.client.post(f"{path_of(question)}?copy=ai", form, follow=True))
        == "/c/ai2-one/assignment/"
    )
    assert [each.name for each in Course.objects.get(slug="ai2").community.members.all()] == ["Tess Smith"]
    Competition.objects.update(opens_at=None)
    page = launch(sub="new", context="c-2", link="r-9", assignment="ai-two")
    assert (path_of(page), page.client.get("/courses/ai/").status_code) == ("/c/ai2-two/assignment/", 404)
    assert path_of(launch()) == "/c/ai-one/assignment/"


def test_a_tool_that_is_installed_anew_keeps_its_people(linked):
    teach(), launch()
    anew = {f"{CORE}deployment_id": "d-2"}
    assert launch(**anew).status_code == 409
    reply(teach(**anew), course="ai")
    assert (who(launch(**anew).client), CourseLink.objects.get().people.count()) == ("Sam.Smith", 2)


def test_each_of_a_launch_s_forms_acts_once(campus):
    question = launch(None, "tess", TEACHER, assignment="")
    for form in {"account": "new"}, {"title": "Games", "slug": "games", "time_zone": "UTC"}:
        sent = form | {"stamp": f"{'a' * 16}.0"}
        clicks = [question.client, Client()]
        clicks[1].cookies = deepcopy(question.client.cookies)
        assert [each.post(path_of(question), sent).status_code for each in clicks] == [302, 302]
        assert who(clicks[1]) == "Tess.Smith"
    assert (Account.objects.count(), Course.objects.count()) == (1, 1)
