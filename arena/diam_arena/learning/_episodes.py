"""What the two environments share: starting a game, playing an action, and showing the board."""

from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from diam_arena.errors import InputError
from diam_arena.game.book import load_book
from diam_arena.settings import Settings
from diam_protocol import Game, IllegalMoveError, Outcome, Position, encoding
from diam_protocol._for_arena import LEVEL_HEIGHT, LEVEL_WIDTH, PAINTS, PICTURE_SIZE, levels

Bits = NDArray[np.int8]

RENDER_MODES = ["ansi", "human", "rgb_array"]
METADATA: dict[str, Any] = {"name": "diam_v0", "render_modes": RENDER_MODES, "render_fps": 2}
INT8 = np.dtype(np.int8)


def bits(size: int) -> spaces.Space[Any]:
    return spaces.Box(0, 1, (size,), np.int8)


def reward(outcome: Outcome, team: int) -> float:
    return 0.0 if outcome.winner is None else 1.0 if outcome.winner == team else -1.0


class Episodes:
    """One game after another."""

    def __init__(self, players: int, book: str | Path, max_plies: int, render_mode: str | None) -> None:
        settings = Settings.parse({"players": players, "book": str(book), "max_plies": max_plies}, "learning")
        if render_mode not in (None, *RENDER_MODES):
            raise InputError(f"render_mode is {render_mode!r}.", f"Give None, or one of {RENDER_MODES}.")
        self.players, self.render_mode = settings.players, render_mode
        self._max_plies = settings.max_plies
        self._openings = load_book(settings.book, self.players)
        if (longest := max(map(len, self._openings))) >= self._max_plies:
            raise InputError(f"max_plies is {max_plies}, but an opening has {longest} plies.", "Raise it.")
        self._game: Game | None = None
        self.outcome: Outcome | None = None
        """The game's own, or a loss that is not on the board."""

    @property
    def game(self) -> Game:
        if self._game is None:
            raise InputError("No game has begun.", "Call reset() first.")
        return self._game

    def start(self, chance: np.random.Generator) -> None:
        opening = self._openings[int(chance.random() * len(self._openings))]
        self._game, self.outcome = Game(players=self.players, max_plies=self._max_plies), None
        for move in opening:
            self._game.play(move)

    def act(self, action: Any) -> None:
        """Play an action.

        An illegal one loses, as in the arena. Raises ValueError for what is no action at all.
        """
        game = self.game
        if self.outcome:
            raise InputError("The game is over.", "Call reset() to begin the next.")
        try:
            game.play(encoding.to_move(game.position, action))
            self.outcome = game.outcome()
        except IllegalMoveError:
            self.outcome = Outcome(1 - game.position.team, "illegal_move")

    def mask(self, *, to_move: bool = True) -> Bits:
        if self.outcome or not to_move:
            return np.zeros(encoding.ACTIONS, INT8)
        return np.frombuffer(encoding.action_mask(self.game.position), INT8)

    def observation(self, seat: int | None) -> Bits:
        return np.frombuffer(encoding.observation(self.game.position, seat), INT8)

    def render(self) -> str | NDArray[np.uint8] | None:
        position = self.game.position
        if self.render_mode == "human":
            print(position.draw())
        elif self.render_mode:
            return position.draw() if self.render_mode == "ansi" else _picture(position)
        return None


def _picture(position: Position) -> NDArray[np.uint8]:
    picture = np.full((PICTURE_SIZE, PICTURE_SIZE, 3), 255, np.uint8)
    for left, top, piece in levels(position.board):
        picture[top : top + LEVEL_HEIGHT, left : left + LEVEL_WIDTH] = list(bytes.fromhex(PAINTS[piece][1:]))
    return picture
