"""Whose wrong passwords count together, so that a guesser locks out nobody but themselves."""

import ipaddress
import secrets
from contextlib import suppress
from datetime import timedelta
from unicodedata import normalize

from allauth.core.ratelimit import consume
from django.conf import settings
from django.http import HttpRequest, HttpResponse

from diam_arena.site.accounts.models import Account

_COOKIE = "known_browser"
_KNOWN_FOR = timedelta(days=365)


def _plain(name: str) -> str:
    return normalize("NFKC", name).casefold()


def guesser(request: HttpRequest, name: str) -> str:
    """Return the key under which this visitor's wrong passwords for that name are counted.

    A browser that has signed in under the name has a count of its own, since a class may share one address.
    """
    return repr((_plain(name), _browser(request, name) or _network(request.META.get("REMOTE_ADDR", ""))))


def _browser(request: HttpRequest, name: str) -> str | None:
    return request.get_signed_cookie(_COOKIE, None, salt=_plain(name), max_age=_KNOWN_FOR)


def may_try(request: HttpRequest, name: str) -> bool:
    """Count an attempt to sign in, and return whether the loose limits allow it.

    Unknown browsers share those of their address and of the name. Nobody else can use up a known browser's.
    """
    key = _plain(name)
    if _browser(request, name):
        return bool(consume(request, action="known_login", key=key))
    has_tries = consume(request, action="unknown_login_failed", key=key, dry_run=True)
    return bool(has_tries and consume(request, action="unknown_login"))


def note_wrong_password(request: HttpRequest, name: str) -> None:
    if not _browser(request, name):
        consume(request, action="unknown_login_failed", key=_plain(name))


def _network(address: str) -> str:
    """Return an IPv6 address's /64, all of which one person may hold, and any other address as it is."""
    with suppress(ValueError):
        if (found := ipaddress.IPv6Address(address)).ipv4_mapped is None:
            return str(ipaddress.IPv6Network((int(found), 64), strict=False))
    return address


def remember_browser(response: HttpResponse, account: Account) -> HttpResponse:
    response.set_signed_cookie(
        _COOKIE,
        secrets.token_hex(12),
        salt=_plain(account.username),
        max_age=_KNOWN_FOR,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response
