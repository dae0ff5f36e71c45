"""The routes of a course, as in routes.py."""

import zipfile
from datetime import UTC, datetime

from django.conf import settings
from django.utils import timezone

from diam_arena.site.courses.assignment_form import AssignmentForm
from diam_arena.site.courses.models import Course, Coursework, Score
from tests.site.courses.helpers import as_shown, coursework
from tests.site.routes import (
    ENTRANTS_DO,
    EVERYONE,
    ORGANISERS,
    ORGANISERS_DO,
    OWNER,
    STAFF,
    TEACHERS,
    TEACHERS_DO,
    C,
    Route,
    answers,
    staff,
    teachers,
)
from tests.site.world import MARKUP

ANOTHER = {"slug": "another", "title": "Another", "time_zone": "UTC"}
NEW = "/courses/main/assignments/new"


def choose(world):
    world.entrant.picks.create(version=world.old)


def edit(world):
    return as_shown(AssignmentForm(Course.objects.get(), coursework())) | {"title": "Another"}


def extend(world):
    return {"students": world.bob.memberships.get().id, "until": "2999-03-08T17:00"}


def withdraw(world):
    return {"member": world.ann.memberships.get().key}


def remove(_):
    Coursework.objects.update(removed_at=timezone.now())


def end_the_course(_):
    """Only outside a course can an entrant choose its name."""
    Coursework.objects.all().delete()
    Course.objects.all().delete()


ROUTES = [
    Route("assignment", f"{C}/assignment/", EVERYONE),
    Route("kit_file", f"{C}/assignment/rubric.toml", EVERYONE),
    Route("kit", f"{C}/kit.zip", EVERYONE),
    Route("feedback", C + "/versions/{scored}/feedback", OWNER),
    Route("feedback_files", C + "/versions/{scored}/feedback.zip", OWNER),
    Route("version", C + "/versions/{scored}", OWNER),
    Route("get_version", "/api/v1/versions/{scored}", EVERYONE),
    Route("hand_in", C + "/versions/{scored}/hand-in", answers(403, ann=200)),
    Route("hand_in", C + "/versions/{scored}/hand-in", answers(403, ann=302), {}),
    Route("undo_choice", f"{C}/mine/undo-choice", ENTRANTS_DO, {}, prepare=choose),
    Route("course", f"{C}/manage/course", STAFF),
    Route("course", f"{C}/manage/course", TEACHERS_DO, {"file": b'title = "Another"'}, asks=True),
    Route("remove_assignment", f"{C}/manage/course/remove", TEACHERS_DO, {}, asks=True),
    Route("submissions", f"{C}/manage/submissions.zip", TEACHERS),
    Route("edit_assignment", f"{C}/manage/assignment", TEACHERS),
    Route("edit_assignment", f"{C}/manage/assignment", TEACHERS, {"title": ""}, prepare=edit, asks=True),
    Route(
        "private_file",
        f"{C}/manage/assignment/private",
        TEACHERS_DO,
        {"rung": "", "file": b"O@a"},
        only_adds=True,
    ),
    Route("extensions", f"{C}/manage/extensions", STAFF),
    Route("extensions", f"{C}/manage/extensions", STAFF, {"until": ""}, prepare=extend),
    Route("withdraw_extensions", f"{C}/manage/extensions/withdraw", staff(400), {}, prepare=withdraw),
    Route("new_course", "/organise/new-course", ORGANISERS),
    Route("new_course", "/organise/new-course", ORGANISERS_DO, ANOTHER, only_adds=True),
    Route("course_home", "/courses/main/", EVERYONE),
    Route("join_course", "/courses/main/join", answers(302), {}, only_adds=True),
    Route("course_settings", "/courses/main/settings", TEACHERS),
    Route("course_settings", "/courses/main/settings", TEACHERS_DO, ANOTHER | {"admission": "roster"}),
    Route("copy_course", "/courses/main/copy", TEACHERS),
    Route(
        "copy_course",
        "/courses/main/copy",
        TEACHERS_DO,
        ANOTHER | {"starts_on": "2999-01-01"},
        only_adds=True,
    ),
    Route("new_assignment", NEW, TEACHERS),
    Route(
        "new_assignment",
        NEW,
        TEACHERS_DO,
        {"from_file": "", "slug": "hw2", "file": b"seed = 5"},
        only_adds=True,
    ),
    Route("bring_back", "/courses/main/assignments/main/back", TEACHERS_DO, {}, prepare=remove),
    Route("make_course", "/api/v1/courses", answers(403, olga=201), ANOTHER, is_json=True),
    Route(
        "add_assignment",
        "/api/v1/courses/main/assignments",
        teachers(201),
        {"slug": "hw2", "file": b"seed = 5"},
    ),
    Route("rename", f"{C}/mine/rename", answers(409), {"name": "Alias"}, prepare=end_the_course),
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
    Course.objects.get_or_create(slug="main", community=world.main.community, defaults={"title": MARKUP})
    text = f"title = '''Task {MARKUP} '''\nbook = 'private'\ndeadline = '2999-03-06 17:00'"
    Coursework.objects.get_or_create(competition=world.main, defaults={"text": text})
    until = datetime(2999, 3, 7, tzinfo=UTC)
    reason = f"ann-private-extension {MARKUP}"
    coursework().extensions.create(member=world.ann.memberships.get(), until=until, reason=reason)
    score(world.new, causes={f"ann-private-cause {MARKUP}": "ann-private-cure"})
    return {"scored": world.new.id}
