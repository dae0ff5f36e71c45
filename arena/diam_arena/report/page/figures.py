"""The page's figures on a league's games as a whole, on each seat, and on each bot's move times."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from diam_arena.game.records import FORFEITS, GameRecord
from diam_arena.report.page.listing import Listing
from diam_arena.results.tables import Scoreline
from diam_protocol._for_arena import SEAT_TEAMS

PER_DECADE = 8
_LOWEST_BIN = -3 * PER_DECADE  # a microsecond
_BINS = 11 * PER_DECADE  # to beyond a day
_BATCH = 20_000


def score_data(score: Scoreline) -> dict[str, int]:
    return {"wins": score.wins, "draws": score.draws, "losses": score.losses}


def endings(listing: Listing) -> list[tuple[str, int, bool]]:
    """Each reason with its number of games, and whether it is a forfeit. The commonest comes first."""
    counted = Counter[str]()
    for kind, games in zip(listing.kinds, listing.counts, strict=True):
        counted[kind.ending.reason] += games
    return [(reason, games, reason in FORFEITS) for reason, games in counted.most_common()]


def first_player(listing: Listing) -> dict[str, int]:
    """The score of the side that moves first, without the games that both sides lost."""
    score = Scoreline()
    for kind, games in zip(listing.kinds, listing.counts, strict=True):
        if kind.ending.score(0) or kind.ending.score(1):
            score.add(_repeated(kind.ending.score(0), games))
    return score_data(score)


def by_seat(listing: Listing) -> dict[int, list[dict[str, int]]]:
    """Each bot's score in each seat that it took, by the bot's number."""
    scores: defaultdict[tuple[int, int], Scoreline] = defaultdict(Scoreline)
    for kind, games in zip(listing.kinds, listing.counts, strict=True):
        for seat, (bot, team) in enumerate(zip(kind.seated, SEAT_TEAMS[len(kind.seated)], strict=True)):
            scores[bot, seat].add(_repeated(kind.ending.score(team), games))
    found: defaultdict[int, list[dict[str, int]]] = defaultdict(list)
    for bot, seat in sorted(scores):
        found[bot].append({"seat": seat} | score_data(scores[bot, seat]))
    return found


def lengths(counted: Counter[int]) -> dict[str, Any] | None:
    """The figures on the games' lengths. `counted` has the games of each length in plies."""
    if not counted:
        return None
    counts = [counted[plies] for plies in range(max(counted) + 1)]
    half = counted.total() / 2
    median = next(plies for plies, seen in enumerate(accumulate(counts)) if seen >= half)
    return {"counts": counts, "shortest": min(counted), "median": median, "longest": max(counted)}


def _repeated(points: float, games: int) -> Scoreline:
    return Scoreline(games, games if points == 1 else 0, games if points == 0.5 else 0)


class MoveTimes:
    """Each bot's move times, as a histogram on a logarithmic scale.

    Times are binned in batches: move by move, they would cost more than all the rest of the page.
    """

    def __init__(self, bots: int) -> None:
        self._bins = np.zeros((bots, _BINS), np.int64)
        self._total = np.zeros(bots)
        self._slowest = np.zeros(bots)
        self._times: list[float | None] = []
        self._movers: list[int] = []

    def add(self, record: GameRecord, seated: Sequence[int]) -> None:
        """Count a game's moves. `seated` has the number of the bot in each seat."""
        plies = len(record.times_ms)
        self._times += record.times_ms
        self._movers += ([seated[record.seat_at(ply)] for ply in range(4)] * (plies // 4 + 1))[:plies]
        if len(self._times) > _BATCH:
            self._bin()

    def of(self, bot: int) -> dict[str, Any] | None:
        """The histogram of one bot, or None if it made no move.

        Bin `n` starts at 10 ** (n / PER_DECADE) ms, and `bins` runs from bin `first`.
        """
        self._bin()
        (used,) = self._bins[bot].nonzero()
        if not used.size:
            return None
        return {
            "first": int(used[0]) + _LOWEST_BIN,
            "bins": self._bins[bot, used[0] : used[-1] + 1].tolist(),
            "mean": float(self._total[bot] / self._bins[bot].sum()),
            "slowest": float(self._slowest[bot]),
        }

    def _bin(self) -> None:
        if not self._times:
            return
        times = np.array(self._times, float)
        timed = ~np.isnan(times)
        times, movers = times[timed], np.array(self._movers)[timed]
        bins = np.floor(np.log10(np.maximum(times, 1e-9)) * PER_DECADE).astype(int) - _LOWEST_BIN
        np.add.at(self._bins, (movers, bins.clip(0, _BINS - 1)), 1)
        np.add.at(self._total, movers, times)
        np.maximum.at(self._slowest, movers, times)
        self._times, self._movers = [], []
