"""What every request and response passes through, and how a refusal reaches a visitor."""

import logging
import sqlite3
import sys
from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import TooManyFilesSent
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from requests import RequestException

from diam_arena.site.limits import site_limits, upload_too_large
from diam_arena.site.refusals import DiskFull, Forbidden, Missing, NotSignedIn, Refusal

Handler = Callable[[HttpRequest], HttpResponse]
SOURCES = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'"
)
_POLICY = f"{SOURCES}; frame-ancestors 'none'"


def protective_headers(handle: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponse:
        response = handle(request)
        # Browsers hold a form's redirects to the policy too, and a provider may send one on to any host.
        leaves = settings.SITE_CONFIG.openid and request.path.startswith("/accounts/")
        policy = _POLICY if leaves else f"{_POLICY}; form-action 'self'"
        response.headers.setdefault("Content-Security-Policy", policy)
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    return respond


class Refusals:
    """Answers a Refusal from any view, and refuses a large request before anything has read it."""

    def __init__(self, handle: Handler) -> None:
        self._handle = handle

    def __call__(self, request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH", "")
        if length.isdecimal() and int(length[:20]) > site_limits().request_size:
            return refused(request, upload_too_large())
        return self._handle(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        refusal = as_refusal(error)
        return refused(request, refusal) if refusal else None


class _Broken(Refusal):
    http_status = 500
    title = "The site went wrong"


class _NoProvider(Refusal):
    http_status = 502
    title = "Signing in failed"


def as_refusal(error: BaseException | None) -> Refusal | None:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, RequestException):
        logging.getLogger("django").error("The sign-in provider did not answer: %s", error)
        return _NoProvider(
            "The sign-in provider did not answer.", "Try again soon, and then tell an organiser."
        )
    cause = error.__cause__ if isinstance(error, OperationalError) else error
    if getattr(cause, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        logging.getLogger("django").error("The site's database cannot be written: %s", error)
        return DiskFull()
    return None


def wants_json(request: HttpRequest) -> bool:
    return request.path.startswith("/api/") or request.headers.get("Accept") == "application/json"


def refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    response: HttpResponse
    is_for_the_form = refusal.typed or refusal.http_status in (400, 409, 413, 429)
    if wants_json(request):
        response = JsonResponse({"detail": str(refusal)}, status=refusal.http_status)
        if isinstance(refusal, NotSignedIn):
            response["WWW-Authenticate"] = "Bearer"
    elif isinstance(refusal, NotSignedIn):
        return redirect_to_login(
            request.get_full_path() if request.method == "GET" else came_from(request) or "/"
        )
    elif request.method == "POST" and is_for_the_form and came_from(request):
        messages.error(request, str(refusal))
        if refusal.typed:
            messages.info(request, f"What you wrote: {refusal.typed}")
        return HttpResponseRedirect(came_from(request))
    else:
        context = {"refusal": refusal, "back": came_from(request)}
        response = render(request, "site/refusal.html", context, status=refusal.http_status)
    if refusal.retry_after:
        response["Retry-After"] = refusal.retry_after
    return response


def came_from(request: HttpRequest) -> str:
    """Return the page to go back to. One that a form's answer made cannot be opened, so it names another."""
    page: str = vars(request).get("page_before") or request.headers.get("Referer", "")
    return page if url_has_allowed_host_and_scheme(page, request.get_host()) else ""


class _OnlyForms(Refusal):
    http_status = 405
    title = "Nothing to open here"


def only_for_forms(request: HttpRequest) -> HttpResponse:
    return refused(request, _OnlyForms("This address only answers a form.", "Go back, and send it again."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    cause = "That form is out of date, or cookies are switched off."
    return refused(request, Forbidden(cause, "Go back, reload the page, and try again."))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Answer an unreadable request in plain text: the fault may be in the host's name, which a page needs."""
    text = "The site cannot read that request. If you used another name for it, use the one in its --url."
    if isinstance(exception, TooManyFilesSent):
        text = "Send one file. If your bot has several, send a zip of them."
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": text}, status=400)
    return HttpResponse(text, "text/plain", status=400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refused(request, Missing())


def server_error(request: HttpRequest) -> HttpResponse:
    cause, cure = (
        "The fault is the site's, and its log has the details.",
        "Try again, and then tell an organiser.",
    )
    return refused(request, as_refusal(sys.exception()) or _Broken(cause, cure))
