"""The addresses that a platform calls. They alone may be shown in a frame, and they use no session.

In a frame the site shows only a button, which begins the login again in a tab of its own. There cookies work.
"""

import re
import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from diam_arena.site import repeats, views
from diam_arena.site.lti import launches, pending_launches
from diam_arena.site.lti.platforms import key_set
from diam_arena.site.middleware import SOURCES
from diam_arena.site.refusals import Refusal
from diam_arena.text import one_line

_OF_A_LOGIN = ("iss", "client_id", "lti_deployment_id", "login_hint", "lti_message_hint")
_FRAME = re.compile(r"[0-9a-f]{32}")


def launch_url(request: HttpRequest) -> str:
    return views.site_address(request) + reverse("lti_launch")


def bare_page(template: str, status: int = 200, **context: Any) -> HttpResponse:
    """Make a page that knows nothing of who is signed in, and whose form may lead to a platform."""
    text = render_to_string(template, {"config": settings.SITE_CONFIG, **context})
    return HttpResponse(text, status=status, headers={"Content-Security-Policy": SOURCES})


def explaining(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Show a refused launch on a page that a frame can show too."""

    @wraps(view)
    def explained(request: HttpRequest, **parts: Any) -> HttpResponse:
        try:
            return view(request, **parts)
        except (launches.LaunchRefused, launches.NoKeys) as refusal:
            return _refused(request, refusal)

    return never_cache(explained)


@xframe_options_exempt
def _refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    return bare_page("lti/refused.html", refusal.http_status, refusal=refusal)


@repeats.slow
@csrf_exempt
@xframe_options_exempt
@views.form_page
@explaining
def login(request: HttpRequest) -> HttpResponse:
    given = (request.POST or request.GET).dict()
    platform = launches.platform_for(given)
    if request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame"):
        fields = {name: given[name] for name in _OF_A_LOGIN if name in given}
        return bare_page("lti/frame.html", fields=fields | {"frame": secrets.token_hex(16)})
    # Only the site's own frame may ask for a deep link's answer.
    frame, is_own = given.get("frame", ""), request.headers.get("Sec-Fetch-Site") == "same-origin"
    secret = pending_launches.new_secret(frame if is_own and _FRAME.fullmatch(frame) else "")
    onward = launches.authorisation_url(
        platform, given, pending_launches.nonce_of(secret), launch_url(request)
    )
    pending_launches.give_cookie(response := HttpResponseRedirect(onward), secret)
    return response


@repeats.slow
@csrf_exempt
@views.form_page
@explaining
def launch(request: HttpRequest) -> HttpResponse:
    if "id_token" not in request.POST:
        said = one_line(request.POST.get("error_description") or request.POST.get("error", ""))
        cause = (
            f'The platform answered "{said}".' if said else "This address opens only from a course platform."
        )
        raise launches.LaunchRefused(cause, launches.AGAIN)
    pending = pending_launches.PendingLaunch(
        *launches.accept(request.POST.get("state", ""), str(request.POST["id_token"]))
    )
    pending.keep()
    return HttpResponseRedirect(pending.address)


@require_safe
@never_cache
def answer(request: HttpRequest) -> HttpResponse:
    """Give a frame the deep link's answer. Canvas and Moodle take it only from within their own page."""
    frame = request.headers.get("X-Frame", "")
    return JsonResponse({"answer": pending_launches.answer_for(frame) if _FRAME.fullmatch(frame) else None})


@require_safe
def keys(request: HttpRequest) -> HttpResponse:
    return JsonResponse(key_set())
