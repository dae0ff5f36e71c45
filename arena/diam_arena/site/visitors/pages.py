"""Playing a bot in the browser: the lessons, the choice of a bot, the board, and the game's review."""

import json
import secrets
from hashlib import sha256
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.crypto import salted_hmac
from django.views.decorators.http import require_POST, require_safe

from diam_arena.bots.builtin import BUILTIN
from diam_arena.report.outcome import Ending, losing_mark
from diam_arena.report.page.viewer import replay_data
from diam_arena.site import views
from diam_arena.site.access import Visit, best_to_start_in, visible_competitions
from diam_arena.site.accounts.names import folded
from diam_arena.site.ladder.tables import standings
from diam_arena.site.refusals import Refusal
from diam_arena.site.visitors import rules
from diam_arena.site.visitors.lessons import LESSONS, lessons_data, offered_moves
from diam_arena.site.visitors.models import VisitorGame
from diam_arena.site.visitors.results import delay_of, record_of, result_of, review_of, verdict_on
from diam_arena.site.visitors.rules import Visitor, open_to_visitors, opponents

_COOKIE = "visitor"
_MOST_SHOWN = 12
_HOUSE_BOTS = {
    "random": "Moves by chance. A gentle start.",
    "greedy": "Takes a win, and stops yours. A fair first game.",
    "mirror": "Copies your moves. Let it go first.",
    "lookahead": "Looks four moves ahead.",
    "expert": "Looks six moves ahead.",
    "master": "The strongest there is.",
}


def _visitor(request: HttpRequest, cookie: str = "") -> Visitor:
    """Return who sent a request. With no cookie they own no game, since none has the hash of an empty one."""
    browser = sha256((cookie or request.COOKIES.get(_COOKIE, "")).encode(errors="replace")).hexdigest()
    address = salted_hmac(_COOKIE, request.META.get("REMOTE_ADDR", "")).hexdigest()
    return Visitor(views.account_of(request), browser, address)


def _number(text: str | None, what: str, among: tuple[int, ...] = ()) -> int:
    if text and text.isdecimal() and len(text) < 10 and (not among or int(text) in among):
        return int(text)
    raise Refusal(f"Choose {what}, and try again.")


@require_safe
def anywhere(request: HttpRequest) -> HttpResponse:
    """Lead to the first competition of the front page that has a bot to play."""
    account = views.account_of(request)
    for competition in best_to_start_in(account):
        if opponents(Visit(account, competition)).exists():
            return redirect("play", competition.slug)
    return render(request, "visitors/nobody.html")


@require_safe
def learn(request: HttpRequest) -> HttpResponse:
    return render(request, "visitors/learn.html", {"count": len(LESSONS), "data": json.dumps(lessons_data())})


@views.form_page
@views.in_competition
def choose(request: HttpRequest, visit: Visit) -> HttpResponse:
    if request.method == "POST":
        return _start(request, visit)
    allowed, asked = set(opponents(visit).values_list("id", flat=True)), request.GET.get("bot")
    rows = [row for row in standings(visit.competition) if row.entrant_id in allowed]
    house = [(row.key.partition(":")[0], row) for row in rows if row.is_house_bot]
    house.sort(key=lambda each: [*BUILTIN, each[0]].index(each[0]))
    others, word = [row for row in rows if not row.is_house_bot], folded(views.searched(request))
    found = [row for row in others if word in folded(row.entrant)]
    found.sort(key=lambda row: (str(row.entrant_id) != asked, not visit.owns(row.key)))
    shown = [row for _, row in house] + found[:_MOST_SHOWN]
    chosen = min(shown, key=lambda row: (str(row.entrant_id) != asked, row.key != "greedy"), default=None)
    games = rules.latest_games(_visitor(request))
    return views.competition_page(
        request,
        visit,
        "visitors/choose.html",
        house=[(row, _HOUSE_BOTS.get(kind)) for kind, row in house],
        entrants=found[:_MOST_SHOWN],
        has_more=len(others) > _MOST_SHOWN,
        chosen=chosen,
        players=visit.competition.players,
        current=next((game for game in games if not game.is_over), None),
        earlier=[(game, result_of(game)) for game in games if game.is_over],
        elsewhere=visible_competitions(visit.account).exclude(id=visit.competition.id).order_by("-id")[:8],
    )


