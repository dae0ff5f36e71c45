"""Every address, gathered from the features. tests/site/routes.py says what each kind of visitor gets."""

from django.urls import include, path

from diam_arena.site import middleware
from diam_arena.site.accounts import pages as accounts
from diam_arena.site.api import api, api_guide
from diam_arena.site.competitions import pages as competitions
from diam_arena.site.courses import pages as courses
from diam_arena.site.erasure import pages as erasure
from diam_arena.site.grades import pages as grades
from diam_arena.site.ladder import pages as ladder
from diam_arena.site.lti import pages as lti
from diam_arena.site.people import pages as people
from diam_arena.site.rounds import pages as rounds
from diam_arena.site.runner import pages as runner
from diam_arena.site.storage import pages as storage
from diam_arena.site.uploads import pages as uploads
from diam_arena.site.visitors import pages as visitors

for feature in ("competitions", "people", "uploads", "ladder", "rounds", "courses", "grades", "authors"):
    api.add_router("", f"diam_arena.site.{feature}.api.router")

_COMPETITION = [
    *competitions.COMPETITION,
    *people.COMPETITION,
    *uploads.COMPETITION,
    *storage.COMPETITION,
    *ladder.COMPETITION,
    *rounds.COMPETITION,
    *courses.COMPETITION,
    *grades.COMPETITION,
    *erasure.COMPETITION,
    *visitors.COMPETITION,
]
urlpatterns = [
    *accounts.SITE,
    *competitions.SITE,
    *people.SITE,
    *courses.SITE,
    *grades.SITE,
    *lti.SITE,
    *erasure.SITE,
    *visitors.SITE,
    *runner.SITE,
    *storage.SITE,
    path("c/<slug:slug>/", include(_COMPETITION)),
    path("api/v1/", api.urls),
    path("api", api_guide, name="api_guide"),
]

handler400 = middleware.bad_request
handler404 = middleware.not_found
handler500 = middleware.server_error
