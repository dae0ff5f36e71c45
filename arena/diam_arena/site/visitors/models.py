"""Visitors' games, which are unrated and enter no results folder."""

import secrets

from django.db import models
from django.utils import timezone

from diam_arena.game.records import seat_at
from diam_arena.site.accounts.models import Account
from diam_arena.site.people.models import Entrant
from diam_protocol import Game
from diam_protocol._for_arena import PASS, SEAT_TEAMS


def new_seed() -> int:
    return secrets.randbits(31)


class OpenToVisitors(models.Model):
    """An entrant's consent that anyone who can see it may play it. The web process writes it."""

    entrant = models.OneToOneField(Entrant, models.CASCADE, related_name="open_to_visitors")


class VisitorGame(models.Model):
    """A person against a bot. Both processes write it, each in a transaction that reads it afresh."""

    class State(models.TextChoices):
        VISITOR = "visitor"
        BOT = "bot"
        OVER = "over"

    class Delay(models.TextChoices):
        QUEUE = "queue"
        TROUBLE = "trouble"

    entrant = models.ForeignKey(Entrant, models.CASCADE, related_name="visitor_games")
    account = models.ForeignKey(Account, models.CASCADE, null=True, related_name="visitor_games")
    browser = models.CharField(max_length=64, db_index=True)
    """A hash of the visitor's cookie, which says whose a game is if the visitor has no account."""
    address = models.CharField(max_length=64, db_index=True)
    """A keyed hash of where the visitor came from."""
    players = models.PositiveSmallIntegerField(default=2)
    seats = models.JSONField()
    """The visitor's seats, all of one team. The bot has the others."""
    seed = models.IntegerField(default=new_seed)
    move_ms = models.IntegerField()
    """The most time that the bot is given for a move, whatever its competition allows."""
    keeps_info = models.BooleanField(default=False)
    moves = models.JSONField(default=list)
    times_ms = models.JSONField(default=list)
    infos = models.JSONField(default=list)
    state = models.CharField(max_length=8, choices=State, db_index=True)
    delay = models.CharField(max_length=8, choices=Delay, blank=True)
    """Why the bot is not thinking yet, though it is to move."""
    winner = models.PositiveSmallIntegerField(null=True)
    reason = models.CharField(max_length=20, blank=True)
    """Why the game ended: a reason of the referee's, or an ending in `visitors.rules`."""
    fault = models.JSONField(null=True)
    """The bot's fault, as the fields of a Diagnosis, which are private to the bot's owner."""
    revision = models.IntegerField(default=0)
    """A count of the game's changes, so that a move which was meant for another position is never played."""
    started_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now, db_index=True)
    idle_limit = models.DurationField()

    @property
    def team(self) -> int:
        """The visitor's team."""
        return int(SEAT_TEAMS[self.players][self.seats[0]])

    @property
    def has_bot_partner(self) -> bool:
        return SEAT_TEAMS[self.players].count(self.team) > len(self.seats)

    @property
    def is_over(self) -> bool:
        return self.state == self.State.OVER

    def seat_at(self, ply: int) -> int:
        return seat_at(self.players, ply)

    def replayed(self) -> Game:
        return Game(self.moves, players=self.players)

    def play(self, move: str, time_ms: float | None = None, info: str | None = None) -> None:
        """Play a move and save the game, or raise IllegalMoveError and change nothing."""
        game = self.replayed()
        game.play(move)
        self.times_ms.append(time_ms)
        self.infos.append(info if self.keeps_info else None)
        self.go_on_from(game)

    def go_on_from(self, game: Game) -> None:
        """Save a position as the game's, passing for each seat that is stuck, as the referee does."""
        while not game.outcome() and game.position.legal_moves() == (PASS,):
            game.play(PASS)
        self.moves, self.fault = list(game.moves), None
        for notes in (self.times_ms, self.infos):
            notes[:] = (notes + [None] * len(self.moves))[: len(self.moves)]
        if outcome := game.outcome():
            self.end(outcome.reason, outcome.winner)
        else:
            self._become(self.State.VISITOR if game.position.seat in self.seats else self.State.BOT, "", None)

    def end(self, reason: str, winner: int | None = None) -> None:
        self._become(self.State.OVER, reason, winner)

    def _become(self, state: State, reason: str, winner: int | None) -> None:
        self.state, self.reason, self.winner, self.delay = state, reason, winner, ""
        self.revision, self.changed_at = self.revision + 1, timezone.now()
        self.save()
