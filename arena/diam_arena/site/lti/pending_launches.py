"""Holds a checked launch in memory, for the one browser that began it, until its pages are done.

A browser sends none of the site's cookies with a platform's POST. It does send them when that is redirected,
so the launch waits here, and the cookie is asked for then. The nonce is the hash of that cookie.
"""

import secrets
from dataclasses import dataclass
from hashlib import sha256

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from diam_arena.site.config import Platform
from diam_arena.site.lti.launches import AGAIN, Launch, LaunchRefused

LIFE = 3600


@dataclass
class PendingLaunch:
    nonce: str
    platform: Platform
    launch: Launch
    account_id: int | None = None
    """The account that it has signed in. It signs nobody in again, so signing out is final."""
    has_asked_for_proof: bool = False
    """Whether it has signed the browser out, so that any session there now is a fresh one."""
    frame: str = ""
    """The secret of the frame that opened this tab, and waits for a deep link's answer."""

    @property
    def address(self) -> str:
        return reverse("lti_continue", args=[self.nonce])

    def keep(self) -> None:
        cache.set(f"lti-pending:{self.nonce}", self, LIFE)

    def end(self, response: HttpResponse, answer: dict[str, str] | None = None) -> HttpResponse:
        """Forget the launch, and leave any answer for the frame to send to the platform."""
        cache.delete(f"lti-pending:{self.nonce}")
        if self.frame:
            cache.set(f"lti-frame:{self.frame}", answer or {}, LIFE)
        response.delete_cookie(_cookie(self.nonce), "/lti/")
        return response


def _cookie(nonce: str) -> str:
    """Name a launch's cookie. Each has its own, so that two tabs can launch at once."""
    return f"lti-{nonce[:12]}"


def new_secret(frame: str) -> str:
    return f"{secrets.token_hex(24)}.{frame}"


def nonce_of(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


def give_cookie(response: HttpResponse, secret: str) -> None:
    name, is_secure = _cookie(nonce_of(secret)), settings.SESSION_COOKIE_SECURE
    response.set_cookie(name, secret, LIFE, path="/lti/", secure=is_secure, httponly=True, samesite="Lax")


def pending_launch(request: HttpRequest, nonce: str) -> PendingLaunch:
    """Return a launch that this browser began. Another's would sign its holder in as a stranger."""
    pending: PendingLaunch | None = cache.get(f"lti-pending:{nonce[:64]}")
    secret = request.COOKIES.get(_cookie(nonce), "")
    if pending is None or pending.account_id not in (None, request.user.pk):
        raise LaunchRefused("This launch is over.", AGAIN)
    if nonce_of(secret) != nonce:
        raise LaunchRefused(
            "This launch began in another browser, or yours withheld the site's cookie.",
            "Allow cookies for this site, and open the link from your course in a new tab.",
        )
    pending.frame = secret.partition(".")[2]
    return pending


def answer_for(frame: str) -> dict[str, str] | None:
    """Return what a frame should send to the platform, which may be nothing, or None while it must wait."""
    answer: dict[str, str] | None = cache.get(f"lti-frame:{frame}")
    return answer
