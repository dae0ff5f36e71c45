"""The routes of people and teams, as in routes.py."""

from tests.site.people.school import compared
from tests.site.routes import (
    ENTRANTS_DO,
    EVERYONE,
    STAFF,
    TEACHERS,
    TEACHERS_DO,
    C,
    Route,
    answers,
    teachers,
)
from tests.site.world import browser_of


def compare_roster(world):
    return {"list": compared(browser_of(world.olga), "id\n1", f"{C}/manage").context["sealed"]}


ROSTER = {"file": b"id,name\n1,Di"}
COURSE_API = "/api/v1/courses/main"
OF_A_COMMUNITY = [
    Route("people", "people", STAFF),
    Route("roster_links", "people.csv", TEACHERS),
    Route("add_person", "people/add", TEACHERS_DO, {"id": "18"}, only_adds=True),
    Route("person", "people/{row}", STAFF),
    Route("correct_person", "people/{row}/row", TEACHERS_DO, {"id": "19"}),
    Route("set_role", "people/{row}/role", TEACHERS_DO, {"role": "assistant"}),
    Route("move_person", "people/{row}/account", TEACHERS_DO, {"account": "out"}),
    Route("renew_person_link", "people/{row}/link", TEACHERS_DO, {}),
    Route("remove_member", "people/{row}/remove", TEACHERS_DO, {}),
    Route("roster", "roster", TEACHERS, ROSTER, only_shows=True),
    Route("apply_roster", "roster/apply", teachers(409), {}, prepare=compare_roster),
    Route("renew_invitation", "invitation", TEACHERS_DO, {}, asks=True),
]
ROUTES = [
    *(each._replace(address=f"{C}/manage/{each.address}") for each in OF_A_COMMUNITY),
    *(
        each._replace(name=f"course_{each.name}", address=f"/courses/main/{each.address}")
        for each in OF_A_COMMUNITY
    ),
    Route("leave", f"{C}/mine/leave", answers(403, cy=409, bob=409, ann=302), {}, asks=True),
    Route(
        "remove_mate", C + "/mine/team/{mate}/remove", answers(403, cy=404, bob=404, ann=302), {}, asks=True
    ),
    Route("renew_team_link", f"{C}/mine/team/link", ENTRANTS_DO, {}),
    Route("mend_team", C + "/manage/people/{mate}/team", TEACHERS_DO, {"out": ""}),
    Route("rename_entrant", C + "/manage/entrants/{entrant}/rename", TEACHERS_DO, {"name": "New"}),
    Route("disqualify", C + "/manage/entrants/{entrant}/disqualify", TEACHERS_DO, {"reason": "Copied"}),
    Route("join", "/join/{invitation}", EVERYONE),
    Route("join", "/join/{invitation}", answers(302), {}, only_adds=True),
    Route("list_people", f"{COURSE_API}/people", STAFF),
    Route("send_roster", f"{COURSE_API}/roster", TEACHERS, ROSTER),
    Route("put_person", f"{COURSE_API}/people/17", TEACHERS, {"role": "assistant"}, method="PUT"),
]


def furnish(world):
    return {
        "entrant": world.entrant.id,
        "row": world.row.id,
        "mate": world.mate.memberships.get().id,
        "invitation": world.main.community.invitation,
    }
