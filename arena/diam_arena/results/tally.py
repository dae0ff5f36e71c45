"""Counts games into standings, in one pass and with memory that does not grow with them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from diam_arena.referee.records import Fault, GameRecord
from diam_arena.results.ratings import Evidence, Ratings


@dataclass(slots=True)
class Score:
    games: int = 0
    wins: int = 0
    draws: int = 0

    @property
    def losses(self) -> int:
        return self.games - self.wins - self.draws

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

    def add(self, other: "Score") -> None:
        self.games += other.games
        self.wins += other.wins
        self.draws += other.draws


@dataclass(frozen=True)
class Standing:
    """A row of standings.csv. The ratings are None for a bot with no rated game."""

    rank: int
    bot: str
    games: int
    wins: int
    draws: int
    losses: int
    forfeits: int
    points: float
    sonneborn_berger: float
    elo: float | None
    elo_low: float | None
    elo_high: float | None


@dataclass
class Forfeits:
    """One bot's forfeits for one reason, with the first as an example."""

    bot: str
    record: GameRecord
    fault: Fault
    games: int = 0


@dataclass(frozen=True)
class Tables:
    standings: list[Standing]
    crosstable: dict[tuple[str, str], Score]
    """The first bot's score in games against the second. Bots that never met have no entry."""
    partnerships: list[tuple[tuple[str, ...], Score]]
    """Best first; empty unless partners were mixed."""
    forfeits: list[Forfeits]
    ratings: Ratings
    games: int


class Tally:
    def __init__(self) -> None:
        self._by_seating: defaultdict[tuple[str, ...], tuple[Score, Score]] = defaultdict(
            lambda: (Score(), Score())
        )
        self._sides: dict[tuple[str, ...], tuple[tuple[str, ...], tuple[str, ...]]] = {}
        self._forfeits: dict[tuple[str, str], Forfeits] = {}
        self._evidence = Evidence()

    def add(self, record: GameRecord) -> None:
        seating = tuple(record.seats)
        if seating not in self._sides:
            self._sides[seating] = (record.side(0), record.side(1))
        for score, points in zip(self._by_seating[seating], record.scores, strict=True):
            score.games += 1
            score.wins += points == 1
            score.draws += points == 0.5
        # An entrant that fills two seats forfeits one game, not two.
        for bot, fault in {record.seats[fault.seat]: fault for fault in reversed(record.faults)}.items():
            self._forfeits.setdefault((bot, fault.reason), Forfeits(bot, record, fault)).games += 1
        self._evidence.add(record)

    def tables(self, names: Sequence[str], anchor: tuple[str, float] | None = None) -> Tables:
        totals = {name: Score() for name in names}
        crosstable: defaultdict[tuple[str, str], Score] = defaultdict(Score)
        partnerships: defaultdict[tuple[str, ...], Score] = defaultdict(Score)
        for seating, scores in self._by_seating.items():
            sides = self._sides[seating]
            for side, rivals, score in zip(sides, sides[::-1], scores, strict=True):
                if len(side) > 1:
                    partnerships[side].add(score)
                for bot in side:
                    totals[bot].add(score)
                    for rival in rivals:
                        crosstable[bot, rival].add(score)
        ratings = self._evidence.rate(names, anchor)
        forfeits = sorted(self._forfeits.values(), key=lambda each: (-each.games, each.bot))
        return Tables(
            standings=_standings(totals, dict(crosstable), forfeits, ratings),
            crosstable=dict(crosstable),
            partnerships=sorted(
                partnerships.items(), key=lambda row: (-row[1].points / row[1].games, row[0])
            ),
            forfeits=forfeits,
            ratings=ratings,
            games=sum(scores[0].games for scores in self._by_seating.values()),
        )


def _standings(
    totals: dict[str, Score],
    crosstable: dict[tuple[str, str], Score],
    forfeits: list[Forfeits],
    ratings: Ratings,
) -> list[Standing]:
    """By points, then head-to-head points among the tied, then Sonneborn-Berger; the rest share a rank."""
    head_to_head = dict.fromkeys(totals, 0.0)
    sonneborn_berger = dict.fromkeys(totals, 0.0)
    for (bot, rival), score in crosstable.items():
        sonneborn_berger[bot] += score.points * totals[rival].points
        if totals[bot].points == totals[rival].points:
            head_to_head[bot] += score.points
    forfeited = dict.fromkeys(totals, 0)
    for each in forfeits:
        forfeited[each.bot] += each.games

    def merit(bot: str) -> tuple[float, float, float]:
        return -totals[bot].points, -head_to_head[bot], -sonneborn_berger[bot]

    rows: list[Standing] = []
    for _, tied in groupby(sorted(sorted(totals), key=merit), key=merit):
        rank = len(rows) + 1
        for bot in tied:
            score, rating = totals[bot], ratings.by_name.get(bot)
            counts = (score.games, score.wins, score.draws, score.losses, forfeited[bot])
            elo = (rating.elo, rating.low, rating.high) if rating else (None, None, None)
            rows.append(Standing(rank, bot, *counts, score.points, sonneborn_berger[bot], *elo))
    return rows