def _start(request: HttpRequest, visit: Visit) -> HttpResponse:
    cookie, form = request.COOKIES.get(_COOKIE) or secrets.token_urlsafe(24), request.POST
    game = rules.start(
        visit,
        _visitor(request, cookie),
        _number(form.get("bot"), "a bot"),
        _number(form.get("players"), "2, 3 or 4 players", (2, 3, 4)),
        _number(form.get("team"), "a side", (0, 1)),
        has_bot_partner=form.get("partner") == "bot",
    )
    response = redirect("visitor_game", visit.slug, game.id)
    age, is_secure = 2 * rules.KEPT_FOR, settings.SESSION_COOKIE_SECURE
    response.set_cookie(_COOKIE, cookie, age, secure=is_secure, httponly=True, samesite="Lax")
    return response


def _state(visit: Visit, game: VisitorGame) -> dict[str, Any]:
    """Return what static/site/play/game.js calls a State."""
    record = record_of(visit, game)
    verdict = verdict_on(game, record)
    return {
        "revision": game.revision,
        "turn": game.state,
        "own": game.seats,
        "replay": replay_data(record),
        "offers": offered_moves(game.replayed().position) if game.state == game.State.VISITOR else [],
        "undoable": rules.plies_to_take_back(game),
        "delay": delay_of(game),
        "result": result_of(game)._asdict() if game.is_over else None,
        "verdict": verdict and verdict._asdict(),
    }


@require_safe
@views.in_competition
def board(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    game = rules.own_game(visit, _visitor(request), number)
    address = reverse("visitor_game", args=[visit.slug, number])
    data = {"address": address, "token": get_token(request), "state": _state(visit, game)}
    return views.competition_page(request, visit, "visitors/board.html", game=game, data=json.dumps(data))


@views.form_page
@views.in_competition
def state(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    """Send a game's state. A POST first does one of `move`, `take_back` and `resign`."""
    visitor, form = _visitor(request), request.POST
    game = rules.own_game(visit, visitor, number)
    if "move" in form:
        rules.move(game, _number(form.get("revision"), "a move on the board"), form.get("move", ""))
    elif "take_back" in form:
        rules.take_back(visitor, game, _number(form.get("take_back"), "a move to take back"))
    elif "resign" in form:
        rules.resign(game)
    elif request.method == "POST":
        raise Refusal("Send one of move, take_back and resign.")
    return JsonResponse(_state(visit, game))


@require_safe
@views.in_competition
def review(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    game, is_theirs = rules.game_to_review(visit, _visitor(request), number)
    if not game.is_over:
        return redirect("visitor_game", visit.slug, number)
    record = record_of(visit, game, "You" if is_theirs else "A visitor")
    analysis, is_awaited = review_of(game, record)
    if is_theirs:
        result = result_of(game)
        words = f"{result.headline}. {result.detail}".removesuffix(".")
    else:
        # Others may see a game only because their bot failed in it.
        words = Ending.of(record).why(record.seats)
    replay = replay_data(record, analysis) | {"result": words}
    context = {"game": game, "is_theirs": is_theirs, "is_awaited": is_awaited, "replay": replay}
    ply = mark.ply + 1 if (mark := losing_mark(record, analysis)) else len(game.moves)
    return views.competition_page(request, visit, "visitors/review.html", ply=ply, **context)


@require_POST
@views.in_competition
def allow(request: HttpRequest, visit: Visit) -> HttpResponse:
    open_to_visitors(visit, is_open := "open" in request.POST)
    text = "Visitors can now play your bot." if is_open else "Visitors can no longer play your bot."
    if request.POST.get("from") == "entrant":
        return views.done(request, text, "entrant", visit.own_entrant().id)
    return views.done(request, text, "mine")


SITE = [
    path("play", anywhere, name="play_anywhere"),
    path("learn", learn, name="learn"),
]
COMPETITION = [
    path("play", choose, name="play"),
    path("play/<int:number>", board, name="visitor_game"),
    path("play/<int:number>/state", state, name="visitor_state"),
    path("play/<int:number>/review", review, name="visitor_review"),
    path("mine/visitors", allow, name="allow_visitors"),
]
