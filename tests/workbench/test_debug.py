import json
import os
import re
import select
import signal
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from diam_arena.bots.finding import find_source
from diam_arena.errors import InputError
from diam_arena.game import cures
from diam_arena.game.records import GameSpec
from diam_arena.game.referee import play_game
from diam_arena.report.replay import load_replay
from diam_arena.settings import Limits
from diam_arena.workbench.question import from_game, from_position
from diam_protocol import Game, make_turn
from tests.support import ARENA, arena, games, league, sdk_bot, wait_until, write

# It dies at its second turn, with words that depend on its seed, its memory and its time.
FORGETFUL = """
turn.memory.setdefault("draws", []).append(turn.random.random())
if len(turn.memory["draws"]) == 2:
    sys.exit(f"state {turn.seat} {turn.memory} {turn.time_ms}")
"""


@pytest.fixture(scope="module")
def lost(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a league")
    bot = sdk_bot(folder / "mine.py", FORGETFUL)
    printed = league(folder / "out", bot, "random", "--players", "4", "--jobs", "1").stdout
    return bot, folder / "out", next(game for game in games(folder / "out") if game["faults"]), printed


def test_a_forfeits_own_command_repeats_it_with_the_same_state(lost):
    _, out, _, printed = lost
    command = re.search(r"diam-arena debug .*", printed)[0]
    game = next(game for game in games(out) if game["id"] in command)
    done = subprocess.run(
        command.replace("diam-arena", " ".join(ARENA), 1), shell=True, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.strip() == game["faults"][0]["detail"].splitlines()[-1].strip()
    assert f"failed at ply {len(game['moves'])}: it exited with status 1" in done.stdout
    assert "differently" not in done.stdout
    assert all(line in done.stdout for line in game["faults"][0]["detail"].splitlines())


def test_a_forfeit_comes_with_its_cure(tmp_path):
    bot = write(tmp_path / "idle.py", "from diam_protocol import run\n")
    text = arena("debug", bot, "--moves", "O@a", status=1).stdout
    assert "idle: ended without saying hello" in text and f"Likely cure: {cures.CALL_RUN}" in text


def test_a_games_file_and_a_changed_bot(lost, tmp_path):
    _, _, game, _ = lost
    file = write(tmp_path / "game.json", json.dumps(game))
    earlier = game["moves"][-4]
    bot = sdk_bot(tmp_path / "mine.py", f"return next(m for m in turn.legal_moves if m != {earlier!r})")
    text = arena("debug", bot, "--game", file).stdout
    assert f"now, {earlier} in the game" in text
    assert Game(game["moves"], players=4).position.draw() in text
    assert "In the game it forfeited here (crash)" in text


@pytest.mark.parametrize("portable", ["", "1"])
def test_moves_set_up_the_turn_that_make_turn_makes(tmp_path, portable):
    bot = sdk_bot(tmp_path / "mine.py", "print('I think', turn.time_ms); turn.info = 'a\\x1bnote'")
    done = arena("debug", bot, "--moves", "o@a, m@B", "--seed", "7", env={"DIAM_ARENA_PORTABLE": portable})
    turn = eval(re.search(r"make_turn\(.*", done.stdout)[0], {"make_turn": make_turn})
    assert turn.history == ["O@a", "M@b"]
    order = (
        "Position: O/M/-",
        "I think 1000",
        f"plays {turn.random.choice(turn.legal_moves)} in",
        "a\\x1bnote",
    )
    places = [done.stdout.index(part) for part in order]
    assert places == sorted(places)


def test_no_clock_runs_and_the_solver_judges_the_move(tmp_path):
    pytest.importorskip("numba")
    bot = sdk_bot(tmp_path / "mine.py", "time.sleep(0.05); return 'B@h'")
    text = arena("debug", bot, "--moves", "O@a M@e O@a", "--move-time", "1ms").stdout
    assert "past the limit of 1 ms" in text
    assert re.search(r"B@h loses in 2; \S+ holds", text)
    assert "The loss: B@h O@e" in text


def test_a_stdio_bot_keeps_its_channel(tmp_path):
    write(tmp_path / "bot.toml", 'run = ["{python}", "main.py"]\ntransport = "stdio"')
    write(
        tmp_path / "main.py",
        """
        import json, os, sys
        print(json.dumps(dict(type="hello", protocol=1, token=os.environ["DIAM_TOKEN"])), flush=True)
        for m in map(json.loads, sys.stdin):
            print("got", m["type"], file=sys.stderr)
            if m["type"] == "quit":
                break
            print(json.dumps(dict(type="resign" if m["type"] == "turn" else "ok", id=m["id"])), flush=True)
        """,
    )
    done = arena("debug", tmp_path, "--moves", "O@a")
    assert "resigns in" in done.stdout
    assert "got start\ngot turn\ngot quit\n" in done.stderr


def test_a_seat_that_did_not_start_is_started_again(tmp_path):
    bot = sdk_bot(tmp_path / "mine.py", setup="sys.exit('no engine')")
    league(tmp_path / "out", bot, "random", "--book", "none", "--jobs", "1")
    game = next(game for game in games(tmp_path / "out") if game["seats"][1] == "mine")
    words = ("debug", bot, "--game", tmp_path / "out", "--id", game["id"][:6], "--ply", "0")
    done = arena(*words, status=1)
    assert "mine in seat 1" in done.stdout
    assert "no engine" in done.stderr
    sdk_bot(bot)
    assert "started this time" in arena(*words).stdout


class Listener:
    def __init__(self):
        self.heard = []

    def start(self, message):
        self.heard.append(json.dumps(message))

    def move(self, message, limit):
        self.start(message)
        return message["legal_moves"][message["ply"] * 7 % len(message["legal_moves"])], None, 0.25

    def end(self, message):
        pass


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_bot_hears_exactly_what_the_referee_told_it(tmp_path, players):
    limits = Limits(move_ms=None, clock_ms=10_000, increment_ms=100)
    listeners = [Listener() for _ in range(players)]
    spec = GameSpec("ab", ("greedy",) * players, ("O@a",), 0, (5, 6, 7, 8)[:players], (limits,) * players, 30)
    record = play_game(spec, listeners)
    file = write(tmp_path / "game.json", record.to_json())
    assert len(record.moves) > 8
    for ply in range(1, len(record.moves)):
        question = from_game(find_source("greedy"), load_replay(file, None), ply, limits)
        told = [json.dumps(question.start()), *map(json.dumps, question.turns())]
        assert told == listeners[question.seat].heard[: len(told)]
        assert json.loads(told[-1])["ply"] == ply
    for ply in (-1, len(record.moves)):
        with pytest.raises(InputError, match=f"plies 0 to {len(record.moves) - 1}"):
            from_game(find_source("greedy"), load_replay(file, None), ply, None)


def test_a_pass_is_not_asked_for(tmp_path):
    opening = ("O@b M@a " * 4 + "R@c B@d " * 4).split()
    spec = GameSpec("ab", ("greedy", "other"), tuple(opening), 0, (5, 6), (Limits(),) * 2, 20)
    record = play_game(spec, [Listener(), Listener()])
    assert record.moves[16] == "pass"
    file = write(tmp_path / "game.json", record.to_json())
    with pytest.raises(InputError, match="stuck"):
        from_game(find_source("greedy"), load_replay(file, None), 16, None)
    assert [
        turn["ply"] for turn in from_game(find_source("greedy"), load_replay(file, None), 18, None).turns()
    ] == [18]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "either --game"),
        (("--moves", "O@a O@b"), "places only M and B"),
        (("--moves", "O@a M@e O@a M@b O@e"), "the game is over"),
        (("--moves", "O@a", "--ply", "1"), "go with --game"),
        (("--moves", "O@a", "--seed", str(2**31)), "at most"),
        (("--game", "missing.json"), "Cannot read"),
        (("--game", "missing.json", "--players", "3"), "goes with --moves"),
    ],
)
def test_bad_input(arguments, words):
    assert words in arena("debug", "greedy", *arguments, status=2).stderr


