"""The bots' moves in visitors' games."""

from collections.abc import Iterable

from diam_arena.referee.records import BotKey
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty


class Visitors(Duty):
    def __init__(self, bots: Bots) -> None:
        self._bots = bots

    def refresh(self) -> None:
        pass

    def step(self) -> str:
        return ""

    def bots_in_use(self) -> Iterable[BotKey]:
        return ()
