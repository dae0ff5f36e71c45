"""Calls a platform's services with a token, and says what its refusals mean."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
from django.utils.http import parse_http_date_safe
from pylti1p3.exception import LtiServiceException
from pylti1p3.service_connector import ServiceConnector

from diam_arena.site.lti.models import CourseLink
from diam_arena.site.lti.platforms import PlatformSession, platform_of, registration
from diam_arena.site.refusals import Conflict
from diam_arena.text import one_line, printable

MOST_BYTES = 16 << 20
MOST_PAGES = 500
LONGEST_LIST = 90
"""The seconds in which all the pages of a list must come."""
_LONGEST_ANSWER = 30
_LONGEST_WAIT = 24 * 3600
_ASK_ORGANISER = "Ask an organiser to check the site's registration on the platform."


class PlatformError(Conflict):
    """The platform did not do what was asked, and would do no better with another request just now."""

    def __init__(self, cause: str, cure: str = "", retry_after: int | None = None) -> None:
        super().__init__(cause, cure)
        self.retry_after = retry_after


class DeclinedError(PlatformError):
    """The platform is working, and will not take this one request."""

    def __init__(self, response: requests.Response) -> None:
        super().__init__(f"The platform answered: {_words(response)}.")
        self.status, self.words = response.status_code, _words(response)


def unreadable() -> PlatformError:
    return PlatformError("The platform's answer is not what LTI 1.3 lays down.", _ASK_ORGANISER)


def _words(response: requests.Response) -> str:
    """Return a refusal's status and reason. Canvas gives that in JSON, and Moodle in the status line."""
    said = response.reason
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        body = response.json()
        said = body["errors"]["message"] if "errors" in body else body["error"]
    return printable(one_line(f"{response.status_code} {said or ''}", 200)).rstrip(". ")


def _retry_after(response: requests.Response) -> int | None:
    text = response.headers.get("Retry-After", "").strip()
    if text.isdecimal():
        return min(int(text[:12]), _LONGEST_WAIT)
    # A date is on the platform's clock.
    now = parse_http_date_safe(response.headers.get("Date", "")) or int(time.time())
    return min(max(then - now, 0), _LONGEST_WAIT) if (then := parse_http_date_safe(text)) else None


def _origin(url: str) -> tuple[object, ...]:
    # The address is read as it would be sent, since parsers differ on an odd one.
    parts = urlsplit(requests.Request("GET", url).prepare().url or "")
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


class _Session(PlatformSession):
    """Follows no redirect, reads only so much, and raises PlatformError if the platform is down or busy."""

    def get_redirect_target(self, resp: requests.Response) -> None:
        return None

    def send(self, request: requests.PreparedRequest, **more: Any) -> requests.Response:
        body, end = bytearray(), time.monotonic() + _LONGEST_ANSWER
        with super().send(request, **more | {"stream": True}) as response:
            for part in response.iter_content(1024):
                body += part
                if len(body) > MOST_BYTES or time.monotonic() > end:
                    raise PlatformError("The platform's answer was too large or too slow.")
        response._content, status = bytes(body), response.status_code
        # Canvas throttles with a 403.
        if status == 429 or (status == 403 and b"Rate Limit Exceeded" in body):
            raise PlatformError("The platform asks for fewer requests.", "", _retry_after(response))
        if status >= 500 or status == 408:
            raise PlatformError(f"The platform has trouble: {_words(response)}.", "", _retry_after(response))
        if 300 <= status < 400:
            raise PlatformError("The platform leads to another address.", "Open the site from it again.")
        return response


class Services:
    """One course's services. Every method raises PlatformError, and must be called outside a transaction."""

    def __init__(self, link: CourseLink) -> None:
        try:
            self._platform = platform_of(link)
        except Conflict as error:
            raise PlatformError(error.cause, error.cure) from None
        self._session = _Session(self._platform)
        self._tokens = ServiceConnector(registration(self._platform), self._session)
        launched = link.assignments.exclude(resource_link_id="").values_list("line_item_url", flat=True)
        self._own = [self._platform.token_url, link.memberships_url, link.line_items_url, *launched]

    def close(self) -> None:
        self._session.close()

    def is_own(self, url: str) -> bool:
        """Whether an address is on a host that site.toml or a signed launch has named."""
        try:
            return _origin(url) in map(_origin, filter(None, self._own))
        except ValueError:
            return False

    def _token(self, scope: str) -> str:
        try:
            return self._tokens.get_access_token([scope])
        except LtiServiceException as error:
            cause = f"The platform gives the site no token: {_words(error.response)}."
            raise PlatformError(cause, _ASK_ORGANISER) from None
        except (requests.JSONDecodeError, LookupError, TypeError):
            raise unreadable() from None

    def call(self, scope: str, url: str, kind: str, body: object = None) -> requests.Response:
        """Post a `body` of the media type `kind`, or with no body ask for that type."""
        if not self.is_own(url):
            cause = f"The platform named an address that is not its own: {printable(one_line(url, 100))}"
            raise PlatformError(cause, _ASK_ORGANISER)
        method, header, data = ("POST", "Content-Type", json.dumps(body)) if body else ("GET", "Accept", None)
        for _ in range(2):
            try:
                headers = {"Authorization": f"Bearer {self._token(scope)}", header: kind}
                response = self._session.request(method, url, data=data, headers=headers)
            except requests.exceptions.SSLError:
                raise PlatformError("The platform's certificate is not trusted.", _ASK_ORGANISER) from None
            except requests.exceptions.InvalidURL:
                raise PlatformError("The platform's address is no https address.", _ASK_ORGANISER) from None
            except requests.RequestException:
                raise PlatformError("The platform did not answer.") from None
            if response.ok:
                return response
            if response.status_code != 401:
                raise DeclinedError(response)
            # The token has expired, or the platform has changed the key that signed it.
            self._tokens = ServiceConnector(registration(self._platform), self._session)
        raise PlatformError(f"The platform refuses its own new token: {_words(response)}.", _ASK_ORGANISER)

    def pages(self, scope: str, url: str, kind: str) -> Iterator[Any]:
        """Yield each page of a list. It ends without an error only if the list is whole."""
        seen, end = set[str](), time.monotonic() + LONGEST_LIST
        while url not in seen and len(seen) < MOST_PAGES and time.monotonic() < end:
            seen.add(url)
            response = self.call(scope, url, kind)
            try:
                page = response.json()
                links = [each for name, each in response.links.items() if "next" in name.lower().split()]
                # lti1p3platform names the next page in the body.
                following = links[0]["url"] if links else isinstance(page, dict) and page.get("next")
                url = urljoin(url, following) if following else ""
            except (ValueError, TypeError, RecursionError):
                raise unreadable() from None
            yield page
            if not url:
                return
        raise PlatformError("The platform's list did not come to an end.")
