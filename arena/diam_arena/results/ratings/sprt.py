"""A sequential test between two Elo differences, on the scores of pairs of games (pentanomial).

Each hypothesis gets the likeliest distribution of pair scores that has its mean. The usual normal shortcut is
avoided, because a run of won pairs shows no variance and would decide the test at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp, log

from diam_arena.errors import InputError
from diam_arena.game.records import GameRecord
from diam_arena.results.ratings.evidence import fingerprints
from diam_arena.results.ratings.scale import ELO_PER_LOGIT

ERROR_RATE = 0.05
"""The chance of accepting the wrong hypothesis, whichever is true."""
BOUND = log((1 - ERROR_RATE) / ERROR_RATE)
_MOST_ELO = 2000
_SCORES = (0, 0.25, 0.5, 0.75, 1)
_EMPTY = 0.001
"""What stands in for a count of 0, so that a hypothesis may expect a score that has not come up."""


def log_likelihood_ratio(pairs: Sequence[float], elo0: float, elo1: float) -> float:
    """How much `pairs`, the counts of pairs scoring 0, 0.5, 1, 1.5 and 2, favour `elo1` over `elo0`."""
    counts = [count or _EMPTY for count in pairs]
    return _misfit(counts, elo0) - _misfit(counts, elo1)


def _misfit(counts: Sequence[float], elo: float) -> float:
    """The log likelihood lost by holding the mean score to `elo`: a maximum over Lagrange's multiplier."""
    mean = 1 / (1 + exp(-elo / ELO_PER_LOGIT))
    terms = [(count, score - mean) for count, score in zip(counts, _SCORES, strict=True)]
    low, high = -1 / (1 - mean), 1 / mean
    multiplier = 0.0
    for _ in range(100):
        slope = bend = 0.0
        for count, gap in terms:
            ratio = gap / (1 + multiplier * gap)
            slope += count * ratio
            bend += count * ratio * ratio
        if slope * slope < 1e-12 * bend:
            break
        low, high = (multiplier, high) if slope > 0 else (low, multiplier)
        newton = multiplier + slope / bend
        multiplier = newton if low < newton < high else (low + high) / 2
    return sum(count * log(1 + multiplier * gap) for count, gap in terms)


@dataclass(slots=True)
class _Opening:
    """The pairs played from one opening. As in the ratings, they weigh as much as their different games."""

    counts: list[int] = field(default_factory=lambda: [0] * len(_SCORES))
    games: set[tuple[int, int]] = field(default_factory=set)

    def weighted(self) -> list[float]:
        return [count and count * len(self.games) / (2 * sum(self.counts)) for count in self.counts]


class Sprt:
    """Tests a bot's lead: `elo0` or less, against `elo1` or more. Raises InputError on bad bounds."""

    def __init__(self, elo0: float, elo1: float) -> None:
        if not -_MOST_ELO <= elo0 < elo1 <= _MOST_ELO:
            raise InputError(
                f"--sprt needs ELO0 below ELO1, both between -{_MOST_ELO} and {_MOST_ELO}, "
                f"but got {elo0:g} and {elo1:g}.",
                "To test for a gain, try: --sprt 0 50",
            )
        self.elo0, self.elo1 = elo0, elo1
        self.llr = 0.0
        self._counts = [0.0] * len(_SCORES)
        self._openings: dict[int, _Opening] = {}

    @property
    def passed(self) -> bool | None:
        """The verdict: True once the pairs decide for `elo1`, False for `elo0`, and None until then."""
        return None if abs(self.llr) < BOUND else self.llr > 0

    def add(self, first: GameRecord, second: GameRecord) -> None:
        """Count the games of one opening: the bot is team 0 in `first`, and team 1 in `second`.

        Pairs must come in an order fixed beforehand. One in which neither bot started a game is left out.
        """
        if not (any(first.scores) and any(second.scores)):
            return
        (key, first_moves), (_, second_moves) = fingerprints(first), fingerprints(second)
        opening = self._openings.setdefault(key, _Opening())
        before = opening.weighted()
        opening.counts[int(2 * (first.scores[0] + second.scores[1]))] += 1
        opening.games.update([(0, first_moves), (1, second_moves)])
        for score, (old, new) in enumerate(zip(before, opening.weighted(), strict=True)):
            self._counts[score] += new - old
        self.llr = log_likelihood_ratio(self._counts, self.elo0, self.elo1)
