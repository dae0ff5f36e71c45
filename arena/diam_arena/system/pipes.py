"""Pipes to bots, whose arena end never blocks."""

import os
import sys
from contextlib import suppress

CAPACITY = 1 << 20

if sys.platform == "win32":
    import _winapi
    import msvcrt
    import time

    def _pipe() -> tuple[int, int]:
        reading, writing = _winapi.CreatePipe(None, CAPACITY)
        return msvcrt.open_osfhandle(reading, os.O_RDONLY), msvcrt.open_osfhandle(writing, os.O_WRONLY)

    pipe_from_bot = pipe_to_bot = _pipe

    def read(descriptor: int, wait_ms: int = 0) -> bytes | None:
        """What is in the pipe: None if nothing comes in time, and empty once the writer has gone."""
        deadline = time.perf_counter() + wait_ms / 1000
        try:
            while not (size := _winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[-2]):
                if time.perf_counter() >= deadline:
                    return None
                time.sleep(0.0002)
        except OSError:
            return b""
        return os.read(descriptor, size)

else:
    import fcntl
    import select

    def _pipe(arena_end: int) -> tuple[int, int]:
        ends = os.pipe()
        os.set_blocking(ends[arena_end], False)
        if sys.platform == "linux":
            with suppress(OSError):
                fcntl.fcntl(ends[0], fcntl.F_SETPIPE_SZ, CAPACITY)
        return ends

    def pipe_from_bot() -> tuple[int, int]:
        return _pipe(0)

    def pipe_to_bot() -> tuple[int, int]:
        return _pipe(1)

    def read(descriptor: int, wait_ms: int = 0) -> bytes | None:
        """What is in the pipe: None if nothing comes in time, and empty once the writer has gone."""
        poller = select.poll()
        poller.register(descriptor, select.POLLIN)
        return os.read(descriptor, CAPACITY) if poller.poll(wait_ms) else None


def write(descriptor: int, data: bytes) -> bool:
    """Whether all of `data` fitted. A reader that has gone is left for its exit status to explain."""
    try:
        return os.write(descriptor, data) == len(data)
    except BlockingIOError:
        return False
    except OSError:
        return True
