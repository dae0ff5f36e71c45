"""What `games` asks for and gets, and how a results folder answers."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from diam_arena.errors import InputError
from diam_arena.game.records import GameRecord
from diam_arena.report.flat_tables import SCORES
from diam_arena.results.store import Store
from diam_arena.results.store.search import GameFilter, count_games, entrant_names, find_games, replaced_tries
from diam_arena.text import one_line, suggest


class Asked(NamedTuple):
    """The flags that choose games."""

    bot: str | None
    opponent: str | None
    result: str | None
    reason: str | None
    run: int | None
    every: bool


class Listing(NamedTuple):
    records: Iterator[GameRecord]
    found: int
    """How many games match, which may be more than `records` has."""
    bot: str | None
    """The entrant from whose side the games are seen, as they spell it."""
    opponent: str | None
    teams: Mapping[str, Sequence[str]]
    replaced: Collection[str]


@contextmanager
def folder_listing(folder: Path, asked: Asked, most: int) -> Iterator[Listing]:
    """Give the first games that are asked for, in the order of their storing. Raises InputError."""
    if asked.result in ("win", "loss") and asked.bot is None and asked.opponent is None:
        raise InputError(f"--result {asked.result}: whose?", "Add --bot NAME.")
    with Store.open(folder, asked.run) as store:
        bot = _entrant(store, "--bot", asked.bot, asked.every)
        opponent = _entrant(store, "--opponent", asked.opponent, asked.every)
        wanted = GameFilter(
            name=bot,
            opponent=opponent,
            score=SCORES[asked.result] if asked.result else None,
            reason=asked.reason,
            run=None if asked.every else store.run_number,
        )
        records, found = find_games(store, wanted, limit=most), count_games(store, wanted)
        yield Listing(records, found, bot, opponent, store.run().teams, replaced_tries(store))


def _entrant(store: Store, flag: str, given: str | None, every: bool) -> str | None:
    name, run = given and one_line(given), store.run()
    names = [*run.teams, *run.names]
    if name is None or name in names:
        return run.teams[name][0] if name in run.teams else name
    stored = entrant_names(store)
    if name not in stored:
        raise InputError(f'{flag}: "{name}" is not an entrant.', suggest(name, stored if every else names))
    if not every:
        raise InputError(
            f'{flag}: "{name}" played only in other runs.', "Add --all, or choose one with --run."
        )
    return name
