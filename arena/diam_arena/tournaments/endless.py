"""Tournaments that gain games while they are stepped: a competition's ladder, and games on request."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from random import Random
from typing import Any, Protocol

from diam_arena.engine.tournament import Tournament
from diam_arena.game.book import load_book
from diam_arena.game.records import BotKey, GameRecord, GameSpec
from diam_arena.settings import Settings
from diam_arena.tournaments.draws import draw_start
from diam_arena.tournaments.games import Contender, both_sides, check_room_to_move, games_from, seated
from diam_arena.tournaments.matchmaking import Candidate, choose
from diam_arena.tournaments.needs import FIRST_GAMES, Rated
from diam_arena.tournaments.placing import Placing
from diam_arena.tournaments.shares import Shares, Use

_WAVE_SECONDS = 1.0
"""About how long the games in hand should last, and so how long a new version waits for its first."""
_MOST_FOR_A_SLOT = 32
_PLACING_AT_ONCE = 3
"""The meetings that a new version may have in hand, so that their results can choose its next rivals."""
_WORTH_AT_REST = 0.5
"""What a game is worth to an opponent that wants no more."""


class Readiness(Enum):
    READY = auto()
    SOON = auto()
    UNFIT = auto()


class Builds(Protocol):
    """What a ladder needs to know of the executor."""

    def slots(self) -> int: ...

    def ready(self, bot: BotKey) -> Readiness:
        """Say whether the bot can play, and have it built if it is not."""

    def is_away(self, bot: BotKey) -> bool:
        """Whether it is being built, or is unfit."""


class SecretPairs:
    """Pairs of games, each with an opening and seeds that only a holder of the secret can foresee."""

    def __init__(self, settings: Settings, secret: str) -> None:
        """Load the book. Raises InputError."""
        self._settings, self._secret = settings, secret
        self._book = load_book(settings.book, settings.players)
        check_room_to_move(self._book, settings)

    def games(self, one: Contender, other: Contender, label: str, openings: int = 1) -> list[GameSpec]:
        """Draw pairs of games. They share no seed, or a bot would know its rival's from the game before."""
        settings, games = self._settings, list[GameSpec]()
        draw = partial(draw_start, self._book, settings, self._secret)
        first, second = seated(both_sides(one, other, settings.players))
        for nth in range(openings):
            start, seeds = draw(label, nth), draw(f"{label} second", nth).seeds
            games += games_from([first], start, settings.max_plies)
            games += games_from([second], start._replace(seeds=seeds), settings.max_plies)
        return games


class OnRequest(Tournament):
    """Plays the games that it is handed."""

    def __init__(self) -> None:
        self.awaited: set[str] = set()
        """The ids of the games that were handed over, and are not stored yet."""
        self._handed: list[GameSpec] = []

    @property
    def length(self) -> int:
        """Zero, since it has no end, and the games given so far are all that is known."""
        return 0

    def hand(self, games: Sequence[GameSpec]) -> None:
        self._handed += games
        self.awaited.update(spec.id for spec in games)

    def next_games(self) -> list[GameSpec]:
        games, self._handed = self._handed, []
        return games

    def add(self, spec: GameSpec, record: GameRecord) -> None:
        self.awaited.discard(spec.id)


@dataclass(slots=True)
class _Meeting:
    bots: tuple[BotKey, ...]
    use: Use
    held: list[GameSpec]
    is_heavy: bool
    """Whether one of the meeting's bots is slow, or may be. Its games are then played one at a time."""
    out: int = 0


