"""The standings, entrants, lists of games, replays, unrated matches and retries."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe

from diam_arena.engine.retries import REASONS
from diam_arena.report.debug_command import debug_command
from diam_arena.report.outcome import losing_ply, outcome_text
from diam_arena.report.page.viewer import replay_data
from diam_arena.report.search_words import RESULTS
from diam_arena.results.store.search import GameFilter
from diam_arena.site import access, views
from diam_arena.site.access import Visit, visible_competitions
from diam_arena.site.accounts.names import folded
from diam_arena.site.api import Token
from diam_arena.site.changes import until_changed
from diam_arena.site.competitions.models import Competition
from diam_arena.site.ladder import rules, tables
from diam_arena.site.ladder.games import (
    GameDetails,
    Search,
    SeenGame,
    SeenGames,
    game_details,
    games_with_ids,
    ladder_games,
    version_numbers,
)
from diam_arena.site.ladder.reviews import REVIEWS
from diam_arena.site.ladder.tables import Links, ladder_data, standings
from diam_arena.site.people.entrants import entrant_named, entrant_numbered, renamed
from diam_arena.site.people.models import Entrant
from diam_arena.site.refusals import Refusal
from diam_arena.site.rounds.results import seen_round
from diam_arena.site.rounds.rules import next_round, round_numbered
from diam_arena.site.rounds.tables import champion_of
from diam_arena.site.runner.models import live_runner

_SCORES = {1.0: "1", 0.5: "\u00bd", 0.0: "0"}
_TONES = {1.0: "won", 0.5: "drawn", 0.0: "lost"}


def game_rows(
    visit: Visit, games: Iterable[SeenGame], subject: Entrant | None = None, address: str = ""
) -> list[dict[str, Any]]:
    """Return the rows of ladder/parts/games.html, with `subject` on the left and links under `address`."""
    address = address or reverse("games", args=[visit.slug])
    rows = []
    for game in games:
        record = game.record
        left = record.teams[game.entrants.index(subject)] if subject and subject in game.entrants else 0
        teams = (left, 1 - left)
        rows.append(
            {
                "href": f"{address}/{record.id}",
                "sides": [(" and ".join(record.side(team)), record.winner == team) for team in teams],
                "score": "\u2013".join(_SCORES[record.scores[team]] for team in teams),
                "tone": _TONES[record.scores[left]] if subject else "",
                "reason": record.reason.replace("_", " "),
                "is_forfeit": bool(record.faults),
                "is_replaced": game.is_replaced,
                "plies": len(record.moves),
                "played_at": record.played_at,
            }
        )
    return rows


@require_safe
@views.in_competition
def games(request: HttpRequest, visit: Visit, round: int | None = None) -> HttpResponse:
    asked = {name: request.GET.get(name, "").strip() for name in ("entrant", "opponent", "result", "version")}
    asked["result"] = {word: own for own, word in RESULTS.items()}.get(asked["result"], asked["result"])
    context: dict[str, Any] = {"asked": asked, "results": RESULTS, "rivals": standings(visit.competition)}
    version = int(asked["version"][:18]) if asked["version"].isdecimal() else None
    search = Search(asked["entrant"], asked["opponent"], asked["result"], version)
    seen = None if round is None else seen_round(visit, round)
    # This page may be on the projector, so even staff see a hidden final's games only if they ask for all.
    if seen and "all" not in request.GET:
        seen = seen.as_everyone()
    try:
        found = seen.games(search) if seen else ladder_games(visit, search)
        page = views.paged(request, found, 30)
        subject = entrant_named(visit.competition, asked["entrant"]) if asked["entrant"] else None
        rows = game_rows(visit, page.object_list, subject, request.path)
        context |= {"page": page, "rows": rows, "subject": subject, "counted": found.counted()}
        context["version"] = subject and subject.versions.filter(id=version or 0).first()
    except Refusal as refusal:
        context["problem"] = refusal
    return views.competition_page(request, visit, "ladder/games.html", round=seen and seen.round, **context)


def _details(visit: Visit, game_id: str, match: int | None, round: int | None) -> GameDetails:
    if round is not None:
        return seen_round(visit, round).game(game_id)
    return game_details(visit, game_id) if match is None else rules.match_game(visit, match, game_id)


def _file_name(details: GameDetails) -> str:
    return f"game-{details.game.record.id[:8]}.json"


@require_safe
@views.in_competition
def game(
    request: HttpRequest, visit: Visit, game_id: str, match: int | None = None, round: int | None = None
) -> HttpResponse:
    details = _details(visit, game_id, match, round)
    record, own_seats = details.game.record, details.game.own_seats
    own = {record.seats[seat] for seat in own_seats}
    debug = dict.fromkeys(own, debug_command("mybot", game=_file_name(details)))
    has_lost = any(record.scores[record.teams[seat]] == 0 for seat in own_seats)
    wants_review = has_lost and not details.analysis and not record.faults
    analysis, is_awaited = REVIEWS.of(record) if wants_review else (details.analysis, False)
    in_round = None if round is None else round_numbered(visit.competition, round)
    entrants = list(dict.fromkeys(filter(None, details.game.entrants)))
    numbers = zip(details.game.entrants, version_numbers([details.game])[0], strict=True)
    versions = (
        dict(in_round.entries.filter(entrant__in=entrants).values_list("entrant", "version__number"))
        if in_round
        else {each.id: number for each, number in numbers if each}
    )
    lost_at = losing_ply(record, analysis) if has_lost else None
    return views.competition_page(
        request,
        visit,
        "ladder/game.html",
        game=details.game,
        outcome=outcome_text(record),
        replay=replay_data(record, analysis, debug=debug),
        # Just after the move, where the replay marks it and offers `debug`.
        ply=None if lost_at is None else min(lost_at + 1, len(record.moves)),
        is_awaited=is_awaited,
        again=debug_command("mybot", game=f"{views.site_address(request)}{request.path}"),
        logs=[(seat, record.seats[seat], log) for seat, log in details.logs.items()],
        entrants=[(each, not each.is_house_bot and versions.get(each.id)) for each in entrants],
        match=match,
        round=in_round,
    )


@require_safe
def game_file(
    request: HttpRequest, slug: str, game_id: str, match: int | None = None, round: int | None = None
) -> HttpResponse:
    """Send the file for `debug`, to a browser that is signed in or to a program with a token."""
    visit = access.visit(Token()(request) or views.account_of(request), slug)
    details = _details(visit, game_id, match, round)
    details.require_own_seat(visit)
    return views.download(_file_name(details), details.game.record.to_json() + "\n")


@require_POST
@views.in_competition
def challenge(request: HttpRequest, visit: Visit) -> HttpResponse:
    asked = rules.ask_for_match(visit, request.POST.get("rival", ""))
    return redirect("match", visit.slug, asked.id)


@require_safe
@views.in_competition
def match(request: HttpRequest, visit: Visit, match: int) -> HttpResponse:
    asked = rules.match_numbered(visit, match)
    played = games_with_ids(visit, settings.SITE_FOLDER.unrated(visit.slug), asked.games)
    sides = [asked.version, asked.rival]
    if visit.owns(asked.rival.entrant.key):
        sides.reverse()
    rows = game_rows(visit, played, sides[0].entrant, f"{request.path}/games")
    tally = [(tone, sum(row["tone"] == tone for row in rows)) for tone in RESULTS]
    context = {"match": asked, "own": sides[0], "rival": sides[1], "rows": rows, "tally": tally}
    return views.competition_page(request, visit, "ladder/match.html", **context)


@until_changed
def _latest_games(competition: Competition) -> tuple[int, str]:
    """Return the number of a ladder's games, and a list of the last few as anyone sees them."""
    anyone = Visit(None, competition)
    games = ladder_games(anyone)
    return games.counted(), render_to_string(
        "ladder/parts/games.html", {"rows": game_rows(anyone, games[:8])}
    )


