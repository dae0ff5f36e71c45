"""The pairings that tournaments have made from results. They stand, even if a result is played again."""

import json
from typing import Any

from diam_arena.results.store.database import Store


class Pairings:
    """The stored pairings, which are used like a dict of JSON values."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, key: str, /) -> Any:
        text = self._store.value("SELECT data FROM pairings WHERE key = ?", key)
        return None if text is None else json.loads(text)

    def __setitem__(self, key: str, data: Any, /) -> None:
        with self._store.writing() as connection:
            connection.execute("INSERT OR REPLACE INTO pairings VALUES (?, ?)", (key, json.dumps(data)))
