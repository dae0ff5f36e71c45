"""A referee's Player that is a program: it keeps a process while that behaves, and replaces it when not."""

import math
import os
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from diam_arena.bots.builds.program import Program
from diam_arena.engine.players.conversation import Conversation
from diam_arena.engine.players.diagnosis import diagnosed
from diam_arena.engine.players.exchange import Tracer
from diam_arena.engine.players.known_good import stop_if_short, try_known_good
from diam_arena.engine.players.launch import launch_bot
from diam_arena.errors import MachineError
from diam_arena.game.player import Forfeit, Reply, Stall
from diam_arena.settings import Limits
from diam_arena.system.capacity import free_memory, memory_kills
from diam_arena.system.processes import was_killed
from diam_arena.system.sandbox import Sandbox
from diam_protocol._for_arena import Message

_SILENT_STARTS = 2
_SILENCE_REMEMBERED = 600.0
_BRIEFLY = 0.2
_LONGEST_FAREWELL = 3.0
_ROOM_FOR_ANY_BOT = 512 << 20


class SecondChance(Stall):
    """The forfeit may not be the bot's doing, which a new process will show.

    A bot gets one for each kind of doubt at a table, so it cannot fail on purpose to escape lost games.
    """


class MemoryShortage(Stall):
    """The kernel killed a bot that was within its limit."""


@dataclass
class StartHistory:
    """What an entrant has shown so far, which spares the league from waiting for it in every game."""

    has_started: bool = False
    silent_starts: int = 0
    last_silence: Forfeit | None = None
    silent_at: float = 0.0
    ignores_end: bool = False
    own_failure: tuple[str, str] | None = None
    """The last failed start that an experiment showed to be the bot's own fault, with the end of its log."""
    had_second_chance: bool = False
    wears_out: bool = False
    """Whether the bot has failed in a process kept from other pairings, after which none is kept."""


@dataclass
class TableSetup:
    """What the players of one table share."""

    sandbox: Sandbox | None
    workspace: Path
    suspend_all_but: Callable[["ProcessPlayer"], None]
    is_replay: bool = False


