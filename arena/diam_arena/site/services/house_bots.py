"""The built-in bots that play in a competition."""

from collections.abc import Collection

from diam_arena.site.models import Competition

FIRST_HOUSE_BOTS = ("random", "greedy", "mirror", "lookahead")


def house_bots(competition: Competition) -> list[str]:
    playing = competition.entrants.filter(is_house_bot=True, is_withdrawn=False)
    return list(playing.order_by("id").values_list("key", flat=True))


def set_house_bots(competition: Competition, names: Collection[str]) -> None:
    """One that is left out is withdrawn, and keeps its games."""
    competition.entrants.filter(is_house_bot=True).exclude(key__in=names).update(is_withdrawn=True)
    for name in names:
        fields = {"name": name, "is_house_bot": True, "is_withdrawn": False}
        entrant, _ = competition.entrants.update_or_create(key=name, defaults=fields)
        if not entrant.versions.exclude(status="rejected").exists():
            entrant.versions.create()
