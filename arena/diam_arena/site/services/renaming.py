"""Puts entrants' current names in place of their keys, all through a page's data."""

from typing import Any

from diam_arena.site.models import Competition
from diam_arena.site.models.competitions import ENTRANT_KEY


def renamed(competition: Competition, data: Any) -> Any:
    """`data` are JSON values."""
    names = dict(competition.entrants.values_list("key", "name"))

    def walk(value: Any) -> Any:
        if isinstance(value, str):
            return ENTRANT_KEY.sub(lambda found: names.get(found[0], found[0]), value)
        if isinstance(value, dict):
            return {walk(key): walk(each) for key, each in value.items()}
        return [*map(walk, value)] if isinstance(value, list | tuple) else value

    return walk(data)
