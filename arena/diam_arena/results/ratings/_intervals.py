"""95% intervals by profile likelihood, scaled to the scatter that the observations show.

After 20 wins in 20 games a bot may be far better than its rating but not far worse. The profile follows that
asymmetry, where a standard error would not.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from diam_arena.results.ratings._model import Model
from diam_arena.results.ratings._observations import Floats, Group

_DROP = 1.959964**2 / 2
"""How far the log likelihood falls at the ends of a 95% interval."""
_DOUBT = 0.25
"""A squared residual added for each fitted strength, so that a few tidy pairs are not taken at their word."""
_OPENING_DOUBT = 4
"""The number of openings at which their correlation across pairings is half believed."""


class Estimate(NamedTuple):
    """A bot's strength and its interval, in logits."""

    value: float
    low: float
    high: float
    identified: bool
    """Whether enough games of the same pairings would settle the value."""


def estimate(group: Group, anchor: int | None) -> list[Estimate]:
    """Each bot's lead over the anchor, or over the group's average.

    The anchor's own interval, around 0, shows how well it is placed against that average.
    """
    model = Model(group)
    profile = _Profile(model)
    scatter = _Scatter(group, model)
    origin = model.strength.mean() if anchor is None else model.strength[anchor]
    found = []
    for bot in range(model.size):
        contrast = np.zeros(model.size)
        contrast[bot] = 1
        if anchor is None or anchor == bot:
            contrast -= 1 / model.size
        else:
            contrast[anchor] = -1
        drop = _DROP * scatter.dispersion(model.gaps(profile.covariance @ contrast))
        value = float(model.strength[bot] - origin)
        low, high = value - profile.reach(-contrast, drop), value + profile.reach(contrast, drop)
        found.append(Estimate(value, low, high, bool(contrast @ model.unseen @ contrast < 1e-8)))
    return found


class _Scatter:
    """How much the scores really vary, against what the model expects.

    The model takes an observation for one coin toss, the most that a score from 0 to 1 can vary. Two
    independent games vary half as much, and draws or an opening that favours one seat lower that further.
    """

    def __init__(self, group: Group, model: Model) -> None:
        self._group = group
        expected = (1 + np.tanh(model.gaps(model.strength) / 2)) / 2
        self._seen = group.by_pairing((group.score - expected[group.pairing]) ** 2) + _DOUBT * model.leverage
        # For any score y with mean p, p(1 - p) is the mean of (y - p)^2 + y(1 - y).
        self._most = self._seen + group.by_pairing(group.score * (1 - group.score))
        mean = group.by_pairing(group.score) / model.pairs
        self._luck = np.sqrt(group.weight) * (group.score - mean[group.pairing])
        self._luck_squared = np.bincount(group.pairing, self._luck**2)
        self._openings = float(model.pairs.max())

    def dispersion(self, influence: Floats) -> float:
        """An estimate's variance over the model's, given how far a point in each pairing moves it."""
        squared = influence**2
        most = float((squared * self._most).sum())
        if most < 1e-12:
            return 1.0
        # All pairings play the same openings, and one that suits a bot may suit it against everyone.
        by_opening = np.bincount(self._group.opening, influence[self._group.pairing] * self._luck)
        shared = float((by_opening**2).sum() - (squared * self._luck_squared).sum())
        belief = self._openings / (self._openings + _OPENING_DOUBT)
        return (float((squared * self._seen).sum()) + belief * max(shared, 0)) / most


class _Profile:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._least, _ = model.loss(model.strength)
        self.covariance: Floats = np.linalg.inv(model.curvature(model.strength))

    def reach(self, contrast: Floats, drop: float) -> float:
        """The most that `contrast @ strength` can gain before the loss has risen by `drop`."""
        direction = self.covariance @ contrast
        shift, gradient = self._edge(direction * sqrt(2 * drop / (contrast @ direction)), drop)
        # At the farthest point the gradient is parallel to the contrast. With many games, this is it already.
        askew = gradient - contrast * (direction @ gradient) / (direction @ contrast)
        if askew @ self.covariance @ askew < 0.004 * drop:
            return float(contrast @ shift)
        for _ in range(50):
            curvature = self._model.curvature(self._model.strength + shift)
            forward, uphill = np.linalg.solve(curvature, np.stack([contrast, gradient], axis=1)).T
            step = forward * sqrt((gradient @ uphill) / (contrast @ forward)) - uphill
            while contrast @ step > 0.001 * (contrast @ shift):
                further, slope = self._edge(shift + step, drop)
                if contrast @ further > contrast @ shift:
                    shift, gradient = further, slope
                    break
                step /= 2
            else:
                break
        return float(contrast @ shift)

    def _edge(self, shift: Floats, drop: float) -> tuple[Floats, Floats]:
        """The multiple of `shift` at which the loss has risen by `drop`, and the gradient there."""
        for _ in range(100):
            loss, gradient = self._model.loss(self._model.strength + shift)
            # Newton's method cannot fail here, since the loss is convex and rises along the ray.
            correction = (loss - self._least - drop) / float(gradient @ shift)
            shift = shift * (1 - correction)
            if abs(correction) < 0.003:
                break
        return shift, gradient
