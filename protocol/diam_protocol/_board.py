"""The fixed facts of the game: cells, colours, seats and the spelling of every move."""

Board = tuple[str, ...]

CELLS = "abcdefgh"
HEIGHT = 4
PIECES = 4
COLOURS = "ORMB"
TEAM_COLOURS = ("OR", "MB")
TEAM_OF = {"O": 0, "R": 0, "M": 1, "B": 1}
COLOUR_NAMES = {"O": "orange", "R": "red", "M": "maroon", "B": "black"}
EMPTY: Board = ("",) * 8
PASS = "pass"

# All by the number of players. A turn order is indexed by ply % 4.
SEAT_COLOURS = {2: ("OR", "MB"), 3: ("OR", "M", "B"), 4: ("O", "R", "M", "B")}
SEAT_TEAMS = {2: (0, 1), 3: (0, 1, 1), 4: (0, 0, 1, 1)}
TURN_ORDER = {2: (0, 1, 0, 1), 3: (0, 1, 0, 2), 4: (0, 2, 1, 3)}
# The plies after which the turn order repeats.
CYCLE = {2: 2, 3: 4, 4: 4}

DEFAULT_MAX_PLIES = 200
MOST_PLIES = 2000

# A placing is (colour, cell); a shift is (source, pieces left behind, target).
PLACINGS = {f"{colour}@{name}": (colour, cell) for colour in COLOURS for cell, name in enumerate(CELLS)}
SHIFTS = {
    f"{name}{below + 1}{CELLS[target]}": (cell, below, target)
    for cell, name in enumerate(CELLS)
    for below in range(HEIGHT)
    for target in ((cell - 1) % 8, (cell + 1) % 8)
}


def plain(number: int) -> int:
    """Python's own integer in place of another kind, such as NumPy's."""
    return number.__index__() if hasattr(number, "__index__") else number


def diam_level(stack: str, facing: str) -> int:
    """The level of the highest diam between two facing stacks, or 0."""
    for index in range(min(len(stack), len(facing)) - 1, 0, -1):
        if stack[index] == facing[index]:
            return index + 1
    return 0


def is_mirrored(board: Board) -> bool:
    """Whether every piece faces a piece of the other team on its level."""
    return all(
        len(near) == len(far) and all(TEAM_OF[a] != TEAM_OF[b] for a, b in zip(near, far, strict=True))
        for near, far in zip(board[:4], board[4:], strict=True)
    )


def symmetries(board: Board) -> list[Board]:
    """The 16 boards that turning and reflecting the ring give."""
    return [ring[turn:] + ring[:turn] for ring in (board, board[::-1]) for turn in range(8)]
