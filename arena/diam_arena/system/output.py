"""What a bot prints, kept within bounds."""

import os

from diam_arena.system import pipes
from diam_arena.text import printable

KEPT_BYTES = 16 * 1024
"""Of a game's output, this much of the beginning is kept, and this much of the end."""


class Log:
    """Reads a pipe, and owns its descriptor."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._head = b""
        self._tail = b""
        self._size = 0

    def drain(self, wait_ms: int = 0) -> bool:
        """Empty the pipe, so that the bot never waits on it. Returns whether there was anything."""
        data = pipes.read(self._descriptor, wait_ms)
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
