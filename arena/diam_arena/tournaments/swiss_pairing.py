"""Pairs one round of a Swiss, by maximum-weight matching.

In order of importance: no second bye, no rematch, the bye to the lowest, like scores together, and within
one score the upper half of the seeds against the lower.

The matching takes cubic time, so a large field is cut into blocks of like scores. Whenever that costs a
rematch or a second bye, the blocks are doubled, up to the whole field.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, groupby, zip_longest

_BLOCK = 24

Sides = frozenset[str]
"""The two who meet, or the one who has a bye."""


def pair_round(scores: Mapping[str, int], met: Counter[Sides]) -> list[tuple[str, ...]]:
    """`scores` is in the order of the seeds. Returns the meetings from the top down, and any bye last."""
    order = sorted(scores, key=lambda name: -scores[name])
    field = _Field(scores, order, met)
    meetings = field.best(met)
    # Late in a small Swiss, one choice can leave the next round only rematches where another would not.
    if 2 * (met.total() + len(meetings)) >= len(meetings) * len(order) and not _repeats(meetings, met):
        meetings = field.with_a_way_on(meetings)
    rank = {name: at for at, name in enumerate(order)}
    listed = [tuple(sorted(sides, key=rank.__getitem__)) for sides in meetings]
    return sorted(listed, key=lambda sides: (-len(sides), rank[sides[0]]))


def _repeats(meetings: Iterable[Sides], met: Counter[Sides]) -> bool:
    return any(met[sides] for sides in meetings)


class _Field:
    def __init__(self, scores: Mapping[str, int], order: Sequence[str], met: Counter[Sides]) -> None:
        self._scores, self._met = scores, met
        self._from_last = {name: at for at, name in enumerate(reversed(order))}
        self._line: list[str | None] = []
        """Neighbours in it are the best pairs. None stands for the bye."""
        for _, group in groupby(order, key=scores.__getitem__):
            level = list(group)
            half = len(level) // 2
            self._line += filter(
                None, (name for two in zip_longest(level[:half], level[half:]) for name in two)
            )
        self._line += [None] * (len(order) % 2)
        # Each kind of cost outweighs all that the lesser kinds can add up to.
        size = len(self._line)
        self._gap_cost = size**3
        self._bye_cost = self._gap_cost * size * ((scores[order[0]] - scores[order[-1]]) ** 2 + 1)
        self._rematch_cost = self._bye_cost * size
        self._second_bye_cost = self._rematch_cost * size * (max(met.values(), default=0) + 2)

    def best(self, met: Counter[Sides]) -> list[Sides]:
        size, block = len(self._line), _BLOCK
        while True:
            # Counted from the bottom, so that the bye is chosen from a whole block.
            blocks = [range(max(end - block, 0), end) for end in range(size, 0, -block)]
            if len(blocks) > 1 and len(blocks[-1]) < block // 2:
                blocks[-2:] = [range(blocks[-2].stop)]
            meetings = [sides for places in blocks for sides in self._matched(places, met)]
            if len(blocks) == 1 or not _repeats(meetings, met):
                return meetings
            block *= 2

    def with_a_way_on(self, meetings: list[Sides]) -> list[Sides]:
        """`meetings`, or the best without one of them, if only that lets the next round have no repeat."""
        size = len(self._line)
        if len(self._met) + len(meetings) >= size * (size - 1) // 2:
            return meetings
        for barred in (None, *meetings):
            choice = self.best(self._met + Counter([barred])) if barred else meetings
            after = self._met + Counter(choice)
            if not _repeats(choice, self._met) and not _repeats(self.best(after), after):
                return choice
        return meetings

    def _matched(self, places: range, met: Counter[Sides]) -> list[Sides]:
        # Imported late, since only a Swiss needs it.
        import networkx

        costs = {pair: self._cost(*pair, met) for pair in combinations(places, 2)}
        most = max(costs.values()) + 1
        graph: networkx.Graph[int] = networkx.Graph()
        graph.add_weighted_edges_from((one, other, most - cost) for (one, other), cost in costs.items())
        pairs = sorted(map(sorted, networkx.max_weight_matching(graph, maxcardinality=True)))
        return [frozenset(filter(None, (self._line[one], self._line[other]))) for one, other in pairs]

    def _cost(self, upper: int, lower: int, met: Counter[Sides]) -> int:
        one, other = self._line[upper], self._line[lower]
        assert one
        if other is None:
            return met[frozenset([one])] * self._second_bye_cost + self._from_last[one] * self._bye_cost
        gap = self._scores[one] - self._scores[other]
        return (
            met[frozenset([one, other])] * self._rematch_cost + gap**2 * self._gap_cost + (lower - upper) ** 2
        )
