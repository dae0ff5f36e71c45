"""The Player for an attached bot. The arena has no hold on its process: only a connection to it."""

import sys
from contextlib import suppress
from time import perf_counter

import msgpack
import zmq

from diam_arena.builds.program import Program
from diam_arena.errors import InputError
from diam_arena.players.channels import NOTHING, events_of
from diam_arena.players.process import ProcessPlayer, StartHistory, TableSetup
from diam_arena.players.replies import BadMessage, check_hello, check_reply, from_msgpack
from diam_arena.players.stopwatch import Stopwatch
from diam_arena.referee.player import Forfeit, Reply, Stall
from diam_arena.settings import Limits
from diam_arena.text import span
from diam_protocol._for_arena import MESSAGE_BYTES, Message, cut

_TICK_MS = 4
_LAST_WORDS_TICKS = 250


class _Listener:
    """A loopback port that anyone may knock at. Only a hello with the token gets the seat."""

    def __init__(self, port: int, token: str) -> None:
        self._token = token
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.ROUTER)
        self._socket.maxmsgsize = MESSAGE_BYTES
        self._socket.rcvhwm = 8
        self._monitor = self._socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        try:
            self._socket.bind(f"tcp://127.0.0.1:{port or '*'}")
        except zmq.ZMQError as error:
            self.close()
            raise InputError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another port."
            ) from None
        self.endpoint = self._socket.get_string(zmq.LAST_ENDPOINT)
        self.peer: bytes | None = None
        self.name: str | None = None
        self._descriptors: dict[int, bytes] = {}
        self._newcomer: tuple[bytes, str | None] | None = None

    def admit(self) -> bool:
        """Between games, give the seat to whoever last said hello. Returns whether it changed hands."""
        if not self._newcomer:
            return False
        self.send({"type": "quit", "detail": "Another process has taken this seat."})
        (self.peer, self.name), self._newcomer = self._newcomer, None
        return True

    def send(self, message: Message, peer: bytes | None = None) -> None:
        if peer := peer or self.peer:
            self._socket.send_multipart([peer, b"", msgpack.packb(message)])

    def receive(self) -> object:
        """The seated bot's next message, or NOTHING after a tick. Raises BadMessage."""
        if not self._socket.poll(_TICK_MS):
            self._note_departures()
            return NOTHING
        sender, *frames = self._socket.recv_multipart(copy=False)
        framed = len(frames) == 2 and not frames[0].bytes
        if sender.bytes == self.peer:
            if not framed:
                raise BadMessage("sent a message of several frames. A message is one frame.")
            return from_msgpack(frames[1].bytes)
        # Before this one's descriptor is noted, because it may be one that has just been given up.
        self._note_departures()
        try:
            name = check_hello(from_msgpack(frames[1].bytes) if framed else None, self._token)
        except BadMessage as error:
            self.send({"type": "quit", "detail": cut(f"This bot {error}")}, sender.bytes)
        else:
            self._newcomer = (sender.bytes, name)
            self._descriptors[int(frames[1].get(zmq.SRCFD))] = sender.bytes
        return NOTHING

    def _note_departures(self) -> None:
        for _, descriptor in events_of(self._monitor):
            gone = self._descriptors.pop(descriptor, None)
            if gone == self.peer:
                self.peer = None
            if self._newcomer and gone == self._newcomer[0]:
                self._newcomer = None

    def close(self) -> None:
        self._socket.disable_monitor()
        self._context.destroy(linger=200)


class AttachedPlayer(ProcessPlayer):
    """Only its moves are timed: the arena waits as long as it takes for anything else."""

    def __init__(self, program: Program, limits: Limits, setup: TableSetup, nth_seat: int) -> None:
        super().__init__(program, limits, StartHistory(), setup)
        port = int(program.command[0])
        self._listener = _Listener(port and port + nth_seat, program.env["DIAM_TOKEN"])
        self._label = f"the second seat of {program.name}" if nth_seat else program.name
        self._id = 0
        self._owes_reply = False

    @property
    def isolation(self) -> str:
        return "attached"

    def start(self, message: Message) -> None:
        listener, announced = self._listener, False
        self._setup.suspend_all_but(self)
        while True:
            if listener.admit():
                self._owes_reply, announced = False, False
            if listener.peer and not self._owes_reply:
                self._send(message)
                try:
                    check_reply(self._reply(float("inf"))[0], self._id, to_turn=False)
                except BadMessage as error:
                    raise Forfeit("protocol_error", str(error)) from None
                except Forfeit:
                    continue
                self.hello_name = listener.name
                return
            if not listener.peer and not announced:
                announced = True
                self._announce()
            self._collect_debt()

    def _announce(self) -> None:
        print(
            f"\nWaiting for {self._label}. Start it with these environment variables:\n"
            f"  DIAM_ENDPOINT={self._listener.endpoint}\n  DIAM_TOKEN={self.program.env['DIAM_TOKEN']}",
            file=sys.stderr,
            flush=True,
        )

    def _collect_debt(self) -> None:
        """A REQ socket hears nothing until it has replied, however late. That reply is thrown away."""
        with suppress(BadMessage):
            if self._listener.receive() is NOTHING:
                return
        self._owes_reply = False

    def _send(self, message: Message) -> None:
        message["id"] = self._id = self._id + 1
        if self.trace:
            self.trace("arena", message)
        self._owes_reply = True
        self._listener.send(message)

    def _reply(self, limit: float) -> tuple[object, float]:
        watch = Stopwatch(perf_counter(), limit)
        reply = NOTHING
        while reply is NOTHING:
            if not self._listener.peer:
                raise Forfeit("crash", "lost its connection: it exited, or sent a frame of over 64 KiB.")
            self._owes_reply = False
            reply = self._listener.receive()
            self._owes_reply = reply is NOTHING
            watch.woke(perf_counter(), _TICK_MS / 1000)
            watch.account(0)
            if watch.charged > limit:
                raise Forfeit(
                    "timeout", f"did not answer within {span(limit)}. To debug, use --move-time none."
                )
        if watch.elapsed > limit:
            raise Stall(f"the referee lost {span(watch.stalled)}")
        if self.trace:
            self.trace("bot", reply)
        return reply, watch.charged

    def move(self, message: Message, limit: float) -> Reply:
        self._setup.suspend_all_but(self)
        self._send(message)
        try:
            value, seconds = self._reply(limit)
            reply = check_reply(value, self._id, to_turn=True)
        except BadMessage as error:
            raise Forfeit("protocol_error", str(error)) from None
        return reply.get("move"), reply.get("info"), seconds

    def end(self, message: Message) -> None:
        if not self._owes_reply:
            self._send(message)

    def leave(self) -> None:
        """The league is over."""
        for _ in range(_LAST_WORDS_TICKS):
            if self._owes_reply and self._listener.peer:
                self._collect_debt()
        self._listener.send({"type": "quit"})
        self._listener.close()
