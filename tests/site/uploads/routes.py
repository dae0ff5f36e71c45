"""The routes of uploads, as in routes.py."""

from tests.site.routes import ACCOUNTS, API, ENTRANTS_DO, EVERYONE, OWNER, C, Route, answers

ROUTES = [
    Route("mine", f"{C}/mine", ACCOUNTS),
    Route("upload", f"{C}/mine/upload", answers(302), {"file": b"pass"}),
    Route("withdraw", f"{C}/mine/withdraw", ENTRANTS_DO, {}),
    Route("version", C + "/versions/{rejected}", OWNER),
    Route("go_back", C + "/versions/{old}/play", answers(403, ann=302), {}),
    Route("upload_version", f"{API}/versions", answers(202), {"file": b"pass"}),
    Route("get_version", "/api/v1/versions/{rejected}", EVERYONE),
    Route("get_source", "/api/v1/versions/{old}/source", OWNER),
]


def furnish(world):
    return {"old": world.old.id, "rejected": world.rejected.id}
