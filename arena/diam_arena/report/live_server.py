"""The server behind `league --live`: two addresses on loopback, both made from the store, and no files."""

import math
import sys
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple

from diam_arena.errors import ArenaError
from diam_arena.report.page.collector import Collector
from diam_arena.report.page.content import league_data
from diam_arena.report.page.document import report_document, to_json
from diam_arena.results.tally import Tally
from diam_arena.store import Store
from diam_arena.store.arrivals import Arrivals
from diam_arena.system.pipes import take_stdin
from diam_arena.system.priority import give_way
from diam_arena.tournaments.old_runs import with_state

_HOST = "127.0.0.1"
_REST_SECONDS = 0.5
_REST_PER_WORK = 10
# An open page asks every second. One that has not asked for much longer has been closed.
_ROUND_SECONDS = 1.5
_SILENT_SECONDS = 8


class Snapshot(NamedTuple):
    version: str
    page: bytes
    data: bytes
    ended: bool = False


class Feed:
    """The league as it stands. It works only when asked, and then rests, however many ask."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with Store.open(folder) as store:
            self._begin(store)
        self._state = "playing"
        self._lock = threading.Lock()
        self._rest_until = 0.0
        self._snapshot = Snapshot("", b"", b"")

    def _begin(self, store: Store) -> None:
        self._run = with_state(store.run())
        _, self._scheduled = store.progress()
        self._tally = Tally(self._run.state)
        self._collector = Collector(self._run.names, self._run.state.get("teams"))
        self._arrivals = Arrivals()
        self._games = 0

    def snapshot(self) -> Snapshot:
        """Raises ArenaError."""
        with self._lock:
            if time.monotonic() >= self._rest_until:
                began = time.process_time()
                self._update()
                rest = max(_REST_SECONDS, _REST_PER_WORK * (time.process_time() - began))
                self._rest_until = time.monotonic() + rest
            return self._snapshot

    def end(self) -> None:
        with self._lock, Store.open(self._folder) as store:
            # A match that has decided cuts its schedule short, maybe to fewer games than were played.
            if store.progress()[1] != self._scheduled:
                self._begin(store)
            self._state, self._rest_until = "ended", 0
        self.snapshot()

    def _update(self) -> None:
        # Opened each time, since a reader that stayed would keep the league from folding its store up.
        with Store.open(self._folder) as store:
            for record in self._arrivals.fresh(store):
                self._tally.add(record)
                self._collector.add(record)
                self._games += 1
            version = f'"{self._state}-{self._games}"'
            if version != self._snapshot.version:
                run = self._run
                tables = self._tally.tables_of(run)
                data = league_data(
                    store, run, self._scheduled, tables, self._collector, public=True, live=self._state
                )
                page = report_document(data).encode(errors="backslashreplace")
                self._snapshot = Snapshot(version, page, to_json(data).encode(), self._state == "ended")


class Server(ThreadingTCPServer):
    """Not an HTTPServer, which looks up this machine's name as it starts."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, feed: Feed) -> None:
        super().__init__((_HOST, 0), Handler)
        self.feed = feed
        self.last_asked = -math.inf
        self.told_of_end = threading.Event()

    def see_off(self) -> None:
        """Give the pages that are open the final tables. Raises ArenaError."""
        if time.monotonic() - self.last_asked < _SILENT_SECONDS:
            self.feed.end()
            if self.told_of_end.wait(_SILENT_SECONDS):
                time.sleep(_ROUND_SECONDS)


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        # Any other name means that some web page has pointed its own at this machine.
        if self.headers.get("Host", "").partition(":")[0].lower() not in (_HOST, "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        path = self.path.partition("?")[0]
        if path not in ("/", "/league.json"):
            return self.send_error(HTTPStatus.NOT_FOUND)
        self.server.last_asked = time.monotonic()
        try:
            snapshot = self.server.feed.snapshot()
        except ArenaError:
            # The message may hold a path, and the league reports the same trouble.
            return self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
        if path == "/":
            return self._send(HTTPStatus.OK, "text/html; charset=utf-8", snapshot.page, snapshot.version)
        if snapshot.ended:
            self.server.told_of_end.set()
        if self.headers.get("If-None-Match") == snapshot.version:
            return self._send(HTTPStatus.NOT_MODIFIED, "application/json", b"", snapshot.version)
        return self._send(HTTPStatus.OK, "application/json", snapshot.data, snapshot.version)

    def _send(self, status: HTTPStatus, kind: str, body: bytes, version: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", version)
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the league."""


def main(folder: Path) -> None:
    """Print the address, or why there is none, then serve until standard input ends."""
    try:
        feed = Feed(folder)
        # Once at full speed, which loads all that later updates need.
        feed.snapshot()
        server = Server(feed)
    except (ArenaError, OSError) as error:
        print(ascii(str(error))[1:-1])
        return
    give_way()
    until_closed = take_stdin()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://{_HOST}:{server.server_address[1]}/", flush=True)
    until_closed.read()
    with suppress(ArenaError):
        server.see_off()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
