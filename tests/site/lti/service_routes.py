"""The routes of a platform's roster and gradebook, for this folder's routes.py."""

from django.core import signing

from diam_arena.site.courses.models import Coursework
from diam_arena.site.lti.matching import Comparison
from diam_arena.site.lti.memberships import Listed
from diam_arena.site.lti.models import CourseLink
from diam_arena.site.lti.service_pages import _salt
from tests.site.routes import TEACHERS_DO, C, Route, teachers

ROSTER = "/courses/main/platform/roster"


def _fetched(world):
    link, listed = CourseLink.objects.get(), [Listed("new", "student", name="Newcomer")]
    shown = Comparison(link, listed).changes.fingerprint
    return {"list": signing.dumps([shown, listed, True], salt=_salt(link))}


def _refused(world):
    whose = {"coursework": Coursework.objects.get(), "member": world.cy.memberships.get()}
    CourseLink.objects.get().deliveries.create(state="refused", **whose)


SERVICE_ROUTES = [
    Route("fetch_roster", ROSTER, teachers(409), {}, only_shows=True),
    Route("apply_members", f"{ROSTER}/apply", teachers(409), {}, prepare=_fetched),
    Route("send_grades", f"{C}/manage/grades/send", TEACHERS_DO, {}, prepare=_refused),
]
