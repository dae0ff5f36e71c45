import subprocess
import sys

import pytest

from diam_arena import open_results, openings
from tests.support import ROOT

pytest.importorskip("optuna", reason="needs Optuna")


@pytest.mark.slow
def test_the_best_trial_is_confirmed_on_other_openings(tmp_path):
    brief = ["--trials", "3", "--openings", "3", "--gain", "300", "--out", tmp_path]
    lines = subprocess.check_output(
        [sys.executable, ROOT / "examples/tuning/tune.py", *brief], text=True
    ).splitlines()
    best = max(
        (line.split() for line in lines if line.startswith("Trial")), key=lambda words: int(words[-1][:-1])
    )
    assert lines[-1].split() == ["Confirmed:", *best[2:4]]
    test = open_results(tmp_path)
    searched = {tuple(moves) for moves in openings("standard", players=2)[::2]}
    assert test.verdict == "pass"
    assert searched.isdisjoint(tuple(game.moves[: game.opening]) for game in test.games())
