"""Writes every derived file, in one pass over the store."""

from dataclasses import dataclass
from pathlib import Path

from diam_arena.files import replacing
from diam_arena.referee.records import GameRecord
from diam_arena.report.page.collector import Collector
from diam_arena.report.page.content import league_data
from diam_arena.report.page.document import report_document
from diam_arena.report.tables import terminal_text, write_tables
from diam_arena.results.tally import Tables, Tally
from diam_arena.store import Run, Store

PAGE = "report.html"
PUBLIC_PAGE = "report-public.html"


@dataclass(frozen=True)
class Results:
    folder: Path
    run: Run
    tables: Tables
    scheduled: int

    def __str__(self) -> str:
        return terminal_text(self.tables, self.run, self.scheduled, self.folder)


def write_results(store: Store, public: bool = False) -> Results:
    """Make the latest run's derived files again, with the page for rivals if `public`. Raises ArenaError."""
    tally = Tally()
    with store.transaction(), replacing(store.folder / "games.jsonl") as jsonl:
        run = store.run()
        _, scheduled = store.progress()
        collector = Collector(run.names)
        for line in store.lines():
            jsonl.write(line + "\n")
            record = GameRecord.from_json(line)
            tally.add(record)
            collector.add(record)
    tables = tally.tables(run.names, run.settings.anchor)
    write_tables(tables, run, scheduled, store.folder)
    for name in (PAGE, PUBLIC_PAGE) if public else (PAGE,):
        data = league_data(store, run, scheduled, tables, collector, public=name == PUBLIC_PAGE)
        with replacing(store.folder / name) as file:
            file.write(report_document(data))
    return Results(store.folder, run, tables, scheduled)
