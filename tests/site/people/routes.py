"""The routes of people and teams, as in routes.py."""

from tests.site.routes import EVERYONE, ORGANISERS, ORGANISERS_DO, C, Route, answers

ROUTES = [
    Route("leave", f"{C}/mine/leave", answers(403, cy=409, bob=409, ann=302), {}),
    Route("people", f"{C}/manage/people", ORGANISERS),
    Route("roster_links", f"{C}/manage/people.csv", ORGANISERS),
    Route("remove_member", C + "/manage/people/{row}/remove", ORGANISERS_DO, {}),
    Route("roster", f"{C}/manage/roster", ORGANISERS_DO, {"file": b"id,name\n1,Di"}),
    Route("renew_invitation", f"{C}/manage/invitation", ORGANISERS_DO, {}),
    Route("disqualify", C + "/manage/entrants/{entrant}/disqualify", ORGANISERS_DO, {"reason": "Copied"}),
    Route("join", "/join/{invitation}", EVERYONE),
    Route("join", "/join/{invitation}", answers(302), {}),
]


def furnish(world):
    return {"entrant": world.entrant.id, "row": world.row.id, "invitation": world.main.community.invitation}
