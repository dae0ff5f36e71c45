import os
import socket
import subprocess
import sys

import pytest

from diam_arena.results.store import Store
from tests.bots.misbehaving import raw
from tests.support import ARENA, games, league, sdk_bot, wait_until


@pytest.fixture
def start(tmp_path):
    started = []

    def start(command, env=None):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(list(map(str, command)), env=os.environ | (env or {}), **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def host(start, tmp_path, *flags):
    return start(
        [*ARENA, "league", "attach:me", "random", "--out", tmp_path / "out", "--openings", 1, *flags]
    )


def invitation(process):
    """The variables that the arena prints when it next waits."""
    env = {}
    for line in process.stderr:
        if line.startswith("  DIAM_"):
            env.update([line.strip().split("=")])
        if len(env) == 2:
            assert env["DIAM_ENDPOINT"].startswith("tcp://127.0.0.1:")
            return env
    pytest.fail("the arena never waited")


def test_changed_code_plays_anew_unless_the_old_games_are_kept(start, tmp_path):
    def reasons(on_turn):
        arena = host(start, tmp_path, "--move-time", "none", "--max-plies", 12)
        start([sys.executable, sdk_bot(tmp_path / "me.py", on_turn)], invitation(arena))
        arena.communicate()
        return {game["reason"] for game in games(tmp_path / "out")}

    assert reasons("return RESIGN") == {"resign"}
    assert "resign" not in reasons("pass")
    kept = host(start, tmp_path, "--move-time", "none", "--max-plies", 12, "--keep-attached")
    assert "2 are already stored" in kept.communicate()[1]
    with Store.open(tmp_path / "out") as store:
        assert store.value("SELECT count(*) FROM games") == 4


def test_a_wrong_token_takes_no_seat_and_disturbs_no_game(start, tmp_path):
    arena = host(start, tmp_path, "--move-time", "none")
    env = invitation(arena)
    stranger = [sys.executable, sdk_bot(tmp_path / "stranger.py", "return 'junk'")]
    assert "wrong token" in start(stranger, env | {"DIAM_TOKEN": "guess"}).communicate()[1]
    pause = """
        assert turn.time_ms == 2**31 - 1
        print("thinking")
        while not os.path.exists(sys.argv[1]):
            time.sleep(0.01)
    """
    bot = start([sys.executable, sdk_bot(tmp_path / "me.py", pause), tmp_path / "go"], env)
    assert bot.stdout.readline() == "thinking\n"
    assert "wrong token" in start(stranger, env | {"DIAM_TOKEN": "guess"}).communicate()[1]
    (tmp_path / "go").touch()
    assert "neither sandboxed nor suspended: me" in arena.communicate()[0]
    assert (arena.returncode, bot.wait()) == (0, 0)
    for game in games(tmp_path / "out"):
        assert game["faults"] == [] and game["isolation"][game["seats"].index("me")] == "attached"


@pytest.mark.parametrize(("when", "reasons"), [("end", []), ("turn", ["crash"])])
def test_it_can_be_restarted_and_loses_only_a_game_that_it_left(start, tmp_path, when, reasons):
    arena = host(start, tmp_path, "--move-time", "none")
    env = invitation(arena)
    assert start([sys.executable, raw("os._exit(3)", when)(tmp_path / "first")], env).wait() == 3
    assert invitation(arena) == env
    start([sys.executable, sdk_bot(tmp_path / "second.py")], env)
    assert arena.wait() == 0
    assert [[fault["reason"] for fault in game["faults"]] for game in games(tmp_path / "out")] == [
        reasons,
        [],
    ]


def test_its_late_reply_lands_in_no_other_game(start, tmp_path):
    arena = host(start, tmp_path, "--move-time", "1s")
    start(
        [sys.executable, sdk_bot(tmp_path / "me.py", "if turn.seat == 0: time.sleep(2)")], invitation(arena)
    )
    assert arena.wait() == 0
    assert [[fault["reason"] for fault in game["faults"]] for game in games(tmp_path / "out")] == [
        ["timeout"],
        [],
    ]


def test_each_seat_of_its_side_has_a_process(start, tmp_path):
    arena = host(start, tmp_path, "--players", 4, "--move-time", "none")
    bots = [
        start([sys.executable, sdk_bot(tmp_path / f"me{seat}.py")], invitation(arena)) for seat in range(2)
    ]
    wait_until(lambda: all(process.poll() == 0 for process in (arena, *bots)))
    assert [game["faults"] for game in games(tmp_path / "out")] == [[], []]


def test_a_bad_or_busy_port_is_named(tmp_path):
    assert "attach:NAME:PORT" in league(tmp_path, "attach:me:80", "random", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in league(tmp_path, f"attach:me:{port}", "random", status=2).stderr
