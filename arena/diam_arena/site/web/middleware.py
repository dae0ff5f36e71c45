"""What every request and every response passes through."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from diam_arena.site.services.limits import site_limits, upload_too_large
from diam_arena.site.web.errors import as_refusal, refused

Handler = Callable[[HttpRequest], HttpResponse]

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)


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
