"""The API under /api/v1. Each module has a router, and /api/v1/openapi.json describes them all."""

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import ValidationError

from diam_arena.site.services.refusals import Refusal
from diam_arena.site.web.api import competitions, games, rounds, versions
from diam_arena.site.web.api.callers import ANYONE
from diam_arena.site.web.errors import refused

# Ninja's own pages of documentation load scripts from other hosts, so there are none.
api = NinjaAPI(title="Diam Arena", version="1", docs_url=None, urls_namespace="api", auth=ANYONE)
for module in (competitions, versions, games, rounds):
    api.add_router("", module.router)


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    """As one text, like every other refusal."""
    faults = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors)
    return refused(request, Refusal(f"{faults}. /api/v1/openapi.json says what this route takes."))
