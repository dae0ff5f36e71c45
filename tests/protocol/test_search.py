"""What the SDK gives a bot that searches, and an author in a notebook."""

import copy
import pickle
import sys
from random import Random
from xml.etree import ElementTree

import numpy as np
import pytest

from diam_protocol import Game, IllegalMoveError, NotationError, Position, make_turn, play_game, run
from diam_protocol._board import symmetries

SHUFFLE = "O@a M@c a1b c1d b1a d1c a1b c1d b1a"
EACH_COUNT = pytest.mark.parametrize("players", [2, 3, 4])


def positions(players, games=10):
    """Every position of some seeded random games, the last ones left out."""
    chance = Random(players)
    for _ in range(games):
        game = Game(players=players)
        while not game.outcome():
            yield game.position
            game.play(chance.choice(game.position.legal_moves()))


@EACH_COUNT
def test_a_turns_unchecked_position_is_the_checked_one(players):
    for position in positions(players):
        sent = make_turn(position).position
        for name in Position.__slots__:
            assert getattr(sent, name) == getattr(position, name) == getattr(Position.parse(str(sent)), name)


@pytest.mark.parametrize(
    "twin_of", [Game.copy, copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_has_the_past_and_leaves_the_original_alone(twin_of):
    game = Game(SHUFFLE)
    twin = twin_of(game)
    twin.play("d1c")
    assert twin.outcome() == (None, "repetition")
    while twin.moves:
        twin.undo()
    assert (game.moves, game.outcome()) == (tuple(SHUFFLE.split()), None)
    game.play(game.undo())
    game.play("d1c")
    assert game.outcome() == (None, "repetition")


@EACH_COUNT
def test_after_any_undoing_a_game_is_as_if_replayed(players):
    chance, game, reasons = Random(players), Game(players=players, max_plies=24), set()
    for _ in range(1500):
        if game.outcome() or (game.moves and chance.random() < 0.45):
            reasons.add(game.outcome() and game.outcome().reason)
            assert game.moves[-1] == game.undo()
        else:
            game.play(chance.choice(game.position.legal_moves()))
        fresh = Game(game.moves, players=players, max_plies=24)
        assert (game.position, game.outcome(), game._seen) == (fresh.position, fresh.outcome(), fresh._seen)
    assert "diam" in reasons


def test_a_game_from_a_position():
    game = Game("a1b c1d b1a d1c " * 2, start=Game("O@a M@c").position)
    assert game.outcome() == (None, "repetition")
    assert eval(repr(game)).position == game.position
    with pytest.raises(IllegalMoveError, match="at ply 10"):
        game.play("a1b")
    while game.moves:
        game.undo()
    with pytest.raises(IndexError, match="no move to undo"):
        game.undo()
    assert game.position.ply == 2

    assert Game("R@a", start="O/-/M/-/-/-/-/- 4 2", max_plies=3).outcome() == (None, "move_limit")
    assert Game(start="OO/M/-/-/MO/-/-/- 2 5").outcome() == (0, "diam")
    with pytest.raises(NotationError, match="has 4 players, not 3"):
        Game(start="O/-/M/-/-/-/-/- 4 2", players=3)


@EACH_COUNT
def test_a_key_drops_the_ply_but_not_whose_turn_it_is(players):
    def at(ply):
        return Position.parse(f"O/-/M/-/-/-/-/- {players} {ply}")

    assert at(4) != at(8) and len({at(4).key(), at(8).key()}) == 1
    for key in (Position.key, Position.symmetric_key):
        assert len({key(at(ply)) for ply in range(4, 12)}) == (2 if players == 2 else 4)


def test_a_symmetric_key_joins_the_turned_boards_and_no_others():
    found = {position.key(): position for position in positions(2) if position.ply == 3}.values()
    for position in found:
        for other in found:
            same = other.board in symmetries(position.board)
            assert (position.symmetric_key() == other.symmetric_key()) == same
        turned = [Position(board, 2, 5) for board in symmetries(position.board)]
        assert {each.symmetric_key() for each in turned} == {position.symmetric_key()}
        assert len({each.key() for each in turned}) >= 8


def test_numpy_integers_count_as_integers():
    five, four = np.int64(5), np.int32(4)
    turn = make_turn(seed=five, players=four, time_ms=five)
    assert turn.random.random() == Random(5).random()
    assert {type(turn.time_ms), type(Position(players=four).players)} == {int}

    def bot(turn):
        return turn.random.choice(turn.legal_moves)

    assert play_game(bot, bot, seed=five, players=four).moves == play_game(bot, bot, seed=5, players=4).moves


def test_in_a_notebook_run_says_what_to_do_there(monkeypatch):
    monkeypatch.delenv("DIAM_ENDPOINT", raising=False)
    monkeypatch.setattr(sys, "argv", ["/lib/ipykernel_launcher.py", "-f", "kernel.json"])
    with pytest.raises(SystemExit, match=r"(?s)play_game.*%%writefile") as raised:
        run(print)
    assert "ipykernel" not in str(raised.value)


def test_a_position_and_a_game_draw_themselves_in_a_notebook():
    game = Game("O@a M@a R@c")
    texts = [each.text for each in ElementTree.fromstring(game._repr_svg_()) if each.text]
    assert texts[:11] == [*"abcdefgh", *"OMR"]
    assert texts[-1].startswith("Ply 3: seat 1")
