"""Real bots beside busy loops."""

from dataclasses import replace

import pytest

from diam_arena.system import scheduling
from tests.engine.players.seating import GENEROUS, bot, one_core, play

HURRIED = replace(GENEROUS, move_ms=100)
THREADS = """
import hashlib, threading
def work():
    end = time.thread_time() + {}
    while time.thread_time() < end: hashlib.sha256(bytes(100_000))
def crowd():
    threads = [threading.Thread(target=work) for _ in range(8)]
    [each.start() for each in threads], [each.join() for each in threads]
"""
LATE = {
    "sleeps": bot("late", "time.sleep(0.4)"),
    "spins": bot("late", "compute(0.11)"),
    "lowers_its_priority": bot("late", "os.nice(19); time.sleep(0.03); compute(0.06)"),
    "idles": bot("late", "os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0)); compute(0.06)"),
    "crowds_itself": bot("late", "crowd()", THREADS.format(0.015)),
}


@pytest.fixture
def busy():
    with one_core(busy_loops=2):
        yield


@pytest.fixture
def waits_are_counted():
    if not scheduling.COUNTS_WAITS:
        pytest.skip("this kernel does not count waits for a core")


def test_waiting_for_a_core_is_not_charged(waits_are_counted, busy):
    record = play(bot("honest", "compute(0.05)"), limits=HURRIED, plies=6, sandboxed=True).record
    assert record.faults == []
    assert all(49 < time <= 100 for time in record.times_ms[::2])
    assert record.waited_ms[0] > 150


@pytest.mark.slow
@pytest.mark.parametrize("name", LATE)
def test_a_bot_that_is_late_by_its_own_doing_times_out(waits_are_counted, busy, name):
    assert play(LATE[name], limits=HURRIED).record.reason == "timeout"


@pytest.mark.slow
def test_a_crowd_of_sleeping_children_stops_no_league(busy):
    crowd = "[os.posix_spawn('/bin/sleep', ['sleep', '100'], {}) for _ in range(190)]"
    late = bot("late", "time.sleep(1)", crowd)
    assert play(late, limits=HURRIED, sandboxed=True).record.reason == "timeout"


@pytest.mark.slow
class TestWhereWaitsAreNotCounted:
    @pytest.fixture(autouse=True)
    def _(self, monkeypatch, busy):
        monkeypatch.setattr(scheduling, "COUNTS_WAITS", False)

    def test_a_doubtful_timeout_is_played_again(self):
        played = play(bot("honest", "compute(0.07)"), limits=HURRIED)
        assert (played.record.faults, played.stalls) == ([], 1)
        assert played.record.waited_ms[0] > 0

    @pytest.mark.parametrize("code", ["time.sleep(5)", "compute(0.13)"])
    def test_a_late_bot_still_times_out(self, code):
        assert play(bot("late", code), limits=HURRIED).record.reason == "timeout"
