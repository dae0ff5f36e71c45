"""The one way to run a trusted program."""

import sys

import pytest

from diam_arena.system.children import Child, run

SLEEPS = [sys.executable, "-Ic", "import time; time.sleep(60)"]


def test_a_run_gives_its_input_and_keeps_both_outputs_and_the_status():
    code = "import sys; print(input()[::-1], end=''); print('oh', end='', file=sys.stderr); sys.exit(3)"
    assert run([sys.executable, "-Ic", code], 60, b"abc") == (3, b"cba", b"oh")


def test_a_run_that_outlasts_its_time_is_an_error():
    with pytest.raises(TimeoutError):
        run(SLEEPS, 0.05)


def test_a_child_stops_by_itself_when_its_input_ends():
    with Child([sys.executable, "-Iuc", "import sys; print(input()); sys.stdin.read()"], grace=60) as child:
        child.send(b"hello\n")
        assert child.stdout.readline().strip() == b"hello"
    assert child.returncode == 0


def test_a_child_that_outlasts_its_grace_is_killed_and_can_still_be_written_to():
    with Child(SLEEPS, detached=True) as child:
        assert not child.ends_within(0)
    assert child.returncode
    child.send(b"late")
