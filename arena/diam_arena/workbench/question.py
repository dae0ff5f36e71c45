"""What `debug` asks a bot: one turn, and all that the bot had been told before it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from diam_arena.bots.source import Source
from diam_arena.errors import InputError
from diam_arena.game.clock import Clock
from diam_arena.game.records import GameRecord
from diam_arena.report.replay import Replay
from diam_arena.results.store import Run
from diam_arena.settings import Limits
from diam_arena.text import one_line
from diam_protocol import Game, IllegalMoveError, NotationError, Position
from diam_protocol._for_arena import PASS, Message, start_message, turn_message


@dataclass(frozen=True)
class Question:
    game: Game
    """The game up to the move that is asked for."""
    seat: int
    """The seat to move, unless the question is only why this one did not start."""
    seed: int
    limits: Limits
    """The limits by which the bot is told its time, so that it thinks as it did. Nothing enforces them."""
    record: GameRecord | None = None
    notes: list[str] = field(default_factory=list)
    run: Run | None = None

    @property
    def packages(self) -> str | None:
        """The `--packages` that the seat was kept to in its game."""
        return self.record.limits[self.seat].packages if self.record and self.record.limits else None

    def start(self) -> Message:
        game_id = self.record.id if self.record else "debug"
        return start_message(game_id, self.game.position.players, self.seat, self.game.max_plies, self.seed)

    def turns(self) -> Iterator[Message]:
        """The seat's turns as the game had them, up to the one that is asked for."""
        moves, record = self.game.moves, self.record
        if record is None:
            clock = Clock(self.limits)
            yield turn_message(self.game, self.game.position.legal_moves(), clock.time_ms) | clock.fields
            return
        game = Game(players=self.game.position.players, max_plies=self.game.max_plies)
        clock = Clock(self.limits)
        for ply in range(len(moves) + 1):
            was_asked = record.opening <= ply < len(moves) and moves[ply] != PASS
            if game.position.seat == self.seat and (was_asked or ply == len(moves)):
                # Other limits than the game's can leave less than nothing on the clock.
                fields = {name: max(0, value) for name, value in clock.fields.items()}
                yield turn_message(game, game.position.legal_moves(), max(0, clock.time_ms)) | fields
                if was_asked:
                    clock.charge((record.times_ms[ply] or 0) / 1000)
            if ply < len(moves):
                game.play(moves[ply])

    def answer_then(self, ply: int) -> str | None:
        """What the game has for `ply`: a move, "resign", or None if it has no answer."""
        if self.record is None or ply < self.record.opening:
            return None
        if ply < len(self.record.moves):
            return self.record.moves[ply]
        return "resign" if self.record.reason == "resign" else None


def from_moves(game: Game, seed: int, limits: Limits) -> Question:
    """The turn that comes next in `game`. Raises InputError."""
    if game.position.legal_moves() == (PASS,):
        raise InputError("--moves: the seat to move is stuck, so it is not asked.", "Add the move pass.")
    return Question(game, game.position.seat, seed, limits)


def read_position(text: str, players: int | None) -> Position:
    """Read --position, which must agree with any --players. Raises InputError."""
    try:
        position = Position.parse(text)
    except NotationError as error:
        raise InputError(f"--position: {error}.") from None
    if players not in (None, position.players):
        raise InputError(f"--position has {position.players} players, not {players}.", "Leave --players out.")
    return position


def from_position(
    text: str, moves: str, players: int | None, max_plies: int, seed: int, limits: Limits
) -> Question:
    """The turn after `moves` from a position, with no history. Raises InputError."""
    start = read_position(text, players)
    try:
        game = Game(moves, start=start, max_plies=max_plies)
    except (NotationError, IllegalMoveError) as error:
        raise InputError(f"--moves, from --position: {error}.") from None
    position = game.position
    if outcome := game.outcome():
        cure = "Raise --max-plies" if outcome.reason == "move_limit" else "Give an earlier position"
        raise InputError(f"--position: the game is over in {position} ({outcome.reason}).", f"{cure}.")
    if position.legal_moves() == (PASS,):
        raise InputError("--position: the seat to move is stuck, so it is not asked.", "Add --moves pass.")
    notes = ["A position has no past, so the bot's history is empty."] if position.ply else []
    return Question(Game(start=position, max_plies=max_plies), position.seat, seed, limits, notes=notes)


def from_game(source: Source, replay: Replay, ply: int | None, limits: Limits | None) -> Question:
    """The turn at `ply` of a stored game, or else the bot's last turn.

    With no `limits`, the game's own. Raises InputError.
    """
    record = replay.record
    own = _seats_of(source, record)
    last = len(record.moves) - (not record.faults and record.reason != "resign")
    if last < 0:
        raise InputError("That game has no move to ask for.", 'Set up a position with --moves "O@a M@b".')
    at_fault = [fault.seat for fault in record.faults if fault.seat in own]
    if ply is None:
        ply = last if at_fault else _last_turn(record, own, last)
    if not 0 <= ply <= last:
        raise InputError(f"--ply {ply}: no move was asked for there.", f"This game has plies 0 to {last}.")
    if record.moves[ply : ply + 1] == [PASS]:
        raise InputError(
            f"--ply {ply}: the seat was stuck, and passed without being asked.", "Choose another ply."
        )
    game = Game(record.moves[:ply], players=record.players, max_plies=record.max_plies)
    seat = game.position.seat
    # Only a seat that did not start can be at fault when it is not to move.
    if ply == last and at_fault and seat not in at_fault:
        seat = at_fault[0]

    name, notes = record.seats[seat], []
    version = record.versions[seat].partition("+")[0] if record.versions else None
    if ply < record.opening:
        notes.append(f"Ply {ply} came from the opening, so in the game nobody was asked for it.")
    elif seat not in own:
        notes.append(f"In the game that seat was {one_line(name)}'s. {source.name} takes its place.")
    elif version and version != source.version:
        notes.append(f"The files or arguments of {source.name} have changed since that game was played.")
    if not record.seeds[seat]:
        notes.append("That seat's seed is its owner's secret, so random choices may differ from the game's.")
    if limits is None and not record.limits:
        notes.append("That game holds no time limits. If a move's was not 1s, add --move-time or --clock.")
    limits = limits or (record.limits[seat] if record.limits else Limits())
    return Question(game, seat, record.seeds[seat], limits, record, notes, replay.run)


def _seats_of(source: Source, record: GameRecord) -> list[int]:
    """The seats that `source` filled. A league tells namesakes apart as `ann/bot` or `bot#2`."""
    # A site's game names entrants and not bots, but it has a seed only for its reader's seats.
    if any(record.seeds) and not all(record.seeds):
        return [seat for seat, seed in enumerate(record.seeds) if seed]
    return [
        seat
        for seat, name in enumerate(record.seats)
        if (record.versions and source.version == record.versions[seat].partition("+")[0])
        or source.name in (name, name.rpartition("/")[2].partition("#")[0])
    ]


def _last_turn(record: GameRecord, own: list[int], last: int) -> int:
    """The last ply at which one of these seats was asked; failing that a loser, failing that anyone."""
    losers = [seat for seat, team in enumerate(record.teams) if team != record.winner]
    asked = [ply for ply in range(last, record.opening - 1, -1) if record.moves[ply : ply + 1] != [PASS]]
    choices = ([seat for seat in own if seat in losers], own, losers)
    return next((ply for seats in choices for ply in asked if record.seat_at(ply) in seats), last)
