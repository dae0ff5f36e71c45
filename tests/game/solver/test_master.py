import importlib.util
import json

import pytest

from diam_arena import builtin_bot
from diam_arena.bots.builtin import BUILTIN_FOLDER
from diam_arena.bots.finding import find_source, typed_source
from diam_arena.game.solver import Solver
from diam_arena.results.store import Store
from diam_arena.results.store.runs import RosterRow
from diam_arena.settings import Settings
from diam_protocol import Game, Position, make_turn, play_game
from tests.course.helpers import RUNG, grade, rubric
from tests.support import ROOT, games, games_of, league, need_sandbox, sdk_bot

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
        move = master.choose(Solver(1 << 10), turn)
        assert solver.move_value(turn.position, move, 4).winner != 1 - turn.position.team
        assert turn.info == "holds for 4"


def test_it_keeps_time_in_hand(master):
    turn = make_turn(time_ms=100)
    assert master.time_to_spend(turn) <= 0.05
    turn = make_turn(time_ms=60_000)
    turn.clock_ms, turn.increment_ms = 60_000, 0
    assert 1 < master.time_to_spend(turn) <= 5


@pytest.mark.slow
def test_a_fixed_depth_is_a_rung(tmp_path):
    assignment = rubric(tmp_path, rungs=RUNG.format("master:8", 70, "50%", 1))
    sdk_bot(tmp_path / "class/ann/bot.py")
    sdk_bot(tmp_path / "class/bo/bot.py", "print()")
    grade(tmp_path / "class", tmp_path / "out", assignment)
    with Store.open(tmp_path / "out") as store:
        played = [game for game in store.games() if any(game.infos)]
    assert len(played) == 4
    for game in played:
        assert (game.reason, game.versions[game.winner]) == ("diam", find_source("master:8").version)


def follower(moves):
    return lambda turn: moves[turn.ply]


def test_in_the_sandbox_it_starts_from_its_build_and_beats_lookahead(tmp_path):
    need_sandbox()
    bots = ("master", "master:10", "lookahead", "--gauntlet", "lookahead")
    done = league(tmp_path, *bots, "--sandbox", "on", "--move-time", "1s", "--jobs", "1")
    assert done.stderr.count("Building master") == 1
    wins = sorted((game["seats"][game["winner"]], game["reason"]) for game in games(tmp_path))
    assert wins == [("master", "diam")] * 2 + [("master:10", "diam")] * 2
    fixed = builtin_bot("master:10")
    for game in games_of(tmp_path, "master:10"):
        sides = [fixed if name == "master:10" else follower(game["moves"]) for name in game["seats"]]
        assert list(play_game(*sides, opening=game["moves"][: game["opening"]]).moves) == game["moves"]
    # It says so in its log if it has to compile.
    assert not any("ompiling" in log.read_text() for log in tmp_path.glob("logs/**/*") if log.is_file())


def test_a_fixed_depth_is_untimed_and_stays_its_version_when_typed_again():
    source = typed_source("deep=master:8")
    limits = Settings.parse({"move_time": "5ms", "clock": "1s"}).limits(source.own_limits)
    assert (limits.move_ms, limits.clock_ms) == (None, None)
    assert (
        typed_source(RosterRow.of(source).typed).version == source.version == find_source("master:8").version
    )


@pytest.mark.parametrize("depth", [1, 2, 5, 8])
def test_a_fixed_depth_sees_that_far_and_no_further(master, solver, depth):
    for vector in TACTICS:
        turn = make_turn(vector["position"])
        master.choose(solver, turn, depth)
        can_win = solver.forces(turn.position, turn.team, depth - 1 + depth % 2)
        assert can_win or not turn.info.startswith("wins"), vector
        assert int(turn.info.split()[-1]) <= depth
        assert not can_win or turn.info.startswith(("wins", "holds")), vector


def test_a_fixed_depth_that_is_given_too_little_time_says_so(master, solver):
    turn = make_turn(moves="O@a M@b", time_ms=0)
    master.choose(solver, turn, 12)
    assert turn.info == "short of time: searched 4 of 12 plies"
