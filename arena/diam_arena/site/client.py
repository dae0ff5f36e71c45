"""`submit`: sends a bot to a site, and follows it to its verdict. It needs only the standard library."""

import http.client
import io
import json
import os
import re
import secrets
import time
import urllib.error
import urllib.request
import zipfile
from collections.abc import Callable, Set
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from diam_arena.bots.contents import list_files
from diam_arena.bots.finding import find_source
from diam_arena.errors import InputError, MachineError
from diam_arena.text import one_line

TOKEN_VARIABLE = "DIAM_API_TOKEN"
_MOST_BYTES = 1 << 30
_TIMEOUT = 60
_LONGEST_ABSENCE = 120


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the token to another address, and drop the upload."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class UnreachableError(MachineError):
    pass


def origin_of(url: str) -> str:
    """The site of any of its pages. Raises InputError."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username:
            return f"{parts.scheme}://{parts.netloc.lower()}"
    raise InputError(f'--to "{one_line(url)}": expected the site\'s address, like https://diam.example.edu.')


def competition_in(url: str) -> str | None:
    """The competition, if this is the address of one of its pages."""
    found = re.match(r"/c/([\w-]+)", urlsplit(url.strip()).path)
    return found[1] if found else None


def _tokens_file() -> Path:
    import platformdirs

    return Path(
        os.environ.get("XDG_CONFIG_HOME") or platformdirs.user_config_dir(), "diam-arena", "tokens.json"
    )


def saved_tokens() -> dict[str, str]:
    """By site."""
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
    """A file's name and contents. A folder becomes a zip of the files that count. Raises InputError."""
    if path.name == "bot.toml":
        path = path.parent
    if path.is_dir():
        try:
            names = find_source(path).files
        except InputError:
            # The site takes untidy work, and says what is wrong with the rest.
            names = list_files(path, built=True)
    elif not path.is_file():
        raise InputError(f"{path} does not exist. Give your bot's file, its folder, or a zip of that.")
    files = {name: path / name for name in names} if path.is_dir() else {path.name: path}
    files = {name: file for name, file in files.items() if file.is_file()}
    if not files:
        raise InputError(f"{path} holds no files to send. Give your bot's folder.")
    if sum(file.stat().st_size for file in files.values()) > _MOST_BYTES:
        raise InputError(f"{path} is larger than {_MOST_BYTES >> 30} GB. Is it the right one?")
    if path.is_file():
        return path.name, path.read_bytes()
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, file in files.items():
            # With no dates, the same files make the same upload.
            archive.writestr(zipfile.ZipInfo(name), file.read_bytes(), zipfile.ZIP_DEFLATED)
    return f"{path.resolve().name}.zip", data.getvalue()


class Client:
    """Its methods raise InputError for a refusal, and MachineError for a site in trouble."""

    def __init__(self, origin: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            raise InputError("That token holds characters that none has. Copy it again from the site.")
        self._origin, self._token = origin, token
        self._opener = urllib.request.build_opener(_NoRedirects)

    def require_final_address(self) -> None:
        """Ask without the token first, so that it never travels unencrypted to a site that has https."""
        if self._origin.startswith("http:"):
            self._call("/competitions?limit=1", fields={"items"}, is_anonymous=True)

    def usual_competition(self) -> str:
        """The one that the token's account is in, or `main` if it is in none."""
        listed = self._call("/competitions?limit=1000", fields={"items"})["items"]
        own = [one_line(each["slug"]) for each in listed if each["is_member"]]
        if len(own) > 1:
            raise InputError(
                f"You are in several competitions: {', '.join(own)}. Name one with --competition."
            )
        return own[0] if own else "main"

    def upload(self, competition: str, file_name: str, data: bytes) -> dict[str, Any]:
        boundary, name = secrets.token_hex(16), one_line(file_name).replace('"', "_").replace("\\", "_")
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        body = head.encode(errors="replace") + data + f"\r\n--{boundary}--\r\n".encode()
        route = f"/competitions/{quote(competition, safe='')}/versions"
        return self._call(route, body, f"multipart/form-data; boundary={boundary}")

    def verdict(self, version: dict[str, Any], notify: Callable[[str], None]) -> dict[str, Any]:
        """It waits through a restart of the site."""
        pause, heard_at, said = 0.2, time.monotonic(), ""
        while version["status"] in ("waiting", "checking"):
            time.sleep(pause := min(pause * 1.2, 3))
            try:
                version, heard_at = self._call(f"/versions/{version['id']}"), time.monotonic()
            except UnreachableError as error:
                if time.monotonic() > heard_at + _LONGEST_ABSENCE:
                    raise MachineError(
                        f"{error} Your upload is safe, and its verdict will be there."
                    ) from None
            if version["status"] == "waiting" and (detail := version.get("detail")) and detail != said:
                notify(said := detail)
        return version

    def _call(
        self,
        route: str,
        body: bytes | None = None,
        kind: str = "application/json",
        fields: Set[str] = frozenset({"id", "status", "entrant"}),
        *,
        is_anonymous: bool = False,
    ) -> dict[str, Any]:
        headers = {"Content-Type": kind}
        if not is_anonymous:
            headers["Authorization"] = f"Bearer {self._token}"
        request = urllib.request.Request(f"{self._origin}/api/v1{route}", body, headers)
        try:
            try:
                with self._opener.open(request, timeout=_TIMEOUT) as response:
                    answer = _object(response.read(1 << 20))
            except urllib.error.HTTPError as refusal:
                with refusal:
                    raise self._refused(refusal) from None
        except (OSError, http.client.HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            # A server that refuses by the stated length hangs up while the rest is still being sent.
            if body and isinstance(reason, ConnectionResetError | BrokenPipeError):
                raise InputError(
                    f"{self._origin} hung up during the upload. At {len(body) / 2**20:.1f} MB it may be "
                    "past the site's limit: send only the bot's source, without build folders or libraries."
                ) from None
            raise UnreachableError(f"Cannot reach {self._origin}: {reason}. Check the address.") from None
        if not answer.keys() >= fields:
            raise InputError(f"{self._origin} does not answer as a Diam Arena site does. Check the address.")
        return answer

    def _refused(self, refusal: urllib.error.HTTPError) -> InputError | MachineError:
        data = refusal.read(1 << 16)
        is_plain = refusal.headers.get_content_type() == "text/plain"
        said = one_line(str(_object(data).get("detail") or (data.decode(errors="replace") * is_plain)), 1000)
        if place := refusal.headers.get("Location"):
            return InputError(
                f"{self._origin} has moved to {one_line(place)}. If you trust that, give it as --to."
            )
        if refusal.code == 401:
            return InputError(
                f"{self._origin} does not know that token. Make a new one on your account's page there, "
                f"and set {TOKEN_VARIABLE} to it."
            )
        if refusal.code in (502, 503, 504):
            said = (
                said or f"The site behind {self._origin} is not answering. Try again, or tell an organiser."
            )
        if refusal.code == 413:
            said = said or "That is larger than the site allows. Send only the bot's source."
        text = (
            said or f"{self._origin} answered {refusal.code} {one_line(refusal.reason)}. Check the address."
        )
        return UnreachableError(text) if refusal.code >= 500 else InputError(text)


def _object(data: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(data), dict):
            return found
    return {}
