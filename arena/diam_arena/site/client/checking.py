"""Prepares `check --to`: a bot as the site would read and admit it, and the settings of the site's check."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from diam_arena.bots.builds.library_rules import parse_rule
from diam_arena.bots.source import Source
from diam_arena.config import parsed
from diam_arena.course.grading.plan import installed_packages
from diam_arena.settings import Settings
from diam_arena.site.client import signing_in, targets
from diam_arena.site.client.answers import CHECKED, CheckTerms
from diam_arena.site.client.memory import Target
from diam_arena.site.client.packing import packed
from diam_arena.site.client.signing_in import Notify
from diam_arena.site.file_names import plain_name
from diam_arena.site.runner.admission import admit
from diam_arena.site.runner.worker import NoBotError, unpack
from diam_arena.text import megabytes, one_line


class SiteCheck:
    """One bot's check by one competition's terms. The bot is not sent. Raises InputError or MachineError."""

    def __init__(self, bot: str, to: str | None, competition: str | None, notify: Notify) -> None:
        self._packed, self._notify = packed(bot), notify
        address, named = targets.to_read(to, competition, self._packed.place)
        client = signing_in.visiting(address.origin, named, notify)
        slug = competition or targets.competition_to_read(client, address, self._packed.place)
        self._terms = client.call_in(slug, "/check", CheckTerms)
        self._page = f"{client.origin}/c/{slug}/rules"
        notify(f"This is the check of {self._page}")
        target = Target(bot="", origin=client.origin, competition=slug)
        signing_in.remember(client, target, notify, with_token=False)

    def flags(self) -> dict[str, Any]:
        """Return the site's players, limits and packages, as written."""
        given = {name: value for name, value in self._terms.settings.items() if name in CHECKED}
        allowed = Settings.parse(given, self._page).packages or ()
        return given | {"packages": list(installed_packages(allowed, self._notify)) or "sdk"}

    @contextmanager
    def admitted(self) -> Iterator[Source]:
        """Give the bot that the site would find in the upload. Raises NoBotError as the site would."""
        terms, (name, data, place) = self._terms, self._packed
        if len(data) > terms.upload_size:
            raise NoBotError(
                f"The upload is {megabytes(len(data))}, and the limit is {megabytes(terms.upload_size)}.",
                "Send only the bot's source, without build folders, libraries or a virtual environment.",
            )
        libraries = parsed(f"The libraries of {self._page}", terms.libraries, parse_rule)
        with TemporaryDirectory() as scratch:
            (file := Path(scratch, "upload")).write_bytes(data)
            source, notes = unpack(file, plain_name(name), Path(scratch, "unpacked"), terms.unpacked_size)
            for note in notes:
                self._notify(note)
            yield admit(replace(source, name=one_line(place.stem)), terms.languages, libraries)