@contextmanager
def in_a_terminal(*arguments):
    """Yields the process, the terminal's two ends, and a function that reads on until it sees a text."""
    keyboard, device = os.openpty()
    process = subprocess.Popen(
        [*ARENA, *map(str, arguments)],
        **dict.fromkeys(("stdin", "stdout", "stderr"), device),
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)],
    )
    screen = bytearray()

    def expect(text):
        while text.encode() not in screen:
            assert select.select([keyboard], [], [], 120)[0], screen
            screen.extend(os.read(keyboard, 4096))
        del screen[: screen.index(text.encode()) + len(text)]

    try:
        yield process, keyboard, device, expect
    finally:
        process.terminate()
        process.wait()
        os.close(keyboard)
        os.close(device)


def test_breakpoint_works_in_a_terminal(tmp_path):
    bot = sdk_bot(tmp_path / "mine.py", "move = ['O@c']\nbreakpoint()\nreturn move[0]")
    with in_a_terminal("debug", bot, "--moves", "O@a M@b") as (process, keyboard, _, expect):
        expect("(Pdb)")
        os.write(keyboard, b"p turn.history\n")
        expect("['O@a', 'M@b']")
        os.write(keyboard, b"move[0] = 'R@h'\nc\n")
        expect("mine plays R@h")
        assert process.wait() == 0


