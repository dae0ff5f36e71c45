"""Begins a launch, and checks the token that ends it.

PyJWT does the checking. PyLTI1p3's own launch takes a nonce any number of times, and a token with no expiry.
"""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlencode

import jwt
from django.core import signing
from django.core.cache import cache
from django.db import transaction
from django.utils import timezone
from pydantic import AfterValidator, AliasPath, BaseModel, ConfigDict, Field, ValidationError, model_validator
from requests import RequestException

from diam_arena.site.config import Platform
from diam_arena.site.lti.models import SpentNonce
from diam_arena.site.lti.platforms import PlatformSession, is_safe, platforms
from diam_arena.site.refusals import Forbidden, Refusal
from diam_arena.text import one_line

LOGIN_LIFE = timedelta(minutes=10)
"""How long a platform has to answer a login."""
AGAIN = "Go back to your course, reload its page, and open the link again."
_TELL = "Tell an organiser of this site."
_CLOCK_SLACK = 30
_KEYS_KEPT, _KEYS_REST = 600, 10
_CORE = "https://purl.imsglobal.org/spec/lti/claim/"
_GRADES = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
_MEMBERS = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
_PICKING = "https://purl.imsglobal.org/spec/lti-dl/claim/deep_linking_settings"

_Id = Annotated[str, Field(min_length=1, max_length=255)]
_Words = Annotated[str | None, AfterValidator(lambda text: one_line(text or "", 254))]


class LaunchRefused(Forbidden):
    title = "That link did not work"


class NoKeys(Refusal):
    http_status = 502
    title = "The platform did not answer"


def _claim(*path: str, default: Any = ...) -> Any:
    return Field(default, validation_alias=AliasPath(*path))


class Launch(BaseModel):
    """What a platform has said in a launch."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    version: Literal["1.3.0"] = _claim(f"{_CORE}version")
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = _claim(f"{_CORE}message_type")
    deployment_id: _Id = _claim(f"{_CORE}deployment_id")
    subject: _Id = _claim("sub")
    roles: list[str] = _claim(f"{_CORE}roles")
    name: _Words = ""
    email: _Words = ""
    known_as: _Words = _claim(f"{_CORE}lis", "person_sourcedid", default="")
    context_id: _Id = _claim(f"{_CORE}context", "id")
    context_title: _Words = _claim(f"{_CORE}context", "title", default="")
    link_id: _Id | None = _claim(f"{_CORE}resource_link", "id", default=None)
    link_title: _Words = _claim(f"{_CORE}resource_link", "title", default="")
    assignment: _Words = _claim(f"{_CORE}custom", "assignment", default="")
    """The short name that a deep link gave to this link, perhaps in an earlier year."""
    memberships_url: str | None = _claim(_MEMBERS, "context_memberships_url", default=None)
    line_items_url: str | None = _claim(_GRADES, "lineitems", default=None)
    line_item_url: str | None = _claim(_GRADES, "lineitem", default=None)
    scopes: list[str] | None = _claim(_GRADES, "scope", default=None)
    return_url: str = _claim(_PICKING, "deep_link_return_url", default="")
    return_data: Any = _claim(_PICKING, "data", default=None)

    @property
    def is_picking(self) -> bool:
        """Whether the platform asks which assignment a new link should lead to."""
        return self.kind == "LtiDeepLinkingRequest"

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.return_url if self.is_picking else self.link_id):
            raise ValueError("it has no link and no address to return to")
        # A platform leaves the name of a variable where it has no value.
        if (self.known_as or "").startswith("$"):
            self.known_as = ""
        return self


def platform_for(login: Mapping[str, Any]) -> Platform:
    """Return the platform that a login names. It need not give its client id, if it has only one."""
    found = [
        each
        for each in platforms()
        if each.issuer == login.get("iss") and login.get("client_id") in (None, "", each.client_id)
    ]
    if len(found) > 1:
        found = [each for each in found if login.get("lti_deployment_id") in each.deployment_ids]
    if len(found) != 1:
        issuer, client_id = (one_line(login.get(name) or "", 100) for name in ("iss", "client_id"))
        raise LaunchRefused(
            f'No platform here has the issuer "{issuer}" and the client id "{client_id}".', _TELL
        )
    return found[0]


def authorisation_url(platform: Platform, login: Mapping[str, Any], nonce: str, launch_url: str) -> str:
    """Return the address at which the platform answers a login. Nothing is stored until it has."""
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": launch_url,
        "nonce": nonce,
        "state": signing.dumps([platform.issuer, platform.client_id, nonce], salt="lti"),
        **{name: login[name] for name in ("login_hint", "lti_message_hint") if name in login},
    }
    return f"{platform.auth_url}{'&' if '?' in platform.auth_url else '?'}{urlencode(query)}"


def accept(state: str, token: str) -> tuple[str, Platform, Launch]:
    """Check a platform's answer to a login, and spend its nonce. Return that, the platform and the launch."""
    try:
        issuer, client_id, nonce = signing.loads(state, salt="lti", max_age=LOGIN_LIFE)
    except signing.BadSignature:
        raise LaunchRefused("This launch is too old, or did not begin here.", AGAIN) from None
    platform = platform_for({"iss": issuer, "client_id": client_id})
    launch = _read(platform, _verified(platform, token, nonce))
    with transaction.atomic():
        SpentNonce.objects.filter(spent_at__lt=timezone.now() - 2 * LOGIN_LIFE).delete()
        if not SpentNonce.objects.get_or_create(nonce=nonce)[1]:
            raise LaunchRefused("This launch has been used, and each works once.", AGAIN)
    return nonce, platform, launch


