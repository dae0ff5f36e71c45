"""Real shortages, each made for one child process: its own limits, or a disk that only it sees."""

import errno
import os
import subprocess
import sys

import pytest

from diam_arena.system import capacity
from diam_arena.system.shortages import shortage
from tests.support import need, need_sandbox


def said(code, *wrapper):
    imports = "import os, resource, pathlib; from diam_arena.system.shortages import shortage"
    command = [*wrapper, sys.executable, "-c", f"{imports}\n{code}"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_a_healthy_machine_lacks_nothing_and_the_trial_leaves_nothing(tmp_path):
    before = os.listdir("/proc/self/fd")
    assert shortage(writes=[tmp_path / "not yet made"], runs=[tmp_path]) is None
    assert shortage(FileNotFoundError(errno.ENOENT, "gone")) is None
    assert (len(os.listdir("/proc/self/fd")), os.listdir(tmp_path)) == (len(before), [])


@pytest.mark.parametrize(("kind", "cure"), [("NOFILE", "ulimit -n 4096"), ("NPROC", "ulimit -u 4096")])
def test_a_low_limit_is_named_with_its_cure(kind, cure):
    # Root has no limit on processes.
    code = f"os.geteuid() or os.setuid(54321)\nresource.setrlimit(resource.RLIMIT_{kind}, (20, 20))"
    text = said(f"{code}\nprint(shortage())")
    assert "limit of 20 " in text and cure in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("size=64k", "is full. Free some space there, or set DIAM_ARENA_CACHE"),
        ("nr_inodes=4", "has no free inodes"),
        ("noexec", "mounted with noexec. Set DIAM_ARENA_CACHE"),
        ("ro", "Nothing can be written"),
    ],
)
def test_a_bad_disk_is_named_with_its_cure(tmp_path, monkeypatch, options, words):
    need_sandbox()
    need("unshare", "mount")
    monkeypatch.setenv("DIAM_ARENA_CACHE", str(tmp_path))
    mount = f'mount -t tmpfs -o {options} none "$0" && exec "$@"'
    code = f"folder = [pathlib.Path({str(tmp_path)!r})]; print(shortage(writes=folder, runs=folder))"
    assert words in said(code, "unshare", "-Urm", "sh", "-c", mount, str(tmp_path))


def test_a_containers_limits_are_the_machines(tmp_path, monkeypatch):
    files = {"memory.max": 768 << 20, "pids.max": 50, "memory.stat": f"anon {700 << 20}\nfile 9\nshmem 0"}
    for name, text in files.items():
        (tmp_path / name).write_text(str(text))
    monkeypatch.setattr(capacity, "control_groups", lambda _: (tmp_path,))
    assert (capacity.total_memory(), capacity.free_memory()) == (768 << 20, 68 << 20)
    assert "--pids-limit" in shortage(BlockingIOError(errno.EAGAIN, "no process"))
