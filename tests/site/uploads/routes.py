"""The routes of uploads, as in routes.py."""

from tests.site.routes import ACCOUNTS, API, ENTRANTS_DO, EVERYONE, OWNER, C, Route, answers, teachers
from tests.site.world import upload

ROUTES = [
    Route("mine", f"{C}/mine", ACCOUNTS),
    Route("upload", f"{C}/mine/upload", answers(302), {"file": b"pass"}, only_adds=True),
    Route("withdraw", f"{C}/mine/withdraw", ENTRANTS_DO, {}),
    Route("version", C + "/versions/{rejected}", OWNER),
    Route("go_back", C + "/versions/{old}/play", answers(403, ann=302), {}),
    Route("upload_version", f"{API}/versions", answers(202), {"file": b"pass"}),
    Route("get_version", "/api/v1/versions/{rejected}", EVERYONE),
    Route("get_source", "/api/v1/versions/{old}/source", OWNER),
    Route("cancel_upload", C + "/versions/{unchecked}/cancel", teachers(302) | {"ann": 302}, {}),
    Route("check_upload", C + "/versions/{cancelled}/check", teachers(302) | {"ann": 302}, {}),
    Route("cancel_version", "/api/v1/versions/{unchecked}/cancel", teachers(200) | {"ann": 200}, {}),
    Route("check_version", "/api/v1/versions/{cancelled}/check", teachers(200) | {"ann": 200}, {}),
]


def furnish(world):
    unchecked, cancelled = (upload(world.ann, b"ann-private-source %d" % each) for each in (4, 5))
    cancelled.status, cancelled.is_cancelled = "rejected", True
    cancelled.save()
    return {
        "old": world.old.id,
        "rejected": world.rejected.id,
        "unchecked": unchecked.id,
        "cancelled": cancelled.id,
    }
