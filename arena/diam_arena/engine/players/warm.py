"""Processes that wait, suspended, for their entrant's next pairing, since starting one costs many games."""

import random
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

from diam_arena.engine.players.process import ProcessPlayer, dismiss
from diam_arena.game.records import BotKey
from diam_arena.settings import Limits
from diam_arena.system import capacity, pipes

_MOST_BOTS = 512
_FILES_OF_A_BOT = 12
_FILES_OF_THE_TABLE = 512
_ARENAS_THREADS_FOR_A_BOT = 2
_LONGEST_WAIT = 600.0
_LOOK_EVERY = 0.25
_FREE_SHARE = 1 / 8
"""The share of the machine's memory below which waiting processes make way."""

SeatKey = tuple[BotKey, int, Limits, str]
"""What one process serves: a bot, which of its seats in a game this is, its limits and its process group."""


class Budget(NamedTuple):
    """The most that one table's waiting processes may hold."""

    bots: int
    memory: int
    threads: int

    @classmethod
    def of_machine(cls, tables: int) -> "Budget":
        """Share a quarter of the memory and of the process limit among `tables`. Files are each one's own."""
        files = min(capacity.most_open_files(), pipes.MOST_DESCRIPTORS)
        spare_files = files - min(files // 2, _FILES_OF_THE_TABLE)
        return cls(
            bots=min(_MOST_BOTS, spare_files // _FILES_OF_A_BOT),
            memory=capacity.total_memory() // 4 // tables,
            threads=(capacity.most_tasks()[0] or 1 << 20) // 4 // tables,
        )


class _Waiting(NamedTuple):
    player: ProcessPlayer
    since: float
    memory: int
    threads: int


class WarmPlayers:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._waiting: dict[SeatKey, _Waiting] = {}
        self._memory = self._threads = 0
        self._looked = self._watched = time.monotonic()
        # A round robin goes in circles, where the process that has waited longest is the next one needed.
        self._chance = random.Random(0)

    def bots(self) -> set[BotKey]:
        return {key[0] for key in self._waiting}

    def take(self, key: SeatKey) -> ProcessPlayer | None:
        if not (waiting := self._waiting.pop(key, None)):
            return None
        self._memory -= waiting.memory
        self._threads -= waiting.threads
        return waiting.player

    def keep(self, key: SeatKey, player: ProcessPlayer) -> None:
        """Keep the player's process if it is fit and there is room, and otherwise end it."""
        budget = self._budget
        if not (player.set_aside() and player.conversation):
            dismiss([player])
            return
        meter = player.conversation.meter
        waiting = _Waiting(
            player, time.monotonic(), meter.own_memory(), meter.threads + _ARENAS_THREADS_FOR_A_BOT
        )
        if waiting.memory > budget.memory or waiting.threads > budget.threads:
            dismiss([player])
            return
        self._waiting[key] = waiting
        self._memory += waiting.memory
        self._threads += waiting.threads
        while (
            len(self._waiting) > budget.bots or self._memory > budget.memory or self._threads > budget.threads
        ):
            self._dismiss([self._chance.choice(list(self._waiting))])

    def take_all(self, which: Callable[[SeatKey], bool]) -> list[ProcessPlayer]:
        return [player for key in list(self._waiting) if which(key) and (player := self.take(key))]

    def _dismiss(self, keys: Collection[SeatKey]) -> None:
        dismiss(self.take_all(keys.__contains__))

    def make_way(self) -> bool:
        """End them all, and keep half as many from now on. Returns whether there were any."""
        if not (count := len(self._waiting)):
            return False
        self._budget = self._budget._replace(bots=count // 2)
        self._dismiss(set(self._waiting))
        return True

    def watch(self) -> None:
        """See that they are still suspended, and end any that is not. It is quick enough for a bot's turn."""
        if (now := time.monotonic()) - self._watched >= _LOOK_EVERY:
            self._watched = now
            for key, (player, *_) in list(self._waiting.items()):
                player.suspend()
                if player.conversation and player.conversation.suspension.debt:
                    self.take(key)
                    player.close()

    def look_after(self) -> None:
        """End those that have waited long, and more if the machine is pressed. Call it between games."""
        if not self._waiting or (now := time.monotonic()) - self._looked < _LOOK_EVERY:
            return
        self._looked = now
        self.watch()
        self._dismiss({key for key, waiting in self._waiting.items() if now - waiting.since > _LONGEST_WAIT})
        if capacity.free_memory() < capacity.total_memory() * _FREE_SHARE or not pipes.have_room():
            self._dismiss(self._chance.sample(list(self._waiting), (len(self._waiting) + 3) // 4))
