"""Follows a store that a league is writing."""

from collections.abc import Iterator

from diam_arena.game.records import GameRecord
from diam_arena.results.store.database import SCHEDULED, Store


class Arrivals:
    """Gives each game of the running league once, at a cost that does not grow with those already given."""

    def __init__(self) -> None:
        self._number: int | None = None
        self._position = 0

    def fresh(self, store: Store) -> Iterator[GameRecord]:
        """The games that were stored, or scheduled again, since the last call, in the order of storing."""
        with store.reading():
            run, last = store.run_number, store.value("SELECT coalesce(max(number), 0) FROM games")
            seen = last if self._number is None else self._number
            # Whatever was stored meanwhile is this league's, since it holds the folder's lock.
            sql = (
                f"SELECT number, id FROM {SCHEDULED} AND position > ?2 AND number <= ?3 "
                "UNION ALL SELECT number, id FROM games WHERE number > ?3 ORDER BY 1"
            )
            ids = [game_id for _, game_id in store.query(sql, run, self._position, seen)]
            self._number, self._position = last, store.last_position(run)
        return filter(None, map(store.get, ids))
