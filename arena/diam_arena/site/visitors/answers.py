"""The job that gets a bot's moves against visitors. The bot's process ends with it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from diam_arena.bots.builds.program import Program
from diam_arena.engine.helper import say
from diam_arena.engine.players.table import GameTable
from diam_arena.errors import MachineError
from diam_arena.game.clock import Clock
from diam_arena.game.player import Forfeit, Reply
from diam_arena.game.records import Diagnosis, GameSpec
from diam_arena.game.referee import illegal_move
from diam_arena.settings import Limits
from diam_arena.system.sandbox import Sandbox
from diam_protocol import Game
from diam_protocol._for_arena import seat_seed, start_message, turn_message

_BATCH_SECONDS = 1.0
_GRACE = 1.0
"""The seconds of grace for a move. A new process is slower than one that has played the moves before."""


class MoveRequest(NamedTuple):
    game_id: str
    players: int
    moves: tuple[str, ...]
    seed: int
    limits: Limits
    """The competition's limits. The bot is told its time by these, so that it thinks as on the ladder."""
    most_ms: int
    """The most time that the bot is told it has for the move. No clock of `limits` is enforced."""

    @property
    def longest(self) -> float:
        """More seconds than the job can take, with all its tries."""
        return 60 + _BATCH_SECONDS + 5 * (self.most_ms + 2 * (self.limits.start_ms or 10_000)) / 1000


class MoveFailure(NamedTuple):
    reason: str
    diagnosis: Diagnosis


Answer = Reply | MoveFailure


def answers(
    questions: Sequence[MoveRequest], program: Program, sandbox: Sandbox | None, workspace: Path
) -> list[Answer]:
    """Answer the first request, and more while the job is young. It says one note, when it begins."""
    say("begun")
    if program.failure:
        raise MachineError(f"It passed its check, but now it {program.failure}")
    found, deadline = [], time.monotonic() + _BATCH_SECONDS
    with GameTable({(program.name, ""): program}, sandbox, workspace=workspace) as table:
        for question in questions:
            found.append(_answer(table, program.name, question))
            if time.monotonic() > deadline:
                break
    return found


def _answer(table: GameTable, name: str, question: MoveRequest) -> Answer:
    """Ask a bot for one move. To the bot, the moves so far are an opening."""
    game, most_ms = Game(question.moves, players=question.players), question.most_ms
    position, legal = game.position, game.position.legal_moves()
    limits = replace(question.limits, move_ms=min(question.limits.move_ms or most_ms, most_ms))
    clock, seed = Clock(limits), seat_seed(question.seed, question.moves, 0, position.seat)
    [bot] = table.seat(GameSpec(question.game_id, (name,), (), 0, (seed,), (limits,), game.max_plies))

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
        return MoveFailure(forfeit.reason, replace(found, cause=cause))
