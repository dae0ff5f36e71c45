from dataclasses import replace

import pytest

from diam_arena.engine.retries import tries_named
from diam_arena.errors import InputError
from diam_arena.leagues.dry_run import describe
from diam_arena.leagues.planning import plan_league
from diam_arena.results.store import Store
from diam_arena.results.store.search import GameFilter, count_games, replaced_tries
from tests.engine.fakes import FakeExecutor, first_name_wins, play, record_of, round_robin


def faulty(name, reason, when=lambda spec: True):
    def judge(spec):
        if name in spec.seats and when(spec):
            return record_of(spec, fault=(spec.seats.index(name), reason))
        return first_name_wins(spec)

    return judge


def league(folder, judge=first_name_wins, names="abc", **options):
    """The tables' games, and those that were played for them."""
    executor = FakeExecutor(judge)
    return play(folder, round_robin(names, openings=3), executor, names, **options), executor.played


def stored(folder):
    with Store.open(folder) as store:
        return count_games(store, GameFilter())


def test_a_retry_takes_the_first_trys_place_and_both_stay_stored(tmp_path):
    first, _ = league(tmp_path, faulty("a", "timeout", lambda spec: spec.seats == ("a", "b")))
    second, played = league(tmp_path, retry=("timeout",))
    assert [spec.seats for spec in played] == [("a", "b")] * 3 and stored(tmp_path) == 21
    for old, new in zip(first, second, strict=True):
        assert (new.seats, new.seeds, new.reason) == (old.seats, old.seeds, "diam")
        assert (new.id == old.id) == (old.reason == "diam")
    assert league(tmp_path) == (second, [])
    with Store.open(tmp_path, run=1) as store:
        assert list(store.games()) == first
        assert replaced_tries(store) == {game.id for game in first if game.faults}


@pytest.mark.parametrize("word", ["a", "bot:a", "crash", "reason:crash"])
def test_an_interrupted_retry_adds_no_third_try_but_a_new_retry_does(tmp_path, word):
    crashing = faulty("a", "crash")
    league(tmp_path, crashing)
    for _ in range(2):
        league(tmp_path, crashing, retry=(word,), stop_after=2)
    assert len(league(tmp_path, crashing, retry=(word,))[0]) == 18
    assert stored(tmp_path) == 18 + 12
    games, _ = league(tmp_path, retry=(word,))
    assert stored(tmp_path) == 18 + 24 and {game.reason for game in games} == {"diam"}


def test_a_game_that_a_retrying_run_plays_for_the_first_time_is_not_tried_twice(tmp_path):
    league(tmp_path, names="ab")
    league(tmp_path, retry=("a",), stop_after=9)
    league(tmp_path, retry=("a",))
    assert stored(tmp_path) == 18 + 6


def test_a_game_is_named_by_the_id_of_any_of_its_tries(tmp_path):
    first, _ = league(tmp_path)
    second, _ = league(tmp_path, retry=(first[4].id[:6],))
    third, _ = league(tmp_path, retry=(f"game:{first[4].id}",))
    assert len({games[4].id for games in (first, second, third)}) == 3 and stored(tmp_path) == 20


@pytest.mark.parametrize(
    ("word", "cure"),
    [
        ("crash", "could be a bot or a reason. Write bot:crash or reason:crash"),
        (
            "timout",
            r"expected the start of a stored game's id, or an entrant \(a, crash\), or a reason \(timeout",
        ),
        ("bot:timeout", r"expected an entrant \(a, crash\)\."),
        ("game:", "expected the start of"),
    ],
)
def test_an_unclear_word_is_refused_and_begins_no_run(tmp_path, word, cure):
    league(tmp_path, names=["a", "crash"])
    with pytest.raises(InputError, match=cure):
        league(tmp_path, names=["a", "crash"], retry=(word,))
    with Store.open(tmp_path) as store:
        assert store.run_number == 1


def test_a_team_is_named_like_an_entrant(tmp_path):
    league(tmp_path)
    with Store.open(tmp_path) as store:
        run = replace(store.run(), number=0, retry=("Owls",), state={"teams": {"Owls": ["a", "b"]}})
        assert tries_named(store, run) == {game.id for game in store.games()}


def test_a_dry_run_counts_the_games_that_would_be_played_again(tmp_path):
    bots, given = ["greedy", "random", "mirror"], {"openings": 1, "out": str(tmp_path)}
    plan = plan_league(bots, given, print)
    play(tmp_path, plan.tournament(plan.lineup.sources, {}), FakeExecutor(faulty("mirror", "no_start")), bots)
    assert describe(plan).splitlines() == [
        f"6 games: 6 already stored in {tmp_path}, 0 to play.",
        "mirror never started. If it starts now, 4 stored games will be played again too.",
    ]
    assert describe(plan, ["greedy"]).startswith(f"6 games: 2 already stored in {tmp_path}, 4 to play.")


def test_a_bot_that_never_started_plays_again_once_it_does(tmp_path):
    broken, notes = faulty("a", "no_start"), []
    first, _ = league(tmp_path, broken)
    assert league(tmp_path, broken) == (first, []) and stored(tmp_path) == 18
    cured, played = league(tmp_path, notes=notes)
    assert len(played) == 12 and not any(game.faults for game in cured) and stored(tmp_path) == 30
    assert notes == ["a starts now, so the games that it lost for not starting are played again."]
    assert league(tmp_path) == (cured, [])


def test_a_bot_that_starts_only_sometimes_keeps_its_losses(tmp_path):
    first, _ = league(tmp_path, faulty("a", "no_start", lambda spec: spec.seats[0] == "a"))
    assert league(tmp_path) == (first, [])


def test_a_bot_that_started_in_an_earlier_run_is_cured_of_a_later_one_in_which_it_never_did(tmp_path):
    league(tmp_path, names="ab")
    league(tmp_path, faulty("a", "no_start"))
    games, played = league(tmp_path)
    assert len(played) == 6 and not any(game.faults for game in games)