class EndlessLadder(OnRequest):
    """A ladder that never ends. Call `set_field` whenever the entrants or their ratings change.

    New versions, whose rivals `Placing` chooses, get up to half of each wave. The rest goes to all who want
    games, by the time that they have had. Slow bots get only half the cores while a quick one wants games.
    With none wanting, it rests.
    """

    def __init__(
        self,
        pairs: SecretPairs,
        builds: Builds,
        state: Mapping[str, Any],
        clock: Callable[[], float] = time.monotonic,
        seed: int | None = None,
    ) -> None:
        """Go on from `state`, which may be empty. Its unfinished meetings resume if both bots still play."""
        super().__init__()
        self._pairs, self._builds, self._clock = pairs, builds, clock
        self._serial: int = state.get("meetings", 0)
        self._unfinished: list[Any] = state.get("unfinished", [])
        self._shares = Shares(state.get("slow", {}))
        self._field: dict[str, Rated] = {}
        self._wanting: Mapping[str, float] = {}
        self._open: dict[int, _Meeting] = {}
        self._serials: dict[str, int] = {}
        self._wave, self._chosen_at = 1, clock()
        self._nothing_until = 0.0
        self._random = Random(seed)
        self._placing = Placing(self._random)

    @property
    def is_resting(self) -> bool:
        return not (self._open or self.awaited or (self._wanting and len(self._field) > 1))

    def bots_in_play(self) -> set[BotKey]:
        return {bot for meeting in self._open.values() for bot in meeting.bots}

    def state(self) -> dict[str, Any]:
        unfinished = [[serial, *map(list, meeting.bots)] for serial, meeting in self._open.items()]
        return {
            "format": "ladder",
            "budget": 2 * self._serial,
            "meetings": self._serial,
            "unfinished": self._unfinished + unfinished,
            "slow": self._shares.slow(),
        }

    def set_field(
        self,
        field: Iterable[Rated],
        wanting: Mapping[str, float],
        is_stored: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """Take the current entrants, and give again the games that a restart left unstored."""
        before, self._field = self._field, {each.name: each for each in field}
        self._wanting, self._nothing_until = wanting, 0
        self._placing.keep({each.key for each in self._field.values() if each.is_new})
        for name, each in self._field.items():
            if name in before and before[name].key != each.key:
                self._shares.forget_pace(name)
        for serial, *bots in self._unfinished:
            if all(self._plays(tuple(bot)) for bot in bots):
                self._begin(tuple(name for name, _ in bots), serial)
                meeting = self._open[serial]
                meeting.held = [spec for spec in meeting.held if not is_stored(spec.id)]
                if not meeting.held:
                    del self._open[serial]
        self._unfinished = []

    def _plays(self, bot: BotKey) -> bool:
        return bot[0] in self._field and self._field[bot[0]].key == bot

    def add(self, spec: GameSpec, record: GameRecord) -> None:
        super().add(spec, record)
        if (serial := self._serials.pop(spec.id, None)) is not None:
            meeting, self._nothing_until = self._open[serial], 0
            self._shares.charge(meeting.use, record, [bot[0] for bot in meeting.bots if self._plays(bot)])
            if all(map(self._plays, meeting.bots)):
                self._place([self._field[name] for name, _ in meeting.bots], record)
            meeting.out -= 1
            if not (meeting.out or meeting.held):
                del self._open[serial]

    def _place(self, sides: Sequence[Rated], record: GameRecord) -> None:
        for side, rival in (sides, sides[::-1]):
            if side.is_new:
                self._placing.add(side, rival, record.scores[record.teams[record.seats.index(side.name)]])

    def next_games(self) -> list[GameSpec]:
        games = list(self._release())
        if not games and self._wanting and self._clock() >= self._nothing_until:
            if not self._choose():
                self._nothing_until = self._clock() + _WAVE_SECONDS / 2
            games = list(self._release())
        return games + super().next_games()

    def _release(self) -> Iterator[GameSpec]:
        for serial, meeting in list(self._open.items()):
            if not meeting.held or meeting.out:
                continue
            # A pair that has begun is finished, so that each side has had both seats.
            is_void = len(meeting.held) == 2 and not all(map(self._plays, meeting.bots))
            states = {Readiness.UNFIT} if is_void else set(map(self._builds.ready, meeting.bots))
            if Readiness.UNFIT in states:
                del self._open[serial]
            elif states == {Readiness.READY}:
                meeting.out = 1 if meeting.is_heavy else len(meeting.held)
                games, meeting.held = meeting.held[: meeting.out], meeting.held[meeting.out :]
                self._serials |= {spec.id: serial for spec in games}
                yield from games

    def _is_heavy(self, name: str) -> bool:
        is_untried = self._shares.pace(name) is None and not self._field[name].games
        return is_untried or self._shares.is_slow(name)

    def _begin(self, names: tuple[str, ...], serial: int) -> None:
        one, other = (self._field[name] for name in names)
        games = self._pairs.games(one.contender, other.contender, str(serial))
        use = self._shares.begin(names, len(self._field))
        self._open[serial] = _Meeting((one.key, other.key), use, games, any(map(self._is_heavy, names)))

    def _choose(self) -> bool:
        """Open a wave of meetings. Returns whether there were any."""
        slots = max(1, self._builds.slots())
        unbuilt = sum(len(each.held) == 2 for each in self._open.values())
        if unbuilt >= 2 * slots:
            return False
        here = {name for name, each in self._field.items() if not self._builds.is_away(each.key)}
        wanting = self._wanting.keys() & here
        in_turn = self._shares.in_turn(wanting)
        new = {name for name in wanting if self._field[name].games < FIRST_GAMES}
        half = -(-slots // 2)
        room = slots if all(map(self._is_heavy, in_turn)) else half
        took, before = self._clock() - self._chosen_at, self._serial
        wave = self._wave
        if took < _WAVE_SECONDS / 2:
            wave *= 2
        elif took > 2 * _WAVE_SECONDS:
            wave //= 2
        wave = min(max(wave, slots), _MOST_FOR_A_SLOT * slots)
        slow = set(filter(self._shares.is_slow, new))
        # One whose pace is not known yet may be quick, so it does not wait for the slow ones' room.
        self._open_some(here, new - slow, -(-wave // 2), room + half, half)
        self._open_some(here, slow & in_turn, half, room, half)
        self._open_some(here, in_turn, max(1, wave - (self._serial - before)), room, half)
        if self._serial > before:
            self._wave, self._chosen_at = min(wave, self._serial - before), self._clock()
        return self._serial > before

    def _open_some(self, here: set[str], among: set[str], count: int, room: int, most_each: int) -> None:
        """Open up to `count` meetings. `room` may be heavy at once, and `most_each` for one entrant."""
        heavy = [each.use.names for each in self._open.values() if each.is_heavy]
        held = Counter(name for names in heavy for name in names)

        def fits(name: str) -> bool:
            return not self._is_heavy(name) or (len(heavy) < room and held[name] < most_each)

        free = set(filter(fits, here)) if among else set()
        if among.isdisjoint(free):
            return
        placed = [self._field[name] for name in free if self._field[name].is_placed]
        in_hand = Counter(each.use.names[0] for each in self._open.values())
        candidates = [*map(self._candidate, free)]
        for name, rival in choose(candidates, count, self._random, among=among, is_budgeted=False):
            names = name, rival
            if self._field[name].is_new:
                if in_hand[name] >= max(_PLACING_AT_ONCE, most_each):
                    continue
                if rivals := [each for each in placed if each.name != name and fits(each.name)]:
                    names = name, self._placing.rival_for(self._field[name], rivals).name
            if all(map(fits, names)):
                in_hand[name] += 1
                self._serial += 1
                self._begin(names, self._serial)
                if self._open[self._serial].is_heavy:
                    heavy.append(names)
                    held.update(names)

    def _candidate(self, name: str) -> Candidate:
        each, shares = self._field[name], self._shares
        meetings = shares.meetings[name]
        # Below a tenth of a second, a pace says nothing that matters.
        seconds = max(shares.pace(name) or 0, 0.1) * meetings
        worth = self._wanting.get(name, _WORTH_AT_REST)
        return Candidate(name, each.rating, each.error, meetings, shares.met[name], seconds, worth)
