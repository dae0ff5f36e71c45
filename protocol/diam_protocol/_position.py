"""A position of Diam: the board, the number of players and the ply."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from diam_protocol._board import (
    CYCLE,
    EMPTY,
    HEIGHT,
    PASS,
    PLACINGS,
    SHIFTS,
    TEAM_COLOURS,
    TURN_ORDER,
    Board,
    is_mirrored,
    plain,
    symmetries,
)
from diam_protocol._drawing import draw_ring, draw_svg
from diam_protocol._errors import IllegalMoveError, NotationError, quote
from diam_protocol._notation import format_board, split_position, why_illegal, why_impossible
from diam_protocol._tables import (
    COLOURS_TO_MOVE,
    PLACING_MOVES,
    RESERVE_UNIT,
    RESERVES,
    SHIFT_MOVES,
    WINNERS,
    stock_of,
)

_new = object.__new__
_ONLY_PASS = (PASS,)


class Outcome(NamedTuple):
    """How a game ended: the winning team, or None for a draw, and the reason."""

    winner: int | None
    reason: str


class Position:
    """An immutable, hashable position. Moves are strings.

    >>> position = Position().play("O@a").play("M@a")
    >>> position
    Position.parse('OM/-/-/-/-/-/-/- 2 2')
    >>> position.legal_moves()[-2:]
    ('a1b', 'a1h')

    A position has no past, so it knows nothing of draws; a `Game` does.
    """

    __slots__ = ("_board", "_players", "_ply", "_stock", "_winner")
    _board: Board
    _players: int
    _ply: int
    _stock: int
    _winner: int | None

    def __init__(self, board: Iterable[str] = EMPTY, players: int = 2, ply: int = 0) -> None:
        """Make a position from its stacks.

        Raises NotationError, with the reason, for a position that cannot arise.
        """
        stacks, players, ply = tuple(board), plain(players), plain(ply)
        if reason := why_impossible(stacks, players, ply):
            raise NotationError(f"impossible position: {reason}")
        winners = (WINNERS[stacks[cell]][stacks[cell + 4]] for cell in range(4))
        self._board = stacks
        self._players = players
        self._ply = ply
        self._stock = stock_of(stacks)
        self._winner = next((team for team in winners if team is not None), None)

    @classmethod
    def parse(cls, text: str) -> "Position":
        """Read `OM/-/R/-/-/-/B/- 2 4`, in any letter case. Raises NotationError."""
        return cls(*split_position(text))

    @property
    def board(self) -> Board:
        """The stacks from cell a onward, each a string of colours, bottom first."""
        return self._board

    @property
    def players(self) -> int:
        return self._players

    @property
    def ply(self) -> int:
        """How many moves have been played."""
        return self._ply

    @property
    def seat(self) -> int:
        """The seat to move."""
        return TURN_ORDER[self._players][self._ply & 3]

    @property
    def team(self) -> int:
        """The team to move."""
        return self._ply & 1

    @property
    def reserve(self) -> dict[str, int]:
        """How many pieces of each colour are still to be placed."""
        return RESERVES[self._stock >> 8].copy()

    @property
    def winner(self) -> int | None:
        """The team that owns a diam, or None. Team 0 is falsy, so test with `is None`."""
        return self._winner

    def outcome(self) -> Outcome | None:
        """The win on the board, if there is one."""
        return None if self._winner is None else Outcome(self._winner, "diam")

    def is_mirrored(self) -> bool:
        """Whether every piece faces a piece of the other team on its level."""
        return is_mirrored(self._board)

    def key(self) -> Hashable:
        """The board and whose turn it is, without the ply: equal where the rules see a repetition.

        >>> start = Position().play("O@a").play("M@c")
        >>> again = start.play("a1b").play("c1d").play("b1a").play("d1c")
        >>> again == start, again.key() == start.key()
        (False, True)
        """
        return self._board, self._players, self._ply % CYCLE[self._players]

    def symmetric_key(self) -> Hashable:
        """A key like `key`, which is equal too for boards that differ only by turning or reflecting the ring.

        Such positions have one value, but their moves are spelt differently.
        """
        return min(symmetries(self._board)), self._players, self._ply % CYCLE[self._players]

    def legal_moves(self) -> tuple[str, ...]:
        """The moves, sorted: none once a team has won, and only `pass` for a seat that is stuck."""
        if self._winner is not None:
            return ()
        # Unrolled, because every search spends most of its time here and in play().
        a, b, c, d, e, f, g, h = self._board
        na, nb, nc, nd, ne, nf, ng, nh = len(a), len(b), len(c), len(d), len(e), len(f), len(g), len(h)
        ta, tb, tc, td, te, tf, tg, th = SHIFT_MOVES[self._ply & 1]
        return (
            *PLACING_MOVES[self._players][self._ply & 3][self._stock],
            *ta[a][nh][nb],
            *tb[b][na][nc],
            *tc[c][nb][nd],
            *td[d][nc][ne],
            *te[e][nd][nf],
            *tf[f][ne][ng],
            *tg[g][nf][nh],
            *th[h][ng][na],
        ) or _ONLY_PASS

    def play(self, move: str) -> "Position":
        """The position after `move`, spelt exactly. Raises IllegalMoveError, with the reason."""
        if self._winner is not None:
            raise self._refusal(move)
        board = [*self._board]
        stock = self._stock
        ply = self._ply
        if move in PLACINGS:
            colour, target = PLACINGS[move]
            unit = RESERVE_UNIT[colour]
            if colour not in COLOURS_TO_MOVE[self._players][ply & 3] or not stock & 7 * unit:
                raise self._refusal(move)
            stock -= unit
            stack = board[target] + colour
        elif move in SHIFTS:
            source, below, target = SHIFTS[move]
            stack = board[source]
            if len(stack) <= below or stack[below] not in TEAM_COLOURS[ply & 1]:
                raise self._refusal(move)
            if len(stack) == HEIGHT:
                stock -= 1 << source
            board[source] = stack[:below]
            stack = board[target] + stack[below:]
        elif move == PASS and self.legal_moves() is _ONLY_PASS:
            return Position(board, self._players, ply + 1)
        else:
            raise self._refusal(move)
        if len(stack) >= HEIGHT:
            if len(stack) > HEIGHT:
                raise self._refusal(move)
            stock += 1 << target
        board[target] = stack

        after = _new(Position)
        after._board = tuple(board)
        after._players = self._players
        after._ply = ply + 1
        after._stock = stock
        # Only the target gained pieces, so only it can be part of a new diam.
        after._winner = WINNERS[stack][board[target - 4]]
        return after

    def _refusal(self, move: str) -> IllegalMoveError:
        return IllegalMoveError(f"{quote(move)} is illegal at ply {self._ply}: {self._why_illegal(move)}")

    def _why_illegal(self, move: str) -> str:
        if self._winner is not None:
            return f"team {self._winner} has already won"
        if not isinstance(move, str):
            return "a move is a string"
        return why_illegal(self._board, COLOURS_TO_MOVE[self._players][self._ply & 3], move)

    def draw(self) -> str:
        """The ring as text, with the reserves and the seat to move."""
        ring = draw_ring(self._board)
        return f"{ring}\n\nLines join facing cells. Stacks read from level 1 upward.\n{self._caption()}"

    def _repr_svg_(self) -> str:
        """The picture that a notebook shows."""
        return draw_svg(self._board, self._caption())

    def _caption(self) -> str:
        reserve = "  ".join(f"{colour} {count}" for colour, count in self.reserve.items())
        if self._winner is None:
            colours = " and ".join(COLOURS_TO_MOVE[self._players][self._ply & 3])
            state = f"seat {self.seat} (team {self.team}, places {colours}) to move"
        else:
            state = f"team {self._winner} has a diam"
        return f"Reserve: {reserve}. Ply {self._ply}: {state}."

    def __str__(self) -> str:
        return f"{format_board(self._board)} {self._players} {self._ply}"

    def __repr__(self) -> str:
        return f"Position.parse('{self}')"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Position):
            return NotImplemented
        return self._board == other._board and self._ply == other._ply and self._players == other._players

    def __hash__(self) -> int:
        return hash((self._board, self._players, self._ply))


def position_of_turn(board: Iterable[str], players: int, ply: int) -> Position:
    """The position that the arena sent. It is sound and not yet won, so nothing is checked."""
    position = _new(Position)
    position._board = stacks = tuple(board)
    position._players = players
    position._ply = ply
    position._stock = stock_of(stacks)
    position._winner = None
    return position
