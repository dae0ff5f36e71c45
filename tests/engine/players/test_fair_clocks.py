import os
import signal
import subprocess
from dataclasses import replace

import psutil
import pytest

from diam_arena.engine.players.table import MOST_TRIES
from diam_arena.results.store import Store
from tests.engine.players.seating import GENEROUS, bot, play
from tests.support import ARENA, games, league, sdk_bot, wait_until

# The child counts its own CPU time into shared memory, so the bot can tell what it got between turns.
PONDERER = """
import mmap, struct
shared = mmap.mmap(-1, 8)
if not os.fork():
    os.setsid()
    end = time.time() + 100
    while time.time() < end:
        shared[:] = struct.pack("d", time.process_time())
    os._exit(0)
def used():
    return struct.unpack("d", shared[:])[0]
"""
REPORT = """
info = used() - last if turn["ply"] else 0
time.sleep(0.02)
last = used()
"""


@pytest.mark.parametrize("sandboxed", [True, False])
def test_a_bot_and_its_children_get_no_cpu_on_the_rivals_time(sandboxed):
    ponders, thinks = bot("ponders", REPORT, PONDERER), bot("thinks", "compute(0.15)")
    stolen = list(map(float, play(ponders, thinks, plies=5, sandboxed=sandboxed).record.infos[::2]))
    # Left running, the child would match the rival's 0.15 s of CPU in two of these gaps.
    assert len(stolen) == 3 and sum(stolen) < 0.1


def start_league_that_asks_to_be_stalled(tmp_path, times):
    """The bot makes a file as it is asked to move, and answers once the file is gone."""
    on_turn = f"""
        asked = {str(tmp_path / "asked")!r}
        if turn.ply == 0 and len(os.listdir({str(tmp_path / "stalls")!r})) < {times}:
            open(asked, "w").close()
            end = time.time() + 100
            while os.path.exists(asked) and time.time() < end:
                time.sleep(0.001)
    """
    (tmp_path / "stalls").mkdir()
    command = [
        *ARENA,
        "league",
        sdk_bot(tmp_path / "honest.py", on_turn),
        "random",
        "--out",
        tmp_path / "out",
    ]
    command += ["--book", "none", "--openings", "1", "--jobs", "1", "--sandbox", "off", "--move-time", "1s"]
    return psutil.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)


def stall(process, tmp_path, number):
    wait_until((tmp_path / "asked").exists)
    everything = [process, *process.children(recursive=True)]
    running = [each for each in everything if each.status() != psutil.STATUS_STOPPED]
    for each in running:
        os.kill(each.pid, signal.SIGSTOP)
    (tmp_path / "stalls" / str(number)).touch()
    (tmp_path / "asked").unlink()
    # The stall itself, which must outlast the limit.
    with pytest.raises(psutil.TimeoutExpired):
        process.wait(1.2)
    for each in running:
        os.kill(each.pid, signal.SIGCONT)


def test_a_stall_of_the_whole_league_replays_the_game(tmp_path):
    process = start_league_that_asks_to_be_stalled(tmp_path, 1)
    stall(process, tmp_path, 0)
    assert "was played again" in process.communicate()[1]
    assert [game["faults"] for game in games(tmp_path / "out")] == [[], []]


@pytest.mark.slow
def test_endless_stalls_stop_the_league_and_score_nothing(tmp_path):
    process = start_league_that_asks_to_be_stalled(tmp_path, MOST_TRIES)
    for number in range(MOST_TRIES):
        stall(process, tmp_path, number)
    assert f"stalled in {MOST_TRIES} tries" in process.communicate()[1]
    assert process.returncode == 1
    with Store.open(tmp_path / "out") as store:
        assert list(store.games()) == []


def test_a_game_clock_runs_out():
    slow = bot("slow", "info = turn['time_ms'], turn['clock_ms'], turn['increment_ms']; time.sleep(0.35)")
    record = play(slow, limits=replace(GENEROUS, clock_ms=600, increment_ms=50), plies=6).record
    assert (record.reason, record.winner, len(record.moves)) == ("timeout", 1, 2)
    assert record.infos[0] == "(600, 600, 50)"


def test_more_jobs_than_cores_gets_a_warning(tmp_path):
    core = {min(os.sched_getaffinity(0))}
    done = league(tmp_path, "random", "greedy", "--jobs", 2, preexec_fn=lambda: os.sched_setaffinity(0, core))
    assert "--jobs 2 is more than the 1 usable core" in done.stderr
