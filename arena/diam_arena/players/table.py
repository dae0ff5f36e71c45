"""Seats programs and plays games, one at a time. Processes stay for as long as the same entrants play."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Self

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
    ) -> None:
        """`workspace` is a new folder for sockets and scratch files, which `close` removes."""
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
        for stalls in range(MOST_TRIES):
            players = self.seat(spec)
            self._trace = []
            try:
                record = play_game(spec, players)
            except Stall as stall:
                last_stall = stall
                for player in players:
                    player.close()
                self._players.clear()
                continue
            logs = [player.take_log() for player in players]
            record.memory_mb = [(player.peak_memory * 10 >> 20) / 10 or None for player in players]
            record.isolation = [player.isolation for player in players]
            record.hello_names = [player.hello_name for player in players]
            return Played(record, logs, self._trace, stalls)
        raise MachineError(
            f"The machine stalled in {MOST_TRIES} tries of one game ({last_stall}), so its clocks cannot be "
            "trusted. Close other programs, lower --jobs or allow more time, and run the same command again."
        )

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
