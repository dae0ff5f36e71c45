import random

import numpy as np
import pytest

from diam_arena.errors import InputError, MachineError
from diam_arena.game.book import load_book
from diam_arena.learning import env, gym_env
from diam_protocol import RESIGN, IllegalMoveError
from diam_protocol.encoding import observation, to_action

checks = pytest.importorskip("pettingzoo.test", reason="needs the [learning] extra")
check_env = pytest.importorskip("gymnasium.utils.env_checker").check_env

EACH_COUNT = pytest.mark.parametrize("players", [2, 3, 4])


def played(moves, **options):
    table = env(book="none", **options)
    table.reset()
    for move in moves.split():
        table.step(to_action(table.game.position, move))
    return table


# An observation with a mask is a dict, which PettingZoo accepts in silence only from its own games.
@pytest.mark.filterwarnings("ignore:Observation (space for each agent probably|is not a NumPy array)")
@EACH_COUNT
def test_pettingzoos_own_checks(players):
    checks.api_test(env(players), num_cycles=100)
    checks.seed_test(lambda: env(players), num_cycles=50)


def test_pettingzoos_render_check(capsys):
    checks.render_test(env)
    assert "Reserve:" in capsys.readouterr().out


@EACH_COUNT
def test_gymnasiums_own_checks(players):
    check_env(gym_env("greedy", players=players))


@pytest.mark.parametrize(
    ("moves", "options", "reason", "rewards"),
    [
        ("O@a M@e O@a M@b O@e", {}, "diam", [1, -1]),
        ("O@a M@e R@c B@a R@d M@b O@h B@e", {"players": 3}, "diam", [-1, 1, 1]),
        ("O@a M@c" + " a1b c1d b1a d1c" * 2, {}, "repetition", [0, 0]),
        ("O@a M@c R@a", {"players": 4, "max_plies": 3}, "move_limit", [0, 0, 0, 0]),
        ("R@a", {"players": 4}, "illegal_move", [-1, -1, 1, 1]),
    ],
)
def test_each_ending_reaches_every_agent(moves, options, reason, rewards):
    table, heard = played(moves, **options), {}
    for agent in table.agent_iter():
        seen, heard[agent], terminated, truncated, info = table.last()
        assert (terminated, truncated, info["reason"], seen["action_mask"].any()) == (
            True,
            False,
            reason,
            False,
        )
        table.step(None)
    assert [heard[agent] for agent in table.possible_agents] == rewards
    with pytest.raises(InputError, match="Call reset"):
        table.step(0)


def test_an_agent_sees_the_board_from_its_own_side_and_has_actions_only_in_its_turn():
    table = played("O@a")
    mover, waiting = table.observe("player_1"), table.observe("player_0")
    assert (mover["observation"][:4].tolist(), mover["action_mask"].sum()) == ([0, 0, 1, 0], 16)
    assert (waiting["observation"][:4].tolist(), waiting["action_mask"].sum()) == ([1, 0, 0, 0], 0)


@EACH_COUNT
def test_games_start_from_the_book(players):
    table, starts = env(players), set()
    for seed in range(20):
        table.reset(seed=seed)
        starts.add(table.game.moves)
        assert table.agent_selection == f"player_{table.game.position.seat}"
    assert len(starts) > 15 and starts <= set(load_book("standard", players))


def test_the_picture_shows_the_pieces():
    pictures = [played(moves, render_mode="rgb_array").render() for moves in ("O@a", "O@a M@e")]
    rows, _ = np.nonzero((pictures[0] != pictures[1]).any(axis=2))
    assert len(rows) and rows.min() > len(pictures[0]) / 2


@EACH_COUNT
def test_a_random_agent_plays_its_own_team_and_loses_to_greedy(players):
    table, chance, rewards, teams = gym_env("greedy", players=players), random.Random(1), [], set()
    before = random.getstate()
    for seed in range(8):
        (seen, info), done = table.reset(seed=seed), False
        teams.add(info["team"])
        while not done:
            assert table.game.position.team == info["team"]
            assert seen.tobytes() == bytes(observation(table.game.position))
            seen, reward, done, _, info = table.step(chance.choice(np.flatnonzero(table.action_masks())))
        assert (reward == 1) == (info["winner"] == info["team"])
        rewards.append(reward)
    assert teams == {0, 1} and sum(rewards) <= -6
    assert random.getstate() == before


def test_an_opponent_of_ones_own():
    def counts_then_resigns(turn):
        turn.memory["turns"] = turn.memory.get("turns", 0) + 1
        return "M@h" if turn.memory["turns"] == 1 else RESIGN

    table = gym_env(counts_then_resigns, team=0, book="none")
    for _ in range(2):
        table.reset()
        assert [table.step(0)[1:3] for _ in range(2)] == [(0, False), (1, True)]
    with pytest.raises(IllegalMoveError):
        gym_env(lambda turn: "a1c", team=1, book="none").reset()
    with pytest.raises(InputError, match="before the agent's first move"):
        gym_env(lambda turn: RESIGN, team=1, book="none").reset()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: env(5), "from 2 to 4"),
        (lambda: env(book="nowhere"), "Unknown book"),
        (lambda: env(max_plies=4), "an opening has 8 plies"),
        (lambda: env(render_mode="video"), "rgb_array"),
        (lambda: env().step(0), "Call reset"),
        (lambda: gym_env("gredy"), "not a built-in bot"),
        (lambda: gym_env(team=2), "Give 0 or 1"),
    ],
)
def test_a_mistake_is_explained(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("diam_arena.learning.find_spec", lambda name: None)
    with pytest.raises(MachineError, match=r'pip install "\.\[learning\]"'):
        env()
