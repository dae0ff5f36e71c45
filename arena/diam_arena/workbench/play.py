"""A person against a bot, in the terminal, under the real referee."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from textwrap import fill

from diam_arena.engine.players.process import ProcessPlayer
from diam_arena.engine.players.table import GameTable
from diam_arena.game.player import Player, Reply, Stall
from diam_arena.game.records import GameRecord, GameSpec, seat_at
from diam_arena.game.referee import play_game
from diam_arena.report.outcome import Ending
from diam_arena.settings import Limits
from diam_arena.text import one_line, printable, span
from diam_arena.workbench.hosting import Host
from diam_protocol import Game, IllegalMoveError, NotationError, Position, parse_move
from diam_protocol._for_arena import PASS, SEAT_COLOURS, SEAT_TEAMS, Message, seat_seed

_HELP = """\
Win with a diam: two pieces of one of your team's colours on the same level, 2 to 4, of facing cells.
  {colour}@c      place {colour} on cell c
  c2d      shift level 2 of cell c, and all above it, onto its neighbour d
  moves    list the legal moves
  board    draw the board again
  help     show this
  resign   give the game up
  quit     leave"""
_UNTIMED = Limits(move_ms=None)


class _Left(Exception):
    """The person has gone before the end."""


def _say(text: str) -> None:
    print(printable(text), flush=True)


class _Commentary:
    """Follows the game, and tells of each move but the person's own."""

    def __init__(self, moves: Sequence[str], names: Sequence[str]) -> None:
        self.moves = list(moves)
        self.names = names

    def catch_up(self, history: Sequence[str]) -> None:
        """Tell of the passes in `history`.

        The referee asks nobody for a pass, so those show only in the next message.
        """
        for ply in range(len(self.moves), len(history)):
            if history[ply] == PASS:
                _say(f"Ply {ply}: no legal move for {self.names[seat_at(len(self.names), ply)]}: pass.")
        self.moves = list(history)


class _Bot:
    def __init__(self, player: ProcessPlayer, commentary: _Commentary) -> None:
        self._player = player
        self._commentary = commentary

    def start(self, message: Message) -> None:
        self._player.start(message)

    def move(self, message: Message, limit: float) -> Reply:
        self._commentary.catch_up(message["history"])
        move, info, seconds = self._player.move(message, limit)
        # Its `info` would give its plans away, so that is not shown.
        if move in message["legal_moves"]:
            name = self._commentary.names[message["seat"]]
            _say(f"Ply {message['ply']}: {name} plays {move} in {span(seconds)}.")
        return move, info, seconds

    def end(self, message: Message) -> None:
        self._player.end(message)


class _Person:
    def __init__(self, bots: Sequence[ProcessPlayer], commentary: _Commentary, help_text: str) -> None:
        self._bots = bots
        self._commentary = commentary
        self._help = help_text

    def start(self, message: Message) -> None:
        """Do nothing, since a person is always ready."""

    def move(self, message: Message, limit: float) -> Reply:
        self._commentary.catch_up(message["history"])
        for bot in self._bots:
            bot.suspend()
        position = Position(message["board"], message["players"], message["ply"])
        texts = dict.fromkeys(("moves", "?", "legal"), fill(" ".join(position.legal_moves()), 79))
        texts |= {"board": f"\n{position.draw()}", "help": self._help}
        _say(texts["board"])
        while (typed := _read_line()).lower() != "resign":
            if typed.lower() in ("quit", "exit", "q"):
                raise _Left
            try:
                move = parse_move(typed)
                position.play(move)
                return move, None, 0.0
            except (NotationError, IllegalMoveError) as error:
                if typed:
                    _say(texts.get(typed.lower()) or f'{error}. Try again, or type "moves".')
        return None, None, 0.0

    def end(self, message: Message) -> None:
        self._commentary.catch_up(message["history"])


def _read_line() -> str:
    try:
        line = input("Your move: ") if sys.stdin else "quit"
    except EOFError:
        line = "quit"
    except UnicodeDecodeError:
        return "(text that cannot be read)"
    if not (sys.stdin and sys.stdin.isatty()):
        _say(one_line(line))
    return line.strip().lstrip("\ufeff")


def play_against(host: Host, start: Game, seat: int, seed: int, limits: Limits) -> bool:
    """Play one game, in which the bot fills every other seat. Returns whether the bot started."""
    with suppress(ImportError):
        # Where there is one, it gives `input` arrow keys and a history.
        if sys.stdin and sys.stdin.isatty():
            import readline  # noqa: F401
    name, players = host.program.name, start.position.players
    team, colours = SEAT_TEAMS[players][seat], SEAT_COLOURS[players][seat]
    names = [name if players == 2 else f"{name} (seat {each})" for each in range(players)]
    names[seat] = "you"
    spec = GameSpec(
        id="play",
        seats=tuple(f"the rival of {name}" if each == seat else name for each in range(players)),
        opening=start.moves,
        repeat=0,
        seeds=tuple(seat_seed(seed, start.moves, 0, each) for each in range(players)),
        limits=tuple(_UNTIMED if each == seat else limits for each in range(players)),
        max_plies=start.max_plies,
    )
    help_text = _HELP.format(colour=colours[0])
    others = "the other seat" if players == 2 else "every other seat"
    _say(f"You have seat {seat}, of team {team}, and place {' and '.join(colours)}. {name} has {others}.")
    _say(f"{help_text}\n")
    commentary = _Commentary(start.moves, names)
    try:
        with GameTable({(name, ""): host.program}, host.sandbox, workspace=host.workspace) as table:
            record = _play(table, spec, seat, commentary, help_text)
    except _Left:
        _say(f"You left the game.\n{_moves_line(commentary.moves, seed)}")
        return True
    if record.reason != "no_start":
        _say(f"\n{Game(record.moves, players=players, max_plies=spec.max_plies).position.draw()}\n")
    _say("\n".join([*(fault.detail for fault in record.faults), _result(record, team, name, names)]))
    if record.moves:
        _say(_moves_line(record.moves, seed))
    return record.reason != "no_start"


def _play(table: GameTable, spec: GameSpec, seat: int, commentary: _Commentary, help_text: str) -> GameRecord:
    bots = table.seat(spec)
    players: list[Player] = [_Bot(bot, commentary) for bot in bots]
    players.insert(seat, _Person(bots, commentary, help_text))

    def go_on_from_here(_: Stall) -> None:
        _say("The machine got in the bot's way, so the bot is started again from here.")
        spec.opening = tuple(commentary.moves)

    return table.retry_stalls(lambda: play_game(spec, players), go_on_from_here)


def _result(record: GameRecord, team: int, name: str, names: Sequence[str]) -> str:
    if record.reason == "no_start":
        return f"There is no game without {name}. To find the cause, run diam-arena check on it."
    verdict = "It is a draw" if record.winner is None else "You win" if record.winner == team else "You lose"
    return f"{verdict}: {Ending.of(record).why(names)}."


def _moves_line(moves: Sequence[str], seed: int) -> str:
    return f'The game, with --seed {seed}: "{" ".join(moves)}"'
