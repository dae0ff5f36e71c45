"""Follows a store that a league is writing."""

from collections.abc import Iterator

from diam_arena.referee.records import GameRecord
from diam_arena.store.database import Store


class Arrivals:
    """Gives each game of the running league once, at a cost that does not grow with those already given."""

    def __init__(self) -> None:
        self._seen: int | None = None

    def fresh(self, store: Store) -> Iterator[GameRecord]:
        """The games stored since the last call, in the order in which they were stored."""
        sql = "SELECT id FROM games WHERE number > ? {} ORDER BY number"
        # Only the first call can meet games of other runs: the league holds the folder's lock.
        ours = "AND id IN (SELECT id FROM schedule)" if self._seen is None else ""
        with store.transaction():
            ((last,),) = store.query("SELECT coalesce(max(number), 0) FROM games")
            ids = [game_id for (game_id,) in store.query(sql.format(ours), self._seen or 0)]
        self._seen = last
        return filter(None, map(store.get, ids))
