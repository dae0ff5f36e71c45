"""Positions and moves as numbers, from the mover's side, for bots that learn.

The training environments use these, so a trained bot sees in the arena what it saw in training. Nothing
here needs NumPy, and `numpy.asarray` reads the arrays as int8.

Colours are numbered 0 and 1 for the mover's team, 2 and 3 for the other. Where a seat places one colour,
0 is the mover's and 2 is the next mover's. Otherwise O comes before R, and M before B.

>>> from diam_protocol import Position
>>> position = Position().play("O@a")
>>> to_action(position, "M@c"), to_move(position, 10), sum(action_mask(position))
(2, 'B@c', 16)
"""

from array import array as _array
from functools import partial as _partial

from diam_protocol import _board, _errors, _tables
from diam_protocol._position import Position

__all__ = ["ACTIONS", "OBSERVATION_SIZE", "action_mask", "observation", "symmetries", "to_action", "to_move"]

ACTIONS = 81
"""`8 * colour + cell` places; `16 + 8 * cell + 2 * (level - 1) + clockwise` shifts; 80 passes."""
OBSERVATION_SIZE = 130
"""Item `16 * cell + 4 * (level - 1) + colour` is 1 where that piece is. Item 128 is 1 if the mover places
both of its team's colours, and item 129 if the next mover does."""


def _stack_bytes(colours: str, stack: str) -> bytes:
    return bytes(piece == colour for piece in stack.ljust(_board.HEIGHT) for colour in colours)


class _Side:
    """How one turn of the turn order sees the game."""

    def __init__(self, players: int, ply: int) -> None:
        now, then = (_tables.COLOURS_TO_MOVE[players][(ply + ahead) % 4] for ahead in (0, 1))
        colours = "".join(
            dict.fromkeys(now + _board.TEAM_COLOURS[ply % 2] + then + _board.TEAM_COLOURS[1 - ply % 2])
        )
        placings = [f"{colour}@{cell}" for colour in colours[:2] for cell in _board.CELLS]
        self.moves = (*placings, *_board.SHIFTS, _board.PASS)
        self.actions = {move: action for action, move in enumerate(self.moves)}
        self.stack_bytes = _tables.Lookup(_partial(_stack_bytes, colours)).__getitem__
        self.flags = bytes([len(now) - 1, len(then) - 1])


# [players][ply % 4]
_SIDES = {players: [_Side(players, ply) for ply in range(4)] for players in _board.TURN_ORDER}
_NO_ACTIONS = _array("b", bytes(ACTIONS))


def observation(position: Position, seat: int | None = None) -> "_array[int]":
    """OBSERVATION_SIZE zeros and ones, from the mover's side, or as if it were `seat`'s next turn."""
    ply = position._ply
    if seat is not None:
        order = _board.TURN_ORDER[position._players]
        if seat not in order:
            raise ValueError(f"there is no seat {seat!r}: the seats are 0 to {position._players - 1}")
        while order[ply & 3] != seat:
            ply += 1
    side = _SIDES[position._players][ply & 3]
    return _array("b", b"".join(map(side.stack_bytes, position._board)) + side.flags)


def action_mask(position: Position) -> "_array[int]":
    """A number for each of the ACTIONS: 1 if it is legal, and 0 if not."""
    actions, mask = _SIDES[position._players][position._ply & 3].actions, _NO_ACTIONS[:]
    for move in position.legal_moves():
        mask[actions[move]] = 1
    return mask


def to_action(position: Position, move: str) -> int:
    """The number of a move, legal or not. Raises IllegalMoveError if the mover's team has no such move."""
    try:
        return _SIDES[position._players][position._ply & 3].actions[move]
    except KeyError:
        raise _errors.IllegalMoveError(
            f"{_errors.quote(move)} has no action at ply {position._ply}: {position._why_illegal(move)}"
        ) from None


def to_move(position: Position, action: int) -> str:
    """The move that a number stands for, legal or not. Raises ValueError for what is no action."""
    try:
        if action >= 0:
            return _SIDES[position._players][position._ply & 3].moves[action]
    except (IndexError, TypeError, ValueError):
        pass
    raise ValueError(f"{_errors.quote(action)} is not an action: give an integer from 0 to {ACTIONS - 1}")


def symmetries() -> list[tuple[list[int], list[int]]]:
    """The 16 ways to turn and reflect the ring, the first of which changes nothing.

    Each is a pair of index lists `(items, actions)`. With NumPy arrays, `observed[items]` is the
    observation of the turned board, and `policy[actions]` is the policy or mask that goes with it.
    """
    pairs = []
    for direction in (1, -1):
        for turn in range(8):
            cells = [(turn + direction * cell) % 8 for cell in range(8)]
            items = [16 * cell + item for cell in cells for item in range(16)]
            placings = [8 * colour + cell for colour in (0, 1) for cell in cells]
            # A reflection turns a clockwise shift into the other one.
            shifts = [16 + 8 * cell + (shift ^ (direction < 0)) for cell in cells for shift in range(8)]
            pairs.append(([*items, 128, 129], [*placings, *shifts, ACTIONS - 1]))
    return pairs
