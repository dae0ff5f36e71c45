"""A game: a position with its past, which is what the draw rules need."""

from collections.abc import Iterable

from diam_protocol._board import DEFAULT_MAX_PLIES, Board
from diam_protocol._errors import IllegalMoveError, quote
from diam_protocol._notation import parse_move
from diam_protocol._position import Outcome, Position
from diam_protocol._tables import Table

_STARTS: Table[int, Position] = Table(lambda players: Position(players=players))


class Game:
    """Moves from the empty board, and how they end.

    >>> game = Game("O@a M@e O@a M@b O@e")
    >>> game.outcome()
    Outcome(winner=0, reason='diam')
    """

    __slots__ = ("_cycle", "_max_plies", "_moves", "_outcome", "_position", "_seen")

    def __init__(
        self, moves: str | Iterable[str] = (), *, players: int = 2, max_plies: int = DEFAULT_MAX_PLIES
    ) -> None:
        """`moves` is a list, or one string with spaces or commas, in any letter case.

        Raises NotationError or IllegalMoveError.
        """
        self._position = _STARTS[players]
        self._max_plies = max_plies
        self._cycle = 2 if players == 2 else 4
        self._moves: list[str] = []
        self._seen: dict[tuple[Board, int], int] = {}
        self._outcome: Outcome | None = None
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
                f"{quote(move)} is illegal at ply {len(self._moves)}: "
                f"the game has already ended ({self._outcome.reason})"
            )
        position = self._position = self._position.play(move)
        self._moves.append(move)
        key = (position._board, position._ply % self._cycle)
        times = self._seen[key] = self._seen.get(key, 0) + 1
        if position._winner is not None:
            self._outcome = position.outcome()
        elif times == 3:
            self._outcome = Outcome(None, "repetition")
        elif position._ply >= self._max_plies:
            self._outcome = Outcome(None, "move_limit")

    def __repr__(self) -> str:
        return f"Game('{' '.join(self._moves)}', players={self._position.players})"
