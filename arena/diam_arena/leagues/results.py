"""A run's results, for a program."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diam_arena.errors import machine_errors
from diam_arena.game.records import GameRecord
from diam_arena.results.store import Store

if TYPE_CHECKING:
    from diam_arena.report.results import RunTables
    from diam_arena.results.tables import Standing


class Results:
    """What `play_league`, `play_match` and `open_results` give. Printing it shows the command's tables."""

    def __init__(self, tables: "RunTables", lines: list[str] | None) -> None:
        self._tables = tables
        self._lines = lines
        # The caller may change its working folder before it asks for the games.
        self._place = tables.folder.absolute() if tables.folder else None

    @property
    def standings(self) -> "list[Standing]":
        """The rows of the table, the best first. Each row has the fields of standings.csv."""
        return list(self._tables.tables.standings)

    @property
    def verdict(self) -> str | None:
        """The verdict of a match's sequential test: "pass" or "fail" once it has decided, or else None."""
        return self._tables.match.verdict if self._tables.match else None

    @property
    def finished(self) -> bool:
        """Whether every game has been played."""
        return self._tables.finished

    @property
    def folder(self) -> Path | None:
        """The results folder, or None if the run was played without `out`."""
        return self._tables.folder

    def games(self) -> Iterator[GameRecord]:
        """The games in these tables, with the fields of games.jsonl and in its order. Raises ArenaError."""
        if self._place is None:
            yield from map(GameRecord.from_json, self._lines or ())
            return
        with Store.open(self._place, self._tables.run.number) as store:
            yield from store.games()

    def to_dict(self) -> dict[str, Any]:
        """What `league --json` and `match --json` print."""
        return self._tables.data()

    def __str__(self) -> str:
        return str(self._tables)

    def __repr__(self) -> str:
        run, games = self._tables.run, self._tables.tables.games
        return f"<Results of a {run.kind}: {len(run.roster)} entrants, {games:,} games>"


def open_results(folder: str | os.PathLike[str], *, run: int | None = None) -> Results:
    """The latest run in a results folder, or the one with that number. It changes nothing there.

    A league may be playing there meanwhile. Raises InputError if the folder holds no such run.
    """
    with machine_errors(), Store.open(Path(folder).expanduser(), run) as store:
        return results_of(store)


def results_of(store: Store, *, write: bool = False, keep_games: bool = False) -> Results:
    """The results of the run that `store` shows.

    With `write`, the derived files are made again. With `keep_games`, it does not need the folder.
    """
    # Imported late, so that the first games do not wait for it.
    from diam_arena.report.results import read_tables, write_results

    if write:
        return Results(write_results(store), None)
    tables = read_tables(store)
    return Results(replace(tables, folder=None), list(store.lines())) if keep_games else Results(tables, None)
