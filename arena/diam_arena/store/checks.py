"""The verdicts of `check` that a grading keeps, so that it checks no bot twice."""

import json
from typing import Any

from diam_arena.store.database import Store

_CREATE = "CREATE TABLE IF NOT EXISTS checks (key TEXT PRIMARY KEY, report TEXT NOT NULL) WITHOUT ROWID"


def stored_check(store: Store, key: str) -> dict[str, Any] | None:
    with store.transaction() as connection:
        connection.execute(_CREATE)
    found = [json.loads(text) for (text,) in store.query("SELECT report FROM checks WHERE key = ?", key)]
    return found[0] if found else None


def add_check(store: Store, key: str, report: dict[str, Any]) -> None:
    with store.transaction() as connection:
        connection.execute("INSERT OR REPLACE INTO checks VALUES (?, ?)", (key, json.dumps(report)))
