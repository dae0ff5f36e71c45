"""A cgroup (version 2) for one bot, where the arena has been given one to divide. Nothing depends on it.

No signal thaws a frozen group, no process leaves it by itself, and it counts every kind of shared memory.
"""

import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from diam_arena.system.capacity import control_groups, number_in

assert sys.platform == "linux"

_TRIES_TO_REMOVE = 100
_ABANDONED_AFTER = 60.0


class ControlGroup:
    """The cgroup of one bot.

    Its methods do nothing where the kernel lacks the file, or the group lacks the memory controller.
    """

    def __init__(self, parent: Path, most_memory: int | None) -> None:
        """Make a new group under `parent`. Raises OSError."""
        self.folder = parent / f"diam-bot-{os.urandom(6).hex()}"
        self.folder.mkdir()
        if most_memory:
            self._set("memory.max", most_memory)
            self._set("memory.swap.max", 0)
            self._set("memory.oom.group", 1)

    def _set(self, name: str, value: int) -> bool:
        return _write(self.folder / name, str(value))

    def admit(self, pid: int) -> bool:
        return self._set("cgroup.procs", pid)

    def freeze(self, frozen: bool) -> None:
        self._set("cgroup.freeze", int(frozen))

    def shared_memory(self) -> int:
        """The bytes of shared memory that no process has mapped, however they are held."""
        stat = self.folder / "memory.stat"
        # Mapped files of any kind are taken off, so that nothing resident is counted twice.
        return max(0, (number_in(stat, "shmem") or 0) - (number_in(stat, "file_mapped") or 0))

    def ran_out_of_memory(self) -> bool:
        """Whether the group met its own limit on memory, as opposed to the machine's."""
        return bool(number_in(self.folder / "memory.events", "oom"))

    def kill(self) -> None:
        self._set("cgroup.kill", 1)

    def remove(self) -> None:
        # It is busy until the last of its processes has finished dying.
        for _ in range(_TRIES_TO_REMOVE):
            with suppress(OSError):
                self.folder.rmdir()
            if not number_in(self.folder / "cgroup.events", "populated"):
                break
            time.sleep(0.001)
        with suppress(OSError):
            self.folder.rmdir()


def new_group(most_memory: int | None) -> ControlGroup | None:
    if parent := delegated_group(os.environ.get("DIAM_ARENA_CGROUP")):
        with suppress(OSError):
            return ControlGroup(parent, most_memory)
    return None


@cache
def delegated_group(named: str | None) -> Path | None:
    """The group that is `named`, or else this process's or its parent, if that was delegated."""
    if named == "off":
        return None
    candidates = [Path(named)] if named else [each for each in control_groups("")[:2] if _is_delegated(each)]
    # The outer one first: a group that holds processes cannot hand the memory controller down.
    for group in reversed(candidates):
        if os.access(group / "cgroup.procs", os.W_OK) and os.access(group, os.W_OK):
            _write(group / "cgroup.subtree_control", "+memory")
            _remove_abandoned(group)
            return group
    return None


def _is_delegated(group: Path) -> bool:
    """Whether `group` was handed to this user to divide.

    systemd marks these. Being allowed to write is not enough: root may write to all.
    """
    for name in ("user.delegate", "trusted.delegate"):
        with suppress(OSError):
            return os.getxattr(group, name) == b"1"
    return False


def _remove_abandoned(parent: Path) -> None:
    """Remove the groups of a worker that was killed. The kernel refuses to remove one that is in use."""
    for folder in parent.glob("diam-bot-*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _ABANDONED_AFTER:
                folder.rmdir()


def _write(path: Path, text: str) -> bool:
    with suppress(OSError), path.open("r+b", buffering=0) as file:
        return bool(file.write(text.encode()))
    return False
