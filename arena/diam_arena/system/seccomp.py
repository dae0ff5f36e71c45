"""A system call filter that keeps a sandboxed bot in its process group and on its core.

Those calls succeed and do nothing, so that honest programs run as usual. One signal to the group then
suspends all of a bot, and no bot can take a core from another game. The calls that make memory which
cannot be counted from outside fail, as on a kernel that was built without them.
"""

import platform
import struct

# The audit architecture, then the numbers of setpgid, setsid and sched_setaffinity.
_CALLS = {"x86_64": (0xC000003E, 109, 112, 203), "aarch64": (0xC00000B7, 154, 157, 122)}
# shmget, msgget and memfd_secret.
_REFUSED = {"x86_64": (29, 68, 447), "aarch64": (194, 186, 447)}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _ERRNO, _ENOSYS, _X32_CALLS = 0x7FFF0000, 0x00050000, 38, 0x40000000


def program() -> bytes | None:
    """The filter as classic BPF, or None on a processor whose calls are not listed here."""
    if platform.machine() not in _CALLS:
        return None
    architecture, *calls = _CALLS[platform.machine()]
    refused = _REFUSED[platform.machine()]
    # A step is (operation, steps skipped if true, steps skipped if false, operand).
    steps = [
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 0, 2 + len(refused), architecture),
        (_LOAD, 0, 0, 0),
        *((_IF_EQUAL, len(refused) - index, 0, call) for index, call in enumerate(refused)),
        (_IF_AT_LEAST, 0, 1, _X32_CALLS),
        (_RETURN, 0, 0, _ERRNO | _ENOSYS),
        *((_IF_EQUAL, len(calls) - index, 0, call) for index, call in enumerate(calls)),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _ERRNO),
    ]
    return b"".join(struct.pack("HBBI", *step) for step in steps)
