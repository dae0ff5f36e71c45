"""How much memory, and how many files and processes, this process may have, also in a container."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_GROUPS = Path("/sys/fs/cgroup")
_FILES_ON_WINDOWS = 8192


@cache
def control_groups(controller: str) -> tuple[Path, ...]:
    """The folders of this process's cgroup and of those above it, whose limits all hold. Innermost first."""
    paths: dict[str, Path] = {}
    with suppress(OSError, ValueError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, names, path = line.split(":", 2)
            paths |= dict.fromkeys(names.split(","), Path(path.lstrip("/")))
    if controller and controller in paths:
        root, own = _GROUPS / controller, paths[controller]
    elif "" in paths:
        root, own = (_GROUPS / "unified" if (_GROUPS / "unified").is_dir() else _GROUPS), paths[""]
    else:
        return ()
    return tuple(root / each for each in (own, *own.parents) if (root / each).is_dir())


def number_in(path: Path, label: str = "") -> int | None:
    """The number that is a kernel file's first word, or that follows the word `label` there."""
    with suppress(OSError, ValueError, IndexError):
        words = path.read_text().split()
        return int(words[words.index(label) + 1 if label else 0])
    return None


def _memory() -> tuple[int, int]:
    total, free = (number_in(Path("/proc/meminfo"), label) for label in ("MemTotal:", "MemAvailable:"))
    if total is None or free is None:
        import psutil

        found = psutil.virtual_memory()
        return found.total, found.available
    total, free = total << 10, free << 10
    for group in control_groups("memory"):
        most = number_in(group / "memory.max") or number_in(group / "memory.limit_in_bytes")
        if most and most < total:
            # Cached files are left out, since the kernel gives them up on demand.
            held = ("anon", "shmem") if (group / "memory.max").exists() else ("total_rss", "total_shmem")
            used = sum(number_in(group / "memory.stat", label) or 0 for label in held)
            total, free = most, min(free, most - used)
    return total, free


def total_memory() -> int:
    return _memory()[0]


def free_memory() -> int:
    return _memory()[1]


def memory_kills() -> int:
    """How many processes the kernel has killed for want of memory, where it tells."""
    return number_in(Path("/proc/vmstat"), "oom_kill") or 0


def most_open_files() -> int:
    if sys.platform == "win32":
        return _FILES_ON_WINDOWS
    import resource

    most = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return 1 << 20 if most == resource.RLIM_INFINITY else most


def most_tasks() -> tuple[int | None, bool]:
    """The limit on processes and threads together, and whether a cgroup sets it rather than ulimit."""
    limits = [(most, True) for group in control_groups("pids") if (most := number_in(group / "pids.max"))]
    if sys.platform != "win32":
        import resource

        if (most := resource.getrlimit(resource.RLIMIT_NPROC)[0]) != resource.RLIM_INFINITY:
            limits.append((most, False))
    return min(limits) if limits else (None, False)
