"""A Swiss: in each round, entrants with like scores meet.

A round is paired by maximum-weight matching. In order of importance: no second bye, no rematch, the bye to
the lowest, like scores together, and within one score the upper half of the seeds against the lower.

The matching takes cubic time, so a large field is cut into blocks of like scores. Whenever that costs a
rematch or a second bye, the blocks are doubled, up to the whole field.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, groupby, zip_longest

from diam_arena.errors import InputError
from diam_arena.game.records import GameSpec
from diam_arena.tournaments.draws import Draws
from diam_arena.tournaments.field import Field, check_length
from diam_arena.tournaments.in_rounds import InRounds, KeptPairings


class Swiss(InRounds):
    """A Swiss, seeded in the field's order. No round depends on those that follow, so more can be added."""

    def __init__(self, field: Field, draws: Draws, kept: KeptPairings) -> None:
        """Plan the rounds. Raises InputError."""
        entrants = len(field.names)
        super().__init__(field, draws, kept, field.settings.rounds or (entrants - 1).bit_length())
        if entrants % 2 and self._round_count > entrants:
            raise InputError(
                f"With {entrants} entrants, {self._round_count} rounds would give someone a second bye.",
                f"Lower --rounds to {entrants}, or add a bot.",
            )
        check_length(self.length, "Lower --openings or --rounds.")

    @property
    def length(self) -> int:
        return self._round_count * (len(self._field.names) // 2) * self._meeting_games

    def next_games(self) -> Iterable[GameSpec]:
        if self._awaited or len(self._rounds) == self._round_count:
            return ()
        key = self._key_of(len(self._rounds) + 1)
        if not (meetings := self._kept.get(key)):
            meetings = self._kept[key] = [{"sides": list(sides)} for sides in self._pair()]
        return self._begin_round(meetings)

    def _pair(self) -> list[tuple[str, ...]]:
        scores = dict.fromkeys(self._field.names, 0)
        for (_, name), halves in self._points.items():
            scores[name] += halves
        met = Counter(frozenset(meeting["sides"]) for meetings in self._rounds for meeting in meetings)
        for name in scores:
            scores[name] += 2 * self._meeting_games * met[frozenset([name])]
        return pair_round(scores, met)


_BLOCK = 24

Sides = frozenset[str]
"""The two who meet, or the one who has a bye."""


def pair_round(scores: Mapping[str, int], met: Counter[Sides]) -> list[tuple[str, ...]]:
    """Pair a round from the top down, with any bye last. `scores` is in the order of the seeds."""
    order = sorted(scores, key=lambda name: -scores[name])
    field = _Matching(scores, order, met)
    meetings = field.best(met)
    # Late in a small Swiss, one choice can leave the next round only rematches where another would not.
    if 2 * (met.total() + len(meetings)) >= len(meetings) * len(order) and not _repeats(meetings, met):
        meetings = field.with_a_way_on(meetings)
    rank = {name: at for at, name in enumerate(order)}
    listed = [tuple(sorted(sides, key=rank.__getitem__)) for sides in meetings]
    return sorted(listed, key=lambda sides: (-len(sides), rank[sides[0]]))


def _repeats(meetings: Iterable[Sides], met: Counter[Sides]) -> bool:
    return any(met[sides] for sides in meetings)


class _Matching:
    def __init__(self, scores: Mapping[str, int], order: Sequence[str], met: Counter[Sides]) -> None:
        self._scores, self._met = scores, met
        self._from_last = {name: at for at, name in enumerate(reversed(order))}
        self._line: list[str | None] = []
        """The entrants in an order where neighbours are the best pairs. None stands for the bye."""
        for _, group in groupby(order, key=scores.__getitem__):
            level = list(group)
            half = len(level) // 2
            self._line += filter(
                None, (name for two in zip_longest(level[:half], level[half:]) for name in two)
            )
        if len(order) % 2:
            self._line.append(None)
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
        """Keep `meetings`, or pair without one of them if only that spares the next round a repeat."""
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
