"""The routes that delete uploads and show the disk's use, as in routes.py."""

from tests.site.routes import ORGANISERS, ORGANISERS_DO, C, Route, answers
from tests.site.world import upload

ROUTES = [
    Route("storage", "/organise/storage", ORGANISERS),
    Route("free_account", "/organise/storage/accounts/{hoarder}", ORGANISERS_DO, {}, asks=True),
    Route("free_competition", "/organise/storage/competitions/{crowded}", ORGANISERS_DO, {}, asks=True),
    Route("delete_upload", C + "/versions/{junk}/delete", answers(403, ann=302, olga=302), {}, asks=True),
    Route("delete_old_uploads", f"{C}/mine/delete", answers(403, ann=302, bob=302, cy=302), {}, asks=True),
    Route("get_version", "/api/v1/versions/{junk}", answers(403, ann=204, olga=204), {}, method="DELETE"),
]


def furnish(world):
    junk = upload(world.ann, b"ann-private-source junk")
    junk.status = "rejected"
    junk.save()
    return {"junk": junk.id, "hoarder": world.ann.id, "crowded": world.main.id}
