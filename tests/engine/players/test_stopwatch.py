import pytest
from hypothesis import given
from hypothesis import strategies as st

from diam_arena.engine.players.stopwatch import Reading, Stopwatch


def after(*readings):
    """A watch that has had a reading every 10 ms."""
    watch = Stopwatch(0.1)
    for reading in readings:
        watch.elapsed += 0.01
        watch.read(watch.elapsed, reading)
    return watch


@pytest.mark.parametrize(("cpu", "stalled"), [(0.0, 0.496), (0.3, 0.2), (0.5, 0.0), (0.9, 0.0)])
def test_a_late_wake_up_is_a_stall_only_as_far_as_the_bots_cpu_does_not_explain_it(cpu, stalled):
    watch = Stopwatch(0.1)
    watch.elapsed = 0.5
    watch.read(0.5, Reading(cpu), stall=0.496)
    assert (watch.stalled, watch.charged) == pytest.approx((stalled, 0.5 - stalled))


def test_flickers_add_up_to_no_stall():
    watch = Stopwatch(1.0)
    for tick in range(1, 11):
        watch.read(tick * 0.05, Reading(0.0), stall=0.046, stall_began=(tick - 1) * 0.05)
    assert watch.stalled == 0


def test_a_wait_that_spans_several_readings_is_excused_whole():
    watch = after(
        Reading(0.004, [(0.004, 0.0)]), Reading(0.0), Reading(0.0), Reading(0.005, [(0.005, 0.031)])
    )
    assert (watch.waited, watch.charged) == pytest.approx((0.031, 0.009))


def test_threads_that_wait_for_each_other_win_back_no_sleep():
    sleeping, crowding = [Reading(0.0)] * 8, [Reading(0.01, [(0.0025, 0.0075)] * 4)] * 8
    assert after(*sleeping, *crowding).waited == pytest.approx(0)
    long_queue = [Reading(0.01, [(0.01, 0.01 * place)]) for place in range(8)]
    # When a wait began is known only to within one reading.
    assert after(*sleeping, *long_queue).waited < 0.0101


def test_threads_that_wait_at_once_are_excused_once():
    assert after(Reading(0.0), Reading(0.002, [(0.001, 0.009)] * 2)).charged == pytest.approx(
        0.002, abs=0.003
    )
    assert after(*[Reading(0.0)] * 5, Reading(0.0, [(0.0, 0.005)] * 50)).charged >= 0.04 - 1e-9


_seconds = st.floats(0, 0.05)


@given(st.lists(st.builds(Reading, st.floats(0, 0.01), st.lists(st.tuples(_seconds, _seconds), max_size=4))))
def test_whatever_its_threads_claim_a_bot_is_charged_its_cpu_time(readings):
    watch = after(*readings)
    watch.excuse_wait(10.0, since=0.0)
    assert watch.cpu - 1e-9 <= watch.charged <= watch.elapsed
