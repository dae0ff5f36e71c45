"""The steps of a check.

Every game but those of the step "games" has a new process, so that a fault shows in the step that names it.
"""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from diam_arena.bots.builds.program import Program
from diam_arena.check.findings import Asked, Report, Step, StepFailure
from diam_arena.check.probe import Probe, Rival, Twist
from diam_arena.engine.players.diagnosis import diagnosed
from diam_arena.engine.players.table import GameTable
from diam_arena.game import cures
from diam_arena.game.player import Forfeit, Player
from diam_arena.game.records import Diagnosis, GameSpec, seat_at
from diam_arena.game.referee import play_game
from diam_arena.settings import Limits
from diam_arena.system.processes import describe_exit
from diam_arena.system.sandbox import Sandbox
from diam_arena.text import span
from diam_protocol._for_arena import DEFAULT_MAX_PLIES, LARGEST_INT, TURN_ORDER, start_message

_BY_TWIST = {
    "unknown_fields": cures.IGNORE_FIELDS,
    "unknown_types": cures.ANSWER_ALL,
    "pause": cures.RETRY_ON_EINTR,
}
# These say no more than the reason does.
_GENERAL = ("", cures.ILLEGAL_MOVE, cures.STAY_IN_LOOP, cures.REPLY_TYPES, cures.BAD_ADDRESS, cures.SLOW_MOVE)
LINE = (
    *("O@a", "M@h", "R@c", "B@a", "O@a", "M@c", "R@c", "B@a"),
    *("O@h", "M@e", "R@e", "B@e", "O@e", "M@g", "R@g", "B@f", "c3d"),
)
"""A game that is legal for 2, 3 and 4 players, and places every piece.

The solver finds no forced win at any point of it, so a bot that is asked there has no cause to resign.
"""
_OPENING = 4
_ALL_PLACED = 16
_LONGEST_GAME = 40
_LOG_BYTES = 3000
_LONGEST_QUIT = 10.0


class _Plan(NamedTuple):
    name: str
    title: str
    run: Callable[[], str | None]
    """The function that takes the step, and returns a note if it has one. It raises Forfeit or Stall."""
    vital: bool = False
    """Whether later steps would only fail in the same way if this one fails."""


def check_program(
    program: Program,
    sandbox: Sandbox | None,
    limits: Limits,
    players: Sequence[int] = (2, 3, 4),
    *,
    on_step: Callable[[Step], None] | None = None,
    trace: Callable[[str], None] | None = None,
    workspace: Path | None = None,
) -> Report:
    """Try `program` in every seat for each number of `players`, and then on the corners of the protocol.

    `on_step` is given each step as it ends, and `trace` each message as a line of JSON.
    `workspace` is as for GameTable. A bot's fault is reported, never raised. Raises MachineError.
    """
    steps: list[Step] = []
    stopped = False
    with GameTable({(program.name, ""): program}, sandbox, workspace=workspace) as table:
        trial = _Trial(table, program, limits, trace)
        for plan in trial.plans(players):
            step = Step(plan.name, plan.title, "skipped") if stopped else trial.take(plan)
            stopped |= plan.vital and step.status == "failed"
            steps.append(step)
            if on_step:
                on_step(step)
    probe = trial.probe
    return Report(
        tuple(steps),
        start_ms=probe.slowest_start and round(probe.slowest_start * 1000, 3),
        slowest_move_ms=probe.slowest_move and round(probe.slowest_move * 1000, 3),
        peak_memory_mb=round(probe.peak_memory / 2**20, 1) or None,
    )


