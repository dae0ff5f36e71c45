"""Moves and positions as people type them, and the reasons for refusing them."""

from diam_protocol._board import (
    CELLS,
    COLOUR_NAMES,
    COLOURS,
    HEIGHT,
    PASS,
    PIECES,
    PLACINGS,
    SEAT_COLOURS,
    SHIFTS,
    TEAM_COLOURS,
    TEAM_OF,
    TURN_ORDER,
    Board,
    diam_level,
)
from diam_protocol._errors import NotationError, quote

_SPELLINGS = {move.lower(): move for move in (*PLACINGS, *SHIFTS, PASS)}


def parse_move(text: str) -> str:
    """The exact spelling of a move typed in any letter case. Raises NotationError.

    >>> parse_move("o@C"), parse_move(" C2D ")
    ('O@c', 'c2d')
    """
    move = _SPELLINGS.get(text.strip().lower())
    if move is None:
        raise NotationError(f"{quote(text)} is not a move: {_why_no_move(text)}")
    return move


def _why_no_move(text: str) -> str:
    word = text.strip().lower()
    if word in _SPELLINGS:
        return f'it must be spelt exactly "{_SPELLINGS[word]}"'
    if len(word) == 3 and word[0] in CELLS and word[1] in "0123456789" and word[2] in CELLS:
        if word[1] not in "1234":
            return "levels run from 1 to 4"
        return f"cell {word[2]} is not next to {word[0]}"
    return "a move places a piece, like O@c (colours O R M B, cells a to h), or shifts one, like c2d"


def why_illegal(board: Board, colours: str, move: str) -> str:
    """Why the seat that places `colours` may not play `move`, which is known to be illegal."""
    if move == PASS:
        return "a seat passes only when it has no other move"
    if move in PLACINGS:
        colour, cell = PLACINGS[move]
        if colour not in colours:
            return f"this seat places only {' and '.join(colours)}"
        if len(board[cell]) == HEIGHT:
            return f"cell {CELLS[cell]} is full"
        return f"no {COLOUR_NAMES[colour]} piece is left in the reserve"
    if move in SHIFTS:
        source, below, target = SHIFTS[move]
        stack = board[source]
        if len(stack) <= below:
            return f"cell {CELLS[source]} has no piece on level {below + 1}"
        if TEAM_OF[stack[below]] != TEAM_OF[colours[0]]:
            return f"the {COLOUR_NAMES[stack[below]]} piece there belongs to the other team"
        height = len(board[target]) + len(stack) - below
        return f"cell {CELLS[target]} would hold {height} pieces, and {HEIGHT} is the most"
    return _why_no_move(move)


def format_board(board: Board) -> str:
    return "/".join(stack or "-" for stack in board)


def split_position(text: str) -> tuple[Board, int, int]:
    """The board, players and ply that `text` spells. They are not yet checked against each other."""
    words = text.split()
    if len(words) != 3 or not all(word.isascii() and word.isdigit() and len(word) < 10 for word in words[1:]):
        raise NotationError(
            f"{quote(text)} is not a position: write the board, the number of players and the ply, "
            'like "OM/-/R/-/-/-/B/- 2 4"'
        )
    stacks = words[0].upper().split("/")
    if "" in stacks:
        raise NotationError(f'{quote(words[0])} is not a board: write "-" for an empty cell')
    return tuple("" if stack == "-" else stack for stack in stacks), int(words[1]), int(words[2])


def why_impossible(board: Board, players: int, ply: int) -> str | None:
    """Why no game can reach this position, as far as counting shows, or None."""
    if players not in SEAT_COLOURS:
        return f"Diam has 2, 3 or 4 players, not {players}"
    if ply < 0:
        return "plies count from 0"
    if len(board) != len(CELLS):
        return f"the ring has {len(CELLS)} cells, not {len(board)}"
    for name, stack in zip(CELLS, board, strict=True):
        if unknown := stack.strip(COLOURS):
            return f"cell {name} holds {quote(unknown[0])}, and the colours are O, R, M and B"
        if len(stack) > HEIGHT:
            return f"cell {name} holds {len(stack)} pieces, and {HEIGHT} is the most"
    if sum(diam_level(board[cell], board[cell + 4]) > 0 for cell in range(4)) > 1:
        return "two pairs of cells hold a diam, and the game ends at the first"
    return _why_miscounted("".join(board), players, ply)


def _why_miscounted(pieces: str, players: int, ply: int) -> str | None:
    for colour in COLOURS:
        if pieces.count(colour) > PIECES:
            return f"there are {pieces.count(colour)} {COLOUR_NAMES[colour]} pieces, and a set has {PIECES}"
    order = TURN_ORDER[players]
    for seat, colours in enumerate(SEAT_COLOURS[players]):
        turns = ply // 4 * order.count(seat) + order[: ply % 4].count(seat)
        placed = sum(map(pieces.count, colours))
        if placed > turns:
            return (
                f"seat {seat} has placed {placed} of its pieces, but its turns before ply {ply} are {turns}"
            )
    for team, colours in enumerate(TEAM_COLOURS):
        if ply > team and not any(colour in pieces for colour in colours):
            return f"team {team} has moved before ply {ply}, but has no piece on the board"
    return None
