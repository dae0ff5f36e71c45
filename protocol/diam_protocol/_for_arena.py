"""What the arena takes from the SDK beyond its public names. It ships with the arena, and may change."""

from diam_protocol._board import (
    COLOUR_NAMES,
    DEFAULT_MAX_PLIES,
    MOST_PLIES,
    PASS,
    SEAT_COLOURS,
    SEAT_TEAMS,
    TEAM_COLOURS,
    TEAM_OF,
    TURN_ORDER,
    Board,
    symmetries,
)
from diam_protocol._drawing import LEVEL_HEIGHT, LEVEL_WIDTH, PAINTS, PICTURE_SIZE, levels
from diam_protocol._errors import quote
from diam_protocol._offline import seat_seed
from diam_protocol._position import Position
from diam_protocol._tables import COLOURS_TO_MOVE
from diam_protocol._turn import Bot, Seat, ask
from diam_protocol._wire import (
    LARGEST_INT,
    MESSAGE_BYTES,
    PROTOCOL,
    SHORTCUT_SUFFIX,
    TEXT_BYTES,
    UNTIMED_MS,
    Message,
    cut,
    end_message,
    start_message,
    turn_message,
)

__all__ = [
    "COLOURS_TO_MOVE",
    "COLOUR_NAMES",
    "DEFAULT_MAX_PLIES",
    "LARGEST_INT",
    "LEVEL_HEIGHT",
    "LEVEL_WIDTH",
    "MESSAGE_BYTES",
    "MOST_PLIES",
    "PAINTS",
    "PASS",
    "PICTURE_SIZE",
    "PROTOCOL",
    "SEAT_COLOURS",
    "SEAT_TEAMS",
    "SHORTCUT_SUFFIX",
    "TEAM_COLOURS",
    "TEAM_OF",
    "TEXT_BYTES",
    "TURN_ORDER",
    "UNTIMED_MS",
    "Board",
    "Bot",
    "Message",
    "Seat",
    "ask",
    "cut",
    "end_message",
    "levels",
    "quote",
    "seat_seed",
    "start_message",
    "symmetries",
    "turn_message",
    "why_illegal",
]


def why_illegal(position: Position, move: str) -> str:
    return position._why_illegal(move)
