"""Reads site.toml: the settings of a whole site, which are read when it starts."""

import ipaddress
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import urlsplit

from diam_arena.bots.builds.cache import Room
from diam_arena.config import Section, read_table, read_toml, some_text
from diam_arena.errors import InputError
from diam_arena.settings import one_of, parse_duration, parse_size, whole
from diam_arena.site.folder import SiteFolder
from diam_arena.text import one_line

_FORM_BYTES = 64 << 10


def _text(value: object) -> str:
    return one_line(some_text(value), 2000)


def _issued(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("expected the text that your provider gives you, in quotes.")
    return _text(value)


def _size(value: object) -> int:
    if (size := parse_size(value)) is None:
        raise ValueError("a site needs this limit. Give a size, like 20MB.")
    return size


def _time(value: object) -> int:
    if (time := parse_duration(value)) is None:
        raise ValueError("a site needs this limit. Give a time of a day at most, like 5s or 30min.")
    return time


def _address(value: object) -> str:
    parts = urlsplit(one_line(str(value), 2000))
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("expected an address, like https://login.example.edu.")
    if parts.scheme == "http" and not is_on_loopback(parts.geturl()):
        raise ValueError("anyone on the way could forge a sign-in over http. Give its https address.")
    return parts.geturl()


def _domains(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise ValueError('expected a list, like ["example.edu"].')
    return tuple(_text(each).lower().removeprefix("@") for each in value)


def _deployments(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not value or not all(isinstance(each, str) for each in value):
        raise ValueError('expected a list of the ids that the platform gives you, in quotes, like ["7"].')
    return tuple(map(_issued, value))


_Text = Annotated[str, _text]
_Size = Annotated[int, _size]
_Time = Annotated[int, _time]
_Attempts = Annotated[int, whole(1, 1_000_000)]
_Games = Annotated[int, whole(1, 10_000)]


@dataclass(frozen=True)
class OpenId:
    """An institution's sign-in. Its provider gives the first three values."""

    server_url: Annotated[str, _address]
    client_id: Annotated[str, _issued]
    client_secret: Annotated[str, _issued]
    name: _Text = "your institution"
    trusted_domains: Annotated[tuple[str, ...], _domains] = ()
    """The domains whose addresses count as verified, where the provider says nothing either way."""


@dataclass(frozen=True)
class Platform:
    """A course platform that speaks LTI 1.3. Its administrator gives all the values but the name."""

    name: _Text
    issuer: Annotated[str, _issued]
    client_id: Annotated[str, _issued]
    deployment_ids: Annotated[tuple[str, ...], _deployments]
    auth_url: Annotated[str, _address]
    token_url: Annotated[str, _address]
    jwks_url: Annotated[str, _address]
    token_audience: Annotated[str | None, _issued] = None
    """The audience of a request for a token, for a platform that wants another than `token_url`."""


@dataclass(frozen=True)
class SiteLimits:
    """A site's limits, in bytes and milliseconds. The first four are for each entrant."""

    upload_size: _Size = 20 << 20
    stored_size: _Size = 200 << 20
    uploads_an_hour: _Attempts = 30
    matches_an_hour: _Attempts = 10
    sign_in_attempts: _Attempts = 5
    """The most wrong passwords for one account from one visitor in five minutes."""
    visitor_games: _Games = 200
    """The most visitors' games that are under way at once, on the whole site."""
    visitor_games_an_hour: _Games = 30
    """The most games that one visitor may begin in an hour."""
    visitor_idle_time: _Time = 30 * 60_000
    visitor_move_time: _Time = 5000
    """The most time that a bot gets for a move against a visitor."""
    unpacked_size: _Size = 50 << 20
    """The most that one upload may unpack to."""
    build_size: _Size = 1 << 30
    """The most that one build may hold, with its libraries."""
    site_size: _Size = 20 << 30
    """The quota for all uploads, and for the copies of the versions that play."""
    cache_size: _Size = 2 << 30
    """The most that is kept of builds and libraries that are not in use."""
    keep_free: _Size = 50 << 20
    """The free space at which play pauses, so that the database still has room."""

    @property
    def free_for_uploads(self) -> int:
        """The free space at which uploads stop. They stop first, so that they cannot stop play."""
        return 2 * self.keep_free

    @property
    def room_for_builds(self) -> Room:
        """The bounds of builds, which stop after uploads do and before play does."""
        return Room(self.build_size, self.cache_size, self.keep_free * 3 // 2)

    @property
    def request_size(self) -> int:
        """The size of the largest upload, with the form around it."""
        return self.upload_size + _FORM_BYTES


@dataclass(frozen=True)
class SiteConfig:
    name: _Text = "Diam Arena"
    sign_up: Annotated[str, one_of("open", "invited")] = "open"
    limits: Annotated[SiteLimits, Section(SiteLimits)] = field(default_factory=SiteLimits)
    openid: Annotated[OpenId | None, Section(OpenId)] = None
    lti: Annotated[tuple[Platform, ...], Section(Platform, repeated=True)] = ()

    def __post_init__(self) -> None:
        if len({(each.issuer, each.client_id) for each in self.lti}) < len(self.lti):
            raise InputError(
                "two [[lti]] tables have the same issuer and client_id.",
                "Keep one, and list all the deployment_ids in it.",
            )
        hosts = {(each.issuer, urlsplit(each.jwks_url).hostname) for each in self.lti}
        if len(hosts) > len(dict(hosts)):
            raise InputError(
                "two platforms have one issuer, so each could sign in as the other's people.",
                "Have each platform's administrator give it an issuer of its own.",
            )


def read_config(folder: SiteFolder) -> SiteConfig:
    """Read the folder's site.toml, or return the defaults if it has none. Raises InputError."""
    if not folder.settings.exists():
        return SiteConfig()
    return read_table(SiteConfig, read_toml(folder.settings), str(folder.settings))


def is_on_loopback(url: str) -> bool:
    with suppress(ValueError):
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False
