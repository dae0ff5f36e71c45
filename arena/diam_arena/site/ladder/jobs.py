"""The runner's duties for a competition's ladder and its unrated matches."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.utils import timezone

from diam_arena.game.records import BotKey
from diam_arena.results.scores import RunningScores
from diam_arena.results.store import Store
from diam_arena.site.competitions.models import Competition
from diam_arena.site.ladder.models import MatchRequest
from diam_arena.site.ladder.ratings import RatingWriter
from diam_arena.site.ladder.retries import LadderRetries
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty, OutdatedError
from diam_arena.site.runner.playing import Playing, roster_of, run_under
from diam_arena.site.runner.snapshots import Rules, VersionRow, version_rows
from diam_arena.site.uploads.models import Version
from diam_arena.tournaments.endless import EndlessLadder, OnRequest, Readiness, SecretPairs
from diam_arena.tournaments.figures import Figures, as_rated
from diam_arena.tournaments.games import Contender
from diam_arena.tournaments.needs import wanting_games

OPENINGS = 2
_PATIENCE = timedelta(minutes=10)
"""How long a match waits for a side that cannot be run. It then ends, and its asker can have others."""


class LadderDuty(Duty):
    """Plays and rates a ladder under one set of rules. When they change, the next one begins a new run."""

    def __init__(self, bots: Bots, competition: Competition, log: Callable[[str], None]) -> None:
        self._bots, self._competition = bots, competition
        self._rules = rules = Rules.of(competition)
        pairs = SecretPairs(rules.settings, competition.seed)
        with ExitStack() as resources:
            self._store = store = resources.enter_context(
                Store.open_to_write(bots.folder.ladder(competition.slug))
            )
            run = run_under(store, rules)
            # Meetings are numbered on from any earlier run, so that no opening or seed comes round again.
            earlier = store.run().state if store.run_number else {}
            state = run.state or {"meetings": earlier.get("meetings", 0)}
            self._ladder = EndlessLadder(pairs, self, state)
            self._playing = Playing(
                bots, store, run, self._ladder, log, lambda: competition.slug in bots.in_round
            )
            resources.callback(self._playing.close)
            self._runs = [each.number for each in store.runs() if rules.plays_like(each.settings)]
            self._ratings = RatingWriter(competition)
            self._retries = LadderRetries(competition, store, self._playing, self._ladder, self._runs)
            self._resources = resources.pop_all()
        self._field: list[VersionRow] = []
        self._known: dict[BotKey, VersionRow] = {}
        self._contenders: dict[BotKey, Contender] = {}
        self._entrants: dict[str, int] = {}
        self._disqualified: set[str] = set()
        self._anchor: BotKey | None = None
        self._was_closed = competition.has_closed
        self._scores: RunningScores | None = None
        self._found: dict[BotKey, Figures] = {}
        self._rated_at: tuple[int, int, bool] | None = None
        self._fields = 0
        """How often the field has changed."""
        self._is_field_new = True

    def slots(self) -> int:
        return self._bots.executor.slots()

    def ready(self, bot: BotKey) -> Readiness:
        return self._bots.ready(self._known[bot], self._rules.settings)

    def is_away(self, bot: BotKey) -> bool:
        return self._bots.is_away(bot)

    def bots_in_use(self) -> Iterator[BotKey]:
        yield from self._ladder.bots_in_play()
        yield from self._retries.bots_in_use()
        if not (self._was_closed and self._ladder.is_resting):
            yield from (each.key for each in self._field)

    def close(self) -> None:
        self._resources.close()

    def refresh(self) -> None:
        competition = self._competition
        competition.refresh_from_db()
        rules = Rules.of(competition)
        if not rules.plays_like(self._rules.settings):
            raise OutdatedError
        field = version_rows(Version.objects.entered_in(competition).playing())
        # Closing the duty ends its games at once, and the next one resumes those of all who still play.
        if {name for name, _ in self._ladder.bots_in_play()} - {each.name for each in field}:
            raise OutdatedError
        entrants = list(competition.entrants.values_list("key", "id", "disqualified_for"))
        self._entrants = {name: number for name, number, _ in entrants}
        # Their games go too, since a cheat may have lost some on purpose.
        if (disqualified := {name for name, _, why in entrants if why}) != self._disqualified:
            self._disqualified, self._scores = disqualified, None
        anchors = version_rows(
            Version.objects.entered_in(competition).passed().filter(entrant__key=competition.anchor)
        )
        now = field, anchors[-1].key if anchors else None, competition.has_closed, rules
        if now != (self._field, self._anchor, self._was_closed, self._rules):
            self._field, self._anchor, self._was_closed, self._rules = now
            self._known = {key: self._known[key] for key in self._ladder.bots_in_play()}
            self._known |= {each.key: each for each in field}
            self._contenders = {
                each.key: self._contenders.get(each.key) or each.contender(rules.settings) for each in field
            }
            self._playing.describe(rules, roster_of(self._bots.folder, field))
            self._fields, self._is_field_new = self._fields + 1, True
        self._retries.refresh()

    def step(self) -> str:
        title = self._competition.title
        if not self._scores:
            self._scores, self._rated_at = RunningScores(self._store, self._runs, self._disqualified), None
        if not self._scores.follow():
            self._bots.wake.set()
            return f"counting the games of {title}"
        self._rate(self._scores)
        if self._playing.step():
            self._bots.wake.set()
        if self._retries.step(self._bots, self._rules):
            self._scores = None
        is_idle = self._ladder.is_resting or self._competition.slug in self._bots.in_round
        return "" if is_idle else f"playing the ladder of {title}"

    def _rate(self, scores: RunningScores) -> None:
        now = scores.games, self._fields, self._ladder.is_resting
        if not self._rated_at or (now != self._rated_at and time.monotonic() >= self._ratings.due):
            self._found = self._ratings.rate(
                scores, self._field, self._anchor, self._entrants, is_resting=self._ladder.is_resting
            )
            self._rated_at = now
        elif not self._is_field_new:
            return
        field = [
            as_rated(self._contenders[each.key], self._found, is_house_bot=each.is_house_bot)
            for each in self._field
        ]
        self._ladder.set_field(field, wanting_games(field), self._store.has)
        self._is_field_new = False


@dataclass
class _Match:
    sides: list[VersionRow]
    asked_at: datetime
    games: list[str] = field(default_factory=list)
    """The ids of the match's games, once they have been handed over."""


class MatchDuty(Duty):
    """Plays unrated matches, which have their own seed and results folder and enter no table.

    Each entrant has one at a time, so that many requests hold up nobody else's.
    """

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
        self._end_those_without_a_side(begun)
        askers, self._matches = set(), begun
        rows = waiting.order_by("id").values_list("id", "version__entrant", "asked_at", "version", "rival")
        for number, asker, asked_at, *sides in rows:
            if asker not in askers and number not in begun:
                self._matches[number] = _Match(version_rows(Version.objects.filter(id__in=sides)), asked_at)
            askers.add(asker)

    def _end_those_without_a_side(self, begun: dict[int, _Match]) -> None:
        """End each match of an entrant that may no longer play. OutdatedError then stops its games."""
        if not begun:
            return
        eligible = set(self._competition.entrants.eligible().values_list("key", flat=True))
        ended = [number for number, match in begun.items() if {side.name for side in match.sides} - eligible]
        for number in ended:
            self._finish(number, [])
        if ended:
            raise OutdatedError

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
