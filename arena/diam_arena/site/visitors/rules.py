"""Which bots a visitor may play, and what they do in a game. The rules of Diam judge each move."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Q, QuerySet, Value
from django.utils import timezone

from diam_arena.site.access import Visit, visible_competitions
from diam_arena.site.accounts.models import Account
from diam_arena.site.limits import limit_hourly, site_limits
from diam_arena.site.people.models import Entrant
from diam_arena.site.refusals import Conflict, Missing, Refusal, TooOften
from diam_arena.site.uploads.models import Version
from diam_arena.site.visitors.models import OpenToVisitors, VisitorGame
from diam_arena.text import one_line
from diam_protocol import Game, IllegalMoveError
from diam_protocol._for_arena import PASS, SEAT_TEAMS

GAVE_UP, LEFT, IDLE, UNANSWERED, STOPPED = "gave_up", "left", "idle", "unanswered", "stopped"
"""The endings that the referee does not know. The referee's "resign" is always the bot's."""
KEPT_FOR = timedelta(days=7)
_MOST_KEPT = 10_000
_BROWSERS_AT_AN_ADDRESS = 10
"""How many visitors' hourly limits one address gets.

A whole class may sit behind one address, but someone who clears their cookies must meet a limit too.
"""
_UNDER_WAY = Q(state__in=(VisitorGame.State.VISITOR, VisitorGame.State.BOT))


def opponents(visit: Visit) -> QuerySet[Entrant]:
    """Return the bots that a visitor may play: the house's, and until the close their own and open ones.

    Staff may play any, having its source anyway.
    """
    playing = Entrant.objects.filter(versions__in=Version.objects.entered_in(visit.competition).playing())
    if visit.competition.has_closed:
        return playing.filter(is_house_bot=True)
    if visit.is_staff:
        return playing
    own = Q(id=visit.entrant.id) if visit.entrant else Q()
    return playing.filter(Q(is_house_bot=True) | Q(open_to_visitors__isnull=False) | own)


def may_play(visit: Visit, entrant: Entrant) -> bool:
    return opponents(visit).filter(id=entrant.id).exists()


def open_to_visitors(visit: Visit, is_open: bool) -> None:
    """Open or close the visitor's own entrant to others. Closing it stops the games that are under way."""
    entrant = visit.own_entrant()
    if is_open:
        OpenToVisitors.objects.get_or_create(entrant=entrant)
    else:
        OpenToVisitors.objects.filter(entrant=entrant).delete()


class Visitor(NamedTuple):
    account: Account | None
    browser: str
    address: str

    def games(self) -> QuerySet[VisitorGame]:
        theirs = Q(account=None, browser=self.browser) | (Q(account=self.account) if self.account else Q())
        return VisitorGame.objects.filter(theirs).select_related("entrant__competition", "account")


def under_way() -> QuerySet[VisitorGame]:
    return VisitorGame.objects.filter(_UNDER_WAY, changed_at__gt=Value(timezone.now()) - F("idle_limit"))


def _is_allowed(game: VisitorGame) -> bool:
    competition = game.entrant.competition
    is_visible = visible_competitions(game.account).filter(id=competition.id).exists()
    return is_visible and may_play(Visit(game.account, competition), game.entrant)


def settled(game: VisitorGame) -> VisitorGame:
    """Return a game, ended first if it has stood idle or if its bot may no longer be played."""
    if game.is_over:
        return game
    if timezone.now() >= game.changed_at + game.idle_limit:
        reason = IDLE if game.state == game.State.VISITOR else UNANSWERED
    elif not _is_allowed(game):
        reason = STOPPED
    else:
        return game
    with transaction.atomic():
        if VisitorGame.objects.filter(id=game.id, revision=game.revision).exists():
            game.end(reason)
    game.refresh_from_db()
    return game


def latest_games(visitor: Visitor) -> list[VisitorGame]:
    visible = visitor.games().filter(entrant__competition__in=visible_competitions(visitor.account))
    return [settled(game) for game in visible.order_by("-changed_at")[:5]]


def own_game(visit: Visit, visitor: Visitor, number: int) -> VisitorGame:
    if game := visitor.games().filter(id=number, entrant__competition=visit.competition).first():
        return settled(game)
    raise Missing(
        "game of yours",
        f"A game is kept for {KEPT_FOR.days} days, for the account or the browser that began it.",
    )


