"""The ways that messages travel between the arena and one bot. Neither ever blocks in a send."""

import json
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Protocol

import msgpack
import zmq
import zmq.backend

from diam_arena.engine.players.replies import BadMessage, from_json, from_msgpack, too_large
from diam_arena.system import pipes
from diam_protocol._for_arena import MESSAGE_BYTES, SHORTCUT_SUFFIX, Message

NOTHING = object()
"""What `receive` gives when nothing came in time. None would not do: a bot can send nil."""

_MOST_CONNECTIONS = 8
# Plain integers and the backend's own methods save a third of the cost of a move.
_MORE, _HAS_MORE, _EVENTS, _READABLE = int(zmq.SNDMORE), int(zmq.RCVMORE), int(zmq.EVENTS), int(zmq.POLLIN)
_AT_ONCE = int(zmq.NOBLOCK)
_Backend: Any = zmq.backend.Socket
_send, _recv, _get = _Backend.send, _Backend.recv, _Backend.get
_as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def events_of(monitor: "zmq.Socket[bytes]") -> Iterator[tuple[int, int]]:
    """Yield each waiting event, with its descriptor. pyzmq's own reader would load asyncio."""
    while _get(monitor, _EVENTS) & _READABLE:
        yield struct.unpack("=Hi", monitor.recv_multipart()[0])


class Line(Protocol):
    """What an exchange needs to talk with a bot."""

    silence_hint: str
    """The likely cure for a bot that says nothing."""

    def send(self, message: Message) -> None:
        """Send `message` without waiting. Raises BadMessage if the bot does not take its messages."""

    def receive(self, wait_ms: int) -> object:
        """Return the next decoded message, or NOTHING. Raises BadMessage."""


class Channel(Line, Protocol):
    """A line to a bot that the arena started."""

    has_couriers: bool
    """Whether threads of the arena carry its messages."""

    def hang_up(self) -> str | None:
        """Say what the bot did, if it can no longer be heard. Raises BadMessage."""

    def seal(self) -> None:
        """Admit nobody else, now that the bot has said hello."""

    def close(self) -> None: ...


class ZeroMQChannel:
    """A ROUTER for one bot. It has its own context, so closing it frees all that the bot has sent."""

    silence_hint = ""
    has_couriers = True

    def __init__(self, address: str, listener: int | None = None) -> None:
        """Bind `address`, or serve the listening socket `listener`, whose descriptor it then owns."""
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.ROUTER)
        self._socket.linger = 0
        self._socket.maxmsgsize = MESSAGE_BYTES
        self._socket.rcvhwm = 8
        if listener is not None:
            self._socket.set(zmq.USE_FD, listener)
        # An oversized frame drops the connection in silence, which only a monitor shows.
        self._monitor = self._socket.get_monitor_socket(zmq.EVENT_DISCONNECTED | zmq.EVENT_ACCEPTED)
        self._socket.bind(address)
        self.endpoint = self._socket.get_string(zmq.LAST_ENDPOINT)
        self._pack = msgpack.Packer().pack
        self._peer = b""
        self._wait_ms = -1
        self._accepted = self._dropped = 0
        self._sealed = False

    def send(self, message: Message) -> None:
        router = self._socket
        _send(router, self._peer, _MORE)
        _send(router, b"", _MORE)
        _send(router, self._pack(message))

    def wait_beside(self, descriptor: int, wait_ms: int) -> None:
        """Wait until there is something to read, here or on `descriptor`."""
        poller = zmq.Poller()
        poller.register(self._socket, zmq.POLLIN)
        poller.register(descriptor, zmq.POLLIN)
        poller.poll(wait_ms)

    def receive(self, wait_ms: int) -> object:
        router = self._socket
        if wait_ms != self._wait_ms:
            self._wait_ms = wait_ms
            router.set(zmq.RCVTIMEO, wait_ms)
        try:
            self._peer = _recv(router)
        except zmq.Again:
            return NOTHING
        try:
            # A message comes whole, so trying for its last frame is as sure as asking, and cheaper.
            data = None if _recv(router) else _recv(router, _AT_ONCE)
        except zmq.Again:
            data = None
        if data is None:
            raise BadMessage(
                "sent a message that is not an empty frame and then one more.",
                "Send one frame on a REQ socket; a DEALER sends the empty frame first.",
            )
        if _get(router, _HAS_MORE):
            raise BadMessage("sent a message of several frames.", "A message is one frame.")
        return from_msgpack(data)

    def hang_up(self) -> str | None:
        for event, _ in events_of(self._monitor):
            if event == zmq.EVENT_DISCONNECTED:
                self._dropped += 1
            else:
                self._accepted += 1
            if self._accepted - self._dropped > _MOST_CONNECTIONS:
                raise BadMessage("opened many connections to the arena.", "Use one socket.")
        if not self._sealed or not self._dropped:
            return None
        return (
            f"lost its connection: it sent a frame larger than the limit of {MESSAGE_BYTES // 1024} KiB, "
            "closed its socket, or does not speak through a REQ or DEALER socket."
        )

    def seal(self) -> None:
        # Drops before the hello mean nothing: JeroMQ sometimes needs a second try to connect.
        self.hang_up()
        self._accepted, self._dropped, self._sealed = self._accepted - self._dropped, 0, True

    def close(self) -> None:
        self._socket.disable_monitor()
        self._context.destroy(linger=0)


