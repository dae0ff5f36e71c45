import errno
import json
import os
import platform
import struct
import subprocess
import sys

import pytest

from diam_arena.system import old_bubblewrap, seccomp
from diam_arena.system.python import python_paths
from diam_arena.system.sandbox import choose_sandbox
from tests.support import need_sandbox

# From the kernel's tables: the audit number; add_key, request_key and keyctl; read; setsid.
MACHINES = {
    "x86_64": (0xC000003E, (248, 249, 250), 0, 112),
    "aarch64": (0xC00000B7, (217, 218, 219), 63, 157),
}
ALLOWED, IGNORED, REFUSED = 0x7FFF0000, 0x50000, 0x50000 | 38
# The arguments are bad, so that an unfiltered call touches no keyring and still fails in another way.
CALL = """
import ctypes, json, sys
libc = ctypes.CDLL(None, use_errno=True)
print(json.dumps([(libc.syscall(int(call), -1, 0, 0, 0, 0), ctypes.get_errno())[1] for call in sys.argv[1:]]))
"""


def verdict(rules, architecture, call):
    """What the kernel would make of a filter, for processors that are not at hand."""
    steps, at, value = list(struct.iter_unpack("HBBI", rules)), 0, 0
    while (step := steps[at])[0] != 0x06:
        operation, if_true, if_false, operand = step
        if operation == 0x20:
            value = {0: call, 4: architecture}[operand]
        is_true = {0x20: True, 0x15: value == operand, 0x35: value >= operand}[operation]
        at += 1 + (if_true if is_true else if_false)
    return step[3]


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("building", [False, True])
@pytest.mark.parametrize("machine", MACHINES)
def test_each_processors_filter_refuses_the_keyring_calls(monkeypatch, machine, building, is_old):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    architecture, keyring, read, setsid = MACHINES[machine]
    rules = seccomp.program(building=building)
    rules = old_bubblewrap.without_user_namespaces(rules) if is_old else rules
    assert [verdict(rules, architecture, call) for call in keyring] == [REFUSED] * 3
    assert verdict(rules, 0x40000003, 288) == REFUSED, "keyctl in a 32-bit program"
    assert verdict(rules, architecture, 0x40000000 | keyring[2]) == REFUSED
    assert verdict(rules, architecture, read) == ALLOWED
    assert verdict(rules, architecture, setsid) == (ALLOWED if building else IGNORED)


@pytest.mark.parametrize("building", [False, True])
def test_the_keyring_calls_fail_in_the_sandbox_alone(tmp_path, building):
    need_sandbox()
    command = [sys.executable, "-ISc", CALL, *map(str, MACHINES[platform.machine()][1])]
    assert errno.ENOSYS not in json.loads(subprocess.check_output(command))
    tree = choose_sandbox("on", [], print).launch(
        command,
        {"PATH": os.defpath},
        folder=tmp_path,
        visible=python_paths(),
        building=building,
        stdout=subprocess.PIPE,
    )
    assert json.loads(tree.root.communicate()[0]) == [errno.ENOSYS] * 3
