import math

import pytest

from diam_arena.game.clock import Clock
from diam_arena.settings import Limits

LARGEST = 2**31 - 1


@pytest.mark.parametrize(
    ("limits", "limit", "time_ms", "fields"),
    [
        (Limits(move_ms=100), 0.1, 100, {}),
        (Limits(move_ms=None), math.inf, LARGEST, {}),
        (Limits(move_ms=None, clock_ms=900), 0.9, 900, {"clock_ms": 900, "increment_ms": 0}),
        (Limits(move_ms=100, clock_ms=900, increment_ms=5), 0.1, 100, {"clock_ms": 900, "increment_ms": 5}),
    ],
)
def test_a_move_may_take_the_lesser_of_its_limit_and_the_clock(limits, limit, time_ms, fields):
    clock = Clock(limits)
    assert (clock.limit, clock.time_ms, clock.fields) == (limit, time_ms, fields)


def test_fractions_of_a_millisecond_add_up_and_a_bot_is_never_told_more_than_it_has():
    clock = Clock(Limits(move_ms=None, clock_ms=10))
    for _ in range(9):
        clock.charge(0.0005)
    assert (clock.limit, clock.time_ms) == (pytest.approx(0.0055), 5)


def test_increments_never_make_a_number_too_large_for_the_protocol():
    clock = Clock(Limits(move_ms=None, clock_ms=86_400_000, increment_ms=86_400_000))
    for _ in range(30):
        clock.charge(0.0)
    assert clock.time_ms == clock.fields["clock_ms"] == LARGEST
