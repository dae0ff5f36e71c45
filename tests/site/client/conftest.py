"""The commands, run in this process against the test's site on a loopback port."""

import sys
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from wsgiref.simple_server import WSGIRequestHandler, make_server

import pytest
from django.test import override_settings

from diam_arena.cli import _run
from diam_arena.errors import ArenaError
from diam_arena.site import web
from diam_arena.site.accounts.rules import new_token


class Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(application):
    """Gives the address, and the Authorization header of each request that comes."""
    tokens = []

    def noting(environ, start):
        tokens.append(environ.get("HTTP_AUTHORIZATION"))
        return application(environ, start)

    with make_server("127.0.0.1", 0, noting, handler_class=Quiet) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", tokens
        finally:
            server.shutdown()


@pytest.fixture
def serve(world):
    """Serves an application, by default the site, at one more address."""
    with ExitStack() as stack, override_settings(ALLOWED_HOSTS=["127.0.0.1", "testserver"]):
        yield lambda application=None: stack.enter_context(serving(application or web.application()))


@pytest.fixture
def url(serve):
    return serve()[0]


@pytest.fixture
def run(world, tmp_path, monkeypatch, capsys):
    """Runs a command as ann, whose token is in the variable."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("DIAM_API_TOKEN", new_token("ann"))

    def command(*words, status=0):
        with pytest.raises((SystemExit, ArenaError)) as end:
            _run([*map(str, words)])
        is_error = isinstance(end.value, ArenaError)
        print(end.value if is_error else "", file=sys.stderr)
        out, err = capsys.readouterr()
        assert (end.value.status if is_error else end.value.code) == status, out + err
        return SimpleNamespace(out=out, err=err)

    return command
