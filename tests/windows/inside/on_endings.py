"""However a league ends, its bots end, and no game is scored for it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from diam_arena.system import pipes
from diam_arena.system.processes import launch
from tests.support import games, sdk_bot, wait_until
from tests.windows.inside.console import Console
from tests.windows.inside.helpers import GENEROUS, PROGRAM, are_gone, arena, processes_in

# The child has no mark, no console and no living parent, so only the job knows it.
_HANGS_ONCE = """
if turn.seat == 1 and not os.path.exists({note!r}):
    env = {{key: value for key, value in os.environ.items() if key != "DIAM_TOKEN"}}
    start = "import subprocess as s, sys; print(s.Popen(sys.argv[1:], stdout=s.DEVNULL, creationflags=8).pid)"
    child = [sys._base_executable, "-c", "import time; time.sleep(200)"]
    orphan = int(subprocess.check_output([sys._base_executable, "-c", start, *child], env=env))
    with open({note!r}, "w") as note:
        print(os.getpid(), os.getppid(), orphan, file=note)
    time.sleep(200)
"""


@pytest.fixture
def league(tmp_path):
    """Its first game is played, and in its second a bot hangs, once it has filled the file pids."""
    bot = sdk_bot(tmp_path / "hangs.py", _HANGS_ONCE.format(note=str(tmp_path / "pids")))
    return ["league", str(bot), "random", "--openings", "1", "--jobs", "1", "--out", "out", *GENEROUS]


@pytest.mark.parametrize("key", [signal.CTRL_C_EVENT, signal.CTRL_BREAK_EVENT], ids=["C", "Break"])
def test_an_interrupted_league_shows_what_it_has(league, key, laptop):
    with Console(PROGRAM, *league) as console:
        bots = processes_in(Path("pids"))
        console.press(key)
        screen = console.finish(130)
    assert are_gone(bots)
    assert "Points against" in screen and "Run the same command again" in screen
    assert [game["faults"] for game in games("out")] == [[]]
    assert list((laptop / "Temp").iterdir()) == []


def test_a_killed_worker_takes_its_bots_along_and_costs_no_game(league):
    with subprocess.Popen([PROGRAM, *league], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        bots = processes_in(Path("pids"))
        worker = bots[1].parent()
        worker.kill()
        assert b"played again" in process.communicate()[1] and process.returncode == 0
    assert are_gone(bots)
    assert [game["faults"] for game in games("out")] == [[], []]


def test_bots_end_when_coordinator_and_worker_are_killed_at_once_and_the_league_resumes(league, tmp_path):
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([PROGRAM, *league], stderr=subprocess.DEVNULL, env=env):
        bots = processes_in(Path("pids"))
        worker = bots[1].parent()
        coordinator = worker.parent().parent()
        assert "Another league is using" in arena(*league, status=2).stderr
        worker.suspend()
        coordinator.kill()
        worker.kill()
    wait_until(lambda: are_gone(bots), 60)
    assert "1 are already stored" in arena(*league).stderr
    assert [game["faults"] for game in games("out")] == [[], []]


def test_one_resume_undoes_any_number_of_suspensions_behind_a_launcher():
    echo = "import os\nwhile data := os.read(0, 9): os.write(1, data)"
    (stdin, to_bot), (from_bot, stdout) = pipes.pipe_to_bot(), pipes.pipe_from_bot()
    tree = launch([sys.executable, "-c", echo], os.environ, stdin=stdin, stdout=stdout)
    try:
        assert pipes.write(to_bot, b"a") and pipes.read(from_bot, 60_000) == b"a"
        assert tree.usage().processes >= 2
        tree.resume()
        tree.suspend()
        tree.suspend()
        assert pipes.write(to_bot, b"b") and pipes.read(from_bot, 300) is None
        tree.resume()
        assert pipes.read(from_bot, 60_000) == b"b"
    finally:
        tree.kill()
    assert tree.usage().processes == 0


def test_writing_to_a_bot_that_does_not_read_never_blocks():
    ends = pipes.pipe_to_bot()
    fitted = [pipes.write(ends[1], b"x" * 60_000) for _ in range(40)]
    assert fitted[0] and not fitted[-1]
    os.close(ends[0])
    assert pipes.write(ends[1], b"x")
    os.close(ends[1])
