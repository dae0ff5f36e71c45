"""The Player for an attached bot. The arena has no hold on its process: only a connection to it."""

import math
import sys
from contextlib import suppress

import msgpack
import zmq

from diam_arena.bots.builds.program import Program
from diam_arena.engine.players.channels import NOTHING, events_of
from diam_arena.engine.players.exchange import TICK_MS, Exchange
from diam_arena.engine.players.process import ProcessPlayer, StartHistory, TableSetup
from diam_arena.engine.players.replies import BadMessage, check_hello, from_msgpack
from diam_arena.errors import InputError
from diam_arena.game.player import Forfeit, Reply
from diam_arena.settings import Limits
from diam_protocol._for_arena import MESSAGE_BYTES, Message, cut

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
                f"Cannot listen on port {port}: {error.strerror}.", "Choose another port."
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

    def receive(self, wait_ms: int) -> object:
        """Return the seated bot's next message, or NOTHING. Raises BadMessage."""
        if not self._socket.poll(wait_ms):
            self._note_departures()
            return NOTHING
        sender, *frames = self._socket.recv_multipart(copy=False)
        framed = len(frames) == 2 and not frames[0].bytes
        if sender.bytes == self.peer:
            if not framed:
                raise BadMessage("sent a message of several frames.", "A message is one frame.")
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


class _SeatedLine:
    """The line to whoever has the seat. A REQ socket hears nothing until it has replied, however late."""

    silence_hint = " To debug, use --move-time none."

    def __init__(self, listener: _Listener) -> None:
        self.owes_reply = False
        self._listener = listener

    def send(self, message: Message) -> None:
        self.owes_reply = True
        self._listener.send(message)

    def receive(self, wait_ms: int) -> object:
        if not self._listener.peer:
            raise Forfeit("crash", "lost its connection: it exited, or sent a frame of over 64 KiB.")
        self.owes_reply = False
        reply = self._listener.receive(wait_ms)
        self.owes_reply = reply is NOTHING
        return reply

    def collect_debt(self) -> None:
        """Listen for a tick, and throw away any reply."""
        with suppress(BadMessage):
            if self._listener.receive(TICK_MS) is NOTHING:
                return
        self.owes_reply = False


class AttachedPlayer(ProcessPlayer):
    """A bot that its author started. Only its moves are timed: for all else the arena waits."""

    def __init__(self, program: Program, limits: Limits, setup: TableSetup, nth_seat: int) -> None:
        super().__init__(program, limits, StartHistory(), setup)
        port = int(program.command[0])
        self._listener = _Listener(port and port + nth_seat, program.env["DIAM_TOKEN"])
        self._label = f"the second seat of {program.name}" if nth_seat else program.name
        self._line = _SeatedLine(self._listener)
        self._exchange = Exchange(self._line, lambda: setup.suspend_all_but(self), self._note)

    @property
    def isolation(self) -> str:
        return "attached"

    def _note(self, sender: str, message: object) -> None:
        if self.trace:
            self.trace(sender, message)

    def start(self, message: Message) -> None:
        listener, line, announced = self._listener, self._line, False
        self.waited, self._exchange.is_replay = 0.0, self._setup.is_replay
        while True:
            self._setup.suspend_all_but(self)
            if listener.admit():
                line.owes_reply, announced = False, False
            if listener.peer and not line.owes_reply:
                try:
                    self._exchange.ask(message, math.inf)
                except Forfeit as forfeit:
                    if forfeit.reason == "crash":
                        continue
                    raise forfeit.at_start("start") from None
                self.hello_name = listener.name
                return
            if not listener.peer and not announced:
                announced = True
                self._announce()
            line.collect_debt()

    def _announce(self) -> None:
        print(
            f"\nWaiting for {self._label}. Start it with these environment variables:\n"
            f"  DIAM_ENDPOINT={self._listener.endpoint}\n  DIAM_TOKEN={self.program.env['DIAM_TOKEN']}",
            file=sys.stderr,
            flush=True,
        )

    def move(self, message: Message, limit: float) -> Reply:
        self._setup.suspend_all_but(self)
        reply = self._exchange.ask(message, limit)
        self.waited += self._exchange.excused
        return reply.get("move"), reply.get("info"), self._exchange.seconds

    def end(self, message: Message) -> None:
        if not self._line.owes_reply:
            self._exchange.tell(message)

    def leave(self) -> None:
        """Tell the bot that the league is over, and stop listening."""
        for _ in range(_LAST_WORDS_TICKS):
            if self._line.owes_reply and self._listener.peer:
                self._line.collect_debt()
        self._listener.send({"type": "quit"})
        self._listener.close()
