"""A ladder: the best ranking that a budget of games can buy.

Meetings are chosen in waves, and each wave is kept whole, whatever the budget. A run first goes through the
kept waves, passing over the meetings of entrants that are absent or have changed. So a higher budget or a new
entrant only adds games.

A new wave is chosen from the results of all but the wave before it. That is the same however quickly games
end, and the cores need not wait for a wave's slowest game.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import Any

from diam_arena.engine.tournament import Tournament
from diam_arena.errors import InputError
from diam_arena.game.records import GameRecord, GameSpec
from diam_arena.results.ratings.running import RunningRatings
from diam_arena.tournaments.draws import Draws
from diam_arena.tournaments.field import Field, digest_of
from diam_arena.tournaments.games import games_of
from diam_arena.tournaments.in_rounds import KeptPairings
from diam_arena.tournaments.matchmaking import Candidate, choose

_USUAL_MEETINGS = 10
"""The default budget, in meetings for each entrant in the field."""
_SMALLEST_WAVE = 4
_GROWTH = 16
"""How many times a new wave's size the meetings so far may be, which keeps the fits few."""


class Ladder(Tournament):
    def __init__(self, field: Field, draws: Draws, kept: KeptPairings) -> None:
        """Set the budget. Raises InputError."""
        self._field, self._draws, self._kept = field, draws, kept
        entrants, size, each = len(field.names), field.group_size, field.games_per_opening
        self._games = field.settings.games or _USUAL_MEETINGS * entrants * each
        self._budget = self._games // each
        """The budget in meetings, the unit of the counts below."""
        if self._budget < (least := -(-entrants // size)):
            raise InputError(
                f"--games {self._games} is too few for each of {entrants} entrants to play from both sides.",
                f"Raise it to {least * each:,} or more.",
            )
        self._floor = max(1, self._budget * size // entrants // 2)
        """The meetings that a late entrant gets even if the budget is spent: half a fair share."""
        self._key = digest_of("ladder", field.rules(), draws.digest)
        self._names = {field.identity(name): name for name in field.names}
        self._identities = {name: identity for identity, name in self._names.items()}
        self._waves = self._spent = 0
        self._meetings = dict.fromkeys(field.names, 0)
        self._met: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._groups: Counter[tuple[str, ...]] = Counter()
        self._unrated: deque[dict[str, tuple[GameSpec, float | None]]] = deque()
        self._awaited: dict[str, dict[str, tuple[GameSpec, float | None]]] = {}
        """Each awaited game's wave, which holds team 0's score."""
        self._ratings = RunningRatings()

    @property
    def length(self) -> int:
        lacking = max(0, self._floor - min(self._meetings.values()))
        return max(self._budget, self._spent + lacking) * self._field.games_per_opening

    def state(self) -> dict[str, Any]:
        return self._field.state() | {"format": "ladder", "budget": self._games}

    def add(self, spec: GameSpec, record: GameRecord) -> None:
        # If neither side started, the game says nothing of their strength.
        self._awaited.pop(spec.id)[spec.id] = spec, record.scores[0] if any(record.scores) else None

    def next_games(self) -> Iterable[GameSpec]:
        while self._spent < self._budget or self._starved():
            key = f"{self._key}/{self._waves}"
            if not (wave := self._kept.get(key)):
                if not self._rate_all_but_the_last_wave():
                    break
                wave = self._kept[key] = [
                    [self._identities[name] for name in group] for group in self._choose()
                ]
            self._waves += 1
            if games := list(self._give(wave)):
                self._unrated.append({spec.id: (spec, None) for spec in games})
                self._awaited |= dict.fromkeys(self._unrated[-1], self._unrated[-1])
                return games
        return ()

    def _starved(self) -> list[str]:
        return [name for name, meetings in self._meetings.items() if meetings < self._floor]

    def _give(self, wave: Sequence[Sequence[str]]) -> Iterator[GameSpec]:
        for identities in wave:
            if not all(map(self._names.__contains__, identities)):
                continue
            group = tuple(sorted(map(self._names.__getitem__, identities)))
            if self._spent >= self._budget and min(map(self._meetings.__getitem__, group)) >= self._floor:
                continue
            start = self._draws.for_meeting(group, self._groups[group])
            self._spent += 1
            self._groups[group] += 1
            for name in group:
                self._meetings[name] += 1
                self._met[name].update(group)
            yield from games_of(self._field.pairing(group), [start], self._field.settings.max_plies)

    def _rate_all_but_the_last_wave(self) -> bool:
        """Count the results of all waves but the last. Returns False if some are still to come."""
        while len(self._unrated) > 1:
            if not self._awaited.keys().isdisjoint(self._unrated[0]):
                return False
            for spec, score in self._unrated.popleft().values():
                if score is not None:
                    self._ratings.add(*self._field.sides_of(spec), score)
        return True

    def _choose(self) -> list[tuple[str, ...]]:
        # From cold, so that a resumed run, which skips the fits of the kept waves, comes to the same figures.
        fit = self._ratings.fit(warm=False)
        candidates = []
        for name, meetings in self._meetings.items():
            rating, error = fit.of(name)
            candidates.append(Candidate(name, round(rating), round(error), meetings, self._met[name]))
        size, random = self._field.group_size, Random(f"{self._key}/{self._waves}")
        if self._spent >= self._budget:
            starved = self._starved()
            return choose(candidates, max(len(starved), self._floor // _GROWTH), random, size, among=starved)
        count = max(-(-len(candidates) // size), _SMALLEST_WAVE, self._spent // _GROWTH)
        return choose(candidates, count, random, size)
