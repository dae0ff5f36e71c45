from functools import reduce
from random import Random

import pytest

from diam_arena.game.records import GameRecord
from diam_arena.game.solver import Solver
from diam_arena.results.analysis import review_game
from diam_arena.results.analysis.summary import Mistakes, count_mistakes
from diam_arena.results.analysis.wording import mark_lines, mark_text, scope_of
from diam_protocol import Game, Position
from diam_protocol._board import SEAT_TEAMS
from tests.game.solver.oracles import plain_value

pytest.importorskip("numba", reason="needs the [solver] extra")

QUIET = "O@a M@a R@c B@g"


@pytest.fixture(scope="module")
def solver():
    return Solver(8 << 20)


def record_of(moves, players=2, opening=4, **more):
    moves = moves.split()
    fields = {"winner": None, "scores": [], "reason": "resign", "faults": [], "seeds": []}
    fields |= {"times_ms": [], "infos": [], "teams": list(SEAT_TEAMS[players])}
    seats = ["ann", "bo", "cy", "di"][:players]
    return GameRecord(id="game", players=players, seats=seats, opening=opening, moves=moves, **fields | more)


def texts(analysis):
    return {mark.ply: mark_text(mark) for mark in analysis.marks}


def test_a_blunder_and_a_win_let_go(solver):
    record = record_of(f"{QUIET} O@e B@b")
    analysis = review_game(solver, record, 3)
    assert texts(analysis) == {4: "O@e loses in 2; O@a holds", 5: "B@b lets a forced win go; M@e wins in 1"}
    assert [mark_lines(mark) for mark in analysis.marks] == [
        [("How O@e loses", ("O@e", "M@e")), ("O@a instead", ("O@a",))],
        [("How M@e wins", ("M@e",))],
    ]
    assert "searched to 3 plies" in scope_of(analysis.depth)
    assert count_mistakes([(record, analysis)] * 2) == [
        Mistakes("bo", 2, 2, 0, 2, 2),
        Mistakes("ann", 2, 2, 2, 0, 0),
    ]


def test_the_opening_is_nobodys_fault(solver):
    assert review_game(solver, record_of(f"{QUIET} O@e M@e", opening=5)).marks == ()


def test_a_loss_beyond_the_depth_blames_no_move(solver):
    line = solver.best_line(Game(f"{QUIET} c1b").position)
    record = record_of(" ".join([QUIET, "c1b", *line]))
    assert texts(review_game(solver, record, 11)) == {4: "c1b loses in 10; O@a holds"}
    (mark,) = review_game(solver, record, 5).marks
    assert (mark.ply, mark.lost_in, mark.blunder, mark.better) == (10, 4, False, None)
    assert mark_text(mark).startswith("already lost in 4")


def test_no_diam_is_claimed_after_the_game_would_have_been_drawn(solver):
    assert texts(review_game(solver, record_of(f"{QUIET} a1b", max_plies=8))) == {
        4: "a1b loses in 4; O@a holds"
    }
    assert texts(review_game(solver, record_of(f"{QUIET} a1b", max_plies=7))) == {}
    assert texts(review_game(solver, record_of(f"{QUIET} a1b", reason="repetition"))) == {}


@pytest.mark.parametrize("players", [2, 3, 4])
def test_marks_of_random_games_match_a_plain_search(solver, players):
    random, kinds = Random(players), set()
    for _ in range(4):
        game = Game(players=players, max_plies=2000)
        expected, counts = {}, [0] * players
        while not game.outcome() and game.position.ply < 30:
            position, move = game.position, random.choice(game.position.legal_moves())
            game.play(move)
            before, after = plain_value(position, 3), plain_value(game.position, 2)
            blunder = before.winner != 1 - position.team and after.winner == 1 - position.team
            missed = before.winner == position.team != after.winner
            counts[position.seat] += blunder
            if blunder or missed:
                expected[position.ply] = (
                    after.plies + 1 if blunder else None,
                    before.plies if missed else None,
                )
                kinds.add((blunder, missed))
        record = record_of(" ".join(game.moves), players, opening=0)
        analysis = review_game(solver, record, 3)
        marks = [mark for mark in analysis.marks if not mark.lost_in]
        assert {mark.ply: (mark.loses_in, mark.missed_win_in) for mark in marks} == expected
        assert [row.blunders for row in sorted(count_mistakes([(record, analysis)]))] == counts
        for mark in marks:
            before = Game(game.moves[: mark.ply], players=players).position
            assert plain_value(before.play(mark.better), 2).winner == (
                before.team if mark.missed_win_in else None
            )
            if mark.blunder:
                assert len(mark.line) == mark.loses_in
                assert reduce(Position.play, mark.line, before).winner == 1 - before.team
    assert len(kinds) == 3