def _verified(platform: Platform, token: str, nonce: str) -> dict[str, Any]:
    try:
        claims = jwt.decode(
            token,
            _key(platform, jwt.get_unverified_header(token).get("kid")),
            algorithms=["RS256"],
            issuer=platform.issuer,
            audience=platform.client_id,
            leeway=_CLOCK_SLACK,
            options={"require": ["exp", "iat", "sub", "nonce"]},
        )
    except jwt.PyJWTError as error:
        cause = f"The token from {platform.name} was refused: {one_line(str(error))}."
        raise LaunchRefused(cause, f"{AGAIN} If that fails, tell an organiser.") from None
    own = platform.client_id
    if claims["aud"] not in (own, [own]) or claims.get("azp", own) != own:
        raise LaunchRefused(f"The token from {platform.name} is meant for another tool too.", _TELL)
    if claims["nonce"] != nonce:
        raise LaunchRefused("This token belongs to another launch.", AGAIN)
    return claims


def _read(platform: Platform, claims: dict[str, Any]) -> Launch:
    try:
        launch = Launch.model_validate(claims)
    except ValidationError as error:
        fault = error.errors()[0]
        where = " ".join(str(part).removeprefix(_CORE) for part in fault["loc"]) or "message"
        raise LaunchRefused(
            f"The {where} in the launch from {platform.name} cannot be used: {fault['msg']}.",
            "Open the link from within a course. If you did, tell an organiser.",
        ) from None
    if launch.deployment_id not in platform.deployment_ids:
        raise LaunchRefused(
            f'The deployment "{one_line(launch.deployment_id)}" of {platform.name} is not registered here.',
            "Ask an organiser to add it to deployment_ids in site.toml.",
        )
    if launch.is_picking and not is_safe(platform, launch.return_url):
        raise LaunchRefused(f"{platform.name} gave no https address to return to.", _TELL)
    return launch


def _key(platform: Platform, name: str | None) -> jwt.PyJWK:
    """Return one of the platform's keys. An unknown name has them fetched again, but not at every request."""
    entry = f"lti-keys:{platform.jwks_url}"
    keys = cache.get(entry)
    if keys is None or (name not in keys and cache.add(f"{entry}:missed", True, _KEYS_REST)):
        try:
            with PlatformSession(platform) as session:
                response = session.get(platform.jwks_url)
            response.raise_for_status()
            keys = {each.get("kid"): each for each in response.json()["keys"]}
        except (RequestException, KeyError, TypeError, AttributeError):
            cause = f"The keys of {platform.name} could not be fetched from {platform.jwks_url}."
            raise NoKeys(cause, "Try again soon, and then tell an organiser.") from None
        cache.set(entry, keys, _KEYS_KEPT)
    if name not in keys:
        raise jwt.InvalidKeyError("Its key is not among the platform's")
    return jwt.PyJWK(keys[name])