def failures(entrant: Entrant) -> QuerySet[VisitorGame]:
    """Return the visitors' games that an entrant forfeited, the newest first."""
    return entrant.visitor_games.filter(fault__isnull=False).order_by("-changed_at")


def game_to_review(visit: Visit, visitor: Visitor, number: int) -> tuple[VisitorGame, bool]:
    """Return a game, and whether the visitor played it. A bot's people may also see those where it failed."""
    game = VisitorGame.objects.filter(id=number, entrant__competition=visit.competition).first()
    if game and game.fault is not None and visit.sees_private(game.entrant.key):
        return game, visitor.games().filter(id=number).exists()
    return own_game(visit, visitor, number), True


@transaction.atomic
def start(
    visit: Visit, visitor: Visitor, entrant_id: int, players: int, team: int, *, has_bot_partner: bool
) -> VisitorGame:
    if (entrant := opponents(visit).filter(id=entrant_id).first()) is None:
        raise Conflict("That bot is not open to visitors just now.", "Choose another.")
    limits = site_limits()
    limit_hourly(visitor.games(), "started_at", limits.visitor_games_an_hour, "games")
    most = _BROWSERS_AT_AN_ADDRESS * limits.visitor_games_an_hour
    limit_hourly(
        VisitorGame.objects.filter(address=visitor.address), "started_at", most, "games for a network"
    )
    seats = [seat for seat, of in enumerate(SEAT_TEAMS[players]) if of == team]
    game = VisitorGame(
        entrant=entrant,
        **visitor._asdict(),
        players=players,
        seats=seats[:1] if has_bot_partner else seats,
        move_ms=limits.visitor_move_time,
        idle_limit=timedelta(milliseconds=limits.visitor_idle_time),
        keeps_info=visit.sees_private(entrant.key),
    )
    _make_room(visitor)
    game.go_on_from(Game(players=players))
    return game


def _make_room(visitor: Visitor) -> None:
    """End the visitor's other game, since each has one at a time, and refuse if no board is free."""
    for other in visitor.games().filter(_UNDER_WAY):
        if not settled(other).is_over:
            other.end(LEFT)
    if under_way().count() >= (most := site_limits().visitor_games):
        raise TooOften(f"All boards are taken: this site has {most:,}.", "Try again in a few minutes.", 120)
    if under_way().filter(address=visitor.address).count() >= (half := -(-most // 2)):
        raise TooOften(
            f"One network may have {half:,} boards, and yours has.", "Try again in a few minutes.", 120
        )


@contextmanager
def _as_seen(game: VisitorGame, revision: int | None) -> Iterator[None]:
    with transaction.atomic():
        game.refresh_from_db()
        if revision not in (None, game.revision):
            raise Conflict("The game had moved on, so that was not done.", "Look at the board again.")
        yield


def move(game: VisitorGame, revision: int, text: str) -> None:
    with _as_seen(game, revision):
        if game.state != game.State.VISITOR:
            raise Conflict("This game is over." if game.is_over else "It is the bot's move. Wait for it.")
        try:
            game.play(one_line(text, 20))
        except IllegalMoveError as error:
            raise Refusal(f"{error}.") from None


def resign(game: VisitorGame) -> None:
    with _as_seen(game, None):
        if game.is_over:
            raise Conflict("This game is over.")
        game.end(GAVE_UP, 1 - game.team)


def plies_to_take_back(game: VisitorGame) -> list[int]:
    """Return the plies of the visitor's own moves.

    A game that was played to its end can be taken up again.
    """
    if game.reason in (LEFT, IDLE, UNANSWERED, STOPPED):
        return []
    return [ply for ply, move in enumerate(game.moves) if game.seat_at(ply) in game.seats and move != PASS]


def take_back(visitor: Visitor, game: VisitorGame, ply: int) -> None:
    """Take back the visitor's move at `ply`, and all that came after it."""
    with _as_seen(game, None):
        if ply not in plies_to_take_back(game):
            raise Conflict("That is no move of yours that can be taken back.")
        if game.is_over:
            if not _is_allowed(game):
                raise Conflict(f"{game.entrant.name} is no longer open to visitors.", "Choose another bot.")
            _make_room(visitor)
        game.go_on_from(Game(game.moves[:ply], players=game.players))


def forget_old_games() -> None:
    games = VisitorGame.objects
    games.filter(changed_at__lt=timezone.now() - KEPT_FOR).delete()
    ended = games.exclude(id__in=under_way().values("id"))
    games.filter(id__in=ended.order_by("-changed_at").values("id")[_MOST_KEPT:]).delete()
