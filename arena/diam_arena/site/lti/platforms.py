"""The platforms of site.toml, the site's own key, and sessions with a platform's services."""

from functools import lru_cache
from typing import Any

import requests
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.conf import settings
from pylti1p3.registration import Registration

from diam_arena.files import replacing
from diam_arena.site.config import Platform, is_on_loopback
from diam_arena.site.lti.models import CourseLink
from diam_arena.site.refusals import Conflict
from diam_arena.system.folders import locked

PATIENCE = 10
"""How many seconds a platform has to connect, and then to send each part of its answer."""


def platforms() -> tuple[Platform, ...]:
    registered: tuple[Platform, ...] = settings.SITE_CONFIG.lti
    return registered


def platform_of(link: CourseLink) -> Platform:
    """Return the platform of a linked course. Raises Conflict if it has left site.toml."""
    for each in platforms():
        is_same = (each.issuer, each.client_id) == (link.issuer, link.client_id)
        if is_same and link.deployment_id in each.deployment_ids:
            return each
    raise Conflict(
        f"The platform at {link.issuer} is no longer registered on this site.",
        "Ask an organiser to put it back in site.toml.",
    )


def _private_key() -> str:
    """Return the site's key, which is made when it is first needed."""
    folder = settings.SITE_FOLDER
    with locked(folder.lock("lti-key"), wait=True):
        if not folder.lti_key.exists():
            key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
            form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
            with replacing(folder.lti_key) as file:
                file.write(key.private_bytes(*form, serialization.NoEncryption()).decode())
    return folder.lti_key.read_text()


@lru_cache(1)
def _public_half(private: str) -> str:
    key = serialization.load_pem_private_key(private.encode(), None).public_key()
    return key.public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    ).decode()


def key_set() -> dict[str, Any]:
    """Return the site's public key, as a platform fetches it."""
    return {"keys": [Registration.get_jwk(_public_half(_private_key()))]}


def registration(platform: Platform) -> Registration:
    """Describe a platform and the site's key to PyLTI1p3."""
    private = _private_key()
    return (
        Registration()
        .set_issuer(platform.issuer)
        .set_client_id(platform.client_id)
        .set_auth_token_url(platform.token_url)
        .set_auth_audience(platform.token_audience or platform.token_url)
        .set_tool_private_key(private)
        .set_tool_public_key(_public_half(private))
    )


def is_safe(platform: Platform, url: str) -> bool:
    """Whether an address that a platform gave is private on the way. Only a trial's may be plain HTTP."""
    is_trial = is_on_loopback(platform.token_url) and is_on_loopback(url)
    return url.startswith(("https://", "http://") if is_trial else "https://")


class PlatformSession(requests.Session):
    """Sends requests to a platform: never in the clear, even when redirected, and never without a timeout."""

    def __init__(self, platform: Platform) -> None:
        super().__init__()
        self._platform = platform
        # Canvas refuses a request whose sender has no name.
        self.headers["User-Agent"] = "Diam-Arena"

    def send(self, request: requests.PreparedRequest, **more: Any) -> requests.Response:
        if not is_safe(self._platform, request.url or ""):
            raise requests.exceptions.InvalidURL(f"{request.url} is no https address")
        return super().send(request, **more | {"timeout": more.get("timeout") or PATIENCE})
