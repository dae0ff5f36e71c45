"""Tiny bots that go wrong in one way each. All are bounded in time, memory and processes."""

import textwrap

from tests.support import sdk_bot, write

_RAW = """
import os, time, msgpack, zmq
socket = zmq.Context().socket(zmq.DEALER)
socket.connect(os.environ["DIAM_ENDPOINT"])
def send(*frames):
    socket.send_multipart([b"", *(f if isinstance(f, bytes) else msgpack.packb(f) for f in frames)])
hello = {{"type": "hello", "protocol": 1, "token": os.environ["DIAM_TOKEN"]}}
{setup}
send(hello)
while socket.poll(120_000) and (message := msgpack.unpackb(socket.recv_multipart()[1]))["type"] != "quit":
    reply = {{"type": "ok", "id": message["id"]}}
    if message["type"] == "turn":
        reply |= {{"type": "move", "move": message["legal_moves"][0]}}
    if message["type"] == {when!r}:
{code}
    send(reply)
"""

_STDIO = """
import json, os, sys
def send(message, end="\\n", flush=True):
    sys.stdout.write(json.dumps(message) + end)
    if flush:
        sys.stdout.flush()
send({{"type": "hello", "protocol": 1, "token": os.environ["DIAM_TOKEN"]}}, end="\\r\\n")
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "quit":
        break
    reply = {{"type": "ok", "id": message["id"]}}
    if message["type"] == "turn":
        reply |= {{"type": "move", "move": message["legal_moves"][0]}}
{code}
    send(reply)
"""


def _indent(code):
    return textwrap.indent(textwrap.dedent(code).strip(), " " * 8)


def sdk(on_turn="pass", setup=""):
    return lambda path: sdk_bot(path.with_suffix(".py"), on_turn, setup)


def raw(code="pass", when="turn", setup=""):
    """Runs `code` before it answers a message of type `when`."""
    return lambda path: write(
        path.with_suffix(".py"), _RAW.format(code=_indent(code), when=when, setup=setup)
    )


def folder(manifest, **files):
    def make(path):
        for name, content in files.items():
            content(path / name) if callable(content) else write(path / name, content)
        return write(path / "bot.toml", manifest).parent

    return make


def stdio(on_turn="pass"):
    manifest = 'run = ["{python}", "main"]\ntransport = "stdio"'
    return folder(manifest, main=_STDIO.format(code=_indent(on_turn)))


def _needs_neighbour(path):
    write(path.with_name("my_helper.py"), "")
    return sdk(setup="import my_helper")(path)


def _script(text):
    return lambda path: write(path, text).chmod(0o755)


_HOG = "data = b'x' * (300 << 20); time.sleep(100)"
_CHILDREN = "[subprocess.Popen([sys.executable, '-c', {!r}], start_new_session=True) for _ in range(3)]"

