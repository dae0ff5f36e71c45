"""Counts games into tables, in one pass and without keeping them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from diam_arena.game.records import GameRecord
from diam_arena.results.ratings import Evidence, Rating, Ratings
from diam_arena.results.ratings.running import SparseEvidence
from diam_arena.results.rounds import MeetingGames, rounds_of
from diam_arena.results.standings import with_standings
from diam_arena.results.store import Run
from diam_arena.results.tables import Forfeits, Scoreline, Tables, Versus

Sides = tuple[tuple[str, ...], tuple[str, ...]]
_MOST_PROFILED = 200
"""The most bots for which `Evidence` is used.

With few games each, it solves a matrix for each bot's interval, which for 1,000 bots takes minutes.
"""


class Tally:
    def __init__(self, state: Mapping[str, Any] | None = None) -> None:
        """Begin with no games. `state` is the run's, which names any teams."""
        self._teams = {team: tuple(bots) for team, bots in (state or {}).get("teams", {}).items()}
        self._team_of = {bot: team for team, bots in self._teams.items() for bot in bots}
        self._by_seating: dict[tuple[str, ...], tuple[Sides, Scoreline, Scoreline]] = {}
        self._forfeits: dict[tuple[str, str, str], Forfeits] = {}
        self._forfeited: Counter[str] = Counter()
        self._meetings: defaultdict[tuple[int, frozenset[str]], MeetingGames] = defaultdict(MeetingGames)
        self._unpaired: dict[tuple[object, ...], list[int | None]] = {}
        self._pairs = self._same_side_pairs = 0
        self._moves_ms = self._waited_ms = 0.0
        format = (state or {}).get("format")
        self._evidence = SparseEvidence() if format == "ladder" else Evidence()
        self._if_large = SparseEvidence() if format in ("swiss", "knockout", "gauntlet") else None

    def rows_of(self, names: Sequence[str]) -> list[str]:
        """The name of each entrant's row in the tables: its team's, or else its own."""
        return [self._team_of.get(name, name) for name in names]

    def add(self, record: GameRecord) -> None:
        if record.faults:
            faults = record.faults_by_bot()
            for bot, fault in faults.items():
                key = bot, fault.reason, fault.headline
                self._forfeits.setdefault(key, Forfeits(bot, record, fault)).games += 1
            self._forfeited.update(set(self.rows_of([*faults])))
        if self._teams:
            record = replace(record, seats=self.rows_of(record.seats))
        seating = tuple(record.seats)
        if seating not in self._by_seating:
            self._by_seating[seating] = (record.side(0), record.side(1)), Scoreline(), Scoreline()
        sides, first, second = self._by_seating[seating]
        first.add_game(record.scores[0])
        second.add_game(record.scores[1])
        if record.round:
            meeting = self._meetings[record.round, frozenset(seating)]
            meeting.games.append(record.id)
            for side, points in zip(sides, record.scores, strict=True):
                meeting.halves[side[0]] += int(2 * points)
            meeting.forfeits.update({record.seats[fault.seat] for fault in record.faults})
        if len(sides[0]) == len(sides[1]):
            self._pair_up(record, sides)
        self._moves_ms += sum(filter(None, record.times_ms))
        self._waited_ms += sum(record.waited_ms)
        self._evidence.add(record)
        if self._if_large:
            self._if_large.add(record)

    def _rate(self, rows: Sequence[str], anchor: tuple[str, float] | None) -> Ratings:
        is_large = len(rows) > _MOST_PROFILED
        return (self._if_large if is_large and self._if_large else self._evidence).rate(rows, anchor)

    def _pair_up(self, record: GameRecord, sides: Sides) -> None:
        start = (record.round, record.repeat, *record.moves[: record.opening])
        other_way = (sides[1], sides[0], start)
        if winners := self._unpaired.get(other_way):
            self._pairs += 1
            self._same_side_pairs += winners.pop(0) == record.winner and record.winner is not None
            if not winners:
                del self._unpaired[other_way]
        else:
            self._unpaired.setdefault((*sides, start), []).append(record.winner)

    def tables_of(self, run: Run) -> Tables:
        """The tables of `run`.

        `run` must have been read no earlier than the games, since its state grows round by round.
        """
        return self.tables(run.names, run.settings.anchor, run.state)

    def tables(
        self,
        names: Sequence[str],
        anchor: tuple[str, float] | None = None,
        state: Mapping[str, Any] | None = None,
    ) -> Tables:
        """The tables of the entrants `names`. Without a `state`, it is a round robin."""
        state, rows = state or {}, list(dict.fromkeys(self.rows_of(names)))
        totals = {name: Scoreline() for name in rows}
        crosstable: defaultdict[tuple[str, str], Scoreline] = defaultdict(Scoreline)
        partnerships: defaultdict[tuple[str, ...], Scoreline] = defaultdict(Scoreline)
        for sides, *scores in self._by_seating.values():
            for side, rivals, score in zip(sides, sides[::-1], scores, strict=True):
                if len(side) > 1:
                    partnerships[side].add(score)
                for bot in side:
                    totals[bot].add(score)
                    for rival in rivals:
                        crosstable[bot, rival].add(score)
        tables = Tables(
            standings=[],
            crosstable=dict(crosstable),
            partnerships=sorted(
                partnerships.items(), key=lambda row: (-row[1].points / row[1].games, row[0])
            ),
            forfeits=sorted(self._forfeits.values(), key=lambda each: (-each.games, each.bot)),
            ratings=self._rate(rows, anchor),
            games=sum(score.games for _, score, _ in self._by_seating.values()),
            format=state.get("format", "round-robin"),
            rounds=rounds_of(state, self._meetings),
            teams=self._teams,
            pairs=self._pairs,
            same_side_pairs=self._same_side_pairs,
            moves_ms=self._moves_ms,
            waited_ms=self._waited_ms,
        )
        tables = with_standings(tables, totals, self._forfeited, state.get("seeds", ()))
        return replace(tables, gauntlet=list(self._versus(tables, state.get("gauntlet", ()))))

    def _versus(self, tables: Tables, runners: Sequence[str]) -> Iterator[Versus]:
        order = [row.bot for row in tables.standings]
        for bot in filter(runners.__contains__, order):
            behind = self._rate(order, (bot, 0)).by_name
            for rival in order:
                if score := tables.crosstable.get((bot, rival)):
                    found = behind.get(rival)
                    is_linked = found and bot in behind and found.group == behind[bot].group
                    gap = found and Rating(0 - found.elo, -found.high, -found.low, found.group)
                    yield Versus(bot, rival, score, gap if is_linked else None)
