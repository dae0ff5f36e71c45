"""Measures one bot's processes, and holds them to their limits on memory and on their number."""

import math
from collections.abc import Callable, Collection

from diam_arena.engine.players.stopwatch import Reading
from diam_arena.game import cures
from diam_arena.game.player import Forfeit
from diam_arena.game.records import Diagnosis
from diam_arena.system import scheduling
from diam_arena.system.process_tree import ProcessTree

MOST_PROCESSES = 200


class Meter:
    def __init__(
        self,
        tree: ProcessTree,
        memory_limit: int | None,
        wrappers: int,
        couriers: Callable[[], Collection[int]],
    ) -> None:
        """Meter a tree, of which `wrappers` processes are not the bot's. `couriers` carry its messages."""
        self.peak_memory = 0
        self.threads = 0
        self.cpu = 0.0
        self._tree = tree
        self._resident = 0
        """The size at the last reading, with shared pages counted for each process."""
        self._shared: int | None = None
        self._memory_limit = memory_limit or math.inf
        self._wrappers = wrappers
        self._couriers = couriers
        self._times: dict[int, tuple[float, float]] = {}

    def read(self) -> Reading:
        """Measure the bot. Raises Forfeit if it is past a limit."""
        usage = self._tree.usage()
        used, self.cpu = max(0.0, usage.cpu_seconds - self.cpu), usage.cpu_seconds
        reading = Reading(used, self._waits() if scheduling.COUNTS_WAITS else ())
        self._resident, self.threads = usage.resident, usage.threads
        if usage.processes - self._wrappers > MOST_PROCESSES:
            raise Forfeit(
                "memory",
                f"ran more than the limit of {MOST_PROCESSES} processes at once.",
                Diagnosis("ran too many processes", cure=cures.PROCESSES),
            )
        memory = usage.peak
        # The sum counts shared pages many times. Correcting it is slow, so that waits until it matters.
        if usage.resident > min(self._memory_limit, 1.5 * max(self.peak_memory, memory) + (16 << 20)):
            memory = max(memory, self._tree.unshared_memory())
        self.peak_memory = max(self.peak_memory, memory)
        if memory > self._memory_limit:
            raise self.too_large(f"{math.ceil(memory / 2**20)} MB of memory")
        return reading

    def own_memory(self) -> int:
        """Return the memory that ending the bot would free, as of the last reading.

        Most of a small bot's resident size is its runtime's code, which all such bots share. Finding that
        part is slow, so it is done once, and later growth counts in full.
        """
        if self._shared is None:
            self._shared = max(0, self._resident - self._tree.unshared_memory())
        return max(0, self._resident - self._shared)

    def too_large(self, used: str) -> Forfeit:
        limit = f"{self._memory_limit / 2**20:.0f} MB"
        return Forfeit("memory", f"used {used}, past its limit of {limit}.")

    def _waits(self) -> list[tuple[float, float]]:
        """List each waiting thread's times, except for one that chose to wait by lowering its priority."""
        before, self._times = self._times, {}
        waits = []
        for thread in (*self._tree.threads(), *self._couriers()):
            if times := scheduling.thread_times(thread):
                self._times[thread] = times
                ran, waited = before.get(thread, (0.0, 0.0))
                if times[1] > waited and not scheduling.gives_way(thread):
                    waits.append((times[0] - ran, times[1] - waited))
        return waits

    def queue(self) -> dict[int, float]:
        """Return the threads that want a core, each with how long it had run at the last reading."""
        return {
            thread: times[0]
            for thread, times in self._times.items()
            # One that has run since then has ended a wait which is not yet counted.
            if (scheduling.wants_a_core(thread) or scheduling.thread_times(thread) not in (times, None))
            and not scheduling.gives_way(thread)
        }
