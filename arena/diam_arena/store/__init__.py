"""league.sqlite, the one source of truth, and the logs beside it."""

from diam_arena.store.database import STORE_NAME, Store
from diam_arena.store.runs import Entrant, Run

__all__ = ["STORE_NAME", "Entrant", "Run", "Store"]
