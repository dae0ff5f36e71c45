"""Calls a site's API, within bounds on the size of an answer and on its time."""

import json
import secrets
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from diam_arena.errors import InputError, MachineError
from diam_arena.files import decode
from diam_arena.site.client.answers import AuthorStatus, Competition, Competitions, Upload
from diam_arena.site.client.memory import TOKEN_VARIABLE
from diam_arena.text import one_line, suggest

Shape = TypeVar("Shape", bound=BaseModel)
LONGEST_ANSWER = 16 << 20
_TIMEOUT = 60
_LONGEST_ABSENCE = 120


class MissingError(InputError):
    """The site has nothing at that address, or nothing that the token's account may see."""


class UnreachableError(MachineError):
    """The site does not answer, or is in trouble. It may answer later."""


class Client:
    """Calls one site's API, with a token if it has one.

    A refusal is an InputError, and a site in trouble a MachineError.
    """

    def __init__(self, origin: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            raise InputError("That token holds characters that none has.", "Copy it again from the site.")
        self.origin, self.token = origin, token
        # The system's certificates, unlike httpx's own, include an institution's.
        self._certificates = ssl.create_default_context()

    def require_final_address(self) -> None:
        """Ask without the token first, so that it never travels unencrypted to a site that has https."""
        if self.token and self.origin.startswith("http:"):
            self._call("/competitions?limit=1", Competitions, is_anonymous=True)

    def competitions(self) -> list[Competition]:
        return self._call("/competitions?limit=1000", Competitions).items

    def status(self, competition: str) -> AuthorStatus:
        return self.call_in(competition, "/status", AuthorStatus)

    def upload(self, competition: str, file_name: str, data: bytes) -> Upload:
        return self.call_in(competition, "/versions", Upload, (one_line(file_name), data))

    def call_in(
        self, competition: str, route: str, shape: type[Shape], file: tuple[str, bytes] | None = None
    ) -> Shape:
        """Call a route of a competition. If that is what is missing, the error offers another."""
        try:
            return self._call(f"/competitions/{quote(competition, safe='')}{route}", shape, file)
        except MissingError:
            if competition in (names := [each.slug for each in self.competitions()]):
                raise
            cure = suggest(competition, names) if names else "Ask an organiser for an invitation."
            raise InputError(
                f'{self.origin} has no competition "{one_line(competition, 60)}" that you can see.',
                cure if self.token else f"If it is private: {self.how_to_sign_in}",
            ) from None

    @property
    def how_to_sign_in(self) -> str:
        return f"Make a token on that site, and give it once to: diam-arena status --to {self.origin}"

    def verdict(self, version: Upload, notify: Callable[[str], None]) -> Upload:
        """Wait until `version` is checked, even through a restart of the site, and return it."""
        pause, heard_at, said = 0.2, time.monotonic(), ""
        while version.status in ("waiting", "checking"):
            time.sleep(pause := min(pause * 1.2, 3))
            try:
                version, heard_at = self._call(f"/versions/{version.id}", Upload), time.monotonic()
            except UnreachableError as error:
                if time.monotonic() > heard_at + _LONGEST_ABSENCE:
                    raise MachineError(
                        error.cause, "Your upload is safe, and its verdict will be there."
                    ) from None
            if version.status == "waiting" and version.detail not in ("", said):
                said = version.detail
                notify(one_line(said, 2000))
        return version

    def _call(
        self,
        route: str,
        shape: type[Shape],
        file: tuple[str, bytes] | None = None,
        *,
        is_anonymous: bool = False,
    ) -> Shape:
        """Get `route`, or post `file` to it, and return an answer that has `shape`."""
        # The answer's size is limited as it comes, so it must not be compressed.
        headers = {"Accept-Encoding": "identity"}
        if self.token and not is_anonymous:
            headers["Authorization"] = f"Bearer {self.token}"
        if file:
            # The same file sent again on purpose is a new version.
            headers["Idempotency-Key"] = secrets.token_hex(16)
        try:
            with httpx.stream(
                "POST" if file else "GET",
                f"{self.origin}/api/v1{route}",
                files={"file": file} if file else None,
                headers=headers,
                # A redirect would take the token to another address, and drop the upload.
                follow_redirects=False,
                verify=self._certificates,
                timeout=_TIMEOUT,
            ) as response:
                data = _body(response)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, ImportError) as error:
            # A server that refuses by the stated length hangs up while the rest is still being sent.
            if file and isinstance(error, httpx.ReadError | httpx.WriteError | httpx.RemoteProtocolError):
                raise InputError(
                    f"{self.origin} hung up during the upload.",
                    f"At {len(file[1]) / 2**20:.1f} MB it may be past the site's limit: send only the "
                    "bot's source, without build folders or libraries.",
                ) from None
            # httpx raises the last two types for a proxy in the environment that it cannot use.
            reason = one_line(str(error)).rstrip(".")
            raise UnreachableError(f"Cannot reach {self.origin}: {reason}.", "Check the address.") from None
        if not response.is_success:
            raise self._refused(response, data)
        try:
            return shape.model_validate_json(data)
        except ValidationError:
            raise InputError(
                f"{self.origin} does not answer as a Diam Arena site does.",
                "Check the address, and that the site is not of an older release.",
            ) from None

    def _refused(self, response: httpx.Response, data: bytes) -> InputError | MachineError:
        """Make the error for a refusal, in the site's own words if it gives any."""
        site, status = self.origin, response.status_code
        if place := response.headers.get("Location"):
            return InputError(
                f"{site} has moved to {one_line(place)}.", "If you trust that, give it as --to."
            )
        if status == 401 and not self.token:
            return InputError(f"{site} shows that only to those who are signed in.", self.how_to_sign_in)
        if status == 401:
            return InputError(
                f"{site} does not know that token.",
                f"Make a new one on your account's page there, and set {TOKEN_VARIABLE} to it.",
            )
        kind = UnreachableError if status >= 500 else MissingError if status == 404 else InputError
        is_plain = response.headers.get("Content-Type", "text/plain").startswith("text/plain")
        if said := one_line(str(_object(data).get("detail") or (decode(data) if is_plain else "")), 1000):
            return kind(said)
        if status in (502, 503, 504):
            return kind(f"The site behind {site} is not answering.", "Try again, or tell an organiser.")
        if status == 413:
            return kind("That is larger than the site allows.", "Send only the bot's source.")
        return kind(f"{site} answered {status} {one_line(response.reason_phrase)}.", "Check the address.")


def _body(response: httpx.Response) -> bytes:
    """Read the start of an answer, which is all of a sound one. A site cannot keep it dripping for ever."""
    data, end = bytearray(), time.monotonic() + 5 * _TIMEOUT
    for chunk in response.iter_raw():
        data += chunk
        if len(data) >= LONGEST_ANSWER:
            break
        if time.monotonic() > end:
            raise httpx.ReadTimeout("its answer takes too long")
    return bytes(data[:LONGEST_ANSWER])


def _object(data: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(data), dict):
            return found
    return {}