class ProcessPlayer:
    """One seat's bot, with the process that it has just now, if any."""

    def __init__(self, program: Program, limits: Limits, history: StartHistory, setup: TableSetup) -> None:
        self.program = program
        self.conversation: Conversation | None = None
        self.trace: Tracer | None = None
        """The function that is told of each message, from the next process on."""
        self.hello_name: str | None = None
        self.peak_memory = 0
        self.waited = 0.0
        """The seconds of this game's moves that were not charged."""
        self._limits = limits
        self._allowance = limits.start_ms / 1000 if limits.start_ms else math.inf
        self._history = history
        self._setup = setup
        self._log = ""
        self._copy_prefix = f"{program.folder}{os.sep}"
        self._first_size = 0
        self._was_set_aside = False
        self._memory_kills_before = 0
        self._was_killed_for_memory = False

    @property
    def isolation(self) -> str:
        return "sandbox" if self._setup.sandbox else "process"

    def start(self, message: Message) -> None:
        history, self.waited = self._history, 0.0
        if self.conversation:
            # What a process did between games costs it no game: it is only replaced.
            try:
                self.conversation.is_replay = self._setup.is_replay
                self.conversation.ask(message, self._allowance)
                return
            except Forfeit:
                self.close()
        self.peak_memory = 0
        if self.program.failure:
            raise diagnosed(Forfeit("no_start", self.program.failure), "", self.program)
        if (
            (last := history.last_silence)
            and history.silent_starts >= _SILENT_STARTS
            and not history.has_started
            and time.monotonic() - history.silent_at < _SILENCE_REMEMBERED
        ):
            raise Forfeit("no_start", f"was not tried again, because it twice {last.what}", last.diagnosis)
        awaited: Literal["hello", "start"] = "hello"
        try:
            conversation = self.launch()
            conversation.greet(self._allowance)
            self.hello_name, awaited = conversation.name, "start"
            conversation.ask(message, self._allowance)
        except Forfeit as forfeit:
            raise self._failed_start(forfeit, awaited) from forfeit
        history.has_started = True
        self._first_size = conversation.peak_memory

    def launch(self) -> Conversation:
        """Start a process, which has yet to say hello."""
        setup, memory = self._setup, self._limits.memory_bytes
        self._memory_kills_before, self._was_set_aside = memory_kills(), False
        self.conversation = Conversation(
            launch_bot(self.program, setup.sandbox, setup.workspace, memory_limit=memory),
            memory,
            lambda: setup.suspend_all_but(self),
            self.trace,
        )
        self.conversation.is_replay = setup.is_replay
        return self.conversation

    def _failed_start(self, forfeit: Forfeit, awaited: Literal["hello", "start"]) -> Forfeit:
        """Return the forfeit for a failed start. Raises Stall or MachineError if the bot is blameless."""
        history = self._history
        self.close()
        forfeit = self._unless_killed(forfeit)
        failure = forfeit.what, self._log[-1000:]
        if forfeit.reason != "memory" and failure != history.own_failure:
            try_known_good(self.program, self._setup.sandbox, self._setup.workspace)
            if history.has_started and forfeit.reason == "crash":
                # A shortage may have passed before the experiment.
                self._give_second_chance("a bot that has started before did not")
            history.own_failure = failure
        found = diagnosed(forfeit.at_start(awaited), self._log, self.program)
        if forfeit.reason == "timeout":
            history.silent_starts += 1
            history.last_silence, history.silent_at = found, time.monotonic()
        return found

    def move(self, message: Message, limit: float) -> Reply:
        conversation = self.conversation
        assert conversation
        try:
            reply = conversation.ask(message, limit)
        except Forfeit as forfeit:
            raise self._failed_move(forfeit) from None
        self.waited += conversation.excused
        return reply.get("move"), reply.get("info"), conversation.seconds

    def _failed_move(self, forfeit: Forfeit) -> Forfeit:
        """Return the forfeit for a failed move. Raises Stall or MachineError if the bot is blameless."""
        self.close()
        forfeit = self._unless_killed(forfeit)
        if forfeit.reason != "memory":
            stop_if_short(
                f"{self.program.name} failed while the machine was in trouble.", self._setup.workspace
            )
        if self._was_set_aside and forfeit.reason in ("memory", "crash"):
            self._history.wears_out = True
            raise SecondChance("a process that was kept from other pairings wore out")
        return diagnosed(forfeit, self._log, self.program)

    def _unless_killed(self, forfeit: Forfeit) -> Forfeit:
        """Return the forfeit, or raise Stall or MachineError if the process may have been killed."""
        if forfeit.status is None or not was_killed(forfeit.status):
            return forfeit
        if memory_kills() == self._memory_kills_before:
            self._give_second_chance("a bot was killed")
            return forfeit
        if not self._was_killed_for_memory:
            self._was_killed_for_memory = True
            raise MemoryShortage("the kernel killed a bot for want of memory")
        # Twice now. If the machine can give all that the limit allows, the bot must have taken more.
        free, allowed = free_memory(), self._limits.memory_bytes or _ROOM_FOR_ANY_BOT
        if free < allowed:
            raise MachineError(
                f"The machine ran out of memory, and killed {self.program.name}. It has {free >> 20:,} MB "
                f"free, and that bot may use {allowed >> 20:,} MB.",
                "Close other programs, or lower --jobs or --memory, and run the same command again.",
            )
        return Forfeit("memory", f"was killed by the kernel, for taking all of {free >> 20:,} MB at once.")

    def _give_second_chance(self, doubt: str) -> None:
        if not self._history.had_second_chance:
            self._history.had_second_chance = True
            raise SecondChance(doubt)

    def end(self, message: Message) -> None:
        self._was_killed_for_memory = False
        if not self.conversation:
            return
        try:
            self.conversation.ask(message, _BRIEFLY if self._history.ignores_end else self._allowance)
        except (Forfeit, Stall) as trouble:
            self._history.ignores_end |= isinstance(trouble, Forfeit) and trouble.reason == "timeout"
            self.close()
        if "detail" in message or self._limits.fresh_process:
            dismiss([self])

    def suspend(self) -> None:
        if self.conversation:
            self.conversation.suspend()

    def set_aside(self) -> bool:
        """Suspend the process until another pairing. Returns False if it is not fit to keep.

        One that has used a quarter of the room that it had at first is not: it may well go on growing.
        """
        conversation = self.conversation
        if not conversation or self._history.wears_out:
            return False
        conversation.suspend()
        room = (self._limits.memory_bytes or self._first_size + _ROOM_FOR_ANY_BOT) - self._first_size
        self._was_set_aside = True
        return conversation.peak_memory - self._first_size <= room / 4

    def take_log(self) -> str:
        """Return what it has printed since the last call. This also brings `peak_memory` up to date."""
        log, self._log = self._log, ""
        if self.conversation:
            # A traceback should name the author's file, not its copy in the cache.
            log += self.conversation.bot.log.take().replace(self._copy_prefix, "")
            self.peak_memory = self.conversation.peak_memory
        return log

    def close(self) -> None:
        """End the process at once, and keep what it printed."""
        if conversation := self.conversation:
            conversation.suspend()
            self._log = self.take_log()
            self.conversation = None
            conversation.close()


def dismiss(players: Collection[ProcessPlayer]) -> None:
    """Give the players' processes a moment to quit, all at once, and then end them."""
    conversations = [player.conversation for player in players if player.conversation]
    try:
        for conversation in conversations:
            conversation.quit(wait=0)
        deadline = time.monotonic() + _LONGEST_FAREWELL
        patience = _BRIEFLY * len(conversations)
        for conversation in conversations:
            began = time.monotonic()
            conversation.await_exit(max(0.0, min(patience, deadline - began)))
            patience -= time.monotonic() - began
    finally:
        for player in players:
            player.close()
