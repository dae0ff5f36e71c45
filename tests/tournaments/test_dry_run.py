import pytest

from diam_arena.leagues.dry_run import describe
from diam_arena.leagues.planning import plan_league
from tests.support import write


@pytest.mark.parametrize(
    ("skip", "outcome", "games"), [(False, "the league cannot start.", 6), (True, "It will be left out.", 2)]
)
def test_a_dry_run_names_a_missing_toolchain(tmp_path, skip, outcome, games):
    write(tmp_path / "ann/bot.toml", 'run = ["./bot"]\nneeds = ["no-such-compiler"]')
    given = {"out": str(tmp_path / "out"), "openings": 1, "skip_unbuildable": skip}
    text = describe(plan_league(["random", "greedy", str(tmp_path / "ann")], given, print))
    missing, _, rest = text.partition(outcome)
    assert "ann" in missing and "no-such-compiler" in missing
    assert rest.startswith(f"\n{games} games: 0 already stored")


def test_a_dry_run_takes_a_store_that_was_never_set_up_for_an_empty_one(tmp_path):
    (tmp_path / "league.sqlite").touch()
    plan = plan_league(["random", "greedy"], {"out": str(tmp_path), "openings": 1}, print)
    assert describe(plan).startswith("2 games: 0 already stored")
