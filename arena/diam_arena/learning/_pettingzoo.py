"""The PettingZoo environment. It checks its own use, since that library's wrappers cost more than a move."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from diam_arena.learning._episodes import METADATA, Bits, Episodes, bits, reward
from diam_protocol import Game, encoding
from diam_protocol._for_arena import SEAT_TEAMS


class SeatsEnv(AECEnv[str, Any, Any]):
    """An environment in which the agent `player_N` has seat N.

    Partners get the same reward, at the end: 1, 0 or -1.
    """

    metadata = METADATA | {"is_parallelizable": False}

    def __init__(self, episodes: Episodes) -> None:
        self._episodes = episodes
        self._chance = np.random.default_rng()
        self.render_mode = episodes.render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(episodes.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces = {agent: spaces.Discrete(encoding.ACTIONS) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=bits(encoding.OBSERVATION_SIZE), action_mask=bits(encoding.ACTIONS)
            )
            for agent in self._seats
        }

    @property
    def game(self) -> Game:
        """The game so far, to read. Copy it to look ahead."""
        return self._episodes.game

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._chance = np.random.default_rng(seed)
        self._episodes.start(self._chance)
        agents = self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(agents, 0.0)
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos = {agent: {} for agent in agents}
        self._pass_the_turn()

    def observe(self, agent: str) -> dict[str, Bits]:
        episodes, seat = self._episodes, self._seats[agent]
        to_move = seat == episodes.game.position.seat
        return {
            "observation": episodes.observation(None if to_move else seat),
            "action_mask": episodes.mask(to_move=to_move),
        }

    def step(self, action: Any) -> None:
        episodes = self._episodes
        if episodes.outcome and self.agents:
            self._was_dead_step(action)
            return
        episodes.act(action)
        if outcome := episodes.outcome:
            for agent, team in zip(self.agents, SEAT_TEAMS[episodes.players], strict=True):
                self.rewards[agent] = self._cumulative_rewards[agent] = reward(outcome, team)
                self.terminations[agent] = True
                self.infos[agent] = outcome._asdict()
        self._pass_the_turn()

    def render(self) -> Any:
        return self._episodes.render()

    def close(self) -> None:
        """Release nothing. PettingZoo asks for this of whatever renders."""

    def _pass_the_turn(self) -> None:
        self.agent_selection = self.possible_agents[self._episodes.game.position.seat]
        if self.render_mode == "human":
            self.render()
