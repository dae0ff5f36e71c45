"""league.sqlite, the one source of truth, and the logs beside it. All the arena's SQL is here."""

from diam_arena.results.store.connection import STORE_NAME
from diam_arena.results.store.database import NoLeagueError, Store
from diam_arena.results.store.runs import RosterRow, Run

__all__ = ["STORE_NAME", "NoLeagueError", "RosterRow", "Run", "Store"]
