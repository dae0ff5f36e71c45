"""Provisional scores in a course."""

from collections.abc import Callable, Iterable

from diam_arena.referee.records import BotKey
from diam_arena.site.models import Competition
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty


class Scores(Duty):
    def __init__(self, bots: Bots, competition: Competition, log: Callable[[str], None]) -> None:
        self._bots = bots

    def refresh(self) -> None:
        pass

    def step(self) -> str:
        return ""

    def bots_in_use(self) -> Iterable[BotKey]:
        return ()
