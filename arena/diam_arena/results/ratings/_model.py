"""The Bradley-Terry model of one group, in logits. A side's strength is the mean of its two members'.

The prior has Jeffreys's form (Firth's correction): for each strength to be found, half a won and half a lost
game, shared among the pairings by their leverage. It keeps a perfect score finite. A prior with a centre, or
a virtual draw in every pairing, would squeeze a long ladder of lopsided results far outside its intervals.
"""

import numpy as np

from diam_arena.results.ratings._observations import Floats, Group
from diam_arena.results.ratings.scale import ELO_PER_LOGIT

_PRIOR = 0.25
"""The wins, and the losses, that each strength adds: half a game, counted in pairs."""
_UNSEEN_PRECISION = (ELO_PER_LOGIT / 500) ** 2
"""The precision of what no game can show, such as the gap between constant partners.

That is taken as 0, give or take 500 Elo.
"""
_SHARES = (0.5, 0.5, -0.5, -0.5)


class Model:
    """The model of one group, which is fitted as it is made.

    The prior's games then stay where they are, which makes the loss convex.
    """

    def __init__(self, group: Group) -> None:
        self.size = len(group.bots)
        members = group.members
        alone = (members[0] == members[1]).all() and (members[2] == members[3]).all()
        self._terms = (
            [(1.0, members[0]), (-1.0, members[2])] if alone else list(zip(_SHARES, members, strict=True))
        )
        self.pairs = group.by_pairing(1.0)
        self._real_wins = group.by_pairing(group.score)

        values, vectors = np.linalg.eigh(self._gram(np.ones_like(self.pairs)))
        unseen = vectors[:, values < 1e-10 * values[-1]]
        self.unseen: Floats = unseen @ unseen.T
        """The projection onto the changes of strength that affect no pairing.

        A common shift is always one.
        """
        self._ridge = _UNSEEN_PRECISION * self.unseen

        self.strength: Floats = np.zeros(self.size)
        # Sharing out the prior and fitting by turns raises the penalised likelihood at every step.
        for _ in range(500):
            self._share_prior()
            if self._improve() < 1e-7:
                break

    def gaps(self, strength: Floats) -> Floats:
        """The first side's lead in each pairing."""
        return np.asarray(sum(share * strength[bots] for share, bots in self._terms))

    def loss(self, strength: Floats) -> tuple[float, Floats]:
        """The negative log posterior, and its gradient."""
        gaps = self.gaps(strength)
        small = np.exp(-np.abs(gaps))
        pull = self._ridge @ strength
        loss = (self._total * (np.maximum(gaps, 0) + np.log1p(small)) - self._wins * gaps).sum()
        surplus = self._total * np.where(gaps > 0, 1, small) / (1 + small) - self._wins
        for share, bots in self._terms:
            pull = pull + share * np.bincount(bots, surplus, self.size)
        return float(loss + strength @ self._ridge @ strength / 2), pull

    def curvature(self, strength: Floats) -> Floats:
        """The Hessian of the loss."""
        return np.asarray(self._gram(self._total * spread(self.gaps(strength))) + self._ridge)

    def _gram(self, weights: Floats) -> Floats:
        gram = np.zeros(self.size**2)
        for row_share, rows in self._terms:
            for share, columns in self._terms:
                gram += row_share * share * np.bincount(rows * self.size + columns, weights, self.size**2)
        return gram.reshape(self.size, self.size)

    def _share_prior(self) -> None:
        information = self.pairs * spread(self.gaps(self.strength))
        inverse = np.linalg.inv(self._gram(information) + self._ridge)
        self.leverage: Floats = information * sum(
            row_share * share * inverse[rows, columns]
            for row_share, rows in self._terms
            for share, columns in self._terms
        )
        self._wins = self._real_wins + _PRIOR * self.leverage
        self._total = self.pairs + 2 * _PRIOR * self.leverage

    def _improve(self) -> float:
        """Take a damped Newton step, and return its length."""
        loss, gradient = self.loss(self.strength)
        step = -np.linalg.solve(self.curvature(self.strength), gradient)
        while (length := float(np.abs(step).max())) > 1e-3 and self.loss(self.strength + step)[0] > loss:
            step /= 2
        self.strength = self.strength + step
        return length


def spread(gaps: Floats) -> Floats:
    """p(1 - p) for the expected score p, without overflow."""
    small = np.exp(-np.abs(gaps))
    return np.asarray(small / (1 + small) ** 2)
