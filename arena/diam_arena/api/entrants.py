"""A league's entrants, from its arguments."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from diam_arena.bots.builtin import DEFAULT_LEAGUE, is_builtin
from diam_arena.bots.entrant import Entrant
from diam_arena.bots.finding import find_source, find_sources
from diam_arena.bots.source import Source
from diam_arena.errors import InputError
from diam_arena.settings import Settings
from diam_arena.text import one_line, suggest


def league_entrants(
    entrants: Sequence[Entrant], settings: Settings, notify: Callable[[str], None]
) -> tuple[list[Source], str | None]:
    """The entrants, and the name of the one that runs the gauntlet, which need not be among the arguments."""
    for name, uses in Counter(one_line(each.name) for each in entrants if each.name).most_common(1):
        if uses > 1:
            raise InputError(f'{uses} entrants are called "{name}". Give each a name of its own.')
    bots = [bot for each in entrants or map(Entrant, DEFAULT_LEAGUE) for bot in _bots_in(each, notify)]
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


def _bots_in(entrant: Entrant, notify: Callable[[str], None]) -> Sequence[Entrant | Source]:
    """An entrant as it is, or all those in a class's download or a folder of bots."""
    path = Path(os.path.expanduser(entrant.bot))
    is_bot = (isinstance(entrant.bot, str) and is_builtin(entrant.bot)) or any(
        os.path.isfile(path / name) for name in ("bot.py", "bot.toml")
    )
    # Most leagues have no download, and should not wait for the code that reads one.
    if not is_bot and path.suffix != ".py":
        from diam_arena.bots.downloads import download_entrants
        from diam_arena.bots.entrant import entered
        from diam_arena.bots.intake import is_download

        if is_download(path):
            sources = download_entrants(path, notify)
            if entrant.name and len(sources) > 1:
                raise InputError(
                    f'{path} holds {len(sources)} bots, which cannot all be called "{entrant.name}". '
                    "Leave the name out, or enter one of them."
                )
            return [entered(source, entrant) for source in sources]
    return [entrant]


def _same(one: Source, other: Source) -> bool:
    return (one.origin, one.version) == (other.origin, other.version)
