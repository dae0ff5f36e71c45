import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diam_protocol import Game, IllegalMoveError, NotationError, Position, parse_move
from diam_protocol._board import PLACINGS, SHIFTS
from tests.support import ROOT

VECTORS = json.loads((ROOT / "protocol/vectors/rules.json").read_text())


def perft(position, depth):
    moves = position.legal_moves()
    return len(moves) if depth == 1 else sum(perft(position.play(move), depth - 1) for move in moves)


@pytest.mark.parametrize("case", VECTORS["perft_from_the_empty_board"], ids=lambda case: case["players"])
def test_perft(case):
    start = Position(players=case["players"])
    assert [perft(start, depth) for depth in range(1, 6)] == case["counts"][:5]


def test_winners():
    for case in VECTORS["winners"]:
        pieces = case["board"]
        ply = 40 if "M" in pieces else 1
        if ply == 1:
            # Two orange pieces and no other cannot arise, so a bystander joins them.
            pieces, ply = pieces.replace("-", "M", 1), 40
        assert Position.parse(f"{pieces} 2 {ply}").winner == case["winner"], case


def test_legal_moves():
    for case in VECTORS["positions"]:
        assert " ".join(Position.parse(case["position"]).legal_moves()) == case["legal_moves"], case


def test_whole_games():
    for case in VECTORS["games"]:
        game = Game(case["moves"], players=case["players"])
        assert str(game.position).split()[0] == case["board"], case
        assert (game.outcome() or (None, None)) == (case["winner"], case["reason"]), case


def test_a_diam_on_the_last_ply_beats_the_limit():
    assert Game("O@a M@e O@a M@b O@e", max_plies=5).outcome() == (0, "diam")
    assert Game("O@a M@e O@a M@b O@f", max_plies=5).outcome() == (None, "move_limit")


def test_a_finished_game_takes_no_move():
    with pytest.raises(IllegalMoveError, match=r"already ended \(move_limit\)"):
        Game("O@a M@b O@c", max_plies=2)


@st.composite
def lines(draw):
    position = Position(players=draw(st.sampled_from([2, 3, 4])))
    start, moves = position, []
    for choice in draw(st.lists(st.integers(0, 999), min_size=1, max_size=60)):
        if legal := position.legal_moves():
            moves.append(legal[choice % len(legal)])
            position = position.play(moves[-1])
    return start, moves, position


@given(lines())
def test_pieces_are_conserved_and_no_stack_passes_four(line):
    position, moves, _ = line
    for move in moves:
        position = position.play(move)
        pieces = "".join(position.board)
        assert {colour: 4 - pieces.count(colour) for colour in "ORMB"} == position.reserve
        assert max(map(len, position.board)) <= 4
    assert len(pieces) == sum("@" in move for move in moves)


@given(lines(), st.integers(0, 7), st.sampled_from([1, -1]))
def test_turning_and_reflecting_commute_with_play(line, turn, direction):
    image, moves, end = line
    to = [(direction * cell + turn) % 8 for cell in range(8)]
    letters = str.maketrans("abcdefgh", "".join("abcdefgh"[cell] for cell in to))

    def moved(move):
        return move if move == "pass" else move.translate(letters)

    for move in moves:
        image = image.play(moved(move))
    assert [image.board[cell] for cell in to] == list(end.board)
    assert image.winner == end.winner
    assert list(image.legal_moves()) == sorted(map(moved, end.legal_moves()))


@given(lines())
def test_notation_round_trips(line):
    _, moves, end = line
    assert [parse_move(move.swapcase()) for move in moves] == moves
    for copy in (Position.parse(str(end).lower()), eval(repr(end)), pickle.loads(pickle.dumps(end))):
        assert (copy, hash(copy), copy.winner) == (end, hash(end), end.winner)
        assert copy.legal_moves() == end.legal_moves()


@given(lines())
def test_play_takes_exactly_the_legal_moves(line):
    position = line[2]
    accepted = []
    for move in sorted([*PLACINGS, *SHIFTS, "pass"]):
        try:
            position.play(move)
        except IllegalMoveError:
            continue
        accepted.append(move)
    assert accepted == list(position.legal_moves())


@given(st.text() | st.text("ORMBom-/ 0234²@ach"))
def test_parsers_raise_only_their_own_error(text):
    for parse in (parse_move, Position.parse):
        try:
            value = parse(text)
        except NotationError as error:
            assert str(error).isprintable()
        else:
            assert parse(str(value)) == value


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("OM/-/R 2 4", "8 cells, not 3"),
        ("OM/-/R/-/-/-/B/-", "the number of players and the ply"),
        ("OM//R/-/-/-/B/- 2 4", 'write "-"'),
        ("OMOMR/-/-/-/-/-/-/- 2 9", "holds 5 pieces"),
        ("OO/OO/O/M/-/-/-/- 2 20", "5 orange pieces"),
        ("OXM/-/-/-/-/-/-/- 2 4", '"X"'),
        ("-/-/-/-/-/-/-/- 5 0", "2, 3 or 4 players"),
        ("OM/-/R/-/-/-/B/- 2 2", "seat 0 has placed 2"),
        ("O/-/-/-/-/-/-/- 2 2", "team 1 has moved"),
        ("MO/RB/-/-/MO/RB/-/- 2 20", "two pairs"),
    ],
)
def test_an_impossible_position_is_refused_with_the_reason(text, reason):
    with pytest.raises(NotationError, match=reason):
        Position.parse(text)


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("c2e", "cell e is not next to c"),
        ("c5d", "levels run from 1 to 4"),
        ("M@b", "places only O and R"),
        ("R@a", "cell a is full"),
        ("O@b", "no orange piece is left"),
        ("e1d", "no piece on level 1"),
        ("a2b", "belongs to the other team"),
        ("a1b", "would hold 5 pieces"),
        ("pass", "only when it has no other move"),
        ("r@C", 'spelt exactly "R@c"'),
        ("\x1b[2J", "a move places a piece"),
    ],
)
def test_an_illegal_move_is_refused_with_the_reason(move, reason):
    with pytest.raises(IllegalMoveError, match=reason):
        Position.parse("OMOM/O/OB/-/-/-/-/- 2 12").play(move)


def test_a_position_cannot_be_changed():
    position = Position()
    position.reserve["O"] = 0
    position.play("O@a")
    with pytest.raises(AttributeError):
        position.ply = 3
    assert (position, position.reserve["O"]) == (Position(), 4)


def test_the_drawing_puts_facing_cells_at_the_ends_of_a_line():
    rows = Position.parse("OM/-/R/-/-/-/B/- 2 4").draw().split("\n")
    assert rows[4] == "g [B...] -----------+----------- c [R...]"
    assert rows[0].index("a [OM..]") == rows[8].index("e [....]")
