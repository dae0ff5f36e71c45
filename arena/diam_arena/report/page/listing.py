"""The page's list of games, and the choice of those whose replays it holds."""

from array import array
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from diam_arena.report.outcome import Ending
from diam_protocol._for_arena import SEAT_TEAMS

LISTED = 100_000
_UPSET_ELO = 100
_RARE = 3
_NEWEST = 20


class GameKind(NamedTuple):
    """All the games with these bots, by number, in these seats, and with this ending."""

    seated: tuple[int, ...]
    ending: Ending

    def upset(self, ratings: Sequence[float | None]) -> float | None:
        """By how much the winners are rated lower, if that is by a clear gap and nobody forfeited."""
        winner = self.ending.winner
        if self.ending.faults or winner is None:
            return None
        sides: tuple[list[float], list[float]] = ([], [])
        for bot, team in zip(self.seated, SEAT_TEAMS[len(self.seated)], strict=True):
            if (rating := ratings[bot]) is None:
                return None
            sides[team].append(rating)
        gap = fmean(sides[1 - winner]) - fmean(sides[winner])
        return gap if gap >= _UPSET_ELO else None


def _outcome_data(ending: Ending, first_seats: Sequence[int]) -> dict[str, object]:
    """An `Outcome` of static/report/league.js. `first_seats` has, for each seat, its bot's first seat."""
    names = [f"{{{seat}}}" for seat in first_seats]
    return {
        "reason": ending.reason,
        "scores": [ending.score(0), ending.score(1)],
        "at_fault": sorted({first_seats[seat] for seat, _ in ending.faults}),
        "why": ending.why(names),
        "text": ending.text(names),
    }


class Listing:
    """Counts every game by its kind, and lists the first LISTED of them, at some 25 bytes each.

    After that it lists only the first few of each kind, so that no filter is empty, and the newest.
    """

    def __init__(self) -> None:
        self.kinds: list[GameKind] = []
        self.counts: list[int] = []
        self._numbers: dict[GameKind, int] = {}
        self._ids = bytearray()
        self._kinds = array("I")
        self._plies = array("H")
        self._newest: deque[tuple[str, int, int]] = deque(maxlen=_NEWEST)

    def add(self, game: str, kind: GameKind, plies: int) -> None:
        number = self._numbers.get(kind)
        if number is None:
            number = self._numbers[kind] = len(self.kinds)
            self.kinds.append(kind)
            self.counts.append(0)
        self.counts[number] += 1
        if len(self._kinds) < LISTED or self.counts[number] <= _RARE:
            self._ids += f"{game} ".encode()
            self._kinds.append(number)
            self._plies.append(plies)
        else:
            self._newest.append((game, number, plies))

    def data(self) -> dict[str, object]:
        """The list as the page holds it, which must stay small.

        The ids are one text. Kinds share their outcomes, whose sentences have `{2}` for the bot in seat 2.
        """
        columns = {
            "ids": (self._ids.decode() + " ".join(row[0] for row in self._newest)).rstrip(),
            "kinds": [*self._kinds, *(row[1] for row in self._newest)],
            "plies": [*self._plies, *(row[2] for row in self._newest)],
        }
        outcomes: dict[tuple[Ending, tuple[int, ...]], int] = {}
        kinds = []
        for (seated, ending), games in zip(self.kinds, self.counts, strict=True):
            first_seats = tuple(map(seated.index, seated))
            kinds.append([seated, outcomes.setdefault((ending, first_seats), len(outcomes)), games])
        return {"outcomes": [_outcome_data(*each) for each in outcomes], "kinds": kinds, "list": columns}

    def by_bot(self) -> dict[int, "Listing"]:
        """A listing of each bot's own games among these, by the bot's number."""
        listings: defaultdict[int, Listing] = defaultdict(Listing)
        for game, number, plies in self._rows():
            for bot in set(self.kinds[number].seated):
                listings[bot].add(game, self.kinds[number], plies)
        for kind, games in zip(self.kinds, self.counts, strict=True):
            for bot in set(kind.seated):
                listings[bot].counts[listings[bot]._numbers[kind]] = games
        return listings

    def worst_first(self, bot: int) -> list[str]:
        """The ids of a listing from `by_bot`: losses, draws, then wins, each with every kind early on."""
        seen = [0] * len(self.kinds)
        ranked: list[tuple[float, int, int, str]] = []
        for game, number, _ in self._rows():
            kind = self.kinds[number]
            team = SEAT_TEAMS[len(kind.seated)][kind.seated.index(bot)]
            seen[number] += 1
            ranked.append((kind.ending.score(team), seen[number], len(ranked), game))
        return [game for *_, game in sorted(ranked)]

    def _rows(self) -> Iterator[tuple[str, int, int]]:
        return chain(zip(self._ids.decode().split(), self._kinds, self._plies, strict=True), self._newest)

    def newest(self) -> list[str]:
        """The ids of the last few games listed."""
        ids = [game.decode() for game in self._ids.rsplit(None, _NEWEST)[-_NEWEST:]]
        return [*ids, *(row[0] for row in self._newest)][-_NEWEST:]

    def best_replays(self, ratings: Sequence[float | None], most: int) -> list[str]:
        """The ids of at most `most` games, the most deserving first. `ratings` go by bot.

        Forfeits and upsets each have first call on two fifths of the places, and the strongest bots on the
        rest. In all three, each kind gets one game before any gets two, so that none crowds out a rare one.
        """
        forfeits = [0.0 if kind.ending.faults else None for kind in self.kinds]
        upsets = [kind.upset(ratings) for kind in self.kinds]
        strengths = [sum(ratings[bot] or 0 for bot in kind.seated) for kind in self.kinds]

        def ranked(merits: Sequence[float | None]) -> Iterator[tuple[int, float, int]]:
            seen = [0] * len(merits)
            for row, kind in enumerate(self._kinds):
                if (merit := merits[kind]) is not None:
                    seen[kind] += 1
                    yield seen[kind], -merit, row

        share = most * 2 // 5
        groups = ((share, forfeits), (share, upsets), (most, strengths))
        ranking = chain.from_iterable(nsmallest(places, ranked(merits)) for places, merits in groups)
        rows: dict[int, str] = dict.fromkeys(list(dict.fromkeys(row for *_, row in ranking))[:most], "")
        start = 0
        for row in range(max(rows, default=-1) + 1):
            end = self._ids.index(b" ", start)
            if row in rows:
                rows[row] = self._ids[start:end].decode()
            start = end + 1
        return list(rows.values())
