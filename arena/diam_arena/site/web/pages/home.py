"""The pages that belong to no competition and no account."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from diam_arena.site.services import access
from diam_arena.site.services.health import live_runner
from diam_arena.site.services.round_tables import champion_of
from diam_arena.site.services.standings import standings
from diam_arena.site.web.api import api
from diam_arena.site.web.views import account_of, paged, site_address

WON_POSITION = {"position": "OM/R/RO/B/MB/-/BO/-"}


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    page = paged(request, access.best_to_start_in(account_of(request)), 12)
    tables = [(competition, standings(competition), champion_of(competition)) for competition in page]
    return render(request, "site/home.html", {"page": page, "tables": tables, "board": WON_POSITION})


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    if runner := live_runner():
        return JsonResponse({"status": "trouble" if runner.trouble else "ok"})
    response = JsonResponse({"status": "the runner is not up"}, status=503)
    # Django would log each as an error, and a monitor asks often while the runner starts.
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response


@require_safe
def api_guide(request: HttpRequest) -> HttpResponse:
    routes = [
        {
            "method": method.upper(),
            "path": path,
            "text": operation["description"],
            "query": [each["name"] for each in operation["parameters"] if each["in"] == "query"],
        }
        for path, operations in api.get_openapi_schema()["paths"].items()
        for method, operation in operations.items()
    ]
    return render(request, "site/api.html", {"routes": routes, "address": site_address(request)})
