"""Copies a finished round's tables from its results folder to the site's database."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from diam_arena.referee.records import GameRecord
from diam_arena.report.page.formats import format_data
from diam_arena.report.page.headline import headline
from diam_arena.report.results import read_tables
from diam_arena.results.tables import Standing
from diam_arena.site.models import Round, RoundEntry, RoundSummary
from diam_arena.store import Store


class Results(NamedTuple):
    rows: list[Standing]
    games: int
    summary: dict[str, Any]


NO_RESULTS = Results([], 0, {"headline": ["Fewer than two entrants could play, so it has no games", ""]})


def read_results(folder: Path, *, for_a_show: bool) -> Results:
    """It may take a while, and any thread may call it."""
    points: dict[str, dict[str, float]] = {}

    def note(_: str, record: GameRecord) -> None:
        points[record.id] = {
            name: record.scores[team] for name, team in zip(record.seats, record.teams, strict=True)
        }

    with Store.open(folder) as store:
        tables = read_tables(store, note if for_a_show else None).tables
    summary = format_data(tables, "league", None, True)
    heading, line = headline(tables, None, True)
    # On the site, "the final" and "Round 2" mean something else.
    summary["headline"] = heading if for_a_show else heading.replace(" wins the final", " wins"), line
    for stage in summary["rounds"] if tables.format == "swiss" else ():
        stage["title"] = f"Swiss {stage['title'].lower()}"
    for meeting in (meeting for each in summary["rounds"] for meeting in each["meetings"]):
        played = meeting.pop("played", ())
        if for_a_show:
            meeting["games"] = [
                {"id": game, "points": [points[game][side["name"]] for side in meeting["sides"]]}
                for game in played
            ]
    return Results(tables.standings, tables.games, summary)


@transaction.atomic
def write_results(round: Round, results: Results) -> None:
    """Unless the round was cancelled meanwhile, or lost an entrant."""
    now = Round.objects.get(id=round.id)
    if (now.status, now.passed_over, now.retries) != (Round.Status.PLAYING, round.passed_over, round.retries):
        return
    now.status, now.awaited, now.finished_at = Round.Status.FINISHED, [], timezone.now()
    now.games = now.length = results.games
    now.run = len(now.retries) + 1
    now.save()
    rows = {row.bot: row for row in results.rows}
    entries = [
        each for each in round.entries.select_related("entrant", "version") if each.entrant.key in rows
    ]
    for entry in entries:
        entry.rank, entry.figures = rows[entry.entrant.key].rank, asdict(rows[entry.entrant.key])
        entry.digest = entry.version.digest
    RoundEntry.objects.bulk_update(entries, ["rank", "figures", "digest"], batch_size=200)
    RoundSummary.objects.update_or_create(round=round, defaults={"data": results.summary})
