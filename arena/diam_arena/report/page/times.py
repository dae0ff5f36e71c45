"""Each bot's move times, as a histogram on a logarithmic scale."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from diam_arena.game.records import GameRecord

PER_DECADE = 8
_LOWEST_BIN = -3 * PER_DECADE  # a microsecond
_BINS = 11 * PER_DECADE  # to beyond a day
_BATCH = 20_000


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
