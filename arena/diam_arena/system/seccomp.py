"""The sandbox's system call filters.

The calls that reach the user's keyrings fail, for bots and builds alike, as on a kernel that was built
without them. For a bot, so do the calls that make memory which cannot be counted from outside.

A bot's calls to leave its process group or its core succeed and do nothing, so that honest programs run as
usual. One signal to the group then suspends all of a bot, and no bot can take a core from another game.
"""

import platform
import struct
from typing import NamedTuple


class _Calls(NamedTuple):
    architecture: int
    """The processor's architecture, as the kernel's audit system numbers it."""
    keyring: tuple[int, ...]
    """The numbers of add_key, request_key and keyctl."""
    memory: tuple[int, ...]
    """The numbers of shmget, msgget and memfd_secret."""
    leaving: tuple[int, ...]
    """The numbers of setpgid, setsid and sched_setaffinity."""


_CALLS = {
    "x86_64": _Calls(0xC000003E, (248, 249, 250), (29, 68, 447), (109, 112, 203)),
    "aarch64": _Calls(0xC00000B7, (217, 218, 219), (194, 186, 447), (154, 157, 122)),
}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _ERRNO, _ENOSYS, _X32_CALLS = 0x7FFF0000, 0x00050000, 38, 0x40000000


def can_filter() -> bool:
    return platform.machine() in _CALLS


def program(*, building: bool) -> bytes | None:
    """The filter as classic BPF, or None on a processor whose calls are not listed here."""
    if not can_filter():
        return None
    calls = _CALLS[platform.machine()]
    refused = calls.keyring if building else calls.keyring + calls.memory
    ignored = () if building else calls.leaving
    # A step is (operation, steps skipped if true, steps skipped if false, operand).
    steps = [
        (_LOAD, 0, 0, 4),
        # The same calls have other numbers in a 32-bit program, so all of its calls fail.
        (_IF_EQUAL, 0, 2 + len(refused), calls.architecture),
        (_LOAD, 0, 0, 0),
        *((_IF_EQUAL, len(refused) - index, 0, call) for index, call in enumerate(refused)),
        (_IF_AT_LEAST, 0, 1, _X32_CALLS),
        (_RETURN, 0, 0, _ERRNO | _ENOSYS),
        *((_IF_EQUAL, len(ignored) - index, 0, call) for index, call in enumerate(ignored)),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _ERRNO),
    ]
    return b"".join(struct.pack("HBBI", *step) for step in steps)
