"""The path that macOS takes, run on this system. tests/engine/players/test_verdicts.py tries its verdicts."""

import os
import select
import signal
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from diam_arena.system import pipes, posix
from diam_arena.system.process_tree import MARK
from diam_arena.system.processes import shell_command
from tests.support import ARENA, all_gone, games, sdk_bot, stored, wait_until

PORTABLE = os.environ | {"DIAM_ARENA_PORTABLE": "1"}
# Each child is known by one sign alone: its session, its parent, or its mark.
_FAMILY = """
import os, subprocess, sys, time
def sleeper(**options):
    print(subprocess.Popen(["/bin/sleep", "100"], **options).pid, flush=True)
for options in ({"env": {}, "process_group": 0}, {"start_new_session": True}):
    if not os.fork():
        sleeper(**options)
        os._exit(0)
    os.wait()
sleeper(env={}, start_new_session=True)
time.sleep(100)
"""


@pytest.fixture
def start():
    with ExitStack() as trees:

        def start(code):
            env = {MARK: f"test-{os.urandom(8).hex()}"}
            tree = posix.start([sys.executable, "-c", code], env, stdout=subprocess.PIPE)
            trees.enter_context(tree.root)
            trees.callback(tree.kill)
            return tree

        yield start


def test_a_tree_holds_its_strays_and_nobody_elses(start):
    tree, other = start(_FAMILY), start(_FAMILY)
    mine, others = (
        [psutil.Process(int(each.root.stdout.readline())) for _ in range(3)] + [psutil.Process(each.root.pid)]
        for each in (tree, other)
    )
    assert tree.usage().processes == 4
    tree.suspend()
    tree.suspend()
    wait_until(lambda: all(process.status() == psutil.STATUS_STOPPED for process in mine))
    tree.resume()
    wait_until(lambda: all(process.status() == psutil.STATUS_SLEEPING for process in mine))
    tree.kill()
    wait_until(lambda: all_gone(mine))
    wait_until(lambda: all(process.status() == psutil.STATUS_SLEEPING for process in others))


def test_an_unsampled_tree_is_killed_whole_and_leaves_no_watchdog(start):
    before = set(psutil.Process().children())
    tree = start(_FAMILY)
    family = [psutil.Process(int(tree.root.stdout.readline())) for _ in range(3)]
    tree.kill()
    wait_until(lambda: all_gone(family))
    assert set(psutil.Process().children()) <= before


def test_sampling_asks_nothing_of_processes_that_it_has_seen(start, monkeypatch):
    older = start("print(flush=True); import time; time.sleep(100)")
    tree = start("print(flush=True); import time; time.sleep(100)")
    newer = start("print(flush=True); import time; time.sleep(100)")
    asked, getsid = [], os.getsid
    monkeypatch.setattr(os, "getsid", lambda pid: asked.append(pid) or getsid(pid))
    tree.usage()
    assert newer.root.pid in asked and older.root.pid not in asked
    asked.clear()
    tree.usage()
    assert not {older.root.pid, tree.root.pid, newer.root.pid} & set(asked)


def test_memory_is_counted_where_shares_are_secret_as_on_macos(start, monkeypatch):
    tree = start("import os, time; os.fork(); data = b'x' * (40 << 20); os.write(1, b'\\n'); time.sleep(100)")
    assert tree.root.stdout.read(2) == b"\n\n"

    def refuse(process):
        raise psutil.AccessDenied(process.pid)

    monkeypatch.setattr(psutil.Process, "memory_full_info", refuse)
    assert 80 << 20 < tree.unshared_memory() < 130 << 20


def test_pipes_need_no_poll(monkeypatch):
    monkeypatch.setattr(pipes, "LINUX_FACILITIES", False)
    monkeypatch.delattr(select, "poll")
    reading, writing = pipes.pipe_from_bot()
    assert pipes.read(reading, 1) is None
    os.write(writing, b"said")
    os.close(writing)
    assert [pipes.read(reading, 60_000), pipes.read(reading, 60_000)] == [b"said", b""]
    os.close(reading)


def test_taken_stdin_is_read_by_nothing_else():
    code = "import sys; from diam_arena.system.pipes import *; mine = take_stdin()\n"
    code += "print(repr(sys.stdin.read()), mine.read())"
    assert subprocess.check_output([sys.executable, "-c", code], input=b"orders") == b"'' b'orders'\n"


@pytest.mark.parametrize("ending", ["SIGINT", "SIGHUP", "coordinator", "both"])
def test_no_bot_outlives_the_league(tmp_path, ending):
    note = tmp_path / "pids"
    hangs = f"""
        played.add(turn.seat)
        if len(played) == 2:
            child = subprocess.Popen(["sleep", "100"])
            with open({str(note)!r}, "w") as file:
                print(os.getppid(), os.getpid(), child.pid, file=file)
            time.sleep(100)
    """
    bot, out = sdk_bot(tmp_path / "hangs.py", hangs, "played = set()"), tmp_path / "out"
    limits = ["--openings", "1", "--jobs", "1", "--move-time", "100s", "--start-time", "60s"]
    with subprocess.Popen(
        [*ARENA, "league", bot, "random", "--out", out, *limits],
        env=PORTABLE | {"TMPDIR": str(tmp_path)},
        # A test run that was started in the background ignores these.
        preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)],
    ) as league:
        wait_until(lambda: note.exists() and note.read_text().endswith("\n"))
        wait_until(lambda: stored(out) == 1)
        worker = psutil.Process(int(note.read_text().split()[0]))
        family = [worker, *worker.children(recursive=True)]
        if ending == "both":
            worker.suspend()
        league.send_signal(getattr(signal, ending, signal.SIGKILL))
        if ending == "both":
            worker.kill()
    wait_until(lambda: all_gone(family), 30)
    if ending.startswith("SIG"):
        assert league.returncode == 130
        assert [game["faults"] for game in games(out)] == [[]]


def test_a_command_is_quoted_for_cmd_and_powershell(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = ["diam-arena", "C:\\Zoë\\bot.py", "R&D", "a (1)\\", "", "O@a M@b", "@b", "a;b"]
    assert shell_command(words) == 'diam-arena C:\\Zoë\\bot.py "R&D" "a (1)\\\\" "" "O@a M@b" "@b" "a;b"'
