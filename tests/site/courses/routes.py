"""The routes of a course, as in routes.py."""

import zipfile

from django.conf import settings

from diam_arena.site.courses.models import Course, Coursework, Score
from tests.site.routes import (
    EVERYONE,
    ORGANISERS,
    ORGANISERS_DO,
    OWNER,
    C,
    Route,
    answers,
)
from tests.site.world import MARKUP

ROUTES = [
    Route("assignment", f"{C}/assignment/", EVERYONE),
    Route("kit_file", f"{C}/assignment/rubric.toml", EVERYONE),
    Route("kit", f"{C}/kit.zip", EVERYONE),
    Route("feedback", C + "/versions/{scored}/feedback", OWNER),
    Route("feedback_files", C + "/versions/{scored}/feedback.zip", OWNER),
    Route("version", C + "/versions/{scored}", OWNER),
    Route("get_version", "/api/v1/versions/{scored}", EVERYONE),
    Route("course", f"{C}/manage/course", ORGANISERS),
    Route("course", f"{C}/manage/course", ORGANISERS_DO, {"file": b'title = "Another"'}),
    Route("remove_assignment", f"{C}/manage/course/remove", ORGANISERS_DO, {}),
    Route("submissions", f"{C}/manage/submissions.zip", ORGANISERS),
    Route("rename", f"{C}/mine/rename", answers(409), {"name": "Alias"}),
]
POINTS = 61.37


def score(version, points=POINTS, causes=None, *, passed_check=True):
    """Do as the runner does."""
    feedback = settings.SITE_FOLDER.feedback("main", version.id)
    feedback.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(feedback, "w") as archive:
        archive.writestr("feedback.html", "<p>ann-private-feedback</p>")
    items = [("Passes check", 15, 15, f"ann-private-reason {MARKUP}")]
    fields = {"passed_check": passed_check, "items": items, "causes": causes or {}}
    return Score.objects.create(version=version, status="graded", points=points, maximum=100, **fields)


def furnish(world):
    """Add what these routes need to the world. Returns the parts of their addresses."""
    Course.objects.get_or_create(slug="main", community=world.main.community)
    Coursework.objects.get_or_create(
        competition=world.main, defaults={"text": f"title = '''Task {MARKUP} '''"}
    )
    score(world.new, causes={f"ann-private-cause {MARKUP}": "ann-private-cure"})
    return {"scored": world.new.id}
