"""The fit behind `RunningRatings`: Newton's method, with conjugate gradients in place of a matrix."""

from array import array
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from diam_arena.results.ratings._model import spread
from diam_arena.results.ratings._observations import Floats, Integers, leaders
from diam_arena.results.ratings.evidence import Rating
from diam_arena.results.ratings.scale import ELO_PER_LOGIT

_UNKNOWN_ERROR = 350.0
_PRIOR = 0.5
"""The games won, and those lost, that each strength adds."""
_RIDGE = 1e-7
"""A small addition that keeps a matrix invertible."""
_POOLING = 0.55
"""The weight of a normal prior as wide as the field. In simulated ladders, 0 stretches the scale by a sixth
and 1 shrinks it by a fourteenth."""
_VAGUE = (ELO_PER_LOGIT / 5000) ** 2
"""The bound on the interval of what no game can show, such as the gap between constant partners."""
_CLOSE = 1e-5
"""The length of a step, in logits, below which a fit is finished."""
_LONGEST_STEP = 2.0
_DOUBT = 0.5
"""A squared residual added for each fitted strength, as in `_intervals`."""
_OWN_SCATTER = 25.0
"""The information, that of 100 even games, at which a bot's own scatter counts as much as the field's."""
_FEW_UPSETS = 5
"""The points, taken by the weaker side of a gap, below which a symmetric interval is too short for it."""
_LARGEST_MATRIX = 1500
_Z = 1.959964


