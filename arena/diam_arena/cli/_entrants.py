"""A league's entrants, from its arguments."""

from collections.abc import Sequence

from diam_arena.bots.builtin import DEFAULT_LEAGUE
from diam_arena.bots.program import Source
from diam_arena.bots.sources import find_source, find_sources
from diam_arena.errors import InputError
from diam_arena.settings import Settings
from diam_arena.text import suggest


def league_entrants(arguments: Sequence[str], settings: Settings) -> tuple[list[Source], str | None]:
    """The entrants, and the name of the one that runs the gauntlet, which need not be among the arguments."""
    bots: list[str | Source] = list(arguments or DEFAULT_LEAGUE)
    sources = find_sources(bots)
    gauntlet = settings.gauntlet
    if gauntlet and gauntlet not in [source.name for source in sources]:
        runner = find_source(gauntlet)
        if not any(_same(runner, source) for source in sources):
            sources = find_sources([*bots, runner])
        gauntlet = next(source.name for source in sources if _same(runner, source))
    names = [source.name for source in sources]
    if settings.anchor and settings.anchor[0] not in names:
        raise InputError(
            f'--anchor: "{settings.anchor[0]}" is not an entrant. {suggest(settings.anchor[0], names)}'
        )
    return sources, gauntlet


def _same(one: Source, other: Source) -> bool:
    return (one.origin, one.digest) == (other.origin, other.digest)
