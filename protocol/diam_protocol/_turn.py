"""What a Python bot is given, and what it must give back."""

import random
from collections.abc import Callable
from time import perf_counter
from typing import Any

from diam_protocol._errors import quote
from diam_protocol._position import Position, position_of_turn
from diam_protocol._wire import Message

RESIGN = "resign"


class Turn:
    """One request for a move. The arena makes these; in a test, use `make_turn`."""

    position: Position
    legal_moves: list[str]
    """Sorted, and never empty."""
    history: list[str]
    """Every move from the empty board."""
    ply: int
    seat: int
    team: int
    max_plies: int
    time_ms: int
    """The most that this move may take."""
    clock_ms: int | None
    """What is left on the game clock, if there is one."""
    increment_ms: int | None
    random: random.Random
    """Seeded by the arena for each game."""
    memory: dict[Any, Any]
    """Yours to fill: it lasts from move to move, and is empty at the start of each game."""
    info: str | None
    """Set it to keep a text with this move in the replay."""

    def __init__(self, message: Message, seat: "Seat") -> None:
        self._received = perf_counter()
        self.position = position_of_turn(message["board"], message["players"], message["ply"])
        self.legal_moves = list(message["legal_moves"])
        self.history = list(message["history"])
        self.ply = message["ply"]
        self.seat = message["seat"]
        self.team = message["team"]
        self.max_plies = message["max_plies"]
        self.time_ms = message["time_ms"]
        self.clock_ms = message.get("clock_ms")
        self.increment_ms = message.get("increment_ms")
        self.random = seat.random
        self.memory = seat.memory
        self.info = None

    def time_left(self) -> float:
        """Seconds until this move is late. Keep some in hand for the reply to travel."""
        return self.time_ms / 1000 - (perf_counter() - self._received)

    def __repr__(self) -> str:
        return f"<Turn of seat {self.seat} in {self.position}>"


Bot = Callable[[Turn], str]


class NotAMoveError(TypeError):
    """A bot returned something other than a string."""


class Seat:
    """What lasts for one game of one seat."""

    def __init__(self, seed: int, *, seed_global: bool = True) -> None:
        if seed_global:
            random.seed(seed)
        self.random = random.Random(seed)
        self.memory: dict[Any, Any] = {}


def ask(bot: Bot, turn: Turn) -> str:
    """The bot's answer as a plain string, legal or not. Raises NotAMoveError, or what the bot raises."""
    answer: object = bot(turn)
    if isinstance(answer, str):
        # Subclasses, such as NumPy's strings, become the text that they hold.
        return str.__str__(answer)
    if answer is None:
        got, hint = "None", "Does every path end in a return?"
    else:
        got = f"{quote(answer)} ({type(answer).__name__})"
        if hasattr(answer, "__len__"):
            hint = "Return one move alone."
        else:
            hint = "If it is an index, return turn.legal_moves[index]."
    raise NotAMoveError(
        f"{getattr(bot, '__name__', 'The bot')} returned {got}, but a bot must return a string from "
        f'turn.legal_moves, such as "{turn.position.legal_moves()[0]}". {hint}'
    )
