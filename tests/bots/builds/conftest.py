import http.server
import os
import re
import threading
from functools import partial
from pathlib import Path

import pytest

from tests.bots.builds.made_up_registries import use_mirror


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A made-up home folder, in an environment with no mirror settings."""
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in list(os.environ):
        if re.match(r"PIP_|NPM_|GO|CARGO_|XDG_CONFIG|\w+_PROXY$", name, re.IGNORECASE):
            monkeypatch.delenv(name)
    return tmp_path / "home"


@pytest.fixture
def mirror(tmp_path, home):
    """Serves `folder`, or only errors once `down` is set, and notes each request."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_error(503) if server.down else super().do_GET()

        def log_message(self, *_):
            pass

    folder = tmp_path / "mirror"
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.folder, server.requests, server.down = folder, [], False
        server.url = f"http://127.0.0.1:{server.server_port}"
        use_mirror(home, server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DIAM_ARENA_CACHE", str(tmp_path / "cache"))
