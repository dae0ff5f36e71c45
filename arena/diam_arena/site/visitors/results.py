"""What a visitor is told of their game: why it waits, how it ended, and where it was lost."""

from datetime import timedelta
from hashlib import sha256
from typing import NamedTuple

from django.utils import timezone
from django.utils.text import capfirst

from diam_arena.game import solver
from diam_arena.game.records import Diagnosis, Fault, GameRecord
from diam_arena.report.outcome import Ending, losing_mark
from diam_arena.results.analysis.review import LOSS_DEPTH
from diam_arena.site.access import Visit
from diam_arena.site.ladder.reviews import REVIEWS, Review
from diam_arena.site.people.entrants import renamed
from diam_arena.site.runner.models import live_runner
from diam_arena.site.visitors import rules
from diam_arena.site.visitors.models import VisitorGame
from diam_arena.text import span
from diam_protocol._for_arena import COLOUR_NAMES, DEFAULT_MAX_PLIES, SEAT_TEAMS

_NO_RESULT = {
    rules.LEFT: "You began another game.",
    rules.IDLE: "The game ended, because nobody had moved for {idle}.",
    rules.UNANSWERED: "The server could not get a move from {bot} within {idle}.",
    rules.STOPPED: "{bot} is no longer open to visitors.",
}


class Result(NamedTuple):
    headline: str
    detail: str
    tone: str = ""


class Verdict(NamedTuple):
    """The solver's verdict on a game, in words."""

    text: str
    ply: int | None = None
    """The ply of the move that lost."""
    is_awaited: bool = False


def delay_of(game: VisitorGame) -> str:
    """Say why the bot is not thinking, though it is to move."""
    if game.state != game.State.BOT:
        return ""
    if not (runner := live_runner()):
        return "The part of the server that runs bots is not up. Your game is saved, and goes on when it is."
    # A runner that has paused all play marks no game.
    is_late = timezone.now() > game.changed_at + timedelta(seconds=10, milliseconds=game.move_ms)
    if game.delay == game.Delay.TROUBLE or (runner.trouble and is_late):
        return "The server is in trouble, which is no fault of yours or the bot's. It keeps trying."
    return "The server is busy, so the bot is waiting for its turn to think." if game.delay else ""


def result_of(game: VisitorGame) -> Result:
    """Return a game's result as its visitor is told it. It holds nothing private."""
    bot, has_won = game.entrant.name, game.winner == game.team
    if game.reason in _NO_RESULT:
        return Result("No result", _NO_RESULT[game.reason].format(bot=bot, idle=_minutes(game)))
    detail = "You resigned." if game.reason == rules.GAVE_UP else _why(game)
    if game.winner is None:
        return Result("A draw", capfirst(detail))
    if game.fault is not None:
        if game.reason == "timeout":
            detail += f" It has {span(game.move_ms / 1000)} at most for a move here."
        if (checked := game.entrant.competition.players) != game.players:
            detail += f" It was entered for games of {checked} players."
        if not has_won:
            return Result("The game cannot go on", detail)
    return Result("You win", detail, "good") if has_won else Result(f"{bot} wins", detail, "bad")


def _why(game: VisitorGame) -> str:
    """Say what ended a game, with each seat called as suits its visitor."""
    ending, bot = Ending.of(_whole_record(game, "You")), game.entrant.name
    is_ours = [team == game.team for team in SEAT_TEAMS[game.players]]
    if ending.reason == "diam" and ending.giver is None:
        names = ["Your side" if ours else "It" for ours in is_ours]
    else:
        names = [f"{bot}, as your partner," if ours else bot for ours in is_ours]
        names = ["You" if seat in game.seats else name for seat, name in enumerate(names)]
    return f"{ending.why(names)}."


def _minutes(game: VisitorGame) -> str:
    seconds = game.idle_limit.total_seconds()
    return f"{seconds / 60:.0f} minutes" if seconds >= 120 else span(seconds)


def record_of(visit: Visit, game: VisitorGame, person: str = "You") -> GameRecord:
    """Return a game's record, with the bot's current name. Only its own people get its `info` and fault."""
    own = range(game.players) if visit.sees_private(game.entrant.key) else ()
    return _whole_record(game, person).seen_from(own)


def _whole_record(game: VisitorGame, person: str) -> GameRecord:
    faults = []
    if game.fault is not None:
        found = Diagnosis(**renamed(game.entrant.competition, game.fault))
        faults = [Fault(game.seat_at(len(game.moves)), game.reason, found.headline, found)]
    return GameRecord(
        # The solver's findings are kept by id, and a take-back makes another game of it.
        id=sha256(repr((game.players, game.moves, game.reason)).encode()).hexdigest()[:16],
        players=game.players,
        seats=[person if seat in game.seats else game.entrant.name for seat in range(game.players)],
        teams=list(SEAT_TEAMS[game.players]),
        seeds=[0] * game.players,
        opening=0,
        moves=game.moves,
        times_ms=game.times_ms,
        infos=game.infos,
        winner=game.winner,
        scores=[0.5 if game.winner is None else float(game.winner == team) for team in (0, 1)],
        reason=game.reason,
        faults=faults,
        max_plies=DEFAULT_MAX_PLIES,
    )


def review_of(game: VisitorGame, record: GameRecord) -> Review:
    """Return the review of a game that is over. The solver helps nobody in the middle of one."""
    return REVIEWS.of(record) if game.is_over and game.moves and not record.faults else Review()


def verdict_on(game: VisitorGame, record: GameRecord) -> Verdict | None:
    if game.winner is None or record.faults or not game.moves:
        return None
    if not solver.available():
        return Verdict("This site has no solver to show where the game was lost.")
    analysis, is_awaited = review_of(game, record)
    if is_awaited:
        return Verdict("The solver is looking for the move that decided it.", is_awaited=True)
    if analysis is None:
        return Verdict("The solver could not finish its look at this game.")
    if mark := losing_mark(record, analysis):
        own = [ply for ply in range(mark.ply + 1) if game.seat_at(ply) in game.seats]
        text = f"{game.entrant.name} lost it at ply {mark.ply}"
        if mark.ply in own:
            text = f"You lost it at your move {len(own)} (ply {mark.ply})"
        text += f", by {_in_words(mark.move)}."
        if mark.better:
            better = _in_words(mark.better).capitalize()
            text += f" {better} would have {'won' if mark.missed_win_in else 'held'}."
        return Verdict(text, mark.ply)
    if lost := [mark.ply for mark in analysis.marks if mark.lost_in and mark.ply % 2 != game.winner]:
        return Verdict(f"The game was lost before ply {lost[-1]}, too early for the solver to name the move.")
    return Verdict(f"Looking {LOSS_DEPTH} plies ahead, the solver finds no move that lost the game.")


def _in_words(move: str) -> str:
    if move[1] == "@":
        return f"placing {COLOUR_NAMES[move[0]]} on {move[2]}"
    return f"shifting level {move[1]} of {move[0]} to {move[2]}"
