"""Diam Arena's Python API. The names in `__all__` are public, and so is `learning`. The rest is private.

They are loaded on first use, because each worker process imports this package too.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from diam_arena.errors import ArenaError, InputError, MachineError
from diam_arena.version import __version__

if TYPE_CHECKING:
    from diam_arena.bots.entrant import Entrant
    from diam_arena.bots.functions import builtin_bot
    from diam_arena.leagues.playing import play_league, play_match
    from diam_arena.leagues.results import Results, open_results
    from diam_arena.leagues.solving import openings, solve
else:
    _HOMES = {
        "play_league": "leagues.playing",
        "play_match": "leagues.playing",
        "Results": "leagues.results",
        "open_results": "leagues.results",
        "openings": "leagues.solving",
        "solve": "leagues.solving",
        "Entrant": "bots.entrant",
        "builtin_bot": "bots.functions",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return list(__all__)


__all__ = [
    "ArenaError",
    "Entrant",
    "InputError",
    "MachineError",
    "Results",
    "__version__",
    "builtin_bot",
    "open_results",
    "openings",
    "play_league",
    "play_match",
    "solve",
]
