"""site.toml: the settings of a whole site, which are read when it starts."""

import ipaddress
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from diam_arena.errors import InputError
from diam_arena.files import check_keys, read_toml
from diam_arena.settings import one_of, parse_duration, parse_size, whole
from diam_arena.site.folder import SiteFolder
from diam_arena.text import one_line

_FORM_BYTES = 64 << 10
_LONGEST_MS = 86_400_000


@dataclass(frozen=True)
class OpenId:
    server_url: str
    client_id: str
    client_secret: str
    name: str = "your institution"
    trusted_domains: tuple[str, ...] = ()
    """The domains whose addresses count as verified, where the provider says nothing either way."""


@dataclass(frozen=True)
class SiteLimits:
    """A site's limits, in bytes and milliseconds. The first four are for each entrant."""

    upload_size: int = 20 << 20
    stored_size: int = 500 << 20
    uploads_an_hour: int = 30
    matches_an_hour: int = 10
    sign_in_attempts: int = 5
    """The most wrong passwords for one account in five minutes."""
    visitor_games: int = 200
    """The most visitors' games that are under way at once, on the whole site."""
    visitor_games_an_hour: int = 30
    """The most games that one visitor may begin in an hour."""
    visitor_idle_time: int = 30 * 60_000
    visitor_move_time: int = 5000
    """The most that a bot gets for a move against a visitor."""
    keep_free: int = 50 << 20
    """The free space at which play pauses, so that the database still has room."""

    @property
    def free_for_uploads(self) -> int:
        """The free space at which uploads stop. They stop first, so that they cannot stop play."""
        return 2 * self.keep_free

    @property
    def request_size(self) -> int:
        """The size of the largest upload, with the form around it."""
        return self.upload_size + _FORM_BYTES


@dataclass(frozen=True)
class SiteConfig:
    name: str = "Diam Arena"
    sign_up: str = "open"
    limits: SiteLimits = field(default_factory=SiteLimits)
    openid: OpenId | None = None


def read_config(folder: SiteFolder) -> SiteConfig:
    """Read a site's site.toml, or give the defaults if it has none. Raises InputError."""
    if not folder.settings.exists():
        return SiteConfig()
    table, where = read_toml(folder.settings), str(folder.settings)

    def limits(value: object) -> SiteLimits:
        return SiteLimits(**_parsed(value, _LIMITS, f"{where}, [limits]"))

    def openid(value: object) -> OpenId:
        given = _parsed(value, _OPENID, f"{where}, [openid]")
        if missing := [key for key in ("server_url", "client_id", "client_secret") if key not in given]:
            raise InputError(f"{where}: [openid] lacks {missing[0]}. Your provider gives it to you.")
        return OpenId(**given)

    top = {"name": _text, "sign_up": one_of("open", "invited"), "limits": limits, "openid": openid}
    return SiteConfig(**_parsed(table, top, where))


def _parsed(table: object, parsers: Mapping[str, Callable[[object], Any]], where: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{where}: expected a heading in square brackets, with settings under it.")
    check_keys(table, parsers, where)
    values = {}
    for key, value in table.items():
        try:
            values[key] = parsers[key](value)
        except ValueError as error:
            raise InputError(f"{where}: {key}: {error}") from None
    return values


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("expected some text in quotes.")
    return one_line(value, 2000)


def _size(value: object) -> int:
    if (size := parse_size(value)) is None:
        raise ValueError("a site needs this limit. Give a size, like 20MB.")
    return size


def _time(value: object) -> int:
    if (time := parse_duration(value)) is None or time > _LONGEST_MS:
        raise ValueError("a site needs this limit. Give a time of a day at most, like 5s or 30min.")
    return time


def _address(value: object) -> str:
    parts = urlsplit(_text(value))
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("expected an address, like https://login.example.edu.")
    if parts.scheme == "http" and not is_on_loopback(parts.geturl()):
        raise ValueError("anyone on the way could forge a sign-in over http. Give its https address.")
    return parts.geturl()


def _domains(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise ValueError('expected a list, like ["example.edu"].')
    return tuple(_text(each).lower().removeprefix("@") for each in value)


def is_on_loopback(url: str) -> bool:
    with suppress(ValueError):
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


_LIMITS: dict[str, Callable[[object], int]] = {
    **dict.fromkeys(("upload_size", "stored_size", "keep_free"), _size),
    **dict.fromkeys(("uploads_an_hour", "matches_an_hour", "sign_in_attempts"), whole(1, 1_000_000)),
    **dict.fromkeys(("visitor_games", "visitor_games_an_hour"), whole(1, 10_000)),
    **dict.fromkeys(("visitor_idle_time", "visitor_move_time"), _time),
}
_OPENID: dict[str, Callable[[object], Any]] = {
    "name": _text,
    "server_url": _address,
    "client_id": _text,
    "client_secret": _text,
    "trusted_domains": _domains,
}
