"""Reads the address of a site, or of a competition or a game on it, as a browser or the API has it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from diam_arena.errors import InputError
from diam_arena.site.client.answers import SLUG
from diam_arena.text import one_line

_PATH = re.compile(
    rf"/(?:c|api/v1/competitions)/(?P<competition>{SLUG})"
    r"(?P<part>/(?:rounds|matches)/[0-9]+)?(?:/games/(?P<game>[A-Za-z0-9_-]+))?(?![^/])"
)


@dataclass(frozen=True)
class Address:
    origin: str
    competition: str | None = None
    part: str = ""
    """The path of a round or an unrated match within the competition. The ladder's is empty."""
    game: str | None = None

    @property
    def page(self) -> str:
        return f"{self.origin}/c/{self.competition}{self.part}"


def read_address(url: str, where: str = "--to") -> Address:
    """Read the address of any page of a site. Raises InputError, which says `where` it was given."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and "@" not in parts.netloc
        ):
            found = _PATH.match(parts.path)
            inside = {name: text for name, text in found.groupdict().items() if text} if found else {}
            return Address(f"{parts.scheme}://{parts.netloc.lower()}", **inside)
    raise InputError(
        f'{where} "{one_line(url)}": expected the site\'s address, like https://diam.example.edu.'
    )
