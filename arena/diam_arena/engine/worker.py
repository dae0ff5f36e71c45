"""The helper process that builds bots and plays batches of games on one core, and its parent's end."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from diam_arena.bots.builds import cache
from diam_arena.bots.builds.program import Program
from diam_arena.bots.source import Source
from diam_arena.engine.helper import Helper, at_finish, say, while_idle
from diam_arena.game.records import BotKey, GameSpec, Played
from diam_arena.system.machine import own_memory
from diam_arena.system.sandbox import Sandbox

if TYPE_CHECKING:
    from diam_arena.bots.builds.builder import Builder
    from diam_arena.engine.players.table import GameTable

T = TypeVar("T")

BATCH_SECONDS = 0.25
"""The time after which no game of a batch starts, which bounds what a kill can lose."""
_MOST_MEMORY = 256 << 20


class Terms(NamedTuple):
    """What the settings mean for a worker."""

    sandbox: Sandbox | None
    build_time: int | None
    offline: bool
    sealed: bool
    trace: bool
    room: cache.Room | None = None


class Worker:
    """The parent's end of a worker, for one thread at a time. It raises WorkerLost or ArenaError."""

    def __init__(self, core: int, terms: Terms, tables: int) -> None:
        """Start a worker. `tables` is how many share the machine's budget for warm processes."""
        self.helper = Helper(core)
        self.has: set[BotKey] = set()
        """The bots that the worker has built or been sent."""
        self.warm: frozenset[BotKey] = frozenset()
        self._setup = terms, self.helper.workspace, tables
        self._sent: set[BotKey] = set()

    def _call(self, method: Callable[..., T], *arguments: object, on_note: Any = None) -> T:
        result: T = self.helper.call(_on_core, self._setup, method, *arguments, on_note=on_note)
        return result

    def require(self, source: Source) -> None:
        self._call(_Core.require, source)

    def build(self, source: Source, notify: Callable[[str], None]) -> Program:
        """Build a bot. The caller must lease the Program's folder before its next call."""
        self.has.add(source.key)
        return self._call(_Core.build, source, on_note=notify)

    def play(self, games: Sequence[GameSpec], programs: Mapping[BotKey, Program]) -> list[Played]:
        new = {key: program for key, program in programs.items() if key not in self._sent}
        self._sent.update(new)
        self.has.update(new)
        played, self.warm = self._call(_Core.play, games, new)
        return played

    def forget(self, key: BotKey) -> None:
        self._sent.discard(key)
        self.has.discard(key)
        self.warm -= {key}
        self._call(_Core.forget, key)


def play_batch(table: "GameTable", games: Sequence[GameSpec]) -> list[Played]:
    """Play the first of `games`, and then more while the batch is young."""
    played = []
    deadline = time.monotonic() + BATCH_SECONDS
    for spec in games:
        played.append(table.play(spec))
        if time.monotonic() > deadline:
            break
    # What bots send between their turns stays in the arena's memory until their sockets close.
    if own_memory() > _MOST_MEMORY:
        table.dismiss()
    return played


class _Core:
    """What a worker process keeps from call to call."""

    def __init__(self, terms: Terms, workspace: Path, tables: int) -> None:
        from diam_arena.engine.players.table import GameTable

        self._terms = terms
        self._programs: dict[BotKey, Program] = {}
        self._table = at_finish.enter_context(
            GameTable(self._programs, terms.sandbox, trace=terms.trace, workspace=workspace, tables=tables)
        )
        while_idle.append(self._table.suspend)
        self._builder: Builder | None = None
        self._just_built: Program | None = None

    def _building(self) -> "Builder":
        from diam_arena.bots.builds.builder import Builder

        terms = self._terms
        self._builder = self._builder or Builder(
            terms.sandbox, say, terms.build_time, terms.offline, terms.sealed, room=terms.room
        )
        return self._builder

    def hand_over_lease(self) -> None:
        if self._just_built:
            cache.release(self._just_built.folder)
            self._just_built = None

    def require(self, source: Source) -> None:
        self._building().require(source)

    def build(self, source: Source) -> Program:
        self._just_built = self._building().prepare(source)
        return self._just_built

    def play(
        self, games: Sequence[GameSpec], programs: Mapping[BotKey, Program]
    ) -> tuple[list[Played], frozenset[BotKey]]:
        self._programs.update(programs)
        try:
            return play_batch(self._table, games), frozenset(self._table.warm())
        finally:
            # The core may go to a build, a job or another executor.
            self._table.suspend()

    def forget(self, key: BotKey) -> None:
        self._table.forget(key)
        self._programs.pop(key, None)
        # It remembers which builds failed, and this bot's may be tried again.
        self._builder = None


_core: _Core | None = None


def _on_core(setup: tuple[Terms, Path, int], method: Callable[..., T], *arguments: object) -> T:
    global _core
    _core = _core or _Core(*setup)
    _core.hand_over_lease()
    return method(_core, *arguments)
