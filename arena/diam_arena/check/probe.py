"""The two kinds of player in a check's games: the bot under watch, and its rival."""

import math
import random
from collections.abc import Callable
from enum import Enum, auto
from time import perf_counter, sleep

from diam_arena.engine.players.conversation import Conversation
from diam_arena.engine.players.exchange import as_json, trace_line
from diam_arena.engine.players.process import ProcessPlayer
from diam_arena.game.player import Forfeit, Reply
from diam_arena.game.referee import illegal_move
from diam_protocol import Position
from diam_protocol._for_arena import Message

_UNKNOWN_FIELDS = {
    "added_text": 'A later arena may add fields like this one: "move", {"id": 0}, \\ and \u00e9.',
    "added_map": {"type": "quit", "id": 0, "list": [1, -2, 0.5, True, None, [], {}]},
}
_PAUSE_SECONDS = 0.05


class Twist(Enum):
    """How a game departs from one of today's leagues."""

    NONE = auto()
    UNKNOWN_FIELDS = auto()
    UNKNOWN_TYPES = auto()
    PAUSES = auto()
    SAME_PROCESS = auto()
    """The twist in which one process must go on from one game to the next.

    A league would quietly replace one that failed between games, but here that is a fault.
    """


def _position(turn: Message) -> Position:
    return Position(turn["board"], turn["players"], turn["ply"])


class Probe:
    """A Player that passes each message on to the bot, and keeps the last exchange and the worst times."""

    def __init__(self, player: ProcessPlayer, allowance: float, trace: Callable[[str], None] | None) -> None:
        self.player = player
        self.twist = Twist.NONE
        self.sent: str | None = None
        self.received: str | None = None
        self.turn: Message | None = None
        """The turn that is being answered, or whose answer was the last thing to happen."""
        self.told = ""
        """The type of the last request, once the process is past its start-up."""
        self.moves = 0
        """How many moves the bot has made in this game."""
        self.games = 0
        """How many games this process has begun."""
        self.forfeit: Forfeit | None = None
        """The forfeit of this game, if any. A game's record keeps less of it."""
        self.ended_unheard = False
        """Whether the bot's last process could not be run, or ended before it had said anything."""
        self.slowest_start: float | None = None
        self.slowest_move: float | None = None
        self.peak_memory = 0
        self.allowance = allowance
        self._trace = trace
        self._seat = 0
        self._answers_end = False
        self._hello_at: float | None = None
        player.trace = self._note

    def _note(self, sender: str, message: object) -> None:
        if self._trace:
            self._trace(trace_line(self.player.program.name, self._seat, sender, message))
        text = as_json(message)
        shown = text if len(text) <= 2000 else f"{text[:2000]}..."
        if sender == "bot":
            self.received = shown
            self._hello_at = self._hello_at or perf_counter()
        elif self._hello_at and not (isinstance(message, dict) and message["type"] == "quit"):
            self.sent, self.received = shown, None
            if isinstance(message, dict) and (message["type"] != "start" or self.games > 1):
                self.told = message["type"]

    @property
    def conversation(self) -> Conversation:
        assert self.player.conversation
        return self.player.conversation

    def _dressed(self, message: Message) -> Message:
        if self.twist is not Twist.UNKNOWN_FIELDS:
            return message
        # Before and after the known fields, since a hand-written parser may take the first or the last match.
        first, last = _UNKNOWN_FIELDS.items()
        return dict([last, *message.items(), first])

    def start(self, message: Message) -> None:
        self.turn, self.forfeit, self.moves, self._seat = None, None, 0, message["seat"]
        self.games = self.games + 1 if self.player.conversation else 1
        try:
            if self.player.conversation:
                self.conversation.ask(self._dressed(message), self.allowance)
            else:
                self._launch(self._dressed(message))
        except Forfeit as forfeit:
            self.forfeit = forfeit
            raise

    def _launch(self, message: Message) -> None:
        self.sent = self.received = self._hello_at = None
        self.told = ""
        began = perf_counter()
        try:
            self.player.start(message)
        except Forfeit as forfeit:
            self.ended_unheard = forfeit.seen in ("crash", "no_start", "memory") and not self._hello_at
            if forfeit.seen == "timeout":
                self._started_in(perf_counter() - began)
            raise
        # The hello and the ok to `start` have an allowance each. The machine's stalls are not the bot's.
        self._started_in(min(self.allowance, max((self._hello_at or 0) - began, self.conversation.seconds)))

    def _started_in(self, seconds: float) -> None:
        self.slowest_start = max(self.slowest_start or 0, seconds)

    def move(self, message: Message, limit: float) -> Reply:
        try:
            reply = self._move(message, limit)
            if reply[0] is not None and reply[0] not in message["legal_moves"]:
                raise illegal_move(_position(message), reply[0])
        except Forfeit as forfeit:
            self.forfeit = forfeit
            raise
        return reply

    def _move(self, message: Message, limit: float) -> Reply:
        self.turn = None
        if self.twist is Twist.UNKNOWN_TYPES:
            self.conversation.ask({"type": "added_type", "text": "Answer this with ok."}, self.allowance)
        elif self.twist is Twist.PAUSES:
            # The first wait lets the bot get back to its receive, which is where a pause can break it.
            sleep(_PAUSE_SECONDS)
            self.player.suspend()
            sleep(_PAUSE_SECONDS)
        self.turn = message | {"history": list(message["history"])}
        began = perf_counter()
        try:
            move, info, seconds = self.player.move(self._dressed(message), limit)
        except Forfeit as forfeit:
            if forfeit.reason == "timeout":
                self.slowest_move = max(self.slowest_move or 0, perf_counter() - began)
            raise
        self.slowest_move = max(self.slowest_move or 0, seconds)
        self.moves += move is not None
        return move, info, seconds

    def end(self, message: Message) -> None:
        """Pass the result on.

        Unlike other players' `end`, this raises Forfeit where the twist makes a missing ok a fault.
        """
        # After a fault the last exchange is the evidence, so nothing more is sent.
        if "detail" in message or not self.moves:
            return
        self.turn = None
        # Only a bot that answers a plain `end` can be blamed for not answering a strange one.
        if self.twist is Twist.UNKNOWN_FIELDS and self._answers_end:
            self.conversation.ask(self._dressed(message) | {"reason": "added_reason"}, self.allowance)
        elif self.twist is Twist.SAME_PROCESS:
            self.conversation.ask(message, self.allowance)
        else:
            self.player.end(message)
            self._answers_end = self.player.conversation is not None

    def close(self) -> str:
        """End the process, and return what it has printed."""
        self.player.close()
        log = self.player.take_log()
        self.peak_memory = max(self.peak_memory, self.player.peak_memory)
        return log


class Rival:
    """Fills the other seats. It takes a win in one, and resigns once the bot has made enough moves."""

    def __init__(self, probe: Probe, enough: float = math.inf) -> None:
        self._probe = probe
        self._enough = enough
        self._random = random.Random(0)

    def start(self, message: Message) -> None:
        self._random.seed(message["seed"])

    def move(self, message: Message, limit: float) -> Reply:
        if self._probe.moves >= self._enough:
            return None, None, 0.0
        position = _position(message)
        moves = self._random.sample(message["legal_moves"], len(message["legal_moves"]))
        worth = {position.team: 1, None: 0, 1 - position.team: -1}
        return max(moves, key=lambda move: worth[position.play(move).winner]), None, 0.0

    def end(self, message: Message) -> None:
        """Hear the result, and keep nothing of it."""
