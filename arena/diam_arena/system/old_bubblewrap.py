"""The guards that bubblewrap 0.6 and 0.7 have no option for, by other means.

0.7 added `--size`, and 0.8 added `--disable-userns`.
"""

import os
import platform
import shutil
import struct
import sys

SCRATCH_MOUNTS = ("/sys/fs", "/sys/class")
"""Where the scratch folders wait for bubblewrap. Any Linux has these, and the sandbox shows neither."""

_MOUNT = 'for place in {places}; do "$0" -n -t tmpfs -o size={size} tmpfs $place || exit; done; exec "$@"'
# The audit architecture, then the numbers of unshare and clone.
_CALLS = {"x86_64": (0xC000003E, 272, 56), "aarch64": (0xC00000B7, 97, 220)}
_CLONE3, _X32_CALLS, _NEW_USER = 435, 0x40000000, 0x10000000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _EPERM, _ENOSYS = 0x7FFF0000, 0x00050001, 0x00050026


def with_sized_scratch(bwrap: str, size: int) -> list[str]:
    """The words that start `bwrap` where SCRATCH_MOUNTS are private and hold `size` bytes each.

    Each program gives way to the next, so none is left running.
    """
    if sys.platform == "win32":
        raise OSError("bubblewrap needs Linux")
    unshare, mount = (shutil.which(name, path=os.defpath) or name for name in ("unshare", "mount"))
    script = _MOUNT.format(places=" ".join(SCRATCH_MOUNTS), size=size)
    # Mounting takes the root of a namespace. The bot is the user again.
    user = ("--uid", str(os.getuid()), "--gid", str(os.getgid()))
    return [unshare, "--map-root-user", "--mount", "/bin/sh", "-c", script, mount, bwrap, *user]


def can_filter() -> bool:
    return platform.machine() in _CALLS


def without_user_namespaces(rules: bytes | None) -> bytes | None:
    """A system call filter that refuses to make a user namespace, and leaves the rest to `rules`."""
    if not can_filter():
        return rules
    architecture, unshare, clone = _CALLS[platform.machine()]
    # A step is (operation, steps skipped if true, steps skipped if false, operand).
    steps = [
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 0, 3, architecture),
        (_LOAD, 0, 0, 0),
        (_IF_AT_LEAST, 1, 0, _X32_CALLS),
        # A filter cannot read clone3's flags. Told that there is no such call, libraries use clone.
        (_IF_EQUAL, 0, 1, _CLONE3),
        (_RETURN, 0, 0, _ENOSYS),
        (_IF_EQUAL, 1, 0, unshare),
        (_IF_EQUAL, 0, 3, clone),
        (_LOAD, 0, 0, 16),
        (_IF_ANY_BIT, 0, 1, _NEW_USER),
        (_RETURN, 0, 0, _EPERM),
        *([] if rules else [(_RETURN, 0, 0, _ALLOW)]),
    ]
    return b"".join(struct.pack("HBBI", *step) for step in steps) + (rules or b"")
