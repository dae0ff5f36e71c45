import io
import re

import pytest

from diam_arena.bots.builds.builder import Builder
from diam_arena.bots.finding import find_source
from diam_arena.engine.players.conversation import Conversation
from diam_arena.game.player import Stall
from diam_arena.settings import Limits
from diam_arena.workbench.hosting import Host
from diam_arena.workbench.play import play_against
from diam_protocol import Game
from tests.support import arena, sdk_bot

GENEROUS = ("--move-time", "60s", "--start-time", "60s")


def play(bot, typed, *arguments, **options):
    return arena("play", bot, *GENEROUS, *arguments, input=typed, **options).stdout


def test_a_person_wins_after_typos_and_a_look_at_the_legal_moves(tmp_path):
    bot = sdk_bot(tmp_path / "mine.py", "return {1: 'M@e', 3: 'M@b'}[turn.position.ply]")
    text = play(bot, "O@z\n\x1b[2J\nM@a\n\no@A\nMOVES\nO@a\nO@e\n")
    assert '"O@z" is not a move' in text
    assert "this seat places only O and R" in text
    assert "\x1b" not in text
    assert "R@h a1b a1h" in text
    assert "Ply 1: mine plays M@e" in text
    assert Game("O@a M@e O@a M@b O@e").position.draw() in text
    assert "You win: you made a diam." in text


@pytest.mark.parametrize(("players", "seat", "ply"), [(2, 1, 1), (3, 2, 3), (4, 1, 2)])
def test_a_person_takes_any_seat(players, seat, ply):
    text = play("random", "resign\n", "--players", players, "--seat", seat, "--seed", "3")
    assert f"Ply {ply}: seat {seat} " in text
    assert len(re.findall(r"Ply \d: random.* plays", text)) == ply
    assert "You lose: you resigned." in text


def test_the_end_of_input_leaves_and_the_printed_seed_repeats_the_game():
    first = play("random", "O@a\nR@b\n", env={"PYTHONIOENCODING": "ascii", "DIAM_ARENA_PORTABLE": "1"})
    assert "You left the game." in first
    seed, moves = re.search(r'--seed (\d+): "(.*)"', first).groups()
    assert len(moves.split()) == 4
    assert moves in play("random", "O@a\nR@b\nquit\n", "--seed", seed)


def test_a_game_from_given_moves_can_be_drawn():
    text = play("greedy", "R@c\n", "--moves", "O@a M@b", "--max-plies", "4")
    assert "It is a draw" in text
    assert '"O@a M@b R@c ' in text


def test_a_pass_is_announced():
    text = play("random", "B@d\nquit\n", "--seat", "1", "--moves", "O@b M@a " * 4 + "R@c B@d " * 3 + "R@c")
    assert "Ply 16: no legal move for random: pass." in text
    assert "Ply 17: seat 1 " in text


def test_a_stall_costs_nobody_a_move(tmp_path, monkeypatch, capsys):
    ask, stalls = Conversation.ask, [Stall()]

    def stalling(self, request, limit):
        if request.get("ply") == 3 and stalls:
            raise stalls.pop()
        return ask(self, request, limit)

    monkeypatch.setattr(Conversation, "ask", stalling)
    monkeypatch.setattr("sys.stdin", io.StringIO("O@a\nO@a\nO@e\n"))
    bot = sdk_bot(tmp_path / "mine.py", "return {1: 'M@e', 3: 'M@b'}[turn.position.ply]")
    (tmp_path / "work").mkdir()
    host = Host(Builder(None, print).prepare(find_source(bot)), None, tmp_path / "work")
    play_against(host, Game(), 0, 1, Limits(move_ms=60_000, start_ms=60_000))
    text = capsys.readouterr().out
    assert "started again" in text
    assert '"O@a M@e O@a M@b O@e"' in text


def test_a_bots_fault_is_explained(tmp_path):
    text = play(sdk_bot(tmp_path / "mine.py", "1 / 0"), "O@a\n")
    assert "ZeroDivisionError" in text
    assert "You win: mine crashed." in text
    assert "no engine" in play(sdk_bot(tmp_path / "mine.py", setup="sys.exit('no engine')"), "", status=1)


def test_a_seat_that_the_game_lacks():
    assert "seats are 0 to 1" in arena("play", "greedy", "--seat", "2", status=2).stderr