class _Trial:
    def __init__(
        self, table: GameTable, program: Program, limits: Limits, trace: Callable[[str], None] | None
    ) -> None:
        self._table = table
        self._program = program
        self._reuses_process = not limits.fresh_process
        self._limits = replace(limits, fresh_process=False)
        self._spec = self._game(2, 0, 0)
        allowance = limits.start_ms / 1000 if limits.start_ms else math.inf
        self.probe = Probe(table.seat(self._spec)[0], allowance, trace)
        self._bad_hello: Forfeit | None = None
        self._log = ""
        """Output that belongs to the next failure, though its process has gone."""

    def plans(self, counts: Sequence[int]) -> Iterator[_Plan]:
        players = counts[0]
        twisted = partial(self._short_games, players, [_OPENING])
        yield _Plan("build", "builds, if it has to", self._build, vital=True)
        yield _Plan("start", "starts", partial(self._start, players), vital=True)
        yield _Plan("hello", "says hello, and gets ready for a game", self._hello, vital=True)
        for count in counts:
            plies = [_OPENING + TURN_ORDER[count].index(seat) for seat in range(count)]
            moves = partial(self._short_games, count, plies)
            yield _Plan(f"seats_{count}", f"moves in every seat of {count} players", moves, count == players)
        shifts = partial(self._short_games, players, [_ALL_PLACED, _ALL_PLACED + 1], moves=1)
        yield _Plan("shifts", "moves when only shifts are legal", shifts)
        yield _Plan("unknown_fields", "ignores unknown fields", partial(twisted, Twist.UNKNOWN_FIELDS))
        yield _Plan("unknown_types", "answers unknown message types", partial(twisted, Twist.UNKNOWN_TYPES))
        yield _Plan("pause", "goes on after it was suspended", partial(twisted, Twist.PAUSES))
        if self._reuses_process:
            yield _Plan("games", "plays several games in one process", partial(self._whole_games, players))
        yield _Plan("quit", "exits when told to quit", partial(self._quit, players))

    def take(self, plan: _Plan) -> Step:
        """Run a step until no stall spoils it."""
        return self._table.retry_stalls(partial(self._try, plan))

    def _try(self, plan: _Plan) -> Step:
        self.probe.twist = Twist.NONE
        try:
            return Step(plan.name, plan.title, "passed", plan.run() or "")
        except Forfeit as forfeit:
            return Step(plan.name, plan.title, "failed", failure=self._failure(plan.name, forfeit))
        finally:
            self.probe.close()

    def _failure(self, step: str, forfeit: Forfeit) -> StepFailure:
        probe, log, self._log = self.probe, self._log + self.probe.close(), ""
        forfeit = diagnosed(forfeit, log, self._program, log_bytes=_LOG_BYTES)
        who, turn, found = self._program.name, None, forfeit.diagnosis
        if build_log := self._program.build_log:
            from diam_arena.bots.faults import build_excerpt

            found = replace(found, log=build_excerpt(build_log, self._program.folder, _LOG_BYTES))
        if asked := probe.turn:
            who = f"{who} (seat {asked['seat']}), at ply {asked['ply']},"
            turn = Asked(asked["players"], " ".join(asked["history"]), self._spec.seeds[asked["seat"]])
        elif probe.told:
            who = f'{who}, when told "{probe.told}",'
        return StepFailure(
            reason=forfeit.reason,
            detail=forfeit.summary(who),
            cure=_cure_in_step(step, forfeit, on_turn=bool(turn), is_later_game=probe.games > 1),
            sent=probe.sent,
            received=probe.received,
            log=found.log,
            turn=turn,
            cause=found.cause,
            place=found.place,
        )

    def _game(self, players: int, plies: int, seed: int, max_plies: int = DEFAULT_MAX_PLIES) -> GameSpec:
        """A game from the first `plies` of the line, with the bot in the seat that is then to move."""
        name, own = self._program.name, seat_at(players, plies)
        seats = tuple(name if seat == own else f"the rival of {name}" for seat in range(players))
        game_id = f"{players:x}{plies:07x}{seed:08x}"
        return GameSpec(
            game_id, seats, LINE[:plies], 0, (seed,) * players, (self._limits,) * players, max_plies
        )

    def _play(self, spec: GameSpec, moves: float = math.inf) -> None:
        """Play until the game ends, or the bot has made that many moves."""
        name, self._spec = self._program.name, spec
        seats: list[Player] = [
            self.probe if each == name else Rival(self.probe, moves) for each in spec.seats
        ]
        play_game(spec, seats)
        if self.probe.forfeit:
            raise self.probe.forfeit
        if not self.probe.moves:
            found = Diagnosis("resigned where nothing is lost yet", cure=cures.NO_EARLY_RESIGNING)
            raise Forfeit("resign", f"{found.cause}.", found)

    def _get_ready(self, players: int) -> None:
        spec = self._game(players, 0, 0)
        self.probe.start(start_message(spec.id, players, 0, spec.max_plies, 0))

    def _build(self) -> None:
        if self._program.failure:
            raise Forfeit("no_start", self._program.failure)

    def _start(self, players: int) -> None:
        """Launch the bot, for this step and the next.

        A bot that runs but is not understood fails that one.
        """
        try:
            self._get_ready(players)
        except Forfeit as forfeit:
            if self.probe.ended_unheard:
                raise
            self._bad_hello, self._log = forfeit, self.probe.close()

    def _hello(self) -> None:
        if self._bad_hello:
            raise self._bad_hello

    def _short_games(
        self, players: int, openings: Sequence[int], twist: Twist = Twist.NONE, moves: int = 2
    ) -> None:
        self.probe.twist = twist
        for plies in openings:
            self._play(self._game(players, plies, 0), moves)
            self.probe.close()

    def _whole_games(self, players: int) -> None:
        """Play three games: from the empty board, to a draw by the move limit, and on the other team with the
        largest seed.
        """
        self.probe.twist = Twist.SAME_PROCESS
        self._play(self._game(players, 0, 1, _LONGEST_GAME))
        self._play(self._game(players, _OPENING + 2, 2, _OPENING + 3))
        self._play(self._game(players, _OPENING + 1, LARGEST_INT, _LONGEST_GAME))

    def _quit(self, players: int) -> str | None:
        probe = self.probe
        self._play(self._game(players, _OPENING, 0), 1)
        if not probe.player.conversation:
            # It did not last past `end`, which is another step's concern.
            self._get_ready(players)
        wait = min(probe.allowance, _LONGEST_QUIT)
        probe.sent, probe.received, probe.turn, probe.told = json.dumps({"type": "quit"}), None, None, ""
        status = probe.conversation.quit(wait=wait)
        if status is None:
            found = Diagnosis('did not exit on "quit"', cure=cures.EXIT_ON_QUIT)
            raise Forfeit("timeout", f'was still running {span(wait)} after "quit".', found)
        return f"but it {describe_exit(status)}" if status else None


def _cure_in_step(step: str, forfeit: Forfeit, *, on_turn: bool, is_later_game: bool) -> str:
    """The cure that follows from what sets this step apart, where it fits, and else the fault's own."""
    own, reason = forfeit.diagnosis.cure, forfeit.reason
    if own not in _GENERAL or (on_turn and reason == "timeout") or forfeit.awaited == "hello":
        return own
    if step in _BY_TWIST:
        return _BY_TWIST[step]
    if step == "games" and not on_turn:
        return cures.BETWEEN_GAMES
    if reason == "illegal_move" and step == "shifts":
        return cures.ONLY_SHIFTS
    if reason == "illegal_move" and step == "games" and is_later_game:
        return cures.FORGET_LAST_GAME
    return own
