"""What the API's routes share: who calls, and what they are told when it refuses."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from ninja import NinjaAPI, Schema
from ninja.errors import ValidationError
from ninja.security import HttpBearer

from diam_arena.site import access
from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.rules import account_with_token
from diam_arena.site.middleware import refused
from diam_arena.site.refusals import NotSignedIn, Refusal
from diam_arena.site.views import noted, site_address


class Problem(Schema):
    detail: str


def answers(shape: Any, status: int = 200) -> dict[Any, Any]:
    """Return a route's `response`: its own shape, and that of each refusal."""
    return {status: shape, frozenset({400, 401, 403, 404, 409, 413, 429, 507}): Problem}


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Account:
        if (account := account_with_token(token.strip())) is None:
            raise NotSignedIn("That token is unknown or revoked.", "Make a new one on your account's page.")
        return account


def _reader(request: HttpRequest) -> object:
    """Let a browser's session count for reading alone, so that no other site can make it write."""
    return request.user if request.method == "GET" else True


def _nobody(request: HttpRequest) -> Account:
    return access.signed_in(None)


ANYONE: list[Any] = [Token(), _reader]
WITH_TOKEN: list[Any] = [Token(), _nobody]
"""The `auth` of a route that needs a token. The route refuses before the request's body is read."""


def caller(request: HttpRequest) -> Account | None:
    found = getattr(request, "auth", None)
    return found if isinstance(found, Account) else None


def visit_of(request: HttpRequest, slug: str) -> access.Visit:
    return noted(request, access.visit(caller(request), slug))


# Ninja's own pages of documentation load scripts from other hosts, so there are none.
api = NinjaAPI(title="Diam Arena", version="1", docs_url=None, urls_namespace="api", auth=ANYONE)


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    """Answer a request that breaks its schema with one text, like every other refusal."""
    faults = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors)
    return refused(request, Refusal(f"{faults}.", "/api/v1/openapi.json says what this route takes."))


@cache
def _routes() -> list[dict[str, Any]]:
    return [
        {
            "method": method.upper(),
            "path": path,
            "text": operation["description"],
            "query": [each["name"] for each in operation["parameters"] if each["in"] == "query"],
        }
        for path, operations in api.get_openapi_schema()["paths"].items()
        for method, operation in operations.items()
    ]


@require_safe
def api_guide(request: HttpRequest) -> HttpResponse:
    return render(request, "site/api.html", {"routes": _routes(), "address": site_address(request)})
