"""Writes every derived file, in one pass over the store."""

from dataclasses import dataclass
from pathlib import Path

from diam_arena.files import replacing
from diam_arena.referee.records import GameRecord
from diam_arena.report.tables import terminal_text, write_tables
from diam_arena.report.tally import Tables, Tally
from diam_arena.store import Run, Store


@dataclass(frozen=True)
class Results:
    folder: Path
    run: Run
    tables: Tables
    scheduled: int

    def __str__(self) -> str:
        return terminal_text(self.tables, self.run, self.scheduled, self.folder)


def write_results(store: Store) -> Results:
    """Make the derived files of the latest run again. Raises ArenaError."""
    tally = Tally()
    with store.transaction(), replacing(store.folder / "games.jsonl") as jsonl:
        run = store.run()
        _, scheduled = store.progress()
        for line in store.lines():
            jsonl.write(line + "\n")
            tally.add(GameRecord.from_json(line))
    tables = tally.tables(run.names, run.settings.anchor)
    write_tables(tables, run, scheduled, store.folder)
    return Results(store.folder, run, tables, scheduled)
