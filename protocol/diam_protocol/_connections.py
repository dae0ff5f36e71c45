"""The ways that the SDK reaches the arena. Their imports wait, so that the rules alone load quickly."""

import sys
from collections.abc import Callable

from diam_protocol._wire import SHORTCUT_SUFFIX, Message

Connection = tuple[Callable[[Message], Message], Callable[[], None]]
"""A function that sends a message and returns the arena's next request, and one that hangs up."""


def connect(endpoint: str) -> Connection:
    return _by_shortcut(endpoint) or _by_zeromq(endpoint)


def _by_shortcut(endpoint: str) -> Connection | None:
    """Connect to the plain socket that the arena keeps beside an ipc endpoint, if there is one.

    It carries the lines of the stdio transport. Loading pyzmq would take a third of a quick bot's start.
    """
    if sys.platform != "linux" or not endpoint.startswith("ipc://"):
        return None
    # `socket` wraps this in enums and selectors, which are slow to load.
    import _socket
    import json

    socket = _socket.socket(_socket.AF_UNIX)
    socket.setblocking(True)
    try:
        socket.connect(endpoint.removeprefix("ipc://") + SHORTCUT_SUFFIX)
    except OSError:
        socket.close()
        return None
    lines = open(socket.fileno(), "rb", closefd=False)  # noqa: SIM115

    def exchange(reply: Message) -> Message:
        socket.sendall(json.dumps(reply).encode() + b"\n")
        line = lines.readline()
        request: Message = json.loads(line.decode()) if line else {"type": "quit"}
        return request

    return exchange, socket.close


def _by_zeromq(endpoint: str) -> Connection:
    import msgpack
    import zmq

    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
    socket.linger = 0
    socket.connect(endpoint)

    def exchange(reply: Message) -> Message:
        socket.send(msgpack.packb(reply))
        request: Message = msgpack.unpackb(socket.recv())
        return request

    return exchange, socket.close
