"""Tournaments among made-up bots of known strength, with no store, for the tests and the benchmark."""

import random
from statistics import fmean

from diam_arena.results.tally import Tally
from diam_arena.settings import Settings
from diam_arena.tournaments.draws import Draws
from diam_arena.tournaments.field import Field
from diam_arena.tournaments.knockout import Knockout
from diam_arena.tournaments.ladder import Ladder
from diam_arena.tournaments.swiss import Swiss
from diam_protocol._board import SEAT_TEAMS
from tests.engine.fakes import contenders, record_of
from tests.results.ratings.simulation import expected

FORMATS = {"swiss": Swiss, "knockout": Knockout, "ladder": Ladder}
_draws = {}


def tournament(format, names, kept=None, teams=None, **given):
    settings = Settings.parse({"format": format, "openings": 1, **given})
    key = format, settings.players, settings.seed, settings.book, settings.contest, settings.fresh_process
    if key not in _draws:
        _draws[key] = Draws(settings)
    field = Field(contenders(names, settings), settings, teams)
    return FORMATS[format](field, _draws[key], {} if kept is None else kept)


def bots(number, span=0, seed=0):
    """Names with their true ratings, which are spread evenly over `span` Elo."""
    rng = random.Random(seed)
    return {f"bot{at}": rng.uniform(0, span) for at in range(number)}


def by_strength(truth, luck=0):
    """A judge whose verdict depends on the game alone."""

    def judge(spec):
        sides = [[], []]
        for name, team in zip(spec.seats, SEAT_TEAMS[len(spec.seats)], strict=True):
            sides[team].append(truth[name])
        chance = expected(fmean(sides[0]) - fmean(sides[1]))
        return record_of(spec, winner=int(random.Random(f"{spec.id}{luck}").random() >= chance))

    return judge


def play_out(tournament, judge):
    records = []
    while games := list(tournament.next_games()):
        for spec in games:
            records.append(judge(spec))
            tournament.add(spec, records[-1])
    assert tournament.length == len(records) == len({record.id for record in records})
    return records


def tables_of(tournament, records, names):
    tally = Tally(tournament.state())
    for record in records:
        tally.add(record)
    return tally.tables(list(names), state=tournament.state())


def accuracy(standings, truth):
    """The mean error in rank, and the share of intervals that hold the true rating."""
    true_rank = {name: rank for rank, name in enumerate(sorted(truth, key=truth.get, reverse=True))}
    order, mean = sorted(standings, key=lambda row: -row.elo), fmean(truth.values())
    return (
        fmean(abs(rank - true_rank[row.bot]) for rank, row in enumerate(order)),
        fmean(row.elo_low <= truth[row.bot] - mean <= row.elo_high for row in order),
    )
