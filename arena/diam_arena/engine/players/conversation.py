"""Requests to one bot process, and the policing that goes on while the referee waits for it."""

import math
from collections.abc import Callable
from time import perf_counter, process_time, sleep

from diam_arena.engine.players.channels import NOTHING
from diam_arena.engine.players.exchange import FIRST_WAIT_MS, MEASURE_EVERY, TICK_MS, Exchange, Tracer
from diam_arena.engine.players.launch import Launched
from diam_arena.engine.players.meter import Meter
from diam_arena.engine.players.replies import BadMessage, check_hello
from diam_arena.engine.players.stopwatch import Reading, Stopwatch
from diam_arena.engine.players.suspension import Suspension
from diam_arena.game import cures
from diam_arena.game.player import Forfeit, Stall
from diam_arena.game.records import Diagnosis
from diam_arena.system import scheduling
from diam_arena.system.machine import own_memory, release_memory
from diam_arena.system.processes import describe_exit
from diam_arena.text import span
from diam_protocol._for_arena import Message, cut

# No socket option bounds a message of many frames, so the arena watches its own growth.
_FLOOD_BYTES = 24 << 20
# A dying process drops its connection first, and that must be called a crash.
_TIME_TO_DIE = 1.0
_LEAST_SHARE = 1 / 20
"""The share of a core below which a bot is giving its turns away, or the machine is too busy to play on."""
_TIME_TO_TRY_THE_CORE = 0.5


