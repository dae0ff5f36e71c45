from itertools import product

import pytest

from diam_arena.results.store import Store
from diam_arena.results.store.search import GameFilter, count_games, entrant_names, find_games
from tests.engine.fakes import FakeExecutor, first_name_wins, play, record_of, round_robin


def judge(spec):
    return record_of(spec, fault=(1, "crash")) if spec.seats[1] == "b" else first_name_wins(spec)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Three runs, and in the last a second version of `a`."""
    folder = tmp_path_factory.mktemp("search")
    play(folder, round_robin("abcd", players=3, partners="mixed"), FakeExecutor(judge), "abcd")
    play(folder, round_robin("abc", players=4), FakeExecutor(judge), "abc")
    changed = round_robin("abc")
    changed.contenders[0] = changed.contenders[0]._replace(version="2")
    play(folder, changed, FakeExecutor(judge), "abc")
    with Store.open(folder) as store:
        yield store


def fits(game, seat, wanted):
    team, name = game.teams[seat], game.seats[seat]
    faults = [fault.reason for fault in game.faults if game.seats[fault.seat] == name]
    return (
        wanted.name in (None, name)
        and wanted.version in (None, game.versions[seat])
        and wanted.score in (None, game.scores[team])
        and wanted.fault in (None, *faults)
        and wanted.opponent in (None, *game.side(1 - team))
        and wanted.reason in (None, game.reason)
    )


def test_the_index_finds_what_reading_every_game_finds(store):
    games = list(find_games(store, GameFilter()))
    with Store.open(store.folder, run=2) as second:
        runs = {None: games, 2: list(second.games())}
    choices = (
        [None, "a", "b"],
        [None, "2"],
        [None, 0, 1],
        [None, "crash"],
        [None, "c"],
        [None, "diam"],
        runs,
    )
    sizes = set()
    for wanted in (GameFilter(*each) for each in product(*choices)):
        right = [
            g.id for g in games if g in runs[wanted.run] and any(fits(g, s, wanted) for s in range(g.players))
        ]
        assert [game.id for game in find_games(store, wanted)] == right, wanted
        assert count_games(store, wanted) == len(right)
        sizes.add(len(right))
    assert len(games) == 36 and len(sizes) > 8 and entrant_names(store) == list("abcd")


@pytest.mark.parametrize("wanted", [GameFilter(), GameFilter(name="a")], ids=["all", "one entrant's"])
def test_a_page_from_either_end(store, wanted):
    games = list(find_games(store, wanted))
    assert list(find_games(store, wanted, offset=2, limit=3)) == games[2:5]
    assert list(find_games(store, wanted, newest_first=True, offset=2, limit=3)) == games[::-1][2:5]


@pytest.mark.parametrize(
    "wanted", [GameFilter(name="a"), GameFilter(version="2"), GameFilter(run=2)], ids=repr
)
def test_a_search_scans_no_whole_table(store, wanted):
    statements = []
    store.connection.set_trace_callback(statements.append)
    list(find_games(store, wanted))
    store.connection.set_trace_callback(None)
    steps = [row[3] for row in store.query(f"EXPLAIN QUERY PLAN {statements[-1]}")]
    assert any("SEARCH" in step for step in steps)
    assert [step for step in steps if step.startswith(("SCAN games", "SCAN seats", "SCAN schedules"))] == []
