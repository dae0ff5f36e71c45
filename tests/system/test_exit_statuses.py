"""What an exit status says about how a program ended."""

import signal
import sys

import pytest

from diam_arena.system.processes import ended_itself, used_a_bad_address

if sys.platform == "win32":
    ABORTS, BAD_ADDRESSES, OTHERS = [0xC0000409], [0xC0000005], [0xC00000FD]
else:
    ABORTS = [-signal.SIGABRT, 128 + signal.SIGABRT]
    BAD_ADDRESSES = [-signal.SIGSEGV, 128 + signal.SIGSEGV, -signal.SIGBUS]
    OTHERS = [-signal.SIGKILL, 128 + signal.SIGFPE]


@pytest.mark.parametrize("status", [1, 101, 255, *ABORTS, *BAD_ADDRESSES, *OTHERS])
def test_an_end_is_known_by_its_number(status):
    assert used_a_bad_address(status) == (status in BAD_ADDRESSES)
    assert ended_itself(status) == (status not in (*BAD_ADDRESSES, *OTHERS))
