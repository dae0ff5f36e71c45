"""Plays the move that leaves the other team the worst position, as the trained network judges it."""

import numpy as np

from diam_protocol import run
from diam_protocol.encoding import observation

w1, b1, w2, b2, w3 = np.load("weights.npz").values()


def worth(after, team):
    if after.winner is not None:
        return 1 if after.winner == team else -1
    return -np.tanh(np.maximum(np.maximum(observation(after) @ w1 + b1, 0) @ w2 + b2, 0) @ w3)


run(lambda turn: max(turn.legal_moves, key=lambda move: worth(turn.position.play(move), turn.team)))
