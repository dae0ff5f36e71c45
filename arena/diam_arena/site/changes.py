"""Keeps what was worked out from the database until either process changes the database."""

import sqlite3
import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import TypeVar

from django.conf import settings
from django.db import connection

from diam_arena.site.competitions.models import Competition

T = TypeVar("T")
_watching = threading.Lock()


@cache
def _watcher() -> sqlite3.Connection:
    """Return a connection that never writes, so that every commit changes its data_version."""
    return sqlite3.connect(settings.SITE_FOLDER.database, check_same_thread=False, timeout=30)


def _data_version() -> int:
    with _watching:
        return int(_watcher().execute("PRAGMA data_version").fetchall()[0][0])


def until_changed(work_out: Callable[[Competition], T]) -> Callable[[Competition], T]:
    """Cache a function of a competition until the database changes. Callers must not alter its result."""
    kept: dict[int, tuple[int, T]] = {}
    # Visitors who arrive together wait for one to do the work.
    working = threading.Lock()

    @wraps(work_out)
    def cached(competition: Competition) -> T:
        if connection.in_atomic_block:
            return work_out(competition)
        with working:
            version = _data_version()
            if competition.id not in kept or kept[competition.id][0] != version:
                kept[competition.id] = version, work_out(competition)
            return kept[competition.id][1]

    return cached
