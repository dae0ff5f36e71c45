"""How requests share the web process: its time, and its memory while they arrive."""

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
    parser_class = Parser
