import importlib.util
import json

import pytest

from diam_arena.bots.builtin import BUILTIN_FOLDER
from diam_arena.solver import Solver
from diam_protocol import Game, Position, make_turn
from tests.support import ROOT, games, league, need_sandbox

pytest.importorskip("numba", reason="needs the [solver] extra")

TACTICS = json.loads((ROOT / "tests/data/tactics.json").read_text())["tactics"]


@pytest.fixture(scope="module")
def master():
    spec = importlib.util.spec_from_file_location("master", BUILTIN_FOLDER / "master.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.MOST_PLIES = 10
    return module


@pytest.fixture
def solver():
    return Solver(1 << 20)


def test_it_wins_quickly_loses_slowly_and_otherwise_holds(master, solver):
    for vector in TACTICS:
        position = Position.parse(vector["position"])
        values = solver.move_values(position, 9)
        best, played = next(iter(values.values())), values[master.choose(solver, make_turn(position))]
        assert played.winner == best.winner, vector
        # It deepens two plies at a time.
        assert abs((played.plies or 0) - (best.plies or 0)) <= 1, vector


def test_it_does_not_allow_a_mirror_that_it_can_avoid(master, solver):
    for seed in range(3):
        turn = make_turn(moves="O@a", seed=seed)
        after = turn.position.play(master.choose(solver, turn))
        assert not any(each.is_mirrored() for each in (after, *map(after.play, after.legal_moves())))


def test_it_avoids_a_draw_by_repetition_unless_it_is_lost(master, solver):
    shuffle = "O@a M@c a1b c1d b1a d1c a1b c1d b1a"
    assert Game(f"{shuffle} d1c").outcome().reason == "repetition"
    choice = master.Choice(solver, make_turn(moves=shuffle))
    assert choice.moves[-1] == "d1c"

    lost = make_turn("R/MOO/-/M/MR/OMRO/-/- 2 21")
    quickest_loss = list(solver.move_values(lost.position))[-1]
    choice = master.Choice(solver, lost)
    choice.repeats[quickest_loss] = 2
    assert any(choice.settle(plies) for plies in (1, 3))
    assert choice.moves == [quickest_loss]


def test_with_no_time_it_still_sees_four_plies(master, solver):
    for seed in range(10):
        turn = make_turn("R/-/-/-/RB/B/RBM/R 2 10", time_ms=0, seed=seed)
        assert solver.loses(turn.position, master.choose(Solver(1 << 10), turn), 4) is None
        assert turn.info == "holds for 4"


def test_it_keeps_time_in_hand(master):
    turn = make_turn(time_ms=100)
    assert master.time_to_spend(turn) <= 0.05
    turn = make_turn(time_ms=60_000)
    turn.clock_ms, turn.increment_ms = 60_000, 0
    assert 1 < master.time_to_spend(turn) <= 5


def test_in_the_sandbox_it_starts_from_its_build_and_beats_lookahead(tmp_path):
    need_sandbox()
    done = league(tmp_path, "master", "lookahead", "--sandbox", "on", "--move-time", "1s", "--jobs", "1")
    assert "Building master" in done.stderr
    for game in games(tmp_path):
        assert (game["seats"][game["winner"]], game["reason"]) == ("master", "diam")
    # It says so in its log if it has to compile.
    assert not any("ompiling" in log.read_text() for log in tmp_path.glob("logs/**/*") if log.is_file())
