"""How requests share the web process: its time, its connections, and its memory while they arrive."""

import threading
import time
from collections.abc import Iterable
from typing import Any
from weakref import WeakSet
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

SMALL = 512 << 10
MOST_IN_MEMORY = 8
CONNECTIONS = 250
"""How many connections stay open before the idlest is closed. Each one slows every request a little."""
_SILENT = 10.0
_large: WeakSet[HTTPRequestParser] = WeakSet()


class InTurns:
    """Has requests take turns. A slow one, such as a sign-in or an export, goes on beside the next.

    Python runs one thread at a time anyway, and hands over at every row that SQLite gives. On cores that bots
    keep busy each such handover waits for the scheduler, so pages made side by side all come late.
    """

    def __init__(self, application: WSGIApplication, longest_turn: float = 0.1) -> None:
        self._application, self._longest_turn = application, longest_turn
        self._changed = threading.Condition()
        self._holder: object = None
        self._ends_at = 0.0

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with self._changed:
            while self._holder is not None and (left := self._ends_at - time.monotonic()) > 0:
                self._changed.wait(left)
            self._holder, self._ends_at = environ, time.monotonic() + self._longest_turn
        try:
            return self._application(environ, start_response)
        finally:
            with self._changed:
                if self._holder is environ:
                    self._holder = None
                    self._changed.notify()


class Parser(HTTPRequestParser):
    """Keeps a few large bodies in memory, and any more in temporary files.

    Bodies arrive before anyone has had to sign in, so their memory needs a bound.
    """

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.chunked or self.content_length > SMALL:
            if len(_large) < MOST_IN_MEMORY:
                _large.add(self)
            else:
                receiver: Any = self.body_rcv
                receiver.buf.overflow = SMALL


class BoundedChannel(HTTPChannel):
    """A connection that makes room for itself, since waitress would let idle ones keep new visitors out."""

    parser_class = Parser

    def add_channel(self, map: Any = None) -> None:
        channels: Any = self.server.active_channels
        others = [each for each in channels.values() if not each.will_close]
        if len(others) >= CONNECTIONS and (spare := [each for each in others if not each.requests]):
            # One that is in the midst of an upload or a download goes only once it has fallen silent.
            min(spare, key=_worth).will_close = True
        super().add_channel(map)


def _worth(channel: HTTPChannel) -> float:
    is_in_use = channel.total_outbufs_len or (channel.request and channel.request.headers_finished)
    return channel.last_activity + (_SILENT if is_in_use else 0)
