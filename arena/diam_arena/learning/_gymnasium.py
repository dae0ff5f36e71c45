"""The Gymnasium environment."""

from typing import Any

import gymnasium

from diam_arena.bots.functions import builtin_bot
from diam_arena.errors import InputError
from diam_arena.learning._episodes import METADATA, Bits, Episodes, bits, reward
from diam_protocol import RESIGN, Game, Outcome, Turn, encoding
from diam_protocol._for_arena import LARGEST_INT, PASS, SEAT_TEAMS, UNTIMED_MS, Bot, Seat, ask, turn_message

_MOST_STARTS = 100


class OpponentEnv(gymnasium.Env[Bits, Any]):
    """An environment in which the agent fills every seat of its team.

    A step is its move and the opponent's reply.
    """

    metadata = METADATA

    def __init__(self, episodes: Episodes, opponent: str | Bot, team: int | None) -> None:
        if team not in (None, 0, 1):
            raise InputError(f"team is {team!r}.", "Give 0 or 1, or None to draw one for each game.")
        self._episodes = episodes
        self._opponent = opponent if callable(opponent) else builtin_bot(opponent)
        self._chosen_team, self._team = team, 0
        self._seats: dict[int, Seat] = {}
        self.render_mode = episodes.render_mode
        self.action_space = gymnasium.spaces.Discrete(encoding.ACTIONS)
        self.observation_space = bits(encoding.OBSERVATION_SIZE)

    @property
    def game(self) -> Game:
        """The game so far, to read. Copy it to look ahead."""
        return self._episodes.game

    def action_masks(self) -> Bits:
        """The legal actions, as in `info["action_mask"]`, under the name that sb3-contrib looks for."""
        return self._episodes.mask()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Bits, dict[str, Any]]:
        super().reset(seed=seed)
        chance, episodes = self.np_random, self._episodes
        for _ in range(_MOST_STARTS):
            episodes.start(chance)
            self._team = int(chance.integers(2)) if self._chosen_team is None else self._chosen_team
            self._seats = {
                # The global generator is the learner's here, so it is left alone.
                seat: Seat(int(chance.integers(LARGEST_INT)), seed_global=False)
                for seat, team in enumerate(SEAT_TEAMS[episodes.players])
                if team != self._team
            }
            self._let_the_opponent_move()
            if not episodes.outcome:
                return self._seen()
        raise InputError(
            f"{_MOST_STARTS} games in a row ended before the agent's first move.",
            "Choose another book or opponent, or raise max_plies.",
        )

    def step(self, action: Any) -> tuple[Bits, float, bool, bool, dict[str, Any]]:
        self._episodes.act(action)
        self._let_the_opponent_move()
        observation, info = self._seen()
        if outcome := self._episodes.outcome:
            return observation, reward(outcome, self._team), True, False, info | outcome._asdict()
        return observation, 0.0, False, False, info

    def render(self) -> Any:
        return self._episodes.render()

    def _let_the_opponent_move(self) -> None:
        """Play the opponent's move.

        Its exception or illegal move is raised, since scoring that would teach the agent nonsense.
        """
        game = self.game
        if self._episodes.outcome or game.position.team == self._team:
            return
        legal, move = game.position.legal_moves(), PASS
        if legal != (PASS,):
            turn = Turn(turn_message(game, legal, UNTIMED_MS), self._seats[game.position.seat])
            move = ask(self._opponent, turn)
        if move == RESIGN:
            self._episodes.outcome = Outcome(self._team, "resign")
        else:
            game.play(move)
            self._episodes.outcome = game.outcome()

    def _seen(self) -> tuple[Bits, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        position = self.game.position
        # A game may end on the other team's turn, and is still seen from the agent's side.
        seat = None if position.team == self._team else SEAT_TEAMS[position.players].index(self._team)
        return self._episodes.observation(seat), {"action_mask": self.action_masks(), "team": self._team}
