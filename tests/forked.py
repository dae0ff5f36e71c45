"""Runs diam-arena in a fork of a process that has done its imports, which are much of a command's time.

`command` gives a small client to run in its place. The client hands its streams, folder and arguments to a
server, and exits with the command's status. Workers and bots start as they always do.
"""

import gc
import os
import pickle
import runpy
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from itertools import cycle

_LONGEST_REQUEST = 1 << 18
_IMPORTS = (
    *("diam_arena.cli.league", "diam_arena.leagues.playing", "diam_arena.engine.local"),
    *("diam_arena.report.results", "diam_arena.report.page.collector", "diam_arena.report.page.content"),
    *("diam_arena.report.page.document", "diam_arena.results.ratings._intervals"),
    *("diam_arena.bots.builds.mirrors", "diam_arena.system.linux", "diam_arena.course.request"),
    *("diam_arena.course.outputs", "diam_arena.workbench.check", "diam_arena.engine.players.table"),
    *("numpy.ma", "numpy.random", "typer._adapters", "pydantic.plugin._loader"),
    *("chardetng_py", "filelock", "platformdirs", "psutil", "webencodings"),
)
_CLIENT = """
import os, pickle, socket, sys
ours, theirs = socket.socketpair()
with socket.socket(fileno=int(sys.argv[1])) as server, theirs:
    socket.send_fds(server, [pickle.dumps((os.getcwd(), sys.argv[2:]))], [0, 1, 2, theirs.fileno()])
status = int(ours.recv(16))
if status < 0:
    os.kill(os.getpid(), -status)
sys.exit(status)
"""

_servers = None
_servers_environment = None


def _environment():
    return {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


@contextmanager
def serving():
    """Keep two servers, which take turns, so that a command and its repeat hash their strings differently."""
    global _servers, _servers_environment
    with ExitStack() as stack:
        if sys.platform == "linux":
            _servers_environment = _environment()
            _servers = cycle([stack.enter_context(_server()) for _ in range(2)])
            stack.callback(_servers_environment.clear)
        yield


@contextmanager
def _server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    # Python notes at its start whether a stream can seek, so these are pipes, as a command's are.
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ours:
        with theirs:
            words = [sys.executable, "-P", __file__, str(theirs.fileno())]
            with subprocess.Popen(words, pass_fds=[theirs.fileno()], **pipes):
                pass
        yield ours.fileno()


def command():
    """The words and Popen's options that stand for diam-arena, or None if a variable has been changed."""
    if _environment() != _servers_environment:
        return None
    server = next(_servers)
    return [sys.executable, "-ISc", _CLIENT, str(server)], {"pass_fds": [server]}


def _fork_for_each_request(server):
    """Return a request in each fork. The server itself exits when the tests hang up."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, descriptors, *_ = socket.recv_fds(server, _LONGEST_REQUEST, 4)
        if not request:
            os._exit(0)
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return pickle.loads(request), descriptors
        for descriptor in descriptors:
            os.close(descriptor)


def _report_exit(child, client):
    """Tell the client how the command ended. If the client goes first, as on a timeout, kill the command."""

    def kill_when_left():
        client.recv(1)
        os.kill(child, signal.SIGKILL)

    try:
        threading.Thread(target=kill_when_left, daemon=True).start()
        client.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    finally:
        os._exit(0)


def _compile_templates():
    from diam_arena.report.page.document import _TEMPLATES

    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


def _serve():
    # Some tests count their own process's children, so a server leaves the family.
    if os.fork():
        os._exit(0)
    for name in _IMPORTS:
        # Only some versions of Typer use pydantic.
        with suppress(ModuleNotFoundError):
            import_module(name)
    _compile_templates()
    gc.freeze()
    with socket.socket(fileno=int(sys.argv[1])) as server:
        (folder, arguments), (*streams, answer) = _fork_for_each_request(server)
    with socket.socket(fileno=answer) as client:
        if child := os.fork():
            _report_exit(child, client)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    sys.path.insert(0, folder)
    sys.argv[1:] = arguments
    runpy.run_module("diam_arena", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve()
