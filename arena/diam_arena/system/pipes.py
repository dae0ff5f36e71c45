"""Pipes to bots, whose arena end never blocks, the log of what a bot prints, and a helper's input."""

import errno
import os
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from diam_arena.system import LINUX_FACILITIES
from diam_arena.text import printable

CAPACITY = 1 << 20
MOST_DESCRIPTORS = 1 << 20 if LINUX_FACILITIES else 1024
"""The limit on a descriptor's number, since `select` takes none that is higher."""
_NEARLY_FULL = 48 << 10
_SPARE_PIPES = 8
KEPT_BYTES = 16 * 1024
"""How much is kept of the beginning of a game's output, and as much again of its end."""


if sys.platform == "win32":
    import _winapi
    import msvcrt
    import time

    _NO_WAIT = 1

    def pipe_from_bot() -> tuple[int, int]:
        reading, writing = _winapi.CreatePipe(None, CAPACITY)
        return msvcrt.open_osfhandle(reading, os.O_RDONLY), msvcrt.open_osfhandle(writing, os.O_WRONLY)

    def pipe_to_bot() -> tuple[int, int]:
        ends = pipe_from_bot()
        _winapi.SetNamedPipeHandleState(msvcrt.get_osfhandle(ends[1]), _NO_WAIT, None, None)
        return ends

    def read(descriptor: int, wait_ms: int = 0) -> bytes | None:
        """What is in the pipe: None if nothing comes in time, and empty once the writer has gone."""
        deadline = time.perf_counter() + wait_ms / 1000
        try:
            while not (size := _winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[-2]):
                if time.perf_counter() >= deadline:
                    return None
                time.sleep(0.0005)
        except OSError:
            return b""
        return os.read(descriptor, min(size, CAPACITY))

else:
    import fcntl
    import select

    def _pipe(arena_end: int) -> tuple[int, int]:
        ends = os.pipe()
        os.set_blocking(ends[arena_end], False)
        return ends

    def _enlarge(descriptor: int) -> None:
        if sys.platform == "linux" and LINUX_FACILITIES:
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, CAPACITY)

    def pipe_from_bot() -> tuple[int, int]:
        return _pipe(0)

    def pipe_to_bot() -> tuple[int, int]:
        return _pipe(1)

    def read(descriptor: int, wait_ms: int = 0) -> bytes | None:
        """What is in the pipe: None if nothing comes in time, and empty once the writer has gone."""
        # Some Pythons for macOS lack poll. Its select cannot take high numbers, but its limits keep them low.
        if LINUX_FACILITIES:
            poller = select.poll()
            poller.register(descriptor, select.POLLIN)
            is_ready = bool(poller.poll(wait_ms))
        else:
            is_ready = bool(select.select([descriptor], [], [], wait_ms / 1000)[0])
        if not is_ready:
            return None
        try:
            data = os.read(descriptor, CAPACITY)
        except (ConnectionResetError, BlockingIOError):
            # A socket is reset if its peer has left something unread. One that is ready with nothing to read
            # was sent an out-of-band byte. That ends it too, or a bot could keep its reader spinning.
            return b""
        # Only for a bot that needs it: Linux allows a user just 64 pipes of that size.
        if len(data) >= _NEARLY_FULL:
            with suppress(OSError):
                _enlarge(descriptor)
        return data


def listen_at(path: Path) -> socket.socket:
    """Return a Unix socket whose `accept` never waits. Raises OSError."""
    if sys.platform == "win32":
        raise OSError("Windows has no Unix sockets")
    listener = socket.create_server(str(path), family=socket.AF_UNIX, backlog=1)
    listener.setblocking(False)
    return listener


def have_room() -> bool:
    """Whether new pipes still get their usual size. Past a user's allowance, Linux makes them tiny."""
    if sys.platform != "win32":
        with ExitStack() as opened:
            try:
                for _ in range(_SPARE_PIPES):
                    for end in (ends := os.pipe()):
                        opened.callback(os.close, end)
                    _enlarge(ends[0])
            except OSError:
                return False
    return True


def write(descriptor: int, data: bytes) -> bool:
    """Write `data` without waiting, and return whether all of it fitted.

    A reader that has gone is left for its exit status to explain.
    """
    try:
        return os.write(descriptor, data) == len(data)
    except OSError as error:
        # Windows reports a full pipe as a full disk.
        return error.errno not in (errno.EAGAIN, errno.ENOSPC)


def take_stdin() -> BinaryIO:
    """This process's input, for a thread to wait on. Whatever else looks at stdin then finds it empty.

    On Windows a waiting read holds up every other use of its handle, which loading a library may make.
    """
    taken = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return taken


class Log:
    """What a bot prints, kept within bounds. It owns the descriptor of the pipe that it reads."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._head = b""
        self._tail = b""
        self._size = 0

    def drain(self, wait_ms: int = 0) -> bool:
        """Empty the pipe, so that the bot never waits on it. Returns whether there was anything."""
        data = read(self._descriptor, wait_ms)
        if not data:
            return False
        self._size += len(data)
        room = KEPT_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[max(room, len(data) - KEPT_BYTES) :])[-KEPT_BYTES:]
        return True

    def text(self) -> str:
        self.drain()
        if not self._size:
            return ""
        dropped = self._size - len(self._head) - len(self._tail)
        gap = f"\n[{dropped:,} bytes left out]\n".encode() if dropped else b""
        return printable((self._head + gap + self._tail).decode(errors="replace"))

    def take(self) -> str:
        """The text since the last call."""
        text = self.text()
        self._head, self._tail, self._size = b"", b"", 0
        return text

    def close(self) -> None:
        os.close(self._descriptor)
