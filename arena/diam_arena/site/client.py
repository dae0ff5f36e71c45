"""Sends a bot to a site for `submit`, and follows it to its verdict. It needs none of the site's extra."""

import io
import json
import os
import re
import ssl
import time
import zipfile
from collections.abc import Callable, Set
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
import platformdirs

from diam_arena.bots.contents import list_files
from diam_arena.bots.finding import find_source
from diam_arena.errors import InputError, MachineError
from diam_arena.files import decode
from diam_arena.text import one_line, suggest

TOKEN_VARIABLE = "DIAM_API_TOKEN"
_MOST_BYTES = 1 << 30
_LONGEST_ANSWER = 1 << 20
_TIMEOUT = 60
_LONGEST_ABSENCE = 120


class _MissingError(InputError):
    """The site has nothing at that address, or nothing that the token's account may see."""


class UnreachableError(MachineError):
    """The site does not answer, or is in trouble. It may answer later."""


def origin_of(url: str) -> str:
    """Return a site's address, from that of any of its pages. Raises InputError."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and "@" not in parts.netloc
        ):
            return f"{parts.scheme}://{parts.netloc.lower()}"
    raise InputError(f'--to "{one_line(url)}": expected the site\'s address, like https://diam.example.edu.')


def competition_in(url: str) -> str | None:
    """Return the competition, if this is the address of one of its pages."""
    found = re.match(r"/c/([\w-]+)", urlsplit(url.strip()).path)
    return found[1] if found else None


def _tokens_file() -> Path:
    return Path(
        os.environ.get("XDG_CONFIG_HOME") or platformdirs.user_config_dir(), "diam-arena", "tokens.json"
    )


def saved_tokens() -> dict[str, str]:
    """Return the tokens that were saved, by site."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_tokens_file().read_text("utf-8")))
    return {}


def save_token(origin: str, token: str) -> Path:
    path, text = _tokens_file(), json.dumps(saved_tokens() | {origin: token}, indent=2)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
    return path


def packed(path: Path) -> tuple[str, bytes]:
    """Return the name and contents to send. A folder becomes a zip of its files. Raises InputError."""
    if path.name == "bot.toml":
        path = path.parent
    if path.is_dir():
        try:
            names = find_source(path).files
        except InputError:
            # The site takes untidy work, and says what is wrong with the rest.
            names = list_files(path, built=True)
    elif not path.is_file():
        raise InputError(f"{path} does not exist.", "Give your bot's file, its folder, or a zip of that.")
    files = {name: path / name for name in names} if path.is_dir() else {path.name: path}
    files = {name: file for name, file in files.items() if file.is_file()}
    if not files:
        raise InputError(f"{path} holds no files to send.", "Give your bot's folder.")
    if sum(file.stat().st_size for file in files.values()) > _MOST_BYTES:
        raise InputError(f"{path} is larger than {_MOST_BYTES >> 30} GB.", "Is it the right one?")
    if path.is_file():
        return path.name, path.read_bytes()
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, file in files.items():
            # With no dates, the same files make the same upload.
            archive.writestr(zipfile.ZipInfo(name), file.read_bytes(), zipfile.ZIP_DEFLATED)
    return f"{path.resolve().name}.zip", data.getvalue()


