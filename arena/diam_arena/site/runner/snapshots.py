"""A competition, and its versions, as the runner last read them. They are plain data, for any thread."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet

from diam_arena.bots.builds.library_rules import LibraryRule
from diam_arena.bots.builtin import builtin_source
from diam_arena.game.records import BotKey
from diam_arena.settings import Settings
from diam_arena.site.competitions.models import Competition
from diam_arena.site.uploads.models import Version
from diam_arena.tournaments.games import Contender

ANCHOR_ELO = 0


@dataclass(frozen=True)
class Rules:
    settings: Settings
    languages: tuple[str, ...]
    libraries: LibraryRule

    @classmethod
    def of(cls, competition: Competition, rules: Mapping[str, Any] | None = None) -> "Rules":
        """Read a competition's rules, or `rules` in place of its present ones. Raises InputError."""
        where = f"The rules of {competition.slug}"
        given = {
            **(competition.rules if rules is None else rules),
            # `report` on a ladder's folder shows it, above a table that must not pass for the site's.
            "title": f"{competition.title or competition.slug}: all versions added up, not the site's table",
        }
        if competition.anchor:
            given["anchor"] = f"{competition.anchor}={ANCHOR_ELO}"
        # "Any package" would include the arena itself, with its solver.
        if Settings.parse(given, where).packages is None:
            given["packages"] = "sdk"
        return cls(
            Settings.parse(given, where).for_contest(), tuple(competition.languages), competition.libraries
        )

    def plays_like(self, other: Settings) -> bool:
        return all(getattr(self.settings, name) == getattr(other, name) for name in Settings.AFFECTING_PLAY)


class VersionRow(NamedTuple):
    """The fields of a Version that the runner needs."""

    id: int
    entrant_id: int
    name: str
    """The entrant's key, which is its name in games."""
    is_house_bot: bool
    digest: str
    sha256: str
    file_name: str
    number: int

    @property
    def key(self) -> BotKey:
        return self.name, self.digest

    def contender(self, settings: Settings) -> Contender:
        own = builtin_source(self.name).own_limits if self.is_house_bot else ()
        return Contender(self.name, self.digest, settings.limits(own))


def version_rows(versions: QuerySet[Version]) -> list[VersionRow]:
    """Read some versions, the oldest first."""
    fields = ("id", "entrant_id", "entrant__key", "entrant__is_house_bot", "digest", "sha256", "file_name")
    return [VersionRow(*row) for row in versions.order_by("id").values_list(*fields, "number")]
