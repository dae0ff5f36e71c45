import json

from diam_arena.game.records import Fault, GameRecord
from diam_arena.results.tally import Tally
from tests.support import ROOT


def game(one, other, score, faults=()):
    seats = [one, one, other, other]
    winner = {1: 0, 0: 1, 0.5: None}[score]
    return GameRecord(
        "id", 4, seats, [0, 0, 1, 1], [0] * 4, 0, [], [], [], winner, [score, 1 - score], "diam", list(faults)
    )


def standings(names, records):
    tally = Tally()
    for record in records:
        tally.add(record)
    return tally.tables(list(names)).standings


def ranks(names, results):
    """`a>b` is a win, and `a=b` a draw."""
    records = [game(one, other, 1 if sign == ">" else 0.5) for one, sign, other in results.split()]
    return [(row.rank, row.bot) for row in standings(names, records)]


def test_a_published_crosstable():
    known = json.loads((ROOT / "tests/data/statistics.json").read_text())["crosstable"]
    names = "abcdefgh"
    records = [
        game(names[row], names[column], {"1": 1, "=": 0.5, "0": 0}[cell])
        for row, cells in enumerate(known["rows"])
        for column, cell in enumerate(cells)
        if row < column
    ]
    rows = {row.bot: row for row in standings(names, records)}
    assert [rows[name].points for name in names] == known["points"]
    assert [rows[name].sonneborn_berger for name in names] == known["sonneborn_berger"]
    # The two on 4 points: e beat d, which outranks d's better Sonneborn-Berger.
    assert "".join(rows) == "abcedfgh"


def test_a_three_way_tie_that_nothing_breaks_shares_a_rank():
    results = "a>b b>c c>a a>d b>d c>d a>e b>e c>e d>e"
    assert ranks("edcba", results) == [(1, "a"), (1, "b"), (1, "c"), (4, "d"), (5, "e")]


def test_a_three_way_tie_that_is_level_head_to_head_goes_to_sonneborn_berger():
    results = "a>b b>c c>a c>d e>c b=d b=e d>a a>e d>e"
    assert ranks("abcde", results) == [(1, "d"), (2, "c"), (3, "b"), (4, "a"), (5, "e")]


def test_two_faulty_seats_of_one_entrant_are_one_forfeit():
    faults = [Fault(2, "no_start", ""), Fault(3, "no_start", "")]
    rows = standings("abc", [game("a", "b", 1, faults)])
    assert [(row.bot, row.games, row.forfeits) for row in rows] == [("a", 1, 0), ("b", 1, 1), ("c", 0, 0)]
