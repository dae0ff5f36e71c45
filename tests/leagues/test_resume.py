import signal
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.benchmarks.soak import soak
from tests.support import (
    ARENA,
    all_gone,
    games,
    league,
    need,
    need_sandbox,
    sdk_bot,
    stored,
    table,
    wait_until,
    write,
)


def rows(out):
    with sqlite3.connect(out / "league.sqlite") as connection:
        return connection.execute("SELECT record FROM games ORDER BY number").fetchall()


def test_killed_at_seeded_moments_a_league_ends_as_one_run_straight_through(tmp_path):
    assert soak(tmp_path, kills=5, seed=1) >= 120


def test_only_what_is_missing_is_played(tmp_path):
    out, bot = tmp_path / "out", sdk_bot(tmp_path / "mine/bot.py")
    league(out, bot.parent, "random")
    first = rows(out)
    for clutter in ("__pycache__/bot.pyc", ".bot.py.swp", "bot.py~", ".DS_Store", ".git/HEAD", ".vscode/x"):
        write(bot.parent / clutter, "x")
    assert "2 are already stored" in league(out, "random", bot.parent).stderr
    assert rows(out) == first

    league(out, bot.parent, "random", "greedy")
    assert (rows(out)[:2], len(rows(out)), len(games(out))) == (first, 6, 6)
    league(out, bot.parent, "random", "greedy", "--openings", 2)
    assert (len(rows(out)), len(games(out))) == (12, 12)

    sdk_bot(bot, "print('changed')")
    assert "The files of mine have changed" in league(out, bot.parent, "random", "greedy").stderr
    assert (rows(out)[:2], len(rows(out)), len(games(out))) == (first, 16, 6)

    done = league(out, bot.parent, "random", "--move-time", "50s")
    assert "Settings have changed since the last run (move_time)" in done.stderr
    assert "not in its tables: greedy." in done.stderr
    assert (len(rows(out)), [row["games"] for row in table(out / "standings.csv")]) == (18, ["2", "2"])


STUBBORN = """
signal.signal(signal.SIGTERM, signal.SIG_IGN)
subprocess.run(["sh", "-c", "setsid sleep 101 &"])
"""
MODES = {"sandbox": ("on", ""), "plain": ("off", ""), "portable": ("off", "1")}


@pytest.fixture
def stuck(tmp_path, monkeypatch):
    """Starts a league that stores one game and then waits on a bot that has left an orphan."""
    processes = []

    def start(mode="plain"):
        sandbox, portable = MODES[mode]
        if sandbox == "on":
            need_sandbox()
        monkeypatch.setenv("DIAM_ARENA_PORTABLE", portable)
        monkeypatch.setenv("TMPDIR", temporary)
        hang = "if turn.seat == 1: subprocess.Popen(['sleep', '102']).wait()\ntime.sleep(0.3); return RESIGN"
        command = [
            *ARENA,
            "league",
            sdk_bot(tmp_path / "stuck.py", hang, STUBBORN),
            "random",
            "--book",
            "none",
        ]
        command += ["--out", tmp_path / "out", "--move-time", "100s", "--jobs", "1", "--sandbox", sandbox]
        process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        processes.append(process)
        wait_until(lambda: stored(tmp_path / "out") == 1 and sleeping(process, "102"))
        assert sleeping(process, "101") or portable
        return process, family(process), Path(temporary)

    def family(process):
        # On the portable path an orphan leaves the tree, and is known by the folder that it was given.
        strays = [
            p
            for p in psutil.process_iter(["environ"])
            if temporary in (p.info["environ"] or {}).get("HOME", "")
        ]
        return process.children(recursive=True) + strays

    def sleeping(process, seconds):
        try:
            return any(each.cmdline() == ["sleep", seconds] for each in family(process))
        except psutil.Error:
            return False

    with tempfile.TemporaryDirectory() as temporary:
        yield start
        for process in processes:
            if process.poll() is None:
                process.terminate()
            process.communicate()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill-9"])
def test_nothing_outlives_the_league_and_the_interrupted_game_is_not_scored(stuck, tmp_path, mode, how):
    process, family, temporary = stuck(mode)
    process.send_signal(how)
    output, errors = process.communicate()
    wait_until(lambda: all_gone(family) and not list(temporary.iterdir()))
    assert stored(tmp_path / "out") == 1 and "Traceback" not in errors
    if how == signal.SIGINT:
        assert (process.returncode, len(games(tmp_path / "out"))) == (130, 1)
        assert "these tables hold 1 of 10 games" in output and "Run the same command again" in errors


def test_a_lost_worker_costs_no_result_and_leaves_no_bot(stuck, tmp_path):
    process, family, _ = stuck()
    (worker,) = process.children()
    worker.kill()
    assert "played again" in next(line for line in process.stderr if "worker" in line)
    wait_until(lambda: all_gone(family))
    assert stored(tmp_path / "out") == 1 and process.poll() is None


def test_a_normal_end_leaves_nothing(tmp_path):
    bot = sdk_bot(
        tmp_path / "leaves.py",
        "turn.info = child.pid",
        "child = subprocess.Popen(['sleep', '100'], start_new_session=True, env={})",
    )
    with tempfile.TemporaryDirectory() as temporary:
        league(tmp_path / "out", bot, "random", "--sandbox", "off", env={"TMPDIR": temporary})
        assert not list(Path(temporary).iterdir())
    pids = {int(info) for game in games(tmp_path / "out") for info in game["infos"] if info}
    assert pids and not any(map(psutil.pid_exists, pids))


def test_a_second_league_on_the_folder_is_refused(stuck, tmp_path):
    stuck()
    assert "Another league is using" in league(tmp_path / "out", "random", "greedy", status=2).stderr


def test_a_full_disk_stops_the_league_and_loses_nothing(tmp_path):
    need_sandbox()
    need("cp")
    disk, kept = tmp_path / "disk", tmp_path / "kept"
    disk.mkdir()
    arguments = [
        "random",
        "greedy",
        "--openings",
        "150",
        "--jobs",
        "1",
        "--sandbox",
        "off",
        "--move-time",
        "60s",
    ]
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", "250000", "--tmpfs", disk]
    script = ["sh", "-c", 'd=$1 k=$2; shift 2; "$@"; s=$?; cp -r "$d" "$k"; exit $s', "sh", disk, kept]
    done = subprocess.run(
        [*small_disk, *script, *ARENA, "league", *arguments, "--out", disk], capture_output=True, text=True
    )
    assert done.returncode == 1 and "Free some space" in done.stderr and "Traceback" not in done.stderr
    saved = rows(kept)
    league(kept, *arguments, "--start-time", "10s")
    assert saved and rows(kept)[: len(saved)] == saved and len(rows(kept)) == 300
