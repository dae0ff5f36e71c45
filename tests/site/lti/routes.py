"""The routes about course platforms, as in routes.py."""

from allauth.socialaccount.models import SocialAccount

from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.lti.models import CourseLink
from tests.site.lti.service_routes import SERVICE_ROUTES
from tests.site.routes import EVERYONE, ORGANISERS, TEACHERS, TEACHERS_DO, Route, answers, everyone
from tests.site.world import MARKUP

PLATFORM = "/courses/main/platform"


ROUTES = [
    *SERVICE_ROUTES,
    Route("lti_login", "/lti/login", everyone(403)),
    Route("lti_launch", "/lti/launch", everyone(403)),
    Route("lti_jwks", "/lti/jwks", EVERYONE),
    Route("lti_answer", "/lti/answer", EVERYONE),
    Route("lti_continue", "/lti/continue/made-up", everyone(403)),
    Route("platforms", "/organise/platforms", ORGANISERS),
    Route("unlink_account", "/account/platforms/1/remove", answers(404, cy=302), {}),
    Route("course_platform", PLATFORM, TEACHERS),
    Route("find_rows", f"{PLATFORM}/who", TEACHERS),
    Route("forget_person", f"{PLATFORM}/forget", TEACHERS_DO, {"subject": "cy", "work": "row"}, asks=True),
    Route("fill_column", f"{PLATFORM}/columns/1", TEACHERS_DO, {}, asks=True),
    Route("unlink_course", f"{PLATFORM}/unlink", TEACHERS_DO, {}, asks=True),
]


def furnish(world):
    link = CourseLink.objects.create(course=Course.objects.get(slug="main"), issuer=MARKUP, title=MARKUP)
    link.people.create(subject="cy", member=world.cy.memberships.get(), name=MARKUP, email=MARKUP)
    for number in 0, 1:
        column = {"line_item_url": f"https://x.invalid/{number}", "title": MARKUP}
        link.assignments.create(id=number, coursework=Coursework.objects.get(), **column)
    world.cy.platform_links.create(id=1, issuer=MARKUP, subject="cy")
    # With another way to sign in, the link can be removed.
    SocialAccount.objects.create(user=world.cy, provider="sso", uid="cy-at-the-provider")
    return {}