class StdioChannel:
    """JSON lines over the bot's stdin and stdout. It owns both descriptors."""

    silence_hint = " If it did write its line, it must end it with a newline and flush stdout."
    has_couriers = False
    _when_unread = "does not read the messages on its stdin."
    _when_closed = "closed its stdout, which carries its messages."

    def __init__(self, to_bot: int, from_bot: int) -> None:
        self._to_bot = to_bot
        self._from_bot = from_bot
        self._unread = b""
        self._closed = False

    def send(self, message: Message) -> None:
        if not pipes.write(self._to_bot, _as_json(message).encode() + b"\n"):
            raise BadMessage(self._when_unread)

    def receive(self, wait_ms: int) -> object:
        if b"\n" not in self._unread:
            data = pipes.read(self._from_bot, wait_ms)
            self._closed = data == b""
            self._unread += data or b""
        line, ended, rest = self._unread.partition(b"\n")
        if len(line.removesuffix(b"\r")) > MESSAGE_BYTES:
            raise too_large()
        if not ended:
            return NOTHING
        self._unread = rest
        return self._decode(line)

    def _decode(self, line: bytes) -> object:
        return from_json(line)

    def hang_up(self) -> str | None:
        return self._when_closed if self._closed else None

    def seal(self) -> None:
        """Do nothing, since nobody else can reach a pipe."""

    def close(self) -> None:
        for descriptor in {self._to_bot, self._from_bot}:
            with suppress(OSError):
                os.close(descriptor)


class _Shortcut(StdioChannel):
    """The same lines, over the socket that the SDK has opened."""

    silence_hint = ""
    _when_unread = "does not read its messages."
    _when_closed = "lost its connection: it closed its socket, or sent out-of-band data on it."

    def _decode(self, line: bytes) -> object:
        return from_json(line, "on the SDK's socket", "Let only the SDK write to that socket.")


class IpcChannel:
    """ZeroMQ at a path, and beside it a plain socket, with which the SDK starts sooner.

    The first that the bot uses is its channel, and the other is closed.
    """

    silence_hint = ""
    has_couriers = True

    def __init__(self, path: Path) -> None:
        self._paths = path, path.with_name(path.name + SHORTCUT_SUFFIX)
        with ExitStack() as opened:
            self._listener = opened.enter_context(pipes.listen_at(self._paths[1]))
            self._zeromq = ZeroMQChannel(f"ipc://{path}")
            opened.pop_all()
        self.endpoint = self._zeromq.endpoint
        self._used: Channel = self._zeromq
        self._is_settled = False

    def send(self, message: Message) -> None:
        self._used.send(message)

    def receive(self, wait_ms: int) -> object:
        if self._is_settled:
            return self._used.receive(wait_ms)
        self._zeromq.wait_beside(self._listener.fileno(), wait_ms)
        with suppress(BlockingIOError):
            self._take_shortcut(self._listener.accept()[0])
        return self._used.receive(0)

    def _take_shortcut(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        descriptor = connection.detach()
        self._used = _Shortcut(descriptor, descriptor)
        self._zeromq.close()
        self.has_couriers = False
        self.seal()

    def hang_up(self) -> str | None:
        return self._used.hang_up()

    def seal(self) -> None:
        self._is_settled = True
        self._listener.close()
        self._used.seal()
        for path in self._paths:
            path.unlink(missing_ok=True)

    def close(self) -> None:
        self._listener.close()
        self._used.close()
