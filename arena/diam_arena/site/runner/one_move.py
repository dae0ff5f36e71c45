"""The job that gets one move from a bot. Its process serves no other move, and so no other game."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from diam_arena.builds.program import Program
from diam_arena.errors import MachineError
from diam_arena.execution.helper import say
from diam_arena.players.table import Table
from diam_arena.referee.clock import Clock
from diam_arena.referee.game import illegal_move
from diam_arena.referee.player import Forfeit, Reply
from diam_arena.referee.records import Diagnosis, GameSpec
from diam_arena.settings import Limits
from diam_arena.system.sandbox import Sandbox
from diam_protocol import Game
from diam_protocol._for_arena import seat_seed, start_message, turn_message

_GRACE = 1.0
"""In seconds. A new process is slower than one that has played the moves before."""


class Question(NamedTuple):
    game_id: str
    players: int
    moves: tuple[str, ...]
    seed: int
    limits: Limits
    """Its competition's. It is told its time by these, so that it thinks as it does on the ladder."""
    most_ms: int
    """It is never told more, and only this is enforced."""

    @property
    def longest(self) -> float:
        """In seconds: more than the job can take, with all its tries."""
        return 60 + 5 * (self.most_ms + 2 * (self.limits.start_ms or 10_000)) / 1000


class Failure(NamedTuple):
    reason: str
    diagnosis: Diagnosis


def one_move(
    question: Question, program: Program, sandbox: Sandbox | None, workspace: Path
) -> Reply | Failure:
    """To the bot, the moves so far are an opening. The job says one note, when it begins."""
    say("begun")
    if program.failure:
        raise MachineError(f"It passed its check, but now it {program.failure}")
    game, most_ms = Game(question.moves, players=question.players), question.most_ms
    position, legal = game.position, game.position.legal_moves()
    limits = replace(question.limits, move_ms=min(question.limits.move_ms or most_ms, most_ms))
    clock, seed = Clock(limits), seat_seed(question.seed, question.moves, 0, position.seat)
    with Table({(program.name, ""): program}, sandbox, workspace=workspace) as table:
        alone = GameSpec(question.game_id, (program.name,), (), 0, (seed,), (limits,), game.max_plies)
        [bot] = table.seat(alone)

        def ask() -> Reply:
            bot.start(start_message(question.game_id, question.players, position.seat, game.max_plies, seed))
            reply = bot.move(turn_message(game, legal, clock.time_ms) | clock.fields, most_ms / 1000 + _GRACE)
            if reply[0] is not None and reply[0] not in legal:
                raise illegal_move(position, reply[0])
            return reply

        try:
            return table.retry_stalls(ask)
        except Forfeit as forfeit:
            found = forfeit.diagnosis
            # Only the sentence names the move that was illegal.
            cause = forfeit.what if forfeit.reason == "illegal_move" else found.cause or forfeit.what
            return Failure(forfeit.reason, replace(found, cause=cause))
