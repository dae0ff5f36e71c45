"""What kind of disk a folder is on."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

_NETWORK = re.compile(r"nfs\d?|cifs|smb.*|afpfs|webdav|9p|afs|ceph|lustre|gpfs|beegfs|vboxsf|fuse\..*")


def is_on_network(folder: Path) -> bool:
    """Whether other machines may share `folder`, so that memory mapped from it cannot be trusted."""
    real = Path(os.path.realpath(folder))
    if real.drive.startswith("\\\\"):
        return True
    holders = [(len(place), kind) for place, kind in _mounts() if real.is_relative_to(place)]
    # Of two mounts in one place, the later is the one in use.
    return bool(holders and _NETWORK.fullmatch(max(reversed(holders), key=lambda each: each[0])[1]))


def _mounts() -> list[tuple[str, str]]:
    """Each mount point, and its kind of file system."""
    with suppress(OSError):
        if sys.platform == "linux":
            rows = (line.split() for line in Path("/proc/self/mounts").read_bytes().splitlines())
            return [(_unescaped(row[1]), os.fsdecode(row[2])) for row in rows]
        import psutil

        return [
            (each.mountpoint, "smb" if "remote" in each.opts else each.fstype)
            for each in psutil.disk_partitions(all=True)
        ]
    return []


def _unescaped(place: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda found: bytes([int(found[1], 8)]), place))
