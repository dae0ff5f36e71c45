"""Timed requests over a channel, to a bot of any kind.

A quick reply costs a send and a receive. Only a longer wait suspends the other bots, and starts the ticks
in which the referee measures the bot and notes how late it woke itself.
"""

import json
from collections.abc import Callable
from time import perf_counter, process_time

from diam_arena.engine.players.channels import NOTHING, Line
from diam_arena.engine.players.replies import BadMessage, check_reply
from diam_arena.engine.players.stopwatch import Reading, Stopwatch
from diam_arena.game.player import Forfeit, Stall
from diam_arena.system.scheduling import own_wait
from diam_arena.text import span
from diam_protocol._for_arena import Message

FIRST_WAIT_MS = 1
TICK_MS = 4
MEASURE_EVERY = 0.010
_QUICK = 0.001
_WORTH_MEASURING = 0.002
_FROZEN = 1.0
"""The length of a stall after which even a replayed game is not kept."""
_SLOWEST_WORK = 20

Tracer = Callable[[str, object], None]
"""A function that is given the sender, "arena" or "bot", and each message."""


class Exchange:
    """Timed requests to a bot, of which it sees only the messages. A subclass can police the process."""

    def __init__(self, line: Line, suspend_others: Callable[[], None], trace: Tracer | None) -> None:
        self.seconds = 0.0
        """What was charged for the last request."""
        self.excused = 0.0
        """What was not charged for the last request."""
        self.is_replay = False
        """Whether the machine has spoilt this game before. The bot then has the benefit of every doubt."""
        self._line = line
        self._suspend_others = suspend_others
        self._trace = trace
        self._id = 0
        self._unmeasured = 0.0
        self._measure_every = MEASURE_EVERY
        self._own_wait = own_wait()

    def tell(self, request: Message) -> None:
        """Send `request`, and leave its reply to the caller. Raises BadMessage."""
        request["id"] = self._id = self._id + 1
        if self._trace:
            self._trace("arena", request)
        self._line.send(request)

    def ask(self, request: Message, limit: float) -> Message:
        """Return the checked reply to `request`, within `limit` seconds. Raises Forfeit or Stall."""
        # This repeats `tell`, so that tracing is not on the bot's clock.
        request["id"] = self._id = self._id + 1
        if self._trace:
            self._trace("arena", request)
        try:
            # A timer that is due before the kernel's next tick costs a sixth of a quick move to set.
            wait_ms = TICK_MS if self.seconds < _QUICK else FIRST_WAIT_MS
            began = perf_counter()
            self._line.send(request)
            reply = self._line.receive(wait_ms)
            self.seconds = seconds = perf_counter() - began
            self.excused = 0.0
            self._unmeasured = unmeasured = self._unmeasured + seconds
            if (
                reply is NOTHING
                or seconds > _WORTH_MEASURING
                or unmeasured > self._measure_every
                or 10 * unmeasured > limit
            ):
                reply = self._wait(reply, began, limit, wait_ms)
            if self._trace:
                self._trace("bot", reply)
            return check_reply(reply, self._id, request["type"] == "turn")
        except BadMessage as error:
            raise error.as_forfeit() from None

    def _wait(self, reply: object, began: float, limit: float, wait_ms: int) -> object:
        """Go on from a first try to receive, which gave `reply`, until there is one."""
        watch = Stopwatch(limit)
        listened = silent_until = working = 0.0
        froze = False
        woke, worked = perf_counter() - began, process_time()
        self._begin_waiting(reply is not NOTHING)
        while True:
            last_woke, watch.elapsed = watch.elapsed, woke
            patience = min(wait_ms / 1000, woke - listened)
            stall = woke - last_woke - patience - working - self._own_wait_since()
            # The referee may have been slow to send the request, or to see the reply.
            is_first, is_last = not last_woke, reply is not NOTHING
            delay = woke - silent_until - patience if is_first or is_last else 0.0
            stalled = watch.stalled
            is_due = woke - watch.read_at >= self._measure_every or watch.charged > limit
            if is_due or is_last or max(stall, delay) > min(watch.tolerance, _WORTH_MEASURING):
                reading = self._measure()
                watch.read(woke if is_last else perf_counter() - began, reading, stall, last_woke)
                if delay > _QUICK:
                    watch.excuse_wait(delay - (watch.stalled - stalled), silent_until)
                self._weigh(watch)
                # Where waits are not counted, long work on a busy core looks like a stall too.
                froze |= watch.stalled - stalled > _FROZEN + _SLOWEST_WORK * working
                self._unmeasured = 0.0
            if is_last:
                break
            silent_until = listened + patience
            if self._is_out_of_time(watch, silent_until):
                raise self._too_late(watch, f"did not answer within {span(limit)}.{self._line.silence_hint}")
            if is_first or is_due:
                self._suspend_others()
            wait_ms = self._keep_watch()
            listened = perf_counter() - began
            reply = self._listen(wait_ms)
            woke, working = perf_counter() - began, process_time() - worked
            worked += working
        return self._accept(reply, watch, froze)

    def _accept(self, reply: object, watch: Stopwatch, froze: bool) -> object:
        if watch.charged > watch.limit:
            raise self._too_late(
                watch, f"took {watch.charged * 1000:.1f} ms, past its limit of {span(watch.limit)}."
            )
        # A bot that goes by the wall clock did not have the use of the time that it was given back.
        if watch.elapsed - watch.waited > watch.limit and (not self.is_replay or froze):
            raise Stall(f"the referee lost {span(watch.stalled)}")
        self.seconds = max(0.0, watch.charged)
        self.excused = watch.excused
        return reply

    def _own_wait_since(self) -> float:
        before, self._own_wait = self._own_wait, own_wait()
        return self._own_wait - before

    def _begin_waiting(self, is_answered: bool) -> None:
        """Get ready to watch a request that was not quick."""

    def _measure(self) -> Reading:
        """What the bot has done since the last call. Raises Forfeit."""
        return Reading(0.0)

    def _weigh(self, watch: Stopwatch) -> None:
        """Excuse any time that the last reading does not show."""

    def _is_out_of_time(self, watch: Stopwatch, silent_until: float) -> bool:
        return silent_until - watch.excused > watch.limit

    def _too_late(self, watch: Stopwatch, what: str) -> Forfeit | Stall:
        return Forfeit("timeout", what)

    def _keep_watch(self) -> int:
        """Police the bot at a tick, and return how many milliseconds the next may last. Raises BadMessage."""
        return TICK_MS

    def _listen(self, wait_ms: int) -> object:
        """Return the reply or NOTHING. Raises BadMessage or Forfeit."""
        return self._line.receive(wait_ms)


def as_json(message: object) -> str:
    try:
        return json.dumps(message, default=repr, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return '"(a value that JSON cannot show)"'


def trace_line(bot: str, seat: int, sender: str, message: object) -> str:
    head = json.dumps({"bot": bot, "seat": seat, "from": sender})
    return f'{head[:-1]}, "message": {as_json(message)}}}'
