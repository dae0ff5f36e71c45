"""Environments for training a bot. They need the [learning] extra.

Their observations and actions are those of `diam_protocol.encoding`, which a bot in the arena can import.
"""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from diam_arena.errors import missing_extra
from diam_protocol import Turn
from diam_protocol._for_arena import DEFAULT_MAX_PLIES

if TYPE_CHECKING:
    from diam_arena.learning._gymnasium import OpponentEnv
    from diam_arena.learning._pettingzoo import SeatsEnv

__all__ = ["env", "gym_env"]


def env(
    players: int = 2,
    *,
    book: str | Path = "standard",
    max_plies: int = DEFAULT_MAX_PLIES,
    render_mode: str | None = None,
) -> "SeatsEnv":
    """A PettingZoo environment, with an agent for each seat. Raises InputError or MachineError."""
    _require("pettingzoo")
    from diam_arena.learning._episodes import Episodes
    from diam_arena.learning._pettingzoo import SeatsEnv

    return SeatsEnv(Episodes(players, book, max_plies, render_mode))


def gym_env(
    opponent: str | Callable[[Turn], str] = "greedy",
    *,
    players: int = 2,
    team: int | None = None,
    book: str | Path = "standard",
    max_plies: int = DEFAULT_MAX_PLIES,
    render_mode: str | None = None,
) -> "OpponentEnv":
    """A Gymnasium environment, in which the agent plays one team against a built-in bot or a function.

    Without a `team`, one is drawn for each game. Raises InputError or MachineError.
    """
    arguments = dict(locals())
    _require("gymnasium")
    from gymnasium.envs.registration import EnvSpec

    from diam_arena.learning._episodes import Episodes
    from diam_arena.learning._gymnasium import OpponentEnv

    made = OpponentEnv(Episodes(players, book, max_plies, render_mode), opponent, team)
    # Gymnasium's own tools make more of the same from this.
    made.spec = EnvSpec("Diam-v0", f"{__name__}:gym_env", kwargs=arguments)
    return made


def _require(module: str) -> None:
    if find_spec(module) is None:
        raise missing_extra("learning", "diam_arena.learning")