# A name: the bot, its reason, and words that its detail must hold.
FAULTY = {
    "syntax": (sdk(setup="def broken(:"), "no_start", "SyntaxError"),
    "imports": (sdk(setup="import no_such_module"), "no_start", "No module named 'no_such_module'"),
    "neighbour": (_needs_neighbour, "no_start", "pass the folder"),
    "missing": (folder('run = ["./bot"]'), "no_start", "is missing"),
    "unknown_command": (folder('run = ["no-such-command"]'), "no_start", "no-such-command"),
    "not_executable": (folder('run = ["./bot"]', bot="#!/bin/sh"), "no_start", "chmod +x"),
    "bad_interpreter": (folder('run = ["./bot"]', bot=_script("#!/no/shell")), "no_start", "No such file"),
    "failed_build": (
        folder('build = ["sh", "-c", "echo no rule for it; exit 3"]\nrun = ["./bot"]'),
        "no_start",
        "no rule for it",
    ),
    "blames_sandbox": (sdk(setup="sys.exit('bwrap: it was not me')"), "no_start", "it was not me"),
    "wrong_token": (raw(setup="hello['token'] = 'guess'"), "no_start", "wrong token"),
    "wrong_version": (raw(setup="hello['protocol'] = 2"), "no_start", "protocol 2"),
    "dies_at_start": (raw("os._exit(4)", when="start"), "no_start", "status 4"),
    "exits": (sdk("sys.exit(0)"), "crash", "exited with status 0"),
    "aborts": (sdk("os.abort()"), "crash", "SIGABRT"),
    "segfaults": (sdk("import ctypes; ctypes.string_at(0)"), "crash", "SIGSEGV"),
    "illegal": (sdk("return 'c2e'"), "illegal_move", 'played "c2e": cell e is not next to c. Legal moves:'),
    "escapes": (sdk("return '\\x1b[2J'"), "illegal_move", "\\x1b[2J"),
    "number": (raw("reply['move'] = 3"), "protocol_error", 'an integer, 3, in the field "move"'),
    "no_field": (raw("del reply['move']"), "protocol_error", 'no "move" field'),
    "wrong_id": (raw("reply['id'] += 1"), "protocol_error", "echo its id"),
    "wrong_type": (raw("reply['type'] = 'ok'"), "protocol_error", '"move" or "resign" was due'),
    "wrong_ok": (raw("reply['id'] = 'x'", when="start"), "protocol_error", 'in the field "id"'),
    "nil": (raw("reply = None"), "protocol_error", "sent nil"),
    "garbage": (raw("reply = b'\\xc1oops'"), "protocol_error", "not msgpack"),
    "no_body": (raw("socket.send(b''); continue"), "protocol_error", "not an empty frame and then one more"),
    "huge_frame": (raw("reply = b'x' * 5_000_000"), "protocol_error", "64 KiB"),
    "many_frames": (raw("send(*[b'x'] * 30_000); continue"), "protocol_error", "one frame"),
    "reconnects": (
        folder(
            'run = ["{python}", "main.py"]\ntransport = "tcp"',
            main=raw("send(b'x' * 100_000); time.sleep(0.5)"),
        ),
        "protocol_error",
        "lost its connection",
    ),
    "huge_array": (raw("reply = b'\\xdd\\xff\\xff\\xff\\xff'"), "protocol_error", "longer than the limit"),
    "deep": (raw("reply = b'\\x91' * 5000 + b'\\xc0'"), "protocol_error", "nested deeper"),
    "fairly_deep": (raw("reply['move'] = eval('[' * 150 + ']' * 150)"), "protocol_error", "nested deeper"),
    "floods": (
        raw("for _ in range(50_000): send(reply)", when="start"),
        "protocol_error",
        "each request once",
    ),
    "hog": (sdk(_HOG), "memory", "past its limit of 200 MB"),
    "hog_children": (
        sdk(_CHILDREN.format("import time; " + _HOG.replace("300", "90")) + "; time.sleep(100)"),
        "memory",
        "past its limit of 200 MB",
    ),
    "many_processes": (
        sdk("[subprocess.Popen(['sleep', '100']) for _ in range(220)]; time.sleep(100)"),
        "memory",
        "200 processes",
    ),
    "stdio_prints": (stdio("print('thinking')"), "protocol_error", "debug print"),
    "stdio_endless_line": (stdio("print('x' * 5_000_000, end='')"), "protocol_error", "64 KiB"),
    "stdio_exits": (stdio("sys.exit('gave up')"), "crash", "gave up"),
}

# A name: the bot, and words that its detail must hold.
SLOW = {
    "sleeps": (sdk("print('zzz'); time.sleep(100)"), "zzz"),
    "spins": (sdk("end = time.time() + 100\nwhile time.time() < end: pass"), "within 500 ms"),
    "ignores_term": (
        sdk("time.sleep(100)", "signal.signal(signal.SIGTERM, signal.SIG_IGN)"),
        "within 500 ms",
    ),
    "stops_itself": (sdk("os.kill(os.getpid(), signal.SIGSTOP)"), "within 500 ms"),
    "own_load": (
        sdk(
            _CHILDREN.format("import time\nend = time.time() + 100\nwhile time.time() < end: pass")
            + "; time.sleep(100)"
        ),
        "within 500 ms",
    ),
    "stdio_no_flush": (stdio("send(reply, flush=False); continue"), "flush"),
}

_SHARES = """
data = b'x' * (100 << 20)
for _ in range(3):
    if not os.fork():
        time.sleep(100)
        os._exit(0)
"""

_FALSE_START = """
import socket
socket.create_connection(("127.0.0.1", int(os.environ["DIAM_ENDPOINT"].split(":")[-1]))).close()
"""

HONEST = {
    "noisy": sdk("os.write(1, b'first' + b'\\xff\\x1b' * 100_000 + b'last')"),
    "reads_stdin": sdk("sys.stdin.read()"),
    "wrapped": folder('run = ["sh", "-c", "\\"$0\\" main.py; true", "{python}"]', main=sdk()),
    "leaves_child": sdk(setup="subprocess.Popen(['sleep', '100'], start_new_session=True)"),
    "shares_pages": sdk("time.sleep(0.03)", _SHARES),
    "extra_fields": raw(
        "reply |= {'later': [{1: msgpack.ExtType(0, b'0')}], 'info': 'é' * 900}",
        setup="hello |= {'name': 'random', 'wants': {}}",
    ),
    "dies_after_end": raw("os._exit(1)", when="end"),
    "dies_after_ok": raw("send(reply); time.sleep(0.02); os._exit(1)", when="end"),
    "repeats_ok": raw("send(reply)", when="end"),
    "over_tcp": folder(
        'run = ["{python}", "main.py"]\ntransport = "tcp"',
        main=sdk("assert 'tcp' in os.environ['DIAM_ENDPOINT']"),
    ),
    "connects_twice": folder(
        'run = ["{python}", "main.py"]\ntransport = "tcp"',
        main=sdk("time.sleep(0.02)", _FALSE_START),
    ),
    "over_stdio": stdio("print('to the log', file=sys.stderr)"),
}
