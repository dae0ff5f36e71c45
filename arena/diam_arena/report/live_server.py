"""The server behind `league --live`: two addresses, both made from the store, and no files."""

import errno
import math
import socket
import sys
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import urlsplit

from diam_arena.errors import ArenaError
from diam_arena.report.live_feed import Feed
from diam_arena.system.pipes import take_stdin
from diam_arena.system.scheduling import give_way

# An open page asks every second. One that has not asked for much longer has been closed.
_ROUND_SECONDS = 1.5
_SILENT_SECONDS = 8
_CONNECTIONS = 500
_EVERY_INTERFACE = ("0.0.0.0", "::")


class Server(ThreadingTCPServer):
    """The live page's server. It is no HTTPServer, since that looks up this machine's name as it starts."""

    daemon_threads = True

    def __init__(self, feed: Feed, host: str, port: int) -> None:
        super().__init__((host, port), Handler, bind_and_activate=False)
        self.socket.close()
        # This takes back a port that the last league has just left, on the systems where that is safe.
        self.socket = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
        self.host = host
        self.feed = feed
        self.last_asked = -math.inf
        self.told_of_end = threading.Event()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Turn a crowd away, so that it does not use up the threads that the bots need."""
        return threading.active_count() < _CONNECTIONS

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
        if not is_own_name(self.headers.get("Host", ""), self.server.host):
            cure = "This server does not know that name. Use its IP address, or give the name as --host"
            return self.send_error(HTTPStatus.FORBIDDEN, explain=cure)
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
        """Print nothing, since the terminal belongs to the league."""


def address_of(host: str, port: int) -> str:
    """What to open in a browser."""
    name = socket.gethostname() if host in _EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/"


def is_own_name(header: str, host: str) -> bool:
    """Whether a Host header means this server. Another name is one that some web page has pointed at it."""
    try:
        name = urlsplit(f"//{header}").hostname or ""
        machine = socket.gethostname().lower()
        return name in (host.lower(), "localhost", machine, f"{machine}.local") or bool(ip_address(name))
    except ValueError:
        return False


def _refusal(error: Exception, host: str, port: int) -> str:
    number = getattr(error, "errno", None)
    if number == errno.EADDRINUSE:
        return f"port {port} is in use. Choose another --port, or leave it out."
    if number == errno.EACCES:
        return f"this user may not take port {port}. Choose a --port above 1023."
    return f"this machine cannot listen on {host} ({error}). Give --host one of its addresses, or 0.0.0.0."


def main(folder: Path, host: str, port: int) -> None:
    """Print the address, or why there is none, then serve until standard input ends.

    A line there says that the league has ended.
    """
    try:
        feed = Feed(folder)
        # Once at full speed, which loads all that later updates need.
        feed.snapshot()
        server = Server(feed, host, port)
    except ArenaError as error:
        print(ascii(f"{error} Run without --live.")[1:-1])
        return
    except (OSError, TypeError) as error:
        print(ascii(_refusal(error, host, port))[1:-1])
        return
    give_way()
    until_closed = take_stdin()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(address_of(host, server.socket.getsockname()[1]), flush=True)
    with suppress(ArenaError):
        if until_closed.readline():
            feed.end()
            until_closed.read()
        else:
            server.see_off()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