class Conversation(Exchange):
    """An exchange with one process. Close it after a Forfeit or a Stall, since a late reply may come."""

    def __init__(
        self,
        bot: Launched,
        memory_limit: int | None,
        suspend_others: Callable[[], None],
        trace: Tracer | None,
    ) -> None:
        super().__init__(bot.channel, suspend_others, trace)
        self.bot = bot
        self.name: str | None = None
        self.meter = Meter(bot.tree, memory_limit, bot.wrappers, bot.couriers)
        self.suspension = Suspension(bot.tree)
        self._flooded = self._arena_size = 0
        self._idle_before: float | None = None
        self._overdue: tuple[float, dict[int, float]] | None = None
        """When the time seemed to be up, and the threads that have been waiting for a core ever since."""

    @property
    def peak_memory(self) -> int:
        return self.meter.peak_memory

    def greet(self, limit: float) -> None:
        """Wait for the hello. Raises Forfeit or Stall."""
        try:
            hello = self._wait(NOTHING, perf_counter(), limit, 0)
            if self._trace:
                self._trace("bot", hello)
            self.name = check_hello(hello, self.bot.token)
        except BadMessage as error:
            self.quit(str(error), wait=0.2)
            raise error.as_forfeit() from None
        self.bot.channel.seal()

    def ask(self, request: Message, limit: float) -> Message:
        suspension = self.suspension
        if suspension.holds:
            suspension.release()
            if suspension.debt:
                return self._ask_a_debtor(request, limit)
        return Exchange.ask(self, request, limit)

    def _ask_a_debtor(self, request: Message, limit: float) -> Message:
        """Ask a bot that ran while suspended, which shortens this turn, or else costs it its process."""
        debt, self.suspension.debt = self.suspension.debt, 0.0
        if debt >= limit or self.suspension.was_killed or request["type"] != "turn":
            raise Forfeit(
                "timeout",
                "kept running while it was suspended.",
                Diagnosis("kept running while it was suspended", cure=cures.OWN_TURN_ONLY),
            )
        self.meter.cpu += debt
        if limit < math.inf:
            request["time_ms"] = min(request["time_ms"], max(1, int((limit - debt) * 1000)))
        reply = Exchange.ask(self, request, limit - debt)
        self.seconds += debt
        return reply

    def _begin_waiting(self, is_answered: bool) -> None:
        self._overdue = self._idle_before = None
        if not is_answered:
            self._arena_size = own_memory() - self._flooded
            if not scheduling.COUNTS_WAITS:
                self._idle_before = scheduling.idle_seconds()

    def _measure(self) -> Reading:
        began = process_time()
        reading = self.meter.read()
        # A bot of many processes is slow to measure, and the measuring is done on its core.
        self._measure_every = min(max(MEASURE_EVERY, 10 * (process_time() - began)), 10 * MEASURE_EVERY)
        return reading

    def _weigh(self, watch: Stopwatch) -> None:
        if self.is_replay and watch.charged > watch.limit:
            watch.excuse_wait(self._doubt(watch), 0.0)

    def _doubt(self, watch: Stopwatch) -> float:
        """Return how much of what was charged may have been a wait, on a system that counts none.

        That is time when the bot did not run and no core was free, as far as it showed that it wanted one.
        """
        if self._idle_before is None:
            return 0.0
        crowded_out = watch.elapsed - watch.cpu - (scheduling.idle_seconds() - self._idle_before)
        return max(0.0, min(crowded_out, watch.cpu / _LEAST_SHARE / 2) - watch.excused)

    def _is_out_of_time(self, watch: Stopwatch, silent_until: float) -> bool:
        if watch.waited > watch.limit / _LEAST_SHARE + _TIME_TO_TRY_THE_CORE:
            self.suspend()
            if not self.is_replay or scheduling.share_of_core(_TIME_TO_TRY_THE_CORE) < 1.5 * _LEAST_SHARE:
                raise Stall(f"a bot waited {span(watch.waited)} for a core")
            return True
        if silent_until - watch.excused <= watch.limit:
            return False
        if watch.cpu > watch.limit:
            return True
        # A wait is counted only when it ends, so the verdict is put off until those under way have ended.
        queue = self.meter.queue()
        if self._overdue and self._overdue[0] - watch.excused > watch.limit:
            since, earlier = self._overdue
            self._overdue = (
                since,
                {thread: ran for thread, ran in queue.items() if earlier.get(thread) == ran},
            )
        else:
            self._overdue = silent_until, queue
        return not self._overdue[1]

    def _too_late(self, watch: Stopwatch, what: str) -> Forfeit | Stall:
        doubt = 0.0 if self.is_replay else self._doubt(watch)
        if doubt > watch.tolerance and watch.charged - doubt <= watch.limit:
            return Stall(f"a bot ran out of time while every core was busy for {span(doubt)}")
        return Forfeit("timeout", what)

    def _keep_watch(self) -> int:
        flooded_before, self._flooded = self._flooded, max(0, own_memory() - self._arena_size)
        if self._flooded > _FLOOD_BYTES:
            raise BadMessage(
                "flooded the arena with a message of very many frames.", "A message is one frame."
            )
        pouring_in = self.bot.log.drain() or self._flooded > flooded_before
        return FIRST_WAIT_MS if pouring_in else TICK_MS

    def _listen(self, wait_ms: int) -> object:
        channel = self.bot.channel
        status, hang_up = self.bot.tree.exit_status(), channel.hang_up()
        # Looked at after the signs of death, because a last reply counts.
        reply = channel.receive(wait_ms)
        if reply is not NOTHING or (status is None and hang_up is None):
            return reply
        if hang_up is None and (reply := channel.receive(TICK_MS)) is not NOTHING:
            return reply
        # No reply is read after this wait, which would otherwise pass for a stall.
        if (status := self.await_exit(_TIME_TO_DIE)) is None:
            raise BadMessage(hang_up)
        if self.bot.tree.ran_out_of_memory():
            raise self.meter.too_large("more memory than its cgroup allows")
        raise Forfeit("crash", f"{describe_exit(status)}.", status=status)

    def await_exit(self, seconds: float) -> int | None:
        # Counted in ticks, so that a stall does not use the time up.
        for _ in range(math.ceil(seconds * 1000)):
            if self.bot.tree.exit_status() is not None:
                break
            self.bot.log.drain()
            sleep(0.001)
        return self.bot.tree.exit_status()

    def suspend(self) -> None:
        self.suspension.hold()

    def quit(self, detail: str | None = None, *, wait: float) -> int | None:
        """Ask the bot to exit. Returns its status if it does so within `wait` seconds."""
        self.suspension.release()
        message: Message = {"type": "quit"} | ({"detail": cut(f"This bot {detail}")} if detail else {})
        if self._trace:
            self._trace("arena", message)
        try:
            self.bot.channel.send(message)
        except BadMessage:
            return None
        return self.await_exit(wait)

    def close(self) -> None:
        self.bot.resources.close()
        release_memory()
