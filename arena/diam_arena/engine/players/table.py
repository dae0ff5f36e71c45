"""Seats programs and plays games, one at a time. A process stays for its entrant's later games."""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from diam_arena.bots.builds.program import Program
from diam_arena.bots.source import ATTACHED
from diam_arena.engine.players.attached import AttachedPlayer
from diam_arena.engine.players.exchange import trace_line
from diam_arena.engine.players.process import (
    MemoryShortage,
    ProcessPlayer,
    SecondChance,
    StartHistory,
    TableSetup,
    dismiss,
)
from diam_arena.engine.players.warm import Budget, SeatKey, WarmPlayers
from diam_arena.errors import MachineError
from diam_arena.game.player import Stall
from diam_arena.game.records import BotKey, GameSpec, Played
from diam_arena.game.referee import play_game
from diam_arena.settings import Limits
from diam_arena.system.folders import temporary_root
from diam_arena.system.sandbox import Sandbox

T = TypeVar("T")
MOST_TRIES = 4
"""How many stalls of one game stop the league. After the first, only gross failures count as one."""
_MOST_HISTORIES = 4096


class GameTable:
    """One core's seats, and the processes that wait for them."""

    def __init__(
        self,
        programs: Mapping[BotKey, Program],
        sandbox: Sandbox | None,
        *,
        trace: bool = False,
        workspace: Path | None = None,
        tables: int = 1,
    ) -> None:
        """Make a table. `workspace` is a new folder for sockets and scratch files, which `close` removes.

        `tables` is how many share this machine, and so its room for waiting processes.
        """
        workspace = workspace or Path(tempfile.mkdtemp(prefix="diam-", dir=temporary_root()))
        self._programs = programs
        self._setup = TableSetup(sandbox, workspace, self._suspend_all_but)
        self._tracing = trace
        self._trace: list[str] = []
        self._histories: dict[tuple[BotKey, Limits], StartHistory] = {}
        self._players: dict[SeatKey, ProcessPlayer] = {}
        self._warm = WarmPlayers(Budget.of_machine(tables))
        self._attached: dict[tuple[BotKey, int], AttachedPlayer] = {}
        self._seated: list[ProcessPlayer] = []

    def seat(self, spec: GameSpec) -> list[ProcessPlayer]:
        """Return the players for `spec`, by seat. A name with no Program is left for the caller to fill."""
        leaving, players = dict(self._players), {}
        for seat, name in enumerate(spec.seats):
            if program := self._programs.get(bot := spec.bot(seat)):
                key = bot, spec.seats[:seat].count(name), spec.limits[seat], spec.process_group
                player = leaving.pop(key, None) or self._warm.take(key)
                if player and player.program is not program and player.program != program:
                    dismiss([player])
                    player = None
                players[key] = player or self._new_player(program, *key[:3])
        if players.keys() != self._players.keys():
            # A process that goes straight on to another pairing, as in a gauntlet, can wear out too.
            for key, player in players.items():
                if key in self._players and player.conversation and not player.set_aside():
                    dismiss([player])
                    player.take_log()
        self._players, self._seated = players, list(players.values())
        for key, player in leaving.items():
            self._warm.keep(key, player)
        self._warm.look_after()
        return self._seated

    def _new_player(self, program: Program, bot: BotKey, nth_seat: int, limits: Limits) -> ProcessPlayer:
        player: ProcessPlayer
        if program.transport == ATTACHED:
            if (bot, nth_seat) not in self._attached:
                self._attached[bot, nth_seat] = AttachedPlayer(program, limits, self._setup, nth_seat)
            player = self._attached[bot, nth_seat]
        else:
            # Put last, so that the first is the one that has gone longest without a new player.
            history = self._histories[bot, limits] = self._histories.pop((bot, limits), StartHistory())
            if len(self._histories) > _MOST_HISTORIES:
                del self._histories[next(iter(self._histories))]
            player = ProcessPlayer(program, limits, history, self._setup)
        player.trace = partial(self._note, player) if self._tracing else None
        return player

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
        record.waited_ms = [int(player.waited * 1e4) / 10 for player in players]
        trace, self._trace = self._trace, []
        return Played(record, logs, trace, sum(not isinstance(each, SecondChance) for each in stalls))

    def retry_stalls(self, attempt: Callable[[], T], on_stall: Callable[[Stall], None] = lambda _: None) -> T:
        """Repeat `attempt` until it raises no Stall. Raises MachineError if it always does.

        After each stall the seated players lose their processes and logs, and start anew when next asked.
        """
        tries = 0
        while True:
            self._setup.is_replay = tries > 0
            try:
                return attempt()
            except MachineError as error:
                # The waiting processes may hold just what the machine lacks.
                if not self._warm.make_way():
                    raise
                stall: Stall = SecondChance(str(error))
            except Stall as caught:
                stall = caught
            if isinstance(stall, MemoryShortage):
                self._warm.make_way()
            for player in self._seated:
                player.close()
                player.take_log()
            self._trace = []
            tries += not isinstance(stall, SecondChance)
            if tries == MOST_TRIES:
                raise MachineError(
                    f"The machine stalled in {MOST_TRIES} tries of one game ({stall}), so its clocks "
                    "cannot be trusted.",
                    "Close other programs, lower --jobs or allow more time, and run the same command again.",
                )
            on_stall(stall)

    def forget(self, bot: BotKey) -> None:
        """Between games, end the processes of `bot` and drop all that is known of it. It may play again."""
        self._dismiss(lambda key: key[0] == bot)
        self._histories = {key: history for key, history in self._histories.items() if key[0] != bot}
        for key in [key for key in self._attached if key[0] == bot]:
            self._attached.pop(key).leave()

    def warm(self) -> set[BotKey]:
        """Return the bots that have a live process."""
        return self._warm.bots() | {key[0] for key, player in self._players.items() if player.conversation}

    def suspend(self) -> None:
        """Stop every process. Call it when no game follows at once, and every second until one does."""
        for player in self._seated:
            player.suspend()
        self._warm.look_after()

    def _suspend_all_but(self, asked: ProcessPlayer) -> None:
        for player in self._seated:
            if player is not asked:
                player.suspend()
        self._warm.watch()

    def _note(self, player: ProcessPlayer, sender: str, message: object) -> None:
        if player in self._seated:
            self._trace.append(trace_line(player.program.name, self._seated.index(player), sender, message))

    def dismiss(self) -> None:
        """End every process."""
        self._dismiss(lambda _: True)

    def _dismiss(self, which: Callable[[SeatKey], bool]) -> None:
        leaving = [self._players.pop(key) for key in list(self._players) if which(key)]
        self._seated = list(self._players.values())
        dismiss([*leaving, *self._warm.take_all(which)])

    def close(self) -> None:
        try:
            self.dismiss()
            while self._attached:
                self._attached.popitem()[1].leave()
        finally:
            shutil.rmtree(self._setup.workspace, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
