"""The self-play example, trained briefly."""

import runpy
import subprocess
import sys

import numpy as np
import pytest

from diam_protocol import Game
from tests.support import ROOT, games, league

pytest.importorskip("pettingzoo", reason="needs the [learning] extra")

TRAIN = ROOT / "examples/self_play/train.py"


def test_the_network_that_the_bot_loads_is_the_one_that_learns():
    example = runpy.run_path(str(TRAIN))
    network = example["Network"](np.random.default_rng(1))
    seen = example["observe"]([Game(moves).position for moves in ("O@a M@e O@a", "O@a M@b R@c")])
    targets = np.float32([0.8, -0.5])
    errors = [network.learn(seen, targets, 0.001) for _ in range(100)]
    assert errors[-1] < 0.01 < errors[0]
    w1, b1, w2, b2, w3 = network.unrolled()
    values = np.tanh(np.maximum(np.maximum(seen @ w1 + b1, 0) @ w2 + b2, 0) @ w3)
    assert values == pytest.approx(network.layers(seen)[-1], abs=1e-4)


@pytest.mark.slow
def test_a_brief_training_gives_a_bot_that_beats_random_in_the_arena(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    subprocess.run([sys.executable, TRAIN, tmp_path / "learner", "--rounds", "200"], check=True)
    league(tmp_path / "out", tmp_path / "learner", "random", "--openings", 15)
    played = games(tmp_path / "out")
    assert not any(game["faults"] for game in played)
    assert sum(game["scores"][game["seats"].index("learner")] for game in played) >= 25
