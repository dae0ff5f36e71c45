"""What the views of every page share."""

import io
import zipfile
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods

from diam_arena.site import access
from diam_arena.site.accounts.models import Account
from diam_arena.site.questions import confirm as confirm
from diam_arena.site.questions import sent_file as sent_file
from diam_arena.site.refusals import Conflict
from diam_arena.site.repeats import stamp_of
from diam_arena.site.settings import EVERY_ADDRESS

C = TypeVar("C", bound=access.CommunityVisit)
View = Callable[..., HttpResponseBase]
form_page = require_http_methods(["GET", "HEAD", "POST"])


def account_of(request: HttpRequest) -> Account | None:
    user = getattr(request, "user", None)
    return user if isinstance(user, Account) else None


def noted(request: HttpRequest, visit: C) -> C:
    """Note whose changes at this address make the visitor's page outdated, and return the visit."""
    if request.method not in ("GET", "HEAD"):
        entrant = visit.entrant if isinstance(visit, access.Visit) else None
        stamp_of(request).shared_by = "staff" if visit.is_staff else entrant.key if entrant else ""
        if isinstance(visit, access.Visit) and "shown_entrant" in request.POST:
            _require_shown(visit, request.POST["shown_entrant"])
    return visit


def _require_shown(visit: access.Visit, shown: str) -> None:
    """Refuse a form whose page showed another entrant. A page that showed none is good for one's own."""
    if (entrant := visit.entrant) is None:
        now = "You are no longer in the entrant that it showed" if shown else ""
    else:
        is_same = shown == str(entrant.id) if shown else entrant.members.count() == 1
        now = "" if is_same else f"Your team has changed, and you are now in {entrant.name}"
    if now:
        raise Conflict(f"That page was out of date, so nothing was done. {now}.", "Open My bot again.")


def in_competition(view: View) -> View:
    """Give a view an `access.Visit` in place of the slug."""

    @wraps(view)
    def visited(request: HttpRequest, slug: str, **parts: Any) -> HttpResponseBase:
        return view(request, noted(request, access.visit(account_of(request), slug)), **parts)

    return visited


def in_course(view: View) -> View:
    """Give a view an `access.CourseVisit` in place of the slug."""

    @wraps(view)
    def visited(request: HttpRequest, slug: str, **parts: Any) -> HttpResponseBase:
        return view(request, noted(request, access.visit_course(account_of(request), slug)), **parts)

    return visited


def for_staff(view: View) -> View:
    """Refuse a view to all but assistants and teachers. Put it below `in_competition` or `in_course`."""

    @wraps(view)
    def checked(request: HttpRequest, visit: access.CommunityVisit, **parts: Any) -> HttpResponseBase:
        visit.require_staff()
        return view(request, visit, **parts)

    return checked


def for_teachers(view: View) -> View:
    """Refuse a view to all but teachers. Put it below `in_competition` or `in_course`."""

    @wraps(view)
    def checked(request: HttpRequest, visit: access.CommunityVisit, **parts: Any) -> HttpResponseBase:
        visit.require_teacher()
        return view(request, visit, **parts)

    return checked


def for_organisers(view: View) -> View:
    """Refuse a view to all but organisers. Put it below `in_competition`, which may hide the page."""

    @wraps(view)
    def checked(request: HttpRequest, *given: Any, **parts: Any) -> HttpResponseBase:
        organiser_of(request)
        stamp_of(request).shared_by = "staff"
        return view(request, *given, **parts)

    return checked


def organiser_of(request: HttpRequest) -> Account:
    return access.organiser(account_of(request))


def competition_page(
    request: HttpRequest, visit: access.Visit, template: str, **context: Any
) -> HttpResponse:
    return render(request, template, {"visit": visit, "competition": visit.competition, **context})


def paged(request: HttpRequest, rows: Any, size: int = 50) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page", "")[:12])


def searched(request: HttpRequest) -> str:
    return request.GET.get("find", "").replace("\0", "").strip()[:100]


def done(request: HttpRequest, text: str, to: str, *parts: object) -> HttpResponse:
    """Say what was done, and lead to the route `to`. From a competition's address, that is the same one's."""
    messages.success(request, text)
    here = request.resolver_match.kwargs if request.resolver_match else {}
    return redirect(to, here["slug"], *parts) if "slug" in here else redirect(to, *parts)


def download(name: str, content: bytes | str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, "application/octet-stream", headers=headers)


def site_address(request: HttpRequest) -> str:
    """Return the site's address, for a link that someone will pass on."""
    if urlsplit(settings.SITE_URL).hostname in EVERY_ADDRESS:
        return f"{request.scheme}://{request.get_host()}"
    return settings.SITE_URL


def zipped(folder: str, files: Mapping[str, bytes]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"{folder}/{name}", content)
    return data.getvalue()
