"""Who won each game, from the index alone: a million take seconds, where their records take minutes."""

import json
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from diam_arena.game.records import BotKey
from diam_arena.results.store.database import Store


class Side(NamedTuple):
    name: str
    version: str
    score: float
    fault: str | None


def last_number(store: Store) -> int:
    """The number of the latest game. Games are numbered from 1, in the order of storing."""
    return int(store.value("SELECT max(number) FROM games") or 0)


def first_number(store: Store, run: int) -> int:
    """The number of the first game that this run or a later one played, or will play."""

    def run_at(number: int) -> int:
        return int(store.value("SELECT run FROM games WHERE number >= ? ORDER BY number LIMIT 1", number))

    return 1 + bisect_left(range(1, last_number(store) + 1), run, key=run_at)


def replaced_numbers(store: Store) -> set[int]:
    """The numbers of the tries that a later try has replaced."""
    sql = (
        "SELECT first.number, later.number FROM games AS later CROSS JOIN games AS first "
        "ON first.id = later.first_try WHERE later.first_try IS NOT NULL"
    )
    tries = sorted(store.query(sql))
    return {number for pair in tries for number in pair} - set(dict(tries).values())


def outcomes(store: Store, numbers: range) -> Iterator[tuple[int, list[Side]]]:
    """Each game's number, with a Side for each of its entrants."""
    sql = "SELECT game, name, version, score, fault FROM seats WHERE game >= ? AND game < ? ORDER BY game"
    for number, rows in groupby(store.query(sql, numbers.start, numbers.stop), key=lambda row: row[0]):
        yield number, [Side(*row[1:]) for row in rows]


def outcomes_by_version(
    store: Store, end: int
) -> Iterator[tuple[BotKey, list[tuple[int, float, str | None]]]]:
    """Yield each version with its games before `end`, each as its number, its score and its fault.

    This is the order of the index, which makes it several times quicker than `outcomes` for a whole store.
    """
    following = "SELECT name, version FROM seats WHERE (name, version) > (?, ?) ORDER BY 1, 2 LIMIT 1"
    games = "SELECT game, score, fault FROM seats WHERE name = ? AND version = ? AND game < ?"
    bot = "", ""
    while found := list(store.query(following, *bot)):
        bot = found[0]
        yield bot, list(store.query(games, *bot, end))


def unplayed(store: Store, run: int, among_last: int) -> list[str]:
    """The ids near the end of that run's schedule that have no stored game."""
    sql = "SELECT id FROM schedules WHERE run = ? AND position > ? AND id NOT IN (SELECT id FROM games)"
    return [game_id for (game_id,) in store.query(sql, run, store.last_position(run) - among_last)]


def counting_tries(store: Store, game_ids: Iterable[str], runs: Collection[int]) -> dict[str, str]:
    """Map each of those games that still counts, and that one of `runs` played, to its first try."""
    sql = (
        "SELECT number, run, id, coalesce(first_try, id) FROM games "
        "WHERE id IN (SELECT value FROM json_each(?))"
    )
    rows, replaced = sorted(store.query(sql, json.dumps(list(game_ids)))), replaced_numbers(store)
    return {last: first for number, run, last, first in rows if run in runs and number not in replaced}


def scheduled(store: Store, run: int) -> list[str]:
    """The ids of that run's games, stored or not."""
    return [game_id for (game_id,) in store.query("SELECT id FROM schedules WHERE run = ?", run)]