class Fit:
    """The ratings at one moment."""

    def __init__(
        self,
        numbers: Mapping[str, int],
        members: "array[int]",
        sums: "array[float]",
        anchor: tuple[str, float] | None,
        earlier: "Fit | None",
    ) -> None:
        self._numbers, self._size = dict(numbers), len(numbers)
        seats = np.array(members, dtype=np.intp).reshape(-1, 4).T.copy()
        self._games, self._points, *self._products = np.array(sums).reshape(-1, 5).T.copy()
        if (seats[0] == seats[1]).all() and (seats[2] == seats[3]).all():
            self._terms = [(1.0, seats[0]), (-1.0, seats[2])]
        else:
            self._terms = list(zip((0.5, 0.5, -0.5, -0.5), seats, strict=True))
        # One who plays alone fills both places of its side, and so has twice the share in each.
        alone = [seats[0] == seats[1]] * 2 + [seats[2] == seats[3]] * 2
        self._squares = [1.0, 1.0] if len(self._terms) == 2 else [0.25 + 0.25 * each for each in alone]
        self._strength: Floats = np.zeros(self._size)
        if earlier:
            self._strength[: earlier._size] = earlier._strength
        self._is_rated = self._by_bot(self._games) > 0
        self._group = np.arange(self._size)
        if len(self._games):
            found = leaders(seats)
            self._group[: len(found)] = found
            self._solve()
        self._anchor = self._numbers.get(anchor[0]) if anchor else None
        self._elo = ELO_PER_LOGIT * self._centred(self._strength)
        if anchor and self._anchor is not None:
            self._elo[self._group == self._group[self._anchor]] += anchor[1] - self._elo[self._anchor]

    def of(self, name: str) -> tuple[float, float]:
        """The rating, and its standard error against the entrant's own opponents.

        One with no rated game has the average rating, and a large error.
        """
        at = self._numbers.get(name)
        if at is None or not self._is_rated[at]:
            return float(self._elo.mean()) if self._size else 0.0, _UNKNOWN_ERROR
        return float(self._elo[at]), min(float(self._errors[at]), _UNKNOWN_ERROR)

    def intervals(self, names: Iterable[str]) -> dict[str, Rating]:
        """95% intervals, as `Evidence.rate` defines them but symmetric, for those that have a rated game.

        This is the slow part: its time grows with the cube of the number of names, beyond 1,500.
        """
        wanted = {
            name: at for name in names if (at := self._numbers.get(name, -1)) >= 0 and self._is_rated[at]
        }
        if not wanted:
            return {}
        errors = self._overall_errors(np.array([*wanted.values()]))
        sizes = np.bincount(self._group)
        groups = {leader: place for place, leader in enumerate(np.argsort(-sizes, kind="stable").tolist(), 1)}
        found = {}
        for (name, at), reach in zip(wanted.items(), (_Z * errors).tolist(), strict=True):
            elo = round(float(self._elo[at]), 3) + 0.0
            found[name] = Rating(elo, elo - reach, elo + reach, groups[int(self._group[at])])
        return found

    def error_between(self, one: str, other: str) -> float:
        """Return the standard error of the gap between two of the names that `intervals` last rated."""
        bots = [self._numbers[one], self._numbers[other]]
        first, second = self._node[bots]
        covariance = self._covariance
        variance = covariance[first, first] - 2 * covariance[first, second] + covariance[second, second]
        return float(ELO_PER_LOGIT * np.sqrt(variance * self._scatter[bots].max()))

    def unmeasured(self, name: str) -> float:
        """Return how much further from the anchor a bot may be than its interval says, negative if below.

        A gap is measured by the points that the weaker side takes across it. When there are hardly any, it
        may be far wider than it looks, but not far narrower. And the prior draws all ratings together, most
        of all across such a gap, so what it took is added. Call `intervals` first.
        """
        at = self._numbers.get(name)
        return 0.0 if at is None else float(self._unmeasured[at])

    @cached_property
    def _unmeasured(self) -> Floats:
        order = np.lexsort((self._elo, self._group))
        place = np.argsort(order)
        first, second = place[self._terms[0][1]], place[self._terms[-1][1]]
        low, high = np.minimum(first, second), np.maximum(first, second)

        def across(by_pairing: Floats) -> Floats:
            """Sum over the pairings that span each gap between neighbours by rating."""
            return np.cumsum(
                np.bincount(low, by_pairing, self._size) - np.bincount(high, by_pairing, self._size)
            )

        upsets = across(np.where(first < second, self._points, self._games - self._points))
        is_thin = (upsets < _FEW_UPSETS) & (across(self._games) > 0)
        # This is about what an interval for a count of rare events adds, at its far end, to a symmetric one.
        further = np.where(is_thin, 2 / (upsets + _PRIOR), 0)
        shrunk = (self._covariance @ np.bincount(self._node, self._drawn_in))[self._node]
        total = (np.cumsum(further) - further)[place] + shrunk
        origin = total[self._anchor] if self._anchor is not None else np.median(total)
        return np.asarray(ELO_PER_LOGIT * (total - origin))

    def _gaps(self, strength: Floats) -> Floats:
        return np.asarray(sum(share * strength[bots] for share, bots in self._terms))

    def _pull(self, by_pairing: Floats) -> Floats:
        return np.asarray(
            sum(share * np.bincount(bots, by_pairing, self._size) for share, bots in self._terms)
        )

    def _by_bot(self, by_pairing: Floats) -> Floats:
        """The diagonal of the matrix that has these weights."""
        terms = zip(self._squares, self._terms, strict=True)
        return np.asarray(
            sum(np.bincount(bots, square * by_pairing, self._size) for square, (_, bots) in terms)
        )

    def _centred(self, values: Floats) -> Floats:
        sizes = np.maximum(np.bincount(self._group), 1)
        return np.asarray(values - (np.bincount(self._group, values) / sizes)[self._group], dtype=float)

    def _solve(self) -> None:
        for _ in range(200):
            gaps = self._gaps(self._strength)
            expected, variance = (1 + np.tanh(gaps / 2)) / 2, spread(gaps)
            known = self._by_bot(self._games * variance) + _RIDGE
            terms = zip(self._squares, self._terms, strict=True)
            leverage = np.minimum(
                self._games * variance * sum(each / known[bots] for each, (_, bots) in terms), 1
            )
            games = self._games + 2 * _PRIOR * leverage
            self._weights: Floats = games * variance
            surplus = self._points + _PRIOR * leverage - games * expected
            pooling = _POOLING / (float(self._strength.var()) + 1)
            self._drawn_in = pooling * self._strength
            step = self._step(self._pull(surplus) - self._drawn_in, pooling)
            length = float(np.abs(self._gaps(step)).max())
            self._strength = self._centred(self._strength + step / max(1, length / _LONGEST_STEP))
            if length < _CLOSE:
                break
        # Draws, and openings that favour a side, make scores scatter less than the model's coin tosses.
        games_squared, product, points_squared = self._products
        seen = points_squared - 2 * expected * product + expected**2 * games_squared + _DOUBT * leverage
        overall = float(seen.sum() / (self._games * variance).sum())
        known = self._by_bot(self._weights) + _RIDGE
        self._scatter = (self._by_bot(seen) + _OWN_SCATTER * overall) / (known + _OWN_SCATTER)
        self._errors = ELO_PER_LOGIT * np.sqrt(self._scatter / known)

    def _step(self, gradient: Floats, pooling: float) -> Floats:
        """Newton's step, which is solved only roughly, since the next step corrects it."""
        scale = 1 / (self._by_bot(self._weights) + pooling)
        step, left = np.zeros(self._size), gradient
        direction = scale * left
        size = first = float(left @ direction)
        for _ in range(2 * self._size):
            if size <= 1e-3 * first or size < 1e-22:
                break
            pushed = self._pull(self._weights * self._gaps(direction)) + pooling * direction
            length = size / float(direction @ pushed)
            step, left = step + length * direction, left - length * pushed
            before, size = size, float(left @ (scale * left))
            direction = scale * left + size / before * direction
        return step

    def _overall_errors(self, wanted: Integers) -> Floats:
        """The standard errors in Elo, against the anchor or else against the group's average."""
        node = self._nodes(wanted)
        count = int(node.max()) + 1
        matrix = np.zeros(count**2)
        for row_share, rows in self._terms:
            for share, columns in self._terms:
                matrix += (
                    row_share
                    * share
                    * np.bincount(node[rows] * count + node[columns], self._weights, count**2)
                )
        covariance = np.linalg.inv(matrix.reshape(count, count) + _VAGUE * np.diag(np.bincount(node)))
        self._node, self._covariance = node, covariance
        variance = np.zeros(len(wanted))
        for leader in np.unique(self._group[wanted]):
            inside, ours = self._group == leader, self._group[wanted] == leader
            origin = np.bincount(node[inside], minlength=count) / inside.sum()
            towards = covariance @ origin
            at = node[wanted[ours]]
            found = covariance[at, at] - 2 * towards[at] + origin @ towards
            if self._anchor is not None and inside[self._anchor]:
                fixed = node[self._anchor]
                apart = covariance[at, at] - 2 * covariance[at, fixed] + covariance[fixed, fixed]
                found = np.where(at == fixed, found, apart)
            variance[ours] = found
        return np.asarray(ELO_PER_LOGIT * np.sqrt(variance * self._scatter[wanted]))

    def _nodes(self, wanted: Integers) -> Integers:
        """Each bot's row in the matrix. If there are too many, unwanted neighbours by rating share one."""
        is_own = np.zeros(self._size, dtype=bool)
        is_own[wanted] = True
        if self._anchor is not None:
            is_own[self._anchor] = True
        others = np.flatnonzero(~is_own)
        others = others[np.lexsort((self._elo[others].round(1), self._group[others]))]
        rows = max(_LARGEST_MATRIX - len(wanted), _LARGEST_MATRIX // 3)
        shared = np.arange(len(others)) * min(rows, len(others)) // max(len(others), 1)
        label = np.arange(self._size)
        label[others] = self._size + shared
        return np.asarray(np.unique(label * self._size + self._group, return_inverse=True)[1])
