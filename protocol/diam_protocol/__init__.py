"""The rules of Diam and the SDK for Python bots.

The public surface is the names below, `encoding` and `messages`. Modules that start with an underscore
are private.
"""

from diam_protocol._client import run
from diam_protocol._errors import IllegalMoveError, NotationError
from diam_protocol._game import Game
from diam_protocol._notation import parse_move
from diam_protocol._offline import make_turn, play_game
from diam_protocol._position import Outcome, Position
from diam_protocol._turn import RESIGN, Turn

__all__ = [
    "RESIGN",
    "Game",
    "IllegalMoveError",
    "NotationError",
    "Outcome",
    "Position",
    "Turn",
    "make_turn",
    "parse_move",
    "play_game",
    "run",
]
