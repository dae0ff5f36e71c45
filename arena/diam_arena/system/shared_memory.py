"""Memory that Linux keeps for a process without calling it resident: a memfd, or a file in /dev/shm."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

from diam_arena.system import proc

assert sys.platform == "linux"

_NOTICEABLE = 1 << 20
# A search takes the referee's time, so a bot cannot be allowed to make it endless.
_MOST_LOOKS = 20_000
_MAPPING = re.compile(rb"^([0-9a-f]+)-([0-9a-f]+) \S+ \S+ ([0-9a-f]+):([0-9a-f]+) (\d+)", re.MULTILINE)


class SharedMemory:
    """What one tree of processes holds. `size` is as of the last `refresh`."""

    def __init__(self) -> None:
        self.size = 0
        self._files: dict[tuple[int, int], int] = {}
        self._private_device: int | None = None
        self._on_machine = _on_machine()

    def refresh(self, pids: Sequence[int]) -> None:
        # The search is slow, and needless until the whole machine's shared memory has changed.
        on_machine = _on_machine()
        if abs(on_machine - self._on_machine) < _NOTICEABLE or not pids:
            return
        self._on_machine, self._files = on_machine, {}
        for path in islice(_links(pids), _MOST_LOOKS):
            with suppress(OSError):
                found = os.stat(path)
                if found.st_dev in _devices():
                    self._files[found.st_dev, found.st_ino] = found.st_blocks * 512
        self._private_device, in_folder = private_folder(pids[-1], "/dev/shm")
        self.size = sum(self._files.values()) + in_folder

    def mapped_by(self, pid: int) -> int:
        """The part of `size` that is also in the proportional resident size of `pid`."""
        if not self.size:
            return 0
        parts = _MAPPING.split(proc.read(f"/proc/{pid}/smaps"))
        mapped = 0
        for major, minor, inode, sizes in zip(*(parts[index::6] for index in range(3, 7)), strict=True):
            device = os.makedev(int(major, 16), int(minor, 16))
            if device == self._private_device or (device, int(inode)) in self._files:
                mapped += proc.size(sizes, b"Pss:")
        return mapped


def private_folder(pid: int, path: str) -> tuple[int | None, int]:
    """The device and the bytes in use, if `pid` has a file system in memory at `path` that is all its own."""
    with suppress(OSError):
        inside = f"/proc/{pid}/root{path}"
        device = os.stat(inside).st_dev
        number = f" {os.major(device)}:{os.minor(device)} ".encode()
        its_own = any(
            number in line and b" - tmpfs " in line
            for line in proc.read(f"/proc/{pid}/mountinfo").splitlines()
        )
        if its_own and number not in proc.read("/proc/self/mountinfo"):
            disk = os.statvfs(inside)
            return device, (disk.f_blocks - disk.f_bfree) * disk.f_frsize
    return None, 0


def _on_machine() -> int:
    return proc.size(proc.read("/proc/meminfo"), b"Shmem:")


def _links(pids: Sequence[int]) -> Iterator[str]:
    """What keeps shared memory alive: descriptors, and mappings, whose links only root may follow."""
    for pid in pids:
        yield from (f"/proc/{pid}/fd/{number}" for number in proc.numbers_in(f"/proc/{pid}/fd"))
    for pid in pids if os.geteuid() == 0 else ():
        for start, end, major, minor, _ in _MAPPING.findall(proc.read(f"/proc/{pid}/maps")):
            if os.makedev(int(major, 16), int(minor, 16)) == _devices()[0]:
                yield f"/proc/{pid}/map_files/{int(start, 16):x}-{int(end, 16):x}"


@cache
def _devices() -> tuple[int, ...]:
    """Return the device of every memfd and anonymous shared mapping, and then that of /dev/shm."""
    devices = [-1]
    with suppress(OSError, AttributeError), open(os.memfd_create("probe")) as file:
        devices[0] = os.fstat(file.fileno()).st_dev
    if os.path.ismount("/dev/shm"):
        devices.append(os.stat("/dev/shm").st_dev)
    return tuple(devices)
