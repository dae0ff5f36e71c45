"""Who calls the API, and what they are told when it refuses."""

from typing import Any

from django.http import HttpRequest
from ninja import Schema
from ninja.security import HttpBearer

from diam_arena.site.models import Account
from diam_arena.site.services import access
from diam_arena.site.services.refusals import NotSignedIn
from diam_arena.site.services.tokens import account_with_token


class Problem(Schema):
    detail: str


def answers(shape: Any, status: int = 200) -> dict[Any, Any]:
    """For a route's `response`."""
    return {status: shape, frozenset({400, 401, 403, 404, 409, 413, 429, 507}): Problem}


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Account:
        if (account := account_with_token(token.strip())) is None:
            raise NotSignedIn("That token is unknown or revoked. Make a new one on your account's page.")
        return account


def _reader(request: HttpRequest) -> object:
    """Without a token, a browser's session counts for reading alone, so no other site can make it write."""
    return request.user if request.method == "GET" else True


def _nobody(request: HttpRequest) -> Account:
    return access.signed_in(None)


ANYONE: list[Any] = [Token(), _reader]
WITH_TOKEN: list[Any] = [Token(), _nobody]
"""For a route's `auth`. It refuses before the request's body is read."""


def caller(request: HttpRequest) -> Account | None:
    found = getattr(request, "auth", None)
    return found if isinstance(found, Account) else None
