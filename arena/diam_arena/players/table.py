"""Seats programs and plays games, one at a time. Processes stay for as long as the same entrants play."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from diam_arena.bots.attached import ATTACHED
from diam_arena.builds.program import Program
from diam_arena.errors import MachineError
from diam_arena.players.attached import AttachedPlayer
from diam_arena.players.process import ProcessPlayer, StartHistory, TableSetup
from diam_arena.players.trace import trace_line
from diam_arena.referee.game import play_game
from diam_arena.referee.player import Stall
from diam_arena.referee.records import BotKey, GameSpec, Played
from diam_arena.settings import Limits
from diam_arena.system.folders import temporary_root
from diam_arena.system.sandbox import Sandbox

T = TypeVar("T")
MOST_TRIES = 4
"""A game that stalls this often stops the league."""


class Table:
    def __init__(
        self,
        programs: Mapping[BotKey, Program],
        sandbox: Sandbox | None,
        *,
        trace: bool = False,
        workspace: Path | None = None,
        tables: int = 1,
    ) -> None:
        """`workspace` is a new folder for sockets and scratch files, which `close` removes.

        `tables` is how many share this machine, and so its room for waiting processes.
        """
        workspace = workspace or Path(tempfile.mkdtemp(prefix="diam-", dir=temporary_root()))
        self._programs = programs
        self._setup = TableSetup(sandbox, workspace, self._suspend_all_but)
        self._tracing = trace
        self._trace: list[str] = []
        self._history: defaultdict[BotKey, StartHistory] = defaultdict(StartHistory)
        self._players: dict[object, ProcessPlayer] = {}
        self._attached: dict[tuple[BotKey, int], AttachedPlayer] = {}
        self._seated: list[ProcessPlayer] = []

    def seat(self, spec: GameSpec) -> list[ProcessPlayer]:
        """The players for `spec`, by seat. A name with no Program is left out, for the caller to fill."""
        keys = [
            (spec.bot(seat), spec.seats[:seat].count(name), spec.limits[seat])
            for seat, name in enumerate(spec.seats)
            if spec.bot(seat) in self._programs
        ]
        if set(keys) != self._players.keys():
            self.dismiss()
            for key in keys:
                player = self._players[key] = self._player(*key)
                player.trace = partial(self._note, player) if self._tracing else None
        self._seated = [self._players[key] for key in keys]
        return self._seated

    def _player(self, bot: BotKey, nth_seat: int, limits: Limits) -> ProcessPlayer:
        program = self._programs[bot]
        if program.transport != ATTACHED:
            return ProcessPlayer(program, limits, self._history[bot], self._setup)
        if (bot, nth_seat) not in self._attached:
            self._attached[bot, nth_seat] = AttachedPlayer(program, limits, self._setup, nth_seat)
        return self._attached[bot, nth_seat]

    def play(self, spec: GameSpec) -> Played:
        """Play until no stall spoils the game. Raises MachineError."""
        players = self.seat(spec)
        self._trace = []
        stalls: list[Stall] = []
        record = self.retry_stalls(lambda: play_game(spec, players), stalls.append)
        logs = [player.take_log() for player in players]
        record.memory_mb = [(player.peak_memory * 10 >> 20) / 10 or None for player in players]
        record.isolation = [player.isolation for player in players]
        record.hello_names = [player.hello_name for player in players]
        return Played(record, logs, self._trace, len(stalls))

    def retry_stalls(self, attempt: Callable[[], T], on_stall: Callable[[Stall], None] = lambda _: None) -> T:
        """What `attempt` returns once it raises no Stall. Raises MachineError if it always does.

        After each stall the seated players lose their processes and logs, and start anew when next asked.
        """
        for _ in range(MOST_TRIES):
            try:
                return attempt()
            except Stall as stall:
                last = stall
            for player in self._seated:
                player.close()
                player.take_log()
            self._trace = []
            on_stall(last)
        raise MachineError(
            f"The machine stalled in {MOST_TRIES} tries of one game ({last}), so its clocks cannot be "
            "trusted. Close other programs, lower --jobs or allow more time, and run the same command again."
        )

    def forget(self, bot: BotKey) -> None:
        """Between games, end the processes of `bot` and drop all that is known of it. It may play again."""
        if any(player.program.key == bot for player in self._seated):
            self.dismiss()
        self._history.pop(bot, None)

    def warm(self) -> set[BotKey]:
        """The bots that have a live process."""
        return {player.program.key for player in self._seated if player.conversation}

    def suspend(self) -> None:
        """Stop every process. Call it when no game follows at once, and every second until one does."""
        for player in self._seated:
            player.suspend()

    def _suspend_all_but(self, asked: ProcessPlayer) -> None:
        for player in self._seated:
            if player is not asked:
                player.suspend()

    def _note(self, player: ProcessPlayer, sender: str, message: object) -> None:
        self._trace.append(trace_line(player.program.name, self._seated.index(player), sender, message))

    def dismiss(self) -> None:
        for player in self._players.values():
            player.dismiss()
        self._players.clear()

    def close(self) -> None:
        try:
            self.dismiss()
            while self._attached:
                self._attached.popitem()[1].leave()
        finally:
            for player in self._players.values():
                player.close()
            shutil.rmtree(self._setup.workspace, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
