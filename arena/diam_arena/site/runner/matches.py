"""One competition's unrated matches. They have their own seed and results folder, and enter no table."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.utils import timezone

from diam_arena.referee.records import BotKey
from diam_arena.site.models import Competition, MatchRequest, Version
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty, OutdatedError
from diam_arena.site.runner.playing import Playing, roster_of, run_under
from diam_arena.site.runner.rules import Rules, Upload, uploads
from diam_arena.store import Store
from diam_arena.tournaments.endless import OnRequest, Readiness, SecretPairs

OPENINGS = 2
_PATIENCE = timedelta(minutes=10)
"""With a side that cannot be run. The match then ends unplayed, and its asker can have others."""


@dataclass
class _Match:
    sides: list[Upload]
    asked_at: datetime
    games: list[str] = field(default_factory=list)
    """Their ids, once they have been handed over."""


class Matches(Duty):
    """Each entrant has one at a time, so that many requests hold up nobody else's."""

    def __init__(self, bots: Bots, competition: Competition, log: Callable[[str], None]) -> None:
        self._bots, self._competition, self._log = bots, competition, log
        self._rules = Rules.of(competition)
        self._matches: dict[int, _Match] = {}
        self._tournament = OnRequest()
        self._playing: Playing | None = None
        self._resources = ExitStack()

    def refresh(self) -> None:
        self._competition.refresh_from_db()
        if not Rules.of(self._competition).plays_like(self._rules.settings):
            raise OutdatedError
        waiting = MatchRequest.objects.filter(
            finished_at=None, version__entrant__competition=self._competition
        )
        begun = {number: match for number, match in self._matches.items() if match.games}
        askers, self._matches = set(), begun
        rows = waiting.order_by("id").values_list("id", "version__entrant", "asked_at", "version", "rival")
        for number, asker, asked_at, *sides in rows:
            if asker not in askers and number not in begun:
                self._matches[number] = _Match(uploads(Version.objects.filter(id__in=sides)), asked_at)
            askers.add(asker)

    def bots_in_use(self) -> Iterator[BotKey]:
        return (side.key for match in self._matches.values() for side in match.sides)

    def close(self) -> None:
        self._resources.close()

    def step(self) -> str:
        if not self._matches:
            return ""
        playing = self._playing = self._playing or self._open()
        for number, match in list(self._matches.items()):
            if len({side.name for side in match.sides}) < 2:
                self._finish(number, [])
            elif not match.games:
                self._begin(number, match, playing)
            elif self._tournament.awaited.isdisjoint(match.games):
                self._finish(number, match.games)
        if playing.step():
            self._bots.wake.set()
        return f"playing unrated matches in {self._competition.title}"

    def _open(self) -> Playing:
        place = self._bots.folder.unrated(self._competition.slug)
        store = self._resources.enter_context(Store.open_to_write(place))
        playing = Playing(self._bots, store, run_under(store, self._rules), self._tournament, self._log)
        self._resources.callback(playing.close)
        return playing

    def _begin(self, number: int, match: _Match, playing: Playing) -> None:
        settings = self._rules.settings
        states = {self._bots.ready(side, settings) for side in match.sides}
        if Readiness.UNFIT in states and timezone.now() > match.asked_at + _PATIENCE:
            self._finish(number, [])
        elif states == {Readiness.READY}:
            one, other = (side.contender(settings) for side in match.sides)
            games = SecretPairs(settings, self._competition.unrated_seed).games(
                one, other, str(number), OPENINGS
            )
            match.games = [spec.id for spec in games]
            playing.describe(self._rules, roster_of(self._bots.folder, match.sides))
            self._tournament.hand(playing.unstored(games))

    def _finish(self, number: int, games: list[str]) -> None:
        MatchRequest.objects.filter(id=number).update(games=games, finished_at=timezone.now())
        del self._matches[number]
        self._bots.are_changed = True