def test_ctrl_c_at_the_debuggers_prompt_leaves_the_terminal_as_it_was(tmp_path):
    termios = pytest.importorskip("termios")
    bot = sdk_bot(tmp_path / "mine.py", "breakpoint()", "import tty; tty.setcbreak(0)")
    with in_a_terminal("debug", bot, "--moves", "") as (process, _, device, expect):
        expect("(Pdb)")
        assert not termios.tcgetattr(device)[3] & termios.ECHO
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert termios.tcgetattr(device)[3] & termios.ECHO


@pytest.mark.parametrize("portable", ["", "1"])
@pytest.mark.parametrize(
    ("command", "stop"),
    [
        (("debug", "--moves", ""), "SIGINT"),
        (("check", "--move-time", "none", "--sandbox", "off"), "SIGINT"),
        (("play", "--seat", "1", "--move-time", "none", "--sandbox", "off"), "SIGHUP"),
    ],
)
def test_an_interruption_leaves_no_process(tmp_path, monkeypatch, command, stop, portable):
    monkeypatch.setenv("DIAM_ARENA_PORTABLE", portable)
    on_turn = f"""
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"], start_new_session=True)
        print("deep in thought")
        open({str(tmp_path / "asked")!r}, "w").close()
        time.sleep(100)
    """
    bot = sdk_bot(tmp_path / "mine.py", on_turn)
    with in_a_terminal(command[0], bot, *command[1:]) as (process, _, _, expect):
        wait_until((tmp_path / "asked").exists)
        if command[0] == "debug":
            expect("deep in thought")
        started = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(getattr(signal, stop))
        if command[0] == "debug":
            expect("in choose")
        assert process.wait() == 130
    assert len(started) >= 2
    wait_until(lambda: not any(map(is_alive, started)), 20)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_position_is_asked_with_no_history_and_ends_in_a_test_for_it(tmp_path):
    bot = sdk_bot(tmp_path / "mine.py", "print('sees', turn.position, turn.seat, turn.history)")
    printed = arena("debug", bot, "--position=-/-/M/-/-/-/-/O 4 2", "--moves", "r@a", "--seed", 3).stdout
    assert "sees R/-/M/-/-/-/-/O 4 3 3 []" in printed
    turn = eval(printed.rpartition("turn = ")[2], {"make_turn": make_turn})
    assert f"mine plays {turn.random.choice(turn.legal_moves)} in" in printed


@pytest.mark.parametrize(
    ("text", "moves", "players", "words"),
    [
        ("O/M", "", None, "is not a position"),
        ("O/-/M/-/-/-/-/- 4 2", "", 2, "has 4 players, not 2"),
        ("O/-/M/-/-/-/-/- 4 2", "O@a", None, "places only R"),
        ("OO/M/-/-/M/-/-/- 2 4", "O@e", None, "over in .*diam"),
        ("O/-/M/-/-/-/-/- 2 200", "", None, "Raise --max-plies"),
    ],
)
def test_a_position_with_no_turn_is_refused(text, moves, players, words):
    with pytest.raises(InputError, match=words):
        from_position(text, moves, players, 200, 0, Limits())


def test_a_game_that_kept_the_bot_to_the_sdk_is_asked_so_again(tmp_path):
    bot = sdk_bot(tmp_path / "mine.py", "import importlib.util as u; print('has', u.find_spec('rich'))")
    league(tmp_path / "out", bot, "random", "--packages", "sdk", "--jobs", 1)
    done = arena("debug", bot, "--game", tmp_path / "out", "--id", games(tmp_path / "out")[0]["id"])
    assert "has None" in done.stdout and "have changed" not in done.stdout
