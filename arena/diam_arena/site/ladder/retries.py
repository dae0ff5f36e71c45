"""Plays again the ladder games that an organiser names. Both tries stay stored, and the later counts."""

from collections.abc import Collection, Iterator
from itertools import islice

from django.utils import timezone

from diam_arena.engine.executor import bots_of
from diam_arena.engine.retries import games_named
from diam_arena.errors import InputError
from diam_arena.game.ids import retry_id
from diam_arena.game.records import BotKey, GameRecord, GameSpec
from diam_arena.results.store import Store
from diam_arena.results.store.outcomes import counting_tries
from diam_arena.results.store.pairings import Pairings
from diam_arena.site.competitions.models import Competition
from diam_arena.site.ladder.models import RetryRequest
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.playing import Playing, roster_of
from diam_arena.site.runner.snapshots import Rules, VersionRow, version_rows
from diam_arena.site.uploads.models import Version
from diam_arena.text import count
from diam_arena.tournaments.endless import OnRequest, Readiness

_MOST = 10_000
_AT_ONCE = 8


class LadderRetries:
    """Serves one request at a time.

    Its games are noted in the store first, so a restart adds no third try.
    """

    def __init__(
        self,
        competition: Competition,
        store: Store,
        playing: Playing,
        ladder: OnRequest,
        runs: Collection[int],
    ) -> None:
        self._competition, self._store, self._playing = competition, store, playing
        self._ladder, self._runs = ladder, runs
        self._request: RetryRequest | None = None
        self._games: dict[str, str] | None = None
        """The id of each game's first try, by the id of the try to replace."""
        self._left: dict[str, str] = {}
        self._next: dict[str, GameSpec] = {}
        self._uploads: dict[BotKey, VersionRow] = {}
        self._in_use: set[BotKey] = set()

    def refresh(self) -> None:
        if not self._request:
            self._request = self._competition.retries.filter(finished_at=None).order_by("id").first()

    def bots_in_use(self) -> Iterator[BotKey]:
        return iter(self._in_use)

    def step(self, bots: Bots, rules: Rules) -> bool:
        """Do what can be done, and return whether a request has ended, so that games are counted anew."""
        if not self._request or self._ladder.awaited:
            return False
        if self._games is None:
            try:
                self._begin(self._request, bots, rules)
            except InputError as error:
                self._end(self._request, bots, f"Nothing was played again. {error}")
                return False
        if self._next or self._left:
            self._hand_over(bots, rules)
            return False
        self._end(self._request, bots, self._outcome(self._games or {}))
        return True

    def _begin(self, request: RetryRequest, bots: Bots, rules: Rules) -> None:
        store, key = self._store, f"retry {request.id} {request.asked_at.isoformat()}"
        versions = version_rows(Version.objects.entered_in(self._competition).passed().kept())
        if (games := Pairings(store).get(key)) is None:
            names = [each.name for each in versions]
            try:
                named = games_named(store, request.word, names, store.run_number + 1)
            except InputError:
                raise InputError("The ladder has no such game, or no version of that entrant.") from None
            if len(named) > _MOST:
                raise InputError(f"That is {len(named):,} games, past the limit of {_MOST:,} at a time.")
            games = Pairings(store)[key] = counting_tries(store, named, self._runs)
        self._games, self._uploads = games, {each.key: each for each in versions}
        self._left = {last: first for last, first in games.items() if not store.has(retry_id(last))}
        known = set(self._playing.runner.run.names)
        self._playing.describe(
            rules, roster_of(bots.folder, (each for each in versions if each.name not in known))
        )

    def _hand_over(self, bots: Bots, rules: Rules) -> None:
        """Give the ladder the next few games. One of a version that cannot play now is left to stand."""
        for last in list(islice(self._left, _AT_ONCE - len(self._next))):
            first = self._left.pop(last)
            if (record := self._store.get(last)) and (spec := _spec_of(record, first)):
                self._next[last] = spec
        self._in_use = bots_of(list(self._next.values()))
        states = {
            bot: bots.ready(self._uploads[bot], rules.settings) if bot in self._uploads else Readiness.UNFIT
            for bot in self._in_use
        }
        if Readiness.SOON not in states.values():
            fit = {bot for bot, state in states.items() if state is Readiness.READY}
            games = {last: spec for last, spec in self._next.items() if bots_of([spec]) <= fit}
            self._playing.runner.play_again(games)
            self._ladder.hand(list(games.values()))
            self._next = {}
            bots.wake.set()

    def _outcome(self, games: Collection[str]) -> str:
        if not games:
            return "No game of the table fits that, so nothing was played again."
        played = [last for last in games if self._store.has(retry_id(last))]
        self._store.save_run(self._playing.runner.run, voided=played)
        text = f"Played {count(len(played), 'game')} again. The earlier tries stay stored."
        if len(played) < len(games):
            text += f" For {len(games) - len(played):,} more a bot cannot be run now, so the results stand."
        return text

    def _end(self, request: RetryRequest, bots: Bots, outcome: str) -> None:
        RetryRequest.objects.filter(id=request.id).update(outcome=outcome, finished_at=timezone.now())
        self._request, self._games, self._uploads, self._in_use = None, None, {}, set()
        bots.are_changed = True


def _spec_of(record: GameRecord, first_try: str) -> GameSpec | None:
    if not (record.limits and record.versions):
        return None
    start = tuple(record.moves[: record.opening]), record.repeat, tuple(record.seeds)
    rest = tuple(record.limits), record.max_plies, tuple(record.versions)
    return GameSpec(first_try, tuple(record.seats), *start, *rest)
