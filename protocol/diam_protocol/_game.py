"""A game: a position with its past, which is what the draw rules need."""

from collections.abc import Iterable
from typing import Self

from diam_protocol._board import CYCLE, DEFAULT_MAX_PLIES, Board, plain
from diam_protocol._errors import IllegalMoveError, NotationError, quote
from diam_protocol._notation import parse_move
from diam_protocol._position import Outcome, Position
from diam_protocol._tables import Lookup

_STARTS: Lookup[int, Position] = Lookup(lambda players: Position(players=players))


class Game:
    """Moves from the empty board or another start, and how they end.

    >>> game = Game("O@a M@e O@a M@b O@e")
    >>> game.outcome()
    Outcome(winner=0, reason='diam')
    >>> game.undo(), game.outcome()
    ('O@e', None)
    """

    __slots__ = ("_cycle", "_max_plies", "_moves", "_outcome", "_past", "_position", "_seen")

    def __init__(
        self,
        moves: str | Iterable[str] = (),
        *,
        players: int = 2,
        max_plies: int = DEFAULT_MAX_PLIES,
        start: Position | str | None = None,
    ) -> None:
        """Play `moves`, which are a list, or one string with spaces or commas, in any letter case.

        With `start`, the moves are played from that position. It sets the number of players, its ply counts
        toward `max_plies`, and it has arisen once. Raises NotationError or IllegalMoveError.
        """
        if isinstance(start, str):
            start = Position.parse(start)
        if start is not None and players not in (2, start.players):
            raise NotationError(f"{start} has {start.players} players, not {players}: leave players out")
        self._position = _STARTS[players] if start is None else start
        self._max_plies = plain(max_plies)
        self._cycle = CYCLE[self._position._players]
        self._moves: list[str] = []
        self._past: list[Position] = []
        self._seen: dict[tuple[Board, int], int] = {}
        self._outcome: Outcome | None = None
        if start is not None:
            self._arrive(start)
        for move in moves.replace(",", " ").split() if isinstance(moves, str) else moves:
            self.play(parse_move(move))

    @property
    def position(self) -> Position:
        return self._position

    @property
    def moves(self) -> tuple[str, ...]:
        return tuple(self._moves)

    @property
    def max_plies(self) -> int:
        return self._max_plies

    def outcome(self) -> Outcome | None:
        """How the game ended, or None while it goes on."""
        return self._outcome

    def play(self, move: str) -> None:
        """Add a move, spelt exactly. Raises IllegalMoveError, and then changes nothing."""
        if self._outcome is not None:
            raise IllegalMoveError(
                f"{quote(move)} is illegal at ply {self._position._ply}: "
                f"the game has already ended ({self._outcome.reason})"
            )
        position = self._position.play(move)
        self._past.append(self._position)
        self._moves.append(move)
        self._arrive(position)

    def undo(self) -> str:
        """Take back the last move, and return it. Raises IndexError if there is none."""
        if not self._moves:
            raise IndexError("there is no move to undo: the game is at its start")
        key = (self._position._board, self._position._ply % self._cycle)
        # A search would otherwise keep every position that it has visited.
        if times := self._seen.pop(key) - 1:
            self._seen[key] = times
        self._position, self._outcome = self._past.pop(), None
        return self._moves.pop()

    def copy(self) -> Self:
        """A game with the same past, whose moves leave this one alone."""
        twin = object.__new__(type(self))
        for name in (*Game.__slots__, *getattr(self, "__dict__", ())):
            setattr(twin, name, getattr(self, name))
        twin._moves, twin._past, twin._seen = self._moves.copy(), self._past.copy(), self._seen.copy()
        return twin

    __copy__ = copy

    def _arrive(self, position: Position) -> None:
        self._position = position
        key = (position._board, position._ply % self._cycle)
        times = self._seen[key] = self._seen.get(key, 0) + 1
        if position._winner is not None:
            self._outcome = position.outcome()
        elif times == 3:
            self._outcome = Outcome(None, "repetition")
        elif position._ply >= self._max_plies:
            self._outcome = Outcome(None, "move_limit")

    def __repr__(self) -> str:
        start = self._past[0] if self._past else self._position
        origin = f"start='{start}'" if start.ply else f"players={start.players}"
        return f"Game('{' '.join(self._moves)}', {origin})"

    def _repr_svg_(self) -> str:
        return self._position._repr_svg_()
