import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from diam_arena.site.traffic import InTurns


def test_no_two_quick_requests_run_side_by_side():
    inside, most = [], []

    def application(environ, _):
        inside.append(environ)
        # As SQLite does, it lets the other threads run.
        threading.Event().wait(0.001)
        most.append(len(inside))
        inside.remove(environ)
        return [environ["number"]]

    served = InTurns(application, longest_turn=60)
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda number: served({"number": number}, None), range(40)))
    assert answers == [[number] for number in range(40)] and set(most) == {1}


def test_a_slow_request_holds_no_other_up():
    together = threading.Barrier(3, timeout=60)
    served = InTurns(lambda *_: together.wait(), longest_turn=0.01)
    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(lambda _: served({}, None), range(3))) == {0, 1, 2}


def test_a_request_that_fails_gives_its_turn_back():
    served = InTurns(lambda environ, _: 1 / environ["number"], longest_turn=3600)
    with pytest.raises(ZeroDivisionError):
        served({"number": 0}, None)
    assert served({"number": 1}, None) == 1
