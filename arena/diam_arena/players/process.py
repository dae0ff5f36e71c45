"""A referee's Player that is a program: it keeps a process while that behaves, and replaces it when not."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from diam_arena.builds.program import Program
from diam_arena.errors import MachineError
from diam_arena.players.conversation import Conversation, Tracer
from diam_arena.players.diagnosis import diagnosed
from diam_arena.players.launch import launch_bot
from diam_arena.referee.player import Forfeit, Reply, Stall
from diam_arena.settings import Limits
from diam_arena.system.sandbox import Sandbox
from diam_protocol._for_arena import Message

_SILENT_STARTS = 2
_BRIEFLY = 0.2


@dataclass
class StartHistory:
    """What an entrant has shown so far, which spares the league from waiting for it in every game."""

    has_started: bool = False
    silent_starts: int = 0
    last_silence: str = ""
    ignores_end: bool = False


@dataclass
class TableSetup:
    """What the players of one table share."""

    sandbox: Sandbox | None
    workspace: Path
    suspend_all_but: Callable[["ProcessPlayer"], None]


class ProcessPlayer:
    def __init__(self, program: Program, limits: Limits, history: StartHistory, setup: TableSetup) -> None:
        self.program = program
        self.conversation: Conversation | None = None
        self.trace: Tracer | None = None
        """Takes effect with the next process."""
        self.hello_name: str | None = None
        self.peak_memory = 0
        self._limits = limits
        self._allowance = limits.start_ms / 1000 if limits.start_ms else math.inf
        self._history = history
        self._setup = setup
        self._log = ""
        self._copy_prefix = f"{program.folder}{os.sep}"

    @property
    def isolation(self) -> str:
        return "sandbox" if self._setup.sandbox else "process"

    def start(self, message: Message) -> None:
        history = self._history
        if self.conversation:
            # What a process did between games costs it no game: it is only replaced.
            try:
                self.conversation.ask(message, self._allowance)
                return
            except Forfeit:
                self.close()
        self.peak_memory = 0
        if self.program.failure:
            raise diagnosed(Forfeit("no_start", self.program.failure), "", self.program)
        if history.silent_starts >= _SILENT_STARTS and not history.has_started:
            raise Forfeit("no_start", f"was not tried again, because it twice {history.last_silence}")
        step = "said no valid hello"
        try:
            conversation = self.launch()
            conversation.greet(self._allowance)
            self.hello_name = conversation.name
            step = 'did not answer "start" with "ok"'
            conversation.ask(message, self._allowance)
        except Forfeit as forfeit:
            raise self._failed_start(forfeit, step) from forfeit
        history.has_started = True

    def launch(self) -> Conversation:
        """Start a process, which has yet to say hello."""
        setup = self._setup
        self.conversation = Conversation(
            launch_bot(self.program, setup.sandbox, setup.workspace, memory_limit=self._limits.memory_bytes),
            self._limits.memory_bytes,
            lambda: setup.suspend_all_but(self),
            self.trace,
        )
        return self.conversation

    def _failed_start(self, forfeit: Forfeit, step: str) -> Forfeit:
        self.close()
        sandbox = self._setup.sandbox
        # A bot can print "bwrap:" too, so only a trial without the bot can blame the machine.
        if sandbox and "bwrap: " in self._log:  # noqa: SIM102
            if trouble := sandbox.trouble(self.program.folder, self.program.visible):
                raise MachineError(
                    f"The sandbox failed: {trouble}. Mend that, and run the same command again."
                )
        reason, what = forfeit.reason, forfeit.what
        if reason in ("timeout", "crash") or (reason == "protocol_error" and "hello" in step):
            reason, what = "no_start", f"{step}: it {what}"
        found = diagnosed(Forfeit(reason, what, forfeit.diagnosis), self._log, self.program)
        if forfeit.reason == "timeout":
            self._history.silent_starts += 1
            self._history.last_silence = found.what
        return found

    def move(self, message: Message, limit: float) -> Reply:
        conversation = self.conversation
        assert conversation
        try:
            reply = conversation.ask(message, limit)
        except Forfeit as forfeit:
            self.close()
            raise diagnosed(forfeit, self._log, self.program) from None
        return reply.get("move"), reply.get("info"), conversation.seconds

    def end(self, message: Message) -> None:
        if not self.conversation:
            return
        try:
            self.conversation.ask(message, _BRIEFLY if self._history.ignores_end else self._allowance)
        except (Forfeit, Stall) as trouble:
            self._history.ignores_end |= isinstance(trouble, Forfeit) and trouble.reason == "timeout"
            self.close()
        if "detail" in message or self._limits.fresh_process:
            self.dismiss()

    def suspend(self) -> None:
        if self.conversation:
            self.conversation.suspend()

    def take_log(self) -> str:
        """What it has printed since the last call. This also brings `peak_memory` up to date."""
        log, self._log = self._log, ""
        if self.conversation:
            # A traceback should name the author's file, not its copy in the cache.
            log += self.conversation.bot.log.take().replace(self._copy_prefix, "")
            self.peak_memory = self.conversation.peak_memory
        return log

    def dismiss(self) -> None:
        """Give the process a moment to quit, and then end it."""
        if self.conversation:
            with suppress(Forfeit):
                self.conversation.quit(wait=_BRIEFLY)
        self.close()

    def close(self) -> None:
        """End the process at once, and keep what it printed."""
        if conversation := self.conversation:
            conversation.suspend()
            self._log = self.take_log()
            self.conversation = None
            conversation.close()
