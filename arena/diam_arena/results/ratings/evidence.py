"""Collects games cheaply, and turns them into ratings. NumPy is imported only to rate."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

from diam_arena.game.records import GameRecord
from diam_arena.results.ratings._threads import one_thread
from diam_arena.results.ratings.scale import ELO_PER_LOGIT
from diam_arena.text import one_line

MANY_REPEATS = 0.1
"""The share of repeated games that earns a warning."""


@dataclass(frozen=True, slots=True)
class Rating:
    """A strength in Elo and its 95% interval, all finite, with low < elo < high."""

    elo: float
    low: float
    high: float
    group: int
    """The bot's group, within which alone ratings compare. Groups count from 1, the largest first."""


@dataclass(frozen=True, slots=True)
class Ratings:
    by_name: dict[str, Rating]
    """Each bot's rating. A bot with no rated game is absent."""
    warnings: list[str]


def fingerprints(record: GameRecord) -> tuple[int, int]:
    """Checksums of the opening, and of the whole game with its result.

    They are compared only within one pairing, where 32 bits are plenty: a clash passes one game off as a
    repeat, and so errs on the side of caution.
    """
    opening = crc32("".join(record.moves[: record.opening]).encode())
    return opening, crc32(f"{''.join(record.moves)}{record.winner}".encode())


class Evidence:
    """The games to be rated, at 32 bytes each. Their order does not matter."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._rows = array("I")

    def add(self, record: GameRecord) -> None:
        scores, seats, numbers = record.scores, record.seats, self._numbers
        if not (scores[0] or scores[1]):
            return  # Neither team started, which says nothing about which is stronger.
        for name in seats:
            if name not in numbers:
                numbers[name] = len(numbers)
        # Every team gets two members, so that one who plays alone is its own partner.
        second_team = record.teams.index(1)
        self._rows.extend(
            (
                numbers[seats[0]],
                numbers[seats[second_team - 1]],
                numbers[seats[second_team]],
                numbers[seats[-1]],
                *fingerprints(record),
                record.repeat,
                int(2 * scores[0]),
            )
        )

    @one_thread()
    def rate(self, names: Sequence[str], anchor: tuple[str, float] | None = None) -> Ratings:
        """Rate `names` by the games among them.

        Each group averages 0, and an interval is for the distance from that average. In the anchor's
        group, the anchor has the given rating and the others' intervals are for their distance from it.
        """
        from diam_arena.results.ratings._intervals import estimate
        from diam_arena.results.ratings._observations import tally

        ordered = sorted(set(names))
        place = {name: index for index, name in enumerate(ordered)}
        anchor_name, anchor_elo = anchor or (None, 0.0)
        groups = tally(self._rows, [place.get(name, -1) for name in self._numbers])
        rated: dict[str, Rating] = {}
        blurred: list[str] = []
        for number, group in enumerate(groups, 1):
            members = [ordered[bot] for bot in group.bots]
            fixed = members.index(anchor_name) if anchor_name in members else None
            origin = 0.0 if fixed is None else anchor_elo
            for name, found in zip(members, estimate(group, fixed), strict=True):
                elo, low, high = (round(origin + logits * ELO_PER_LOGIT, 6) + 0.0 for logits in found[:3])
                rated[name] = Rating(elo, low, high, number)
                if not found.identified:
                    blurred.append(name)

        warnings = []
        games, repeats = sum(group.games for group in groups), sum(group.repeats for group in groups)
        if repeats and repeats >= MANY_REPEATS * games:
            warnings.append(
                f"{repeats:,} of {games:,} games repeat another move for move, and do not narrow the "
                "intervals. Use a book with more openings, or bots that vary their play with their seed."
            )
        if len(groups) > 1:
            listed = "; ".join(_some([ordered[bot] for bot in group.bots]) for group in groups[:5])
            warnings.append(
                f"No chain of games links these {len(groups)} groups, so ratings compare only within "
                f"a group: {listed}{'; ...' if len(groups) > 5 else '.'}"
            )
        if blurred:
            warnings.append(
                f"The partnerships played cannot tell each member's share, so the ratings of "
                f"{_some(blurred)} rest partly on the prior. Play more combinations of partners."
            )
        if anchor_name is not None and anchor_name not in rated:
            warnings.append(
                f"The anchor {one_line(anchor_name)} has no rated game, so the ratings average 0 instead."
            )
        return Ratings({name: rated[name] for name in names if name in rated}, warnings)


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(one_line(name) for name in names[:4])
    return shown if len(names) <= 4 else f"{shown} and {len(names) - 4:,} more"
