"""Finds games by the store's index, without reading the others: by a filter, by try, or as they arrive."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from diam_arena.game.records import GameRecord
from diam_arena.results.store.database import SCHEDULED, Store
from diam_arena.results.store.runs import Run


@dataclass(frozen=True)
class GameFilter:
    """Which games are wanted. `version`, `score` and `fault` are of `name`, or else of anyone."""

    name: str | None = None
    version: str | None = None
    score: float | None = None
    fault: str | None = None
    opponent: str | None = None
    reason: str | None = None
    run: int | None = None
    """The run in whose tables the games must be."""
    ids: tuple[str, ...] | None = None
    without: tuple[str, ...] = ()
    """The ids of games to leave out."""
    prefix: str = ""
    """What the id starts with."""


def find_games(
    store: Store, wanted: GameFilter, *, newest_first: bool = False, offset: int = 0, limit: int = -1
) -> Iterator[GameRecord]:
    """The wanted games, in the order in which they were stored, unless `newest_first`."""
    order = "DESC" if newest_first else ""
    if wanted == GameFilter():
        # No game is ever deleted, so the numbers have no gaps, and a far page needs no walk to it.
        test = "number <= (SELECT max(number) FROM games) - ?" if newest_first else "number > ?"
        return store.records(f"games WHERE {test} ORDER BY number {order} LIMIT ?", offset, limit)
    numbers, values = _numbers(store, wanted)
    page = f"{numbers} ORDER BY 1 {order} LIMIT {int(limit)} OFFSET {int(offset)}"
    return store.records(f"games WHERE number IN ({page}) ORDER BY number {order}", *values)


def count_games(store: Store, wanted: GameFilter) -> int:
    numbers, values = _numbers(store, wanted)
    return int(store.value(f"SELECT count(*) FROM ({numbers})", *values))


def game_ids(store: Store, wanted: GameFilter, before_run: int) -> list[str]:
    """The ids of the wanted games that were played before that run."""
    numbers, values = _numbers(store, wanted)
    sql = f"SELECT id FROM games WHERE number IN ({numbers}) AND run < {int(before_run)}"
    return [game_id for (game_id,) in store.query(sql, *values)]


def _numbers(store: Store, wanted: GameFilter) -> tuple[str, list[object]]:
    """A query for the games' numbers, and its values."""
    in_run = f"SELECT number FROM {SCHEDULED}"
    values: list[object] = [] if wanted.run is None else [wanted.run]
    tests = []
    for column in ("name", "version", "score", "fault", "reason", "opponent"):
        if (value := getattr(wanted, column)) is not None:
            values.append(value)
            tests.append(_MEETS.format(len(values)) if column == "opponent" else f"{column} = ?{len(values)}")
    for test, ids in (("IN", wanted.ids), ("NOT IN", wanted.without or None)):
        if ids is not None:
            values.append(json.dumps(ids))
            listed = f"SELECT value FROM json_each(?{len(values)})"
            tests.append(f"game {test} (SELECT number FROM games WHERE id IN ({listed}))")
    if wanted.prefix:
        values += [wanted.prefix, f"{wanted.prefix}~"]
        tests.append(
            f"game IN (SELECT number FROM games WHERE id BETWEEN ?{len(values) - 1} AND ?{len(values)})"
        )
    if not tests:
        return in_run if values else "SELECT number FROM games", values
    if wanted.run is not None:
        tests.append(f"+game IN ({in_run})")
    if wanted.version is not None and wanted.name is None:
        tests.append(f"name IN ({_NAMES})")
    distinct = "DISTINCT" if wanted.name is None else ""
    return f"SELECT {distinct} game FROM seats WHERE {' AND '.join(tests)}", values


_MEETS = (
    "EXISTS (SELECT 1 FROM seats AS other "
    "WHERE other.game = seats.game AND +other.name = ?{} AND other.team != seats.team)"
)
# It steps from name to name in the primary key, where DISTINCT would read every row.
_NAMES = """
WITH RECURSIVE names (one) AS (
    SELECT min(name) FROM seats
    UNION ALL SELECT (SELECT min(name) FROM seats WHERE name > one) FROM names WHERE one IS NOT NULL
) SELECT one FROM names WHERE one IS NOT NULL
"""


def entrant_names(store: Store) -> list[str]:
    """Everyone who has a stored game, of any run."""
    return [name for (name,) in store.query(_NAMES)]


def latest_tries(store: Store) -> dict[str, str]:
    """Map the id of each game that has been played again to the id of its latest try."""
    sql = "SELECT number, first_try, id FROM games WHERE first_try IS NOT NULL"
    return {first: latest for _, first, latest in sorted(store.query(sql))}


def replaced_tries(store: Store) -> set[str]:
    """The ids of the tries that a later one has taken the place of."""
    rows = store.query("SELECT first_try, id FROM games WHERE first_try IS NOT NULL")
    return {each for row in rows for each in row} - {*latest_tries(store).values()}


def latest_try(store: Store, game_id: str, before_run: int) -> list[str]:
    """The id of the latest try of the game that has this try, if that was played before that run."""
    first = store.value("SELECT coalesce(first_try, id) FROM games WHERE id = ?", game_id)
    latest = latest_tries(store).get(first, first)
    return [latest] if store.value("SELECT run < ? FROM games WHERE id = ?", before_run, latest) else []


def unguarded_tries(store: Store, run: Run) -> set[str]:
    """The ids of the games that `run` plays again because it is a contest and a trial played them."""
    if not run.settings.contest:
        return set()
    trials = [each.number for each in store.runs() if each.is_trial]
    sql = "SELECT id FROM games WHERE run IN (SELECT value FROM json_each(?))"
    return {game_id for (game_id,) in store.query(sql, json.dumps(trials))} if trials else set()


def never_started(store: Store, before_run: int) -> dict[str, list[str]]:
    """Map a game's id to the entrants that started neither in it nor in any other game of its run."""
    failed = "SELECT id, name, version, run FROM seats JOIN games ON number = game WHERE fault = 'no_start'"
    other = (
        "SELECT 1 FROM seats CROSS JOIN games ON number = game "
        "WHERE name = ? AND version = ? AND fault IS NOT 'no_start' AND run = ? LIMIT 1"
    )
    has_started: dict[tuple[object, ...], bool] = {}
    found: dict[str, list[str]] = {}
    for game_id, name, version, run in store.query(f"{failed} AND run < ?", before_run):
        if (name, version, run) not in has_started:
            has_started[name, version, run] = bool(store.value(other, name, version, run))
        if not has_started[name, version, run]:
            found.setdefault(game_id, []).append(name)
    return found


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
