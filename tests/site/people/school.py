"""A made-up course, `ai`, with the assignment hw1, the teacher tina and the assistant asa."""

from types import SimpleNamespace

from diam_arena.site.access import Visit
from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.courses.models import Course, Coursework
from tests.site.world import browser_of, file, notes

AI = "/courses/ai"


def make_course(slug="ai", assignments=("hw1",), admission="roster"):
    community = Community.objects.create(admission=admission)
    Course.objects.create(slug=slug, title=slug.upper(), community=community)
    for name in assignments:
        competition = Competition.objects.create(slug=name, title=name, community=community, is_public=False)
        Coursework.objects.create(competition=competition, text='title = "Task"')
    return community


def enrol(community, name, roster_id="", **fields):
    account, _ = Account.objects.get_or_create(username=name)
    return community.members.create(account=account, roster_id=roster_id, **fields)


def make_school():
    community = make_course()
    tina, asa = enrol(community, "tina", role="teacher"), enrol(community, "asa", role="assistant")
    hw1 = community.competitions.get()
    visit = Visit(tina.account, hw1)
    return SimpleNamespace(
        community=community, hw1=hw1, tina=tina, asa=asa, visit=visit, browser=browser_of(tina.account)
    )


def compared(client, text, where=AI, encoding="utf-8"):
    return client.post(f"{where}/roster", file("class.csv", text.encode(encoding)))


def applied(client, page, where=AI, **answers):
    return client.post(f"{where}/roster/apply", {"list": page.context["sealed"], **answers}, follow=True)


def send_roster(client, text, where=AI, **answers):
    return notes(applied(client, compared(client, text, where), where, **answers))
