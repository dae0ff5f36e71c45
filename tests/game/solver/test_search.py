import json
import time

import pytest

from diam_arena.game.solver import MOST_DEPTH, OutOfTime, Solver, Value
from diam_protocol import Position
from tests.game.solver.oracles import c_baseline, plain_value, random_positions
from tests.support import ROOT, need

pytest.importorskip("numba", reason="needs the [solver] extra")

TACTICS = json.loads((ROOT / "tests/data/tactics.json").read_text())["tactics"]
ONLY_OWN_GOALS = "-/-/-/BB/ORM/RBMB/ROR/OOMM 4 38"
STUCK = ["MBMB/OROR/RORO/BMBM/-/-/-/- 2 16", "OROR/MMMM/OROR/-/-/-/-/- 3 17", "MBMB/OOOO/MBMB/-/-/-/-/- 4 16"]


@pytest.fixture(scope="module")
def solver():
    """Shared on purpose: no answer may depend on what is in the table."""
    return Solver(8 << 20)


@pytest.mark.parametrize("memory", [1 << 10, 8 << 20])
def test_tactics(memory):
    solver = Solver(memory)
    for vector in TACTICS:
        position, winner, plies = Position.parse(vector["position"]), vector["winner"], vector["plies"]
        if winner is None:
            assert solver.solve(position, plies) == Value(), vector
        else:
            values = [solver.solve(position, plies + extra) for extra in (1, -1, 0, 2)]
            assert values == [(winner, plies), Value(), (winner, plies), (winner, plies)], vector


@pytest.mark.parametrize("players", [2, 3, 4])
def test_agrees_with_a_plain_search(solver, players):
    positions = list(random_positions(players, 25, range(10, 60)))
    values = [plain_value(position, 5) for position in positions]
    assert [solver.solve(position, 5) for position in positions] == values
    assert len(set(values)) >= 4


@pytest.mark.parametrize("players", [2, 3, 4])
def test_agrees_with_alpha_beta_in_c_at_depth(solver, players, tmp_path_factory):
    need("cc")
    unclear = (
        each for each in random_positions(players, 400, range(8, 60)) if not solver.solve(each, 4).plies
    )
    positions = list(unclear)[:40]
    values = [value for value, _ in c_baseline(tmp_path_factory.getbasetemp(), positions, 9)]
    assert [solver.solve(position, 9) for position in positions] == values
    assert {None, 7, 9} <= {value.plies for value in values}


def test_a_seat_can_be_forced_to_make_the_other_teams_diam(solver):
    position = Position.parse(ONLY_OWN_GOALS)
    assert solver.solve(position) == Value(1, 1)
    assert set(solver.move_values(position).values()) == {Value(1, 1)}


def test_a_win_by_leaving_only_own_goals_is_found_from_afar(solver):
    # Shifts can be taken back, so these positions lead to that one.
    frontier, lengths = {Position.parse(ONLY_OWN_GOALS)}, set()
    for _ in range(3):
        frontier = {before for position in frontier for before in predecessors(position)}
        for position in frontier:
            value = plain_value(position, 4)
            assert solver.solve(position, 4) == value, position
            lengths.add(
                value.winner is not None
                and (value.winner != (position.ply + value.plies - 1) % 2, value.plies)
            )
    assert (True, 2) in lengths


def predecessors(position):
    earlier = Position(position.board, position.players, position.ply - 1)
    for move in earlier.legal_moves():
        before = Position(earlier.play(move).board, position.players, earlier.ply)
        if position in map(before.play, before.legal_moves()):
            yield before


@pytest.mark.parametrize("text", STUCK)
def test_a_stuck_seat_passes(solver, text):
    position = Position.parse(text)
    assert solver.move_values(position, 6) == {"pass": plain_value(position, 6)}
    assert solver.solve(position, 6) == plain_value(position, 6)


def test_the_best_line_is_best_for_both_and_ends_in_the_diam(solver):
    for vector in TACTICS:
        position, winner, plies = Position.parse(vector["position"]), vector["winner"], vector["plies"]
        line = solver.best_line(position, plies)
        assert len(line) == (0 if winner is None else plies)
        for played, move in enumerate(line, 1):
            position = position.play(move)
            assert solver.solve(position, plies) == (winner, plies - played)
        assert position.winner == winner


def test_move_values_count_the_move_and_come_best_first(solver):
    position = Position.parse("OM/-/R/-/-/-/B/- 2 4")
    values = solver.move_values(position, 4)
    for move, value in values.items():
        winner, plies = plain_value(position.play(move), 3)
        assert value == (winner, plies and plies + 1)
    assert [value.describe(0) for value in values.values()][-4:] == [
        "holds",
        "loses in 4",
        *["loses in 2"] * 2,
    ]
    values = [solver.move_value(position, move, 4) for move in ("O@a", "a1b", "O@e")]
    assert [each.plies if each.winner == 1 - position.team else None for each in values] == [None, 4, 2]
    assert solver.move_value(position, "a1b", 3).winner != 1 - position.team


def test_a_won_position(solver):
    position = Position.parse("MO/-/-/-/BO/-/-/- 2 4")
    assert [solver.solve(position, depth) for depth in (0, 1, 2)] == [Value(0, 0)] * 3
    assert (solver.move_values(position), solver.best_move(position), solver.best_line(position)) == (
        {},
        None,
        [],
    )


def test_a_search_stops_at_its_deadline_and_spoils_nothing():
    solver = Solver(1 << 20)
    solver.deadline = time.perf_counter() + 0.05
    with pytest.raises(OutOfTime):
        solver.forces(Position(players=3), 1, MOST_DEPTH)
    solver.deadline = float("inf")
    assert solver.solve(Position(), 12) == Value()


def test_the_second_of_two_players_wins_in_twenty():
    assert Solver().solve(Position(), 20) == Value(1, 20)


def test_a_depth_past_the_stack_is_refused(solver):
    with pytest.raises(ValueError, match="99 is the most"):
        solver.forces(Position(), 0, MOST_DEPTH + 1)


@pytest.mark.parametrize("memory", [1 << 20, 3_000_001])
def test_the_table_keeps_within_its_bound(memory):
    assert 0.99 * memory < Solver(memory)._engine.table.nbytes <= memory