@require_safe
@views.in_competition
def table(request: HttpRequest, visit: Visit) -> HttpResponse:
    everyone, word = standings(visit.competition), folded(views.searched(request))
    page = views.paged(
        request, [row for row in everyone if word in folded(row.entrant)] if word else everyone
    )
    rows = list(page)
    if (own := visit.entrant) and not word:
        rows += [row for row in everyone if row.key == own.key and row not in rows]
    games, latest = _latest_games(visit.competition)
    return views.competition_page(
        request,
        visit,
        "ladder/standings.html",
        page=page,
        rows=rows,
        table=ladder_data(rows, Links(visit), everyone),
        entrants=sum(not row.is_house_bot for row in everyone),
        games=games,
        latest=latest,
        round=next_round(visit.competition),
        champion=champion_of(visit.competition),
        sequels=visible_competitions(visit.account).filter(follows=visit.competition)
        if visit.competition.has_closed
        else (),
        runner=live_runner(),
    )


def entrant_summary(request: HttpRequest, visit: Visit, entrant: Entrant) -> dict[str, Any]:
    """Return what an entrant's own page shares with the one that everyone sees."""
    everyone, page = (
        standings(visit.competition),
        views.paged(request, tables.versions_of(visit, entrant), 10),
    )
    standing = next((row for row in everyone if row.entrant_id == entrant.id), None)
    return {
        "entrant": entrant,
        "standing": standing,
        "entrants": len(everyone),
        "chart": {"series": [{"name": entrant.name, "points": tables.chart_points(entrant, standing)}]},
        "page": page,
        "versions": tables.with_ratings(entrant, list(page)),
        "latest": game_rows(visit, SeenGames(visit, GameFilter(entrant.key))[:8], entrant),
        "is_private": visit.sees_private(entrant.key),
        "is_own": visit.owns(entrant.key),
        "own_matches": rules.matches_of(entrant)[:10],
    }


@require_safe
@views.in_competition
def entrant(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    found = entrant_numbered(visit.competition, number)
    return views.competition_page(
        request, visit, "ladder/entrant.html", **entrant_summary(request, visit, found)
    )


@views.form_page
@views.in_competition
@views.for_teachers
def retries(request: HttpRequest, visit: Visit) -> HttpResponse:
    competition = visit.competition
    if request.method == "POST":
        rules.ask_for_retry(visit, request.POST.get("kind", ""), request.POST.get("what", ""))
        return views.done(request, "The runner will play those games again.", "retries")
    page = views.paged(request, competition.retries.order_by("-id"), 20)
    rows = [(each, *renamed(competition, [each.word.replace(":", " ", 1), each.outcome])) for each in page]
    return views.competition_page(
        request,
        visit,
        "ladder/retries.html",
        page=page,
        rows=rows,
        reasons=REASONS,
        rivals=standings(competition),
    )


COMPETITION = [
    path("", table, name="standings"),
    path("entrants/<int:number>", entrant, name="entrant"),
    path("games", games, name="games"),
    path("games/<slug:game_id>", game, name="game"),
    path("games/<slug:game_id>/file", game_file, name="game_file"),
    path("matches", challenge, name="challenge"),
    path("matches/<int:match>", match, name="match"),
    path("matches/<int:match>/games/<slug:game_id>", game, name="match_game"),
    path("matches/<int:match>/games/<slug:game_id>/file", game_file, name="match_game_file"),
    path("manage/retries", retries, name="retries"),
]
