"""Requests to one bot process, and the policing that goes on while the referee waits for it.

A quick reply costs a send and a receive. Only a longer wait suspends the other bots and
starts the ticks that watch the process, its memory, its log and the arena's own memory.
"""

import math
from collections.abc import Callable
from time import perf_counter, process_time, sleep

from diam_arena.players.channels import NOTHING
from diam_arena.players.launch import Launched
from diam_arena.players.replies import BadMessage, check_hello, check_reply
from diam_arena.players.stopwatch import Stopwatch
from diam_arena.referee.player import Forfeit, Stall
from diam_arena.system.machine import own_memory, release_memory
from diam_arena.system.processes import describe_exit
from diam_arena.text import span
from diam_protocol._for_arena import Message, cut

MOST_PROCESSES = 200
_FIRST_WAIT_MS = 1
_TICK_MS = 4
_QUICK = 0.001
_SAMPLE_EVERY = 0.010
# No socket option bounds a message of many frames, so the arena watches its own growth.
_FLOOD_BYTES = 24 << 20
# A dying process drops its connection first, and that must be called a crash.
_TIME_TO_DIE = 1.0

Tracer = Callable[[str, object], None]
"""Is given the sender, "arena" or "bot", and each message."""


class Conversation:
    """After a Forfeit or a Stall it must be closed: a late reply may still be on its way."""

    def __init__(
        self,
        bot: Launched,
        memory_limit: int | None,
        suspend_others: Callable[[], None],
        trace: Tracer | None,
    ) -> None:
        self.bot = bot
        self.name: str | None = None
        self.peak_memory = 0
        self.seconds = 0.0
        """What the last request took."""
        self._channel = bot.channel
        self._memory_limit = memory_limit or math.inf
        self._suspend_others = suspend_others
        self._trace = trace
        self._id = 0
        self._suspended = False
        self._cpu = 0.0
        self._unsampled = 0.0
        self._sample_every = _SAMPLE_EVERY
        self._flooded = 0

    def greet(self, limit: float) -> None:
        """Wait for the hello. Raises Forfeit or Stall."""
        try:
            hello = self._wait(NOTHING, perf_counter(), limit, 0)
            if self._trace:
                self._trace("bot", hello)
            self.name = check_hello(hello, self.bot.token)
        except BadMessage as error:
            self.quit(str(error), wait=0.2)
            raise Forfeit("protocol_error", str(error)) from None
        self._channel.seal()

    def ask(self, request: Message, limit: float) -> Message:
        """The checked reply to `request`, within `limit` seconds. Raises Forfeit or Stall."""
        if self._suspended:
            self._resume()
        request["id"] = self._id = self._id + 1
        if self._trace:
            self._trace("arena", request)
        try:
            # A timer that is due before the kernel's next tick costs a sixth of a quick move to set.
            wait_ms = _TICK_MS if self.seconds < _QUICK else _FIRST_WAIT_MS
            began = perf_counter()
            self._channel.send(request)
            reply = self._channel.receive(wait_ms)
            self.seconds = seconds = perf_counter() - began
            if reply is NOTHING or seconds > limit or self._unsampled + seconds > self._sample_every:
                reply = self._wait(reply, began, limit, wait_ms)
            else:
                self._unsampled += seconds
            if self._trace:
                self._trace("bot", reply)
            return check_reply(reply, self._id, request["type"] == "turn")
        except BadMessage as error:
            raise Forfeit("protocol_error", str(error)) from None

    def _wait(self, reply: object, began: float, limit: float, wait_ms: int) -> object:
        watch = Stopwatch(began, limit, self._cpu, self._unsampled)
        sampled = -self._unsampled
        now, worked, working = perf_counter(), process_time(), 0.0
        arena_size = 0
        if reply is NOTHING:
            self._suspend_others()
            arena_size = own_memory() - self._flooded
        while True:
            # The referee's own work on a bot, which grows with the bot's processes, is no stall either.
            late = watch.woke(now, wait_ms / 1000 + working)
            due = reply is not NOTHING or watch.charged > limit
            if late or due or watch.elapsed - sampled >= self._sample_every:
                self._sample()
                sampled = watch.elapsed
                watch.account(self._cpu)
            if watch.charged > limit:
                raise self._too_late(limit, None if reply is NOTHING else watch.charged)
            if reply is not NOTHING:
                break
            flooded_before, self._flooded = self._flooded, max(0, own_memory() - arena_size)
            if self._flooded > _FLOOD_BYTES:
                raise BadMessage(
                    "flooded the arena with a message of very many frames. A message is one frame."
                )
            pouring_in = self.bot.log.drain() or self._flooded > flooded_before
            wait_ms = _FIRST_WAIT_MS if pouring_in else _TICK_MS
            reply = self._receive_unless_gone(wait_ms)
            now, working = perf_counter(), process_time() - worked
            worked += working
        if watch.elapsed > limit:
            raise Stall(f"the referee lost {span(watch.stalled)}")
        self.seconds = watch.charged
        return reply

    def _receive_unless_gone(self, wait_ms: int) -> object:
        status, hang_up = self.bot.tree.exit_status(), self._channel.hang_up()
        # Looked at after the signs of death, because a last reply counts.
        reply = self._channel.receive(wait_ms)
        if reply is not NOTHING or (status is None and hang_up is None):
            return reply
        if hang_up is None and (reply := self._channel.receive(_TICK_MS)) is not NOTHING:
            return reply
        # No reply is read after this wait, which would otherwise pass for a stall.
        if (status := self._await_exit(_TIME_TO_DIE)) is None:
            raise BadMessage(hang_up)
        raise Forfeit("crash", f"{describe_exit(status)}.")

    def _await_exit(self, seconds: float) -> int | None:
        # Counted in ticks, so that a stall does not use the time up.
        for _ in range(math.ceil(seconds * 1000)):
            if self.bot.tree.exit_status() is not None:
                break
            self.bot.log.drain()
            sleep(0.001)
        return self.bot.tree.exit_status()

    def _too_late(self, limit: float, took: float | None) -> Forfeit:
        if took is None:
            return Forfeit("timeout", f"did not answer within {span(limit)}.{self._channel.silence_hint}")
        return Forfeit("timeout", f"took {took * 1000:.1f} ms, past its limit of {span(limit)}.")

    def _sample(self) -> None:
        began = process_time()
        usage = self.bot.tree.usage()
        self._cpu, self._unsampled = usage.cpu_seconds, 0.0
        if usage.processes > MOST_PROCESSES:
            raise Forfeit("memory", f"ran more than the limit of {MOST_PROCESSES} processes at once.")
        memory = usage.peak
        # The sum counts shared pages many times. Correcting it is slow, so that waits until it matters.
        if usage.resident > min(self._memory_limit, 1.5 * max(self.peak_memory, memory) + (16 << 20)):
            memory = max(memory, self.bot.tree.unshared_memory())
        self.peak_memory = max(self.peak_memory, memory)
        # A bot of many processes is slow to measure, and the measuring is done on its core.
        self._sample_every = min(max(_SAMPLE_EVERY, 10 * (process_time() - began)), 10 * _SAMPLE_EVERY)
        if memory > self._memory_limit:
            raise Forfeit(
                "memory",
                f"used {math.ceil(memory / 2**20)} MB of memory, past its limit of "
                f"{self._memory_limit / 2**20:.0f} MB. Bound its tables and caches.",
            )

    def suspend(self) -> None:
        if not self._suspended:
            self._suspended = True
            self.bot.tree.suspend()

    def _resume(self) -> None:
        self._suspended = False
        self.bot.tree.resume()

    def quit(self, detail: str | None = None, *, wait: float) -> int | None:
        """Ask the bot to exit. Returns its status if it does so within `wait` seconds."""
        self._resume()
        message: Message = {"type": "quit"} | ({"detail": cut(f"This bot {detail}")} if detail else {})
        if self._trace:
            self._trace("arena", message)
        try:
            self._channel.send(message)
        except BadMessage:
            return None
        return self._await_exit(wait)

    def close(self) -> None:
        self.bot.resources.close()
        release_memory()
