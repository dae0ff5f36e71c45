"""Run these with `python -m pytest`. They need no arena."""

from bot import choose

from diam_protocol import make_turn, play_game


def test_takes_a_win_in_one():
    turn = make_turn(moves="O@a M@e O@a M@b")
    assert turn.position.play(choose(turn)).winner == turn.team


def test_beats_random_moves():
    def at_random(turn):
        return turn.random.choice(turn.legal_moves)

    games = [play_game(choose, at_random, seed=seed) for seed in range(40)]
    assert sum(game.outcome().winner == 0 for game in games) > 25
