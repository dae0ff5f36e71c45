"""Protocol 1's constants, and the arena's requests as plain dicts, still without their `id`.

Building dicts keeps pydantic out of every move; tests hold them to the models in `messages`.
"""

from typing import Any

from diam_protocol._board import SEAT_COLOURS, SEAT_TEAMS, TURN_ORDER
from diam_protocol._game import Game
from diam_protocol._tables import RESERVES

Message = dict[str, Any]

PROTOCOL = 1
MESSAGE_BYTES = 64 * 1024
TEXT_BYTES = 1000
LARGEST_INT = 2**31 - 1
UNTIMED_MS = LARGEST_INT
SHORTCUT_SUFFIX = ".sdk"
"""The ending that turns an ipc endpoint into the SDK's own socket, which is no part of protocol 1."""


def cut(text: str) -> str:
    """Cut `text` to the size of a name, info or detail, as valid UTF-8."""
    return text[:TEXT_BYTES].encode(errors="replace")[:TEXT_BYTES].decode(errors="ignore")


def start_message(game_id: str, players: int, seat: int, max_plies: int, seed: int) -> Message:
    return {
        "type": "start",
        "game": game_id,
        "players": players,
        "seat": seat,
        "team": SEAT_TEAMS[players][seat],
        "colours": list(SEAT_COLOURS[players][seat]),
        "max_plies": max_plies,
        "seed": seed,
    }


def turn_message(game: Game, legal_moves: tuple[str, ...], time_ms: int) -> Message:
    """The turn of the seat to move. It shares the game's history, so use it before the next move."""
    position = game._position
    ply = position._ply
    return {
        "type": "turn",
        "players": position._players,
        "seat": TURN_ORDER[position._players][ply & 3],
        "team": ply & 1,
        "ply": ply,
        "max_plies": game._max_plies,
        "board": position._board,
        "reserve": RESERVES[position._stock >> 8],
        "history": game._moves,
        "legal_moves": legal_moves,
        "time_ms": time_ms,
    }


def end_message(game: Game, winner: int | None, reason: str, detail: str | None = None) -> Message:
    message: Message = {"type": "end", "winner": winner, "reason": reason, "history": game._moves}
    if detail is not None:
        message["detail"] = cut(detail)
    return message
