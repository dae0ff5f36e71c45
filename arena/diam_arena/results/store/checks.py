"""The verdicts of `check` that a grading keeps, so that it checks no bot twice."""

import json
from typing import Any

from diam_arena.results.store.database import Store


def stored_check(store: Store, key: str) -> dict[str, Any] | None:
    text = store.value("SELECT report FROM checks WHERE key = ?", key)
    return None if text is None else dict(json.loads(text))


def add_check(store: Store, key: str, report: dict[str, Any]) -> None:
    with store.writing() as connection:
        connection.execute("INSERT OR REPLACE INTO checks VALUES (?, ?)", (key, json.dumps(report)))
