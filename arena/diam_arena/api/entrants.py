"""A league's entrants, from its arguments."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from diam_arena.bots.builtin import BUILTIN, DEFAULT_LEAGUE
from diam_arena.bots.finding import find_source, find_sources
from diam_arena.bots.source import Source
from diam_arena.errors import InputError
from diam_arena.settings import Settings
from diam_arena.text import suggest


def league_entrants(
    arguments: Sequence[str], settings: Settings, notify: Callable[[str], None]
) -> tuple[list[Source], str | None]:
    """The entrants, and the name of the one that runs the gauntlet, which need not be among the arguments."""
    bots = [bot for argument in arguments or DEFAULT_LEAGUE for bot in _bots_in(argument, notify)]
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


def _bots_in(argument: str, notify: Callable[[str], None]) -> Sequence[str | Source]:
    """A BOT as it is, or all those in a class's download or a folder of bots."""
    path = Path(os.path.expanduser(argument))
    is_bot = argument in BUILTIN or any(os.path.isfile(path / name) for name in ("bot.py", "bot.toml"))
    # Most leagues have no download, and should not wait for the code that reads one.
    if not is_bot and path.suffix != ".py":
        from diam_arena.bots.downloads import download_entrants
        from diam_arena.bots.intake import is_download

        if is_download(path):
            return download_entrants(path, notify)
    return [argument]


def _same(one: Source, other: Source) -> bool:
    return (one.origin, one.digest) == (other.origin, other.digest)
