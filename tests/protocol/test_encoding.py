import subprocess
import sys
from random import Random

import numpy as np
import pytest

from diam_protocol import Game, IllegalMoveError, Position, _board
from diam_protocol.encoding import (
    ACTIONS,
    OBSERVATION_SIZE,
    action_mask,
    observation,
    symmetries,
    to_action,
    to_move,
)

EACH_COUNT = pytest.mark.parametrize("players", [2, 3, 4])


def positions(players):
    chance = Random(players)
    for _ in range(4):
        game = Game(players=players)
        while not game.outcome():
            yield game.position
            game.play(chance.choice(game.position.legal_moves()))


def ones(bits):
    return np.flatnonzero(bits).tolist()


def test_the_numbering_is_the_documented_one():
    position = Position.parse("OM/-/R/-/-/-/-/- 2 3")
    assert ones(observation(position)) == [2, 4, 32 + 3, 128, 129]
    assert ones(observation(position, seat=0)) == [0, 4 + 2, 32 + 1, 128, 129]
    moves = ["M@a", "B@h", "a1h", "a1b", "a2h", "h4a", "pass"]
    assert [to_action(position, move) for move in moves] == [0, 15, 16, 17, 18, 79, 80]
    # Red is to move, and black next.
    position = Position.parse("OM/-/-/-/-/-/-/- 4 2")
    assert (ones(observation(position)), to_move(position, 0)) == ([1, 4 + 3], "R@a")
    assert (
        len(observation(position)) == OBSERVATION_SIZE and np.asarray(observation(position)).dtype == np.int8
    )


@EACH_COUNT
def test_the_mask_is_the_legal_moves(players):
    for position in positions(players):
        assert sorted(to_move(position, each) for each in ones(action_mask(position))) == [
            *position.legal_moves()
        ]
        assert [to_action(position, to_move(position, each)) for each in range(ACTIONS)] == [*range(ACTIONS)]


@pytest.mark.parametrize("players", [2, 4])
def test_the_same_game_in_other_colours_looks_the_same(players):
    next_movers = str.maketrans(*(("ORMB", "MBOR") if players == 2 else ("OMRB", "MRBO")))
    for position in positions(players):
        if position.ply > 1:
            board = [stack.translate(next_movers) for stack in position.board]
            other = Position(board, players, position.ply + 5)
            assert (observation(other), action_mask(other)) == (observation(position), action_mask(position))


@EACH_COUNT
def test_a_symmetry_keeps_what_each_action_does(players):
    for position in list(positions(players))[5::9]:
        seen, mask = np.asarray(observation(position)), np.asarray(action_mask(position))
        turned = [Position(board, players, position.ply) for board in _board.symmetries(position.board)]
        by_view = {bytes(observation(each)): each for each in turned}
        assert {seen[items].tobytes() for items, _ in symmetries()} == set(by_view)
        for items, actions in symmetries():
            twin = by_view[seen[items].tobytes()]
            assert ones(mask[actions]) == ones(action_mask(twin))
            for action in ones(action_mask(twin)):
                after = np.asarray(observation(position.play(to_move(position, actions[action]))))
                assert ones(after[items]) == ones(observation(twin.play(to_move(twin, action))))


def test_what_is_no_action_is_refused():
    for action in (-1, ACTIONS, 1.0, None, "O@a", np.arange(2)):
        with pytest.raises(ValueError, match="an integer from 0 to 80"):
            to_move(Position(), action)
    with pytest.raises(IllegalMoveError, match="places only O and R"):
        to_action(Position(), "M@a")
    with pytest.raises(ValueError, match="no seat 2"):
        observation(Position(), seat=2)


def test_it_needs_no_numpy():
    code = "import sys, diam_protocol.encoding; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
