"""The bots that are entered on a cluster. Each is built on every worker, whichever of the two came first.

A bot is accepted once the workers of that moment agree on it. A later worker that cannot build it as they
did gets none of its games, but plays the others: one bot must not cost a competition its machines.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

from diam_arena.bots.builds.program import Program
from diam_arena.engine.cluster.background import Background
from diam_arena.engine.cluster.remote import RemoteLost, RemoteSession
from diam_arena.engine.cluster.roll import Node, Roll
from diam_arena.engine.cluster.shipping import PIECE_BYTES, Outbox, PackedBot
from diam_arena.engine.executor import not_entered
from diam_arena.errors import ArenaError, MachineError
from diam_arena.game.records import BotKey

_UPLOADS_AT_ONCE = 4
_PATIENCE_SECONDS = 2


@dataclass(eq=False)
class _Listed:
    key: BotKey
    packed: PackedBot
    asked: set[Node] = field(default_factory=set)
    first_build: tuple[str, Program] | None = None
    """The name of the worker that built the bot first, and what came of that."""
    is_accepted: bool = False
    error: ArenaError | None = None
    """Why the bot was not accepted."""
    users: int = 0
    """How many builds, batches and jobs need the bot."""
    is_forgotten: bool = False
    notes: set[str] = field(default_factory=set)


class Catalogue:
    """The entered bots and the workers that have each, for use in the background loop."""

    def __init__(
        self, roll: Roll, background: Background, outbox: Outbox, notify: Callable[[str], None]
    ) -> None:
        self._roll = roll
        self._background = background
        self._outbox = outbox
        self._notify = notify
        self._bots: dict[BotKey, _Listed] = {}
        self._refused: dict[BotKey, ArenaError] = {}
        self._leaving: set[BotKey] = set()
        """Bots that the workers are still dropping, which cannot be entered again until they have."""
        self._uploads = asyncio.Semaphore(_UPLOADS_AT_ONCE)
        roll.on_cores = self._catch_up

    @asynccontextmanager
    async def entered(self, packed: PackedBot) -> AsyncIterator[Program]:
        """Enter a bot, wait until it is accepted, and use it. Raises ArenaError.

        This takes over the Outbox's hold on its files.
        """
        key = packed.source.key
        await self._background.until(lambda: key not in self._leaving)
        self._refused.pop(key, None)
        bot = self._bots.setdefault(key, _Listed(key, packed))
        if bot.packed is not packed:
            self._outbox.release(packed)
        bot.is_forgotten = False
        if not self._roll.nodes:
            # Not at once, since a run that has nothing left to play needs no worker.
            asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._roll.say_if_empty)
        with self.using([key]):
            try:
                for node in self._roll.working():
                    self._ask(node, bot)
                program = await self._background.until(lambda: self._verdict(bot))
            except ArenaError as error:
                if not bot.is_accepted and not bot.error:
                    bot.error = error
                    self._leaving.add(key)
                    if not bot.is_forgotten:
                        self._refused[key] = error
                    self._background.wake()
                raise
            yield program

    def _verdict(self, bot: _Listed) -> Program | None:
        if bot.error:
            raise bot.error
        if not bot.is_accepted:
            nodes = self._roll.working()
            if error := next(filter(None, (each.unbuilt.get(bot.key) for each in nodes)), None):
                raise error
            if not nodes or any(bot.key not in each.built for each in nodes):
                return None
            bot.is_accepted = True
            self._background.wake()
        assert bot.first_build
        return bot.first_build[1]

    def forget(self, key: BotKey) -> None:
        self._refused.pop(key, None)
        with self.using([key]):
            if key in self._bots:
                self._bots[key].is_forgotten = True

    @contextmanager
    def using(self, keys: Iterable[BotKey]) -> Iterator[None]:
        """Put off the dropping of these bots."""
        bots = [self._bots[key] for key in keys if key in self._bots]
        for bot in bots:
            bot.users += 1
        try:
            yield
        finally:
            for bot in bots:
                self._let_go(bot)

    def is_accepted(self, key: object) -> bool:
        return any(bot.is_accepted for bot in self._bots.values() if bot.key == key)

    def has(self, node: Node, keys: set[BotKey]) -> bool:
        return keys <= node.built and all(self._bots[key].is_accepted for key in keys)

    def check(self, nodes: list[Node], keys: set[BotKey]) -> None:
        """Raise ArenaError if it is no use to wait for one of `nodes` to have all these bots."""
        for key in keys:
            if refusal := self._bots[key].error if key in self._bots else self._refused.get(key):
                raise refusal.with_traceback(None)
            if key not in self._bots:
                raise not_entered(key)
        lacks = [next(filter(None, map(node.unbuilt.get, keys)), None) for node in nodes]
        if all(lacks) and (error := next(iter(lacks), None)):
            raise error.with_traceback(None)

    def _catch_up(self, node: Node) -> None:
        for bot in self._bots.values():
            self._ask(node, bot)

    def _ask(self, node: Node, bot: _Listed) -> None:
        bot.asked &= {*self._roll.nodes.values()}
        if node not in bot.asked and not bot.error:
            bot.asked.add(node)
            bot.users += 1
            node.other_work += 1
            self._background.spawn(self._provide(node, bot))

    async def _provide(self, node: Node, bot: _Listed) -> None:
        def note(text: str) -> None:
            if text not in bot.notes:
                bot.notes.add(text)
                self._notify(text)

        try:
            await self._ship(node, bot.packed)
            program = await node.line.follow(note, RemoteSession.enter, node.cores, bot.packed)
            _compare(bot, node, program)
            node.built.add(bot.key)
        except RemoteLost:
            self._roll.drop(node)
        except ArenaError as error:
            node.unbuilt[bot.key] = node.says(error)
            if bot.is_accepted:
                self._notify(f"{node.unbuilt[bot.key]} It is given no games of {bot.key[0]}.")
        finally:
            node.other_work -= 1
            self._let_go(bot)
            self._background.wake()

    async def _ship(self, node: Node, packed: PackedBot) -> None:
        async with node.shipping:
            if await node.line.call(RemoteSession.lacks, packed):
                for offset in range(0, packed.size, PIECE_BYTES):
                    async with self._uploads:
                        await node.line.call(
                            RemoteSession.take, packed, offset, self._outbox.piece(packed, offset)
                        )

    def _let_go(self, bot: _Listed) -> None:
        bot.users -= 1
        if not bot.users and (bot.is_forgotten or bot.error) and not self._background.failure:
            del self._bots[bot.key]
            self._outbox.release(bot.packed)
            self._leaving.add(bot.key)
            for node in bot.asked:
                node.built.discard(bot.key)
                node.unbuilt.pop(bot.key, None)
            self._background.spawn(self._drop(bot))

    async def _drop(self, bot: _Listed) -> None:
        async def tell(node: Node) -> None:
            with suppress(RemoteLost, ArenaError):
                await node.line.call(RemoteSession.forget, bot.key)

        await asyncio.gather(*map(tell, bot.asked))
        self._leaving.remove(bot.key)
        self._background.wake()


def _compare(bot: _Listed, node: Node, program: Program) -> None:
    """Raise MachineError if this build differs from the first, so that no bot forfeits for a machine."""
    mine = node.name, program
    first = bot.first_build = bot.first_build or mine
    if bool(first[1].failure) != bool(program.failure):
        (good, _), (bad, failed) = (first, mine) if program.failure else (mine, first)
        raise MachineError(
            f"{program.name} is fit to play on {good} but not on {bad}, so the machines differ.",
            f"Make them alike, or stop one of those workers. On {bad}, {program.name} {failed.failure}"
            f"\n{failed.build_log[-2000:]}".rstrip(),
        )
    if not (program.failure or first[1].failure) and (odd := first[1].imports ^ program.imports):
        raise MachineError(
            f"{program.name} imports {', '.join(sorted(odd))}, "
            f"which only one of {first[0]} and {node.name} has.",
            "Install the same packages on every worker, or list them in the bot's requirements.txt.",
        )
