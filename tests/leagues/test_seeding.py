"""Who goes on to a next stage, and which stored games a contest plays again."""

from dataclasses import replace

from diam_arena.leagues.planning import plan_league
from diam_arena.results.store import RosterRow, Run, Store
from diam_arena.results.store.search import unguarded_tries
from diam_arena.settings import Settings
from tests.report.made_up_league import made_up_game, store_league

BOTS = ["expert", "greedy", "mirror", "random"]


def test_all_who_share_the_last_place_go_on_unless_the_stage_has_begun_without_them(tmp_path):
    wins = [("expert", "greedy"), ("expert", "mirror"), ("greedy", "random"), ("mirror", "random")]
    wins.append(("expert", "random"))
    first = store_league(tmp_path / "first", BOTS, [made_up_game(*each) for each in enumerate(wins)])
    given = {"seeding": str(first), "top": 2, "out": str(tmp_path / "final")}
    notes = []
    planned = plan_league(BOTS, given, notes.append)
    assert [each.name for each in planned.sources] == BOTS[:3]
    assert "Nothing parts greedy, mirror for the last place, so --top 2 takes 3." in notes
    with Store.open_to_write(tmp_path / "final") as store:
        store.save_run(Run("league", planned.settings, tuple(map(RosterRow.of, planned.sources[:2]))))
    assert [each.name for each in plan_league(BOTS, given, print).sources] == BOTS[:2]


def test_a_contest_plays_a_trials_games_again_but_not_a_contests_or_an_old_releases(tmp_path):
    trial, contest = Run("league", Settings(), ()), Run("league", Settings().for_contest(), ())
    played = [made_up_game(number, "ab") for number in range(3)]
    with Store.open_to_write(tmp_path) as store:
        for run, game in zip([replace(trial, knows_contests=False), trial, contest], played, strict=True):
            store.save_run(run, [game.id])
            store.add([game])
        assert (unguarded_tries(store, contest), unguarded_tries(store, trial)) == ({played[1].id}, set())
