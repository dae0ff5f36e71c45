"""The compiled rules against the project's own."""

import json

import pytest

from diam_protocol import Position
from diam_protocol._board import symmetries
from tests.game.solver.oracles import random_positions
from tests.support import ROOT

numba = pytest.importorskip("numba", reason="needs the [solver] extra")

from diam_arena.game.solver._rules import diam, moves, play_next, wins_at_once  # noqa: E402
from diam_arena.game.solver._table import canonical  # noqa: E402

RULES = json.loads((ROOT / "protocol/vectors/rules.json").read_text())
jit_moves, jit_play, jit_diam, jit_wins, jit_canonical = map(
    numba.njit, (moves, play_next, diam, wins_at_once, canonical)
)


@pytest.fixture(scope="module")
def pack():
    # Imported late, because it compiles the search into the cache that the session sets up.
    from diam_arena.game.solver._engine import pack

    return pack


@numba.njit("i8(i8, i8, i8, i8, i8)")
def perft(own, other, free, other_free, depth):
    placings, shifts = moves(own, other, free)
    total = 0
    while True:
        mine, theirs, placings, shifts = play_next(own, other, free, placings, shifts)
        if depth == 1:
            total += 1
        elif not diam(mine, theirs):
            total += perft(theirs, mine, other_free, free, depth - 1)
        if not placings | shifts:
            return total


@pytest.mark.parametrize("vector", RULES["perft_from_the_empty_board"], ids=lambda vector: vector["players"])
def test_perft(pack, vector):
    own, other, kind = pack(Position(players=vector["players"]))
    counts = [perft(own, other, kind & 1, kind >> 1, depth + 1) for depth in range(len(vector["counts"]))]
    assert counts == vector["counts"]


def test_every_move_and_its_winner_match_the_rules(pack):
    positions = [Position.parse(vector["position"]) for vector in RULES["positions"]]
    positions += [each for players in (2, 3, 4) for each in random_positions(players, 150, range(60))]
    assert any(position.legal_moves() == ("pass",) for position in positions)
    for position in (each for each in positions if each.winner is None):
        own, other, kind = pack(position)
        left, children = jit_moves(own, other, kind & 1), []
        while any(left) or not children:
            mine, theirs, *left = jit_play(own, other, kind & 1, *left)
            made = jit_diam(mine, theirs)
            children.append((theirs, mine, position.team ^ (made < 0) if made else None))
        after = [position.play(move) for move in position.legal_moves()]
        assert sorted(children) == sorted((*pack(each)[:2], each.winner) for each in after), position
        assert jit_wins(own, other, kind & 1) == any(each.winner == position.team for each in after), position


@pytest.mark.parametrize(("players", "swaps"), [(2, {"OR", "MB"}), (3, {"OR"}), (4, set())])
def test_symmetric_boards_and_no_others_share_a_form(pack, players, swaps):
    def form(board):
        own, other, kind = pack(Position(board, players, 40))
        return jit_canonical(own, other, kind & 1, kind >> 1)

    # The second has one shape from many sides, so that only its colours can choose among them.
    for board in (("OM", "", "R", "BBO", "", "", "M", ""), ("O", "M", "O", "M", "R", "M", "O", "B")):
        assert len({form(turned) for turned in symmetries(board)}) == 1
        for pair in ("OR", "MB"):
            swapped = [stack.translate(str.maketrans(pair, pair[::-1])) for stack in board]
            assert (form(swapped) == form(board)) == (pair in swaps)
