"""Counts a run's games into its tables, and writes every derived file, in one pass over the store."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diam_arena.files import replacing
from diam_arena.game.records import GameRecord
from diam_arena.report.notes import notes
from diam_arena.report.spreadsheets import Row, forfeit_rows, write_spreadsheets
from diam_arena.report.tables import markdown_text, remarks, terminal_text
from diam_arena.results.match_score import MatchScore
from diam_arena.results.privacy import close_to_others
from diam_arena.results.ratings import Sprt
from diam_arena.results.store import Run, Store
from diam_arena.results.tables import Tables
from diam_arena.results.tally import Tally
from diam_arena.text import printable

if TYPE_CHECKING:
    from diam_arena.report.page.collector import Collector

PAGE = "report.html"
PUBLIC_PAGE = "report-public.html"

_GAP = {"gap": "elo", "gap_low": "low", "gap_high": "high"}


@dataclass(frozen=True)
class RunTables:
    """A run with its tables. Printing it shows them as the command does."""

    folder: Path | None
    """The results folder, or None once it is gone."""
    run: Run
    tables: Tables
    scheduled: int
    match: MatchScore | None

    @property
    def finished(self) -> bool:
        return self.tables.games >= self.scheduled

    def page_data(
        self, store: Store, collector: "Collector", *, public: bool, live: str | None = None
    ) -> dict[str, Any]:
        """What the report holds. `collector` has seen the same games as these tables."""
        from diam_arena.report.page.content import league_data

        return league_data(
            store,
            self.run,
            self.scheduled,
            self.tables,
            collector,
            match=self.match,
            public=public,
            live=live,
        )

    def __str__(self) -> str:
        if self.match is None:
            return terminal_text(self.tables, self.run, self.scheduled, self.folder)
        notes = remarks(self.tables, self.run, self.scheduled, self.folder)
        return printable("\n\n".join([*notes, self.match.summary(self.finished)]))

    def data(self) -> dict[str, Any]:
        """docs/reference/results.md describes the fields."""
        forfeits = [
            {"bot": each.bot, "reason": each.fault.reason, "games": each.games, "example": each.record.id}
            | {"headline": each.fault.headline, "cure": each.fault.diagnosis.cure}
            for each in self.tables.forfeits
        ]
        data = {
            "kind": self.run.kind,
            "run": self.run.number,
            "folder": self.folder and str(self.folder),
            "finished": self.finished,
            "games": self.tables.games,
            "scheduled": self.scheduled,
            "standings": [asdict(row) for row in self.tables.standings],
            "forfeits": forfeits,
            "left_out": self.run.skipped,
            "warnings": self.tables.ratings.warnings,
            "notes": notes(self.tables, self.run, self.scheduled),
            "commits": {row.name: row.commit for row in self.run.roster if row.commit},
            **_format_data(self.tables),
        }
        return data | (self.match.data(self.finished) if self.match else {})


def _format_data(tables: Tables) -> dict[str, Any]:
    gauntlet = [
        {"bot": each.bot, "opponent": each.opponent, "games": each.score.games, "points": each.score.points}
        | {name: each.gap and getattr(each.gap, part) for name, part in _GAP.items()}
        for each in tables.gauntlet
    ]
    data = {
        "format": tables.format,
        "ranked_by": tables.ranked_by,
        "ties": tables.ties,
        "rounds": [*map(asdict, tables.rounds)],
        "gauntlet": gauntlet,
        "teams": tables.teams,
        "same_side": {"pairs": tables.same_side_pairs, "of": tables.pairs},
    }
    # With lists for tuples, as a reader of the JSON gets it.
    return dict(json.loads(json.dumps(data)))


def read_tables(store: Store, on_game: Callable[[str, GameRecord], None] | None = None) -> RunTables:
    """Count the tables of the run that `store` shows.

    `on_game` is given each game, as JSON and as a record.
    """
    with store.reading():
        run, (_, scheduled) = store.run(), store.progress()
        tally = Tally(run.state)
        match, paired = None, 0
        if run.kind == "match":
            bot, rival = run.names
            match = MatchScore(bot, rival, Sprt(*run.state["sprt"]) if "sprt" in run.state else None)
            paired = store.stored_in_a_row()
        earlier = None
        for at, line in enumerate(store.lines()):
            record = GameRecord.from_json(line)
            tally.add(record)
            if match and earlier and at % 2 and at < paired and not match.decided:
                match.add(earlier, record)
            if on_game:
                on_game(line, record)
            earlier = record
    return RunTables(store.folder, run, tally.tables_of(run), scheduled, match)


def read_for_page(
    store: Store, on_game: Callable[[str, GameRecord], None] = lambda line, record: None
) -> "tuple[RunTables, Collector]":
    """Count the tables as `read_tables` does, and in the same pass collect what the page needs."""
    # Imported late, since tables alone need no page.
    from diam_arena.report.page.collector import Collector

    def add(line: str, record: GameRecord) -> None:
        collector.add(record)
        on_game(line, record)

    with store.staying_at_this_run():
        collector = Collector(store.run().names, store.run().teams)
        return read_tables(store, add), collector


def write_results(store: Store, public: bool = False) -> RunTables:
    """Make a run's derived files again. Raises ArenaError.

    The page for rivals is among them if `public`, in a contest, and wherever an earlier one would go stale.
    """
    from diam_arena.report.page.document import report_document

    forfeits: list[Row] = []
    with replacing(store.folder / "games.jsonl") as jsonl:

        def keep(line: str, record: GameRecord) -> None:
            jsonl.write(line + "\n")
            forfeits.extend(forfeit_rows(record) if record.faults else ())

        found, collector = read_for_page(store, keep)
    write_spreadsheets(found.tables, forfeits, store.folder)
    with replacing(store.folder / "standings.md") as file:
        file.write(markdown_text(found.tables, found.run, found.scheduled, found.match))
    # Games against a grade's rungs are nobody else's business.
    is_contest = found.run.settings.contest and found.run.kind in ("league", "match")
    public |= is_contest
    for name in (PAGE, PUBLIC_PAGE) if public or (store.folder / PUBLIC_PAGE).exists() else (PAGE,):
        data = found.page_data(store, collector, public=name == PUBLIC_PAGE)
        with replacing(store.folder / name) as file:
            file.write(report_document(data))
    if is_contest:
        close_to_others(store.folder)
    return found


def public_data(store: Store) -> dict[str, Any]:
    """What the page for rivals holds. Nothing is written."""
    found, collector = read_for_page(store)
    return found.page_data(store, collector, public=True)