class Client:
    """Calls one site's API with a token. A refusal is an InputError, and a site in trouble a MachineError."""

    def __init__(self, origin: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            raise InputError("That token holds characters that none has.", "Copy it again from the site.")
        self._origin, self._token = origin, token
        # The system's certificates, unlike httpx's own, include an institution's.
        self._certificates = ssl.create_default_context()

    def require_final_address(self) -> None:
        """Ask without the token first, so that it never travels unencrypted to a site that has https."""
        if self._origin.startswith("http:"):
            self._call("/competitions?limit=1", fields={"items"}, is_anonymous=True)

    def usual_competition(self) -> str:
        """Return the competition that the token's account is in, or `main` if it is in none."""
        own = [one_line(each["slug"]) for each in self._competitions() if each["is_member"]]
        if len(own) > 1:
            raise InputError(
                f"You are in several competitions: {', '.join(own)}.", "Name one with --competition."
            )
        return own[0] if own else "main"

    def upload(self, competition: str, file_name: str, data: bytes) -> dict[str, Any]:
        route = f"/competitions/{quote(competition, safe='')}/versions"
        try:
            return self._call(route, (one_line(file_name), data))
        except _MissingError:
            names = [one_line(each["slug"]) for each in self._competitions()]
            raise InputError(
                f'{self._origin} has no competition "{one_line(competition, 60)}" that you can see.',
                suggest(competition, names) if names else "Ask an organiser for an invitation.",
            ) from None

    def _competitions(self) -> list[dict[str, Any]]:
        return list(self._call("/competitions?limit=1000", fields={"items"})["items"])

    def verdict(self, version: dict[str, Any], notify: Callable[[str], None]) -> dict[str, Any]:
        """Wait until `version` is checked, even through a restart of the site, and return it."""
        pause, heard_at, said = 0.2, time.monotonic(), ""
        while version["status"] in ("waiting", "checking"):
            time.sleep(pause := min(pause * 1.2, 3))
            try:
                version, heard_at = self._call(f"/versions/{version['id']}"), time.monotonic()
            except UnreachableError as error:
                if time.monotonic() > heard_at + _LONGEST_ABSENCE:
                    raise MachineError(
                        error.cause, "Your upload is safe, and its verdict will be there."
                    ) from None
            if version["status"] == "waiting" and (detail := version.get("detail")) and detail != said:
                notify(said := detail)
        return version

    def _call(
        self,
        route: str,
        file: tuple[str, bytes] | None = None,
        fields: Set[str] = frozenset({"id", "status", "entrant"}),
        *,
        is_anonymous: bool = False,
    ) -> dict[str, Any]:
        """Get `route`, or post `file` to it, and return an answer that has `fields`."""
        # The answer's size is limited as it comes, so it must not be compressed.
        headers = {"Accept-Encoding": "identity"}
        if not is_anonymous:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            with httpx.stream(
                "POST" if file else "GET",
                f"{self._origin}/api/v1{route}",
                files={"file": file} if file else None,
                headers=headers,
                # A redirect would take the token to another address, and drop the upload.
                follow_redirects=False,
                verify=self._certificates,
                timeout=_TIMEOUT,
            ) as response:
                data = next(response.iter_raw(_LONGEST_ANSWER), b"")
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, ImportError) as error:
            # A server that refuses by the stated length hangs up while the rest is still being sent.
            if file and isinstance(error, httpx.ReadError | httpx.WriteError | httpx.RemoteProtocolError):
                raise InputError(
                    f"{self._origin} hung up during the upload.",
                    f"At {len(file[1]) / 2**20:.1f} MB it may be past the site's limit: send only the "
                    "bot's source, without build folders or libraries.",
                ) from None
            # httpx raises the last two types for a proxy in the environment that it cannot use.
            reason = one_line(str(error)).rstrip(".")
            raise UnreachableError(f"Cannot reach {self._origin}: {reason}.", "Check the address.") from None
        if not response.is_success:
            raise self._refused(response, data)
        if not (answer := _object(data)).keys() >= fields:
            raise InputError(
                f"{self._origin} does not answer as a Diam Arena site does.", "Check the address."
            )
        return answer

    def _refused(self, response: httpx.Response, data: bytes) -> InputError | MachineError:
        """Make the error for a refusal, in the site's own words if it gives any."""
        site, status = self._origin, response.status_code
        if place := response.headers.get("Location"):
            return InputError(
                f"{site} has moved to {one_line(place)}.", "If you trust that, give it as --to."
            )
        if status == 401:
            return InputError(
                f"{site} does not know that token.",
                f"Make a new one on your account's page there, and set {TOKEN_VARIABLE} to it.",
            )
        kind = UnreachableError if status >= 500 else _MissingError if status == 404 else InputError
        is_plain = response.headers.get("Content-Type", "text/plain").startswith("text/plain")
        if said := one_line(str(_object(data).get("detail") or (decode(data) if is_plain else "")), 1000):
            return kind(said)
        if status in (502, 503, 504):
            return kind(f"The site behind {site} is not answering.", "Try again, or tell an organiser.")
        if status == 413:
            return kind("That is larger than the site allows.", "Send only the bot's source.")
        return kind(f"{site} answered {status} {one_line(response.reason_phrase)}.", "Check the address.")


def _object(data: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(data), dict):
            return found
    return {}
