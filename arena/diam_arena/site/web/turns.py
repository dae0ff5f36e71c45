"""Has requests take turns.

Python runs one thread at a time anyway, and hands over at every row that SQLite gives. On cores that bots
keep busy each such handover waits for the scheduler, so pages made side by side all come late.
"""

import threading
import time
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment


class InTurns:
    """A request that is slow, such as a sign-in or an export, loses its turn and goes on beside the next."""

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
