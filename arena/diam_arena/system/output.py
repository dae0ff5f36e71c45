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


def with_log_end(what: str, log: str, lines: int = 8) -> str:
    """`what`, then the last lines of `log`, short enough to leave a detail within its 1,000 bytes."""
    # Node's own frames would push out the line that says where the mistake is.
    telling = [line[:300] for line in log.split("\n") if line.strip() and "node:internal" not in line]
    ending = "\n".join(telling[-lines:])[-650:]
    return f"{what} Its log ends:\n{ending}" if ending.strip() else what
