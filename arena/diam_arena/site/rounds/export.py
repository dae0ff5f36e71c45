"""A competition as static pages, with what a visitor who has no account could see of it."""

from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.template.loader import render_to_string
from django.utils import timezone
from markupsafe import Markup

from diam_arena.report.outcome import outcome_text
from diam_arena.report.page import assets
from diam_arena.report.page.document import document, report_document
from diam_arena.report.page.viewer import replay_data
from diam_arena.report.results import public_data
from diam_arena.results.store import Store
from diam_arena.site.access import Visit
from diam_arena.site.competitions.models import Competition
from diam_arena.site.competitions.rules import terms_of
from diam_arena.site.ladder.games import ladder_games
from diam_arena.site.ladder.tables import Links, ladder_data, standings
from diam_arena.site.people.entrants import renamed
from diam_arena.site.rounds.results import SeenRound, calendar_of, round_context
from diam_arena.site.rounds.tables import SEASON_RULE, champion_of, counted_rounds, season_data, season_table

_STYLES = Path(__file__).parents[1] / "static" / "site"
_LADDER_GAMES = 30


def write_export(competition: Competition, file: IO[bytes]) -> None:
    """Write the pages as a zip of one folder. Each is one file, which fetches nothing and needs no server."""
    anyone, links = Visit(None, competition), Links()
    calendar = [(each, winners) for each, winners in calendar_of(anyone) if each.shows_seed]
    games = ladder_games(anyone)
    style = assets.styles("styles/components.css")
    style += "".join((_STYLES / name).read_text("utf-8") for name in ("site.css", "forms.css"))
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:

        def add(name: str, page: str) -> None:
            archive.writestr(f"{competition.slug}/{name}.html", page)

        def page(title: str, template: str, **context: Any) -> str:
            body = render_to_string(f"rounds/export/{template}.html", {"competition": competition, **context})
            return document(title, Markup(body), style)

        index = page(
            competition.title,
            "index",
            now=timezone.now(),
            ladder=ladder_data(standings(competition), links),
            season=season_data(season_table(competition), counted_rounds(competition), links),
            rule=SEASON_RULE,
            champion=champion_of(competition),
            calendar=calendar,
            terms=terms_of(competition),
            games=len(games),
        )
        add("index", index)
        latest = [
            (outcome_text(each.record), replay_data(each.record.seen_from()))
            for each in games[:_LADDER_GAMES]
        ]
        add("ladder-games", page(competition.title, "games", games=latest))
        for round, _ in calendar:
            seen, title = SeenRound(anyone, round), f"{competition.title}: {round.name}"
            add(f"round-{round.number}", page(title, "round", **round_context(seen, links)))
            if round.games:
                with Store.open(seen.folder, round.run) as store:
                    report = renamed(competition, public_data(store))
                report |= {"title": title, "headline": seen.summary()["headline"]}
                add(f"round-{round.number}-games", report_document(report))
