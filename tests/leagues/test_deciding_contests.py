"""Which runs are contests, and which seed they get. Nothing here starts a bot."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from diam_arena import InputError
from diam_arena.bots.finding import find_source
from diam_arena.leagues.contest import for_one_bot
from diam_arena.leagues.planning import plan_league, plan_match
from diam_arena.results.store import RosterRow, Run, Store
from diam_arena.settings import Settings
from tests.support import commit_all, write


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.py", "b.py", "c.py", "d.py", "entries/ann/bot.py", "entries/bo/bot.py"):
        write(tmp_path / name, f"# {name}\nfrom diam_protocol import run\n")


def plan(*bots, notes=None, **given):
    return plan_league(bots, given, (notes if notes is not None else []).append)


def ids(planned):
    return {spec.id for spec in planned.tournament(planned.sources).next_games()}


def remember(planned, **fields):
    """Leave the run in its folder, as playing it would."""
    with Store.open_to_write(planned.settings.out) as store:
        store.save_run(
            Run(planned.kind, planned.settings, tuple(map(RosterRow.of, planned.sources)), **fields)
        )
    return planned


def as_release_2(planned, seed=1):
    given = {"out": str(planned.settings.out), "seed": seed}
    return remember(replace(planned, settings=Settings.parse(given)), knows_contests=False)


def url(name):
    return f"git+{commit_all(write(Path(name, 'bot.py'), f'# {name}').parent).absolute().as_uri()}"


@pytest.mark.parametrize(
    ("bots", "is_contest"),
    [
        ((), False),
        (("a.py", "greedy", "random", "master:3"), False),
        (("a.py", "b.py", "greedy"), False),
        (("a.py", "x=a.py --deep", "y= A=1 a.py", "b.py"), False),
        (("entries/ann", "entries/ann/bot.py", "a.py"), False),
        (("a.py", "b.py", "c.py"), True),
        (("entries", "greedy"), True),
    ],
    ids=str,
)
def test_other_peoples_code_makes_a_contest(bots, is_contest):
    notes = []
    planned = plan(*bots, notes=notes)
    assert (planned.settings.contest, planned.settings.sandbox) == (
        is_contest,
        "on" if is_contest else "auto",
    )
    assert (planned.settings.seed != 1) == is_contest
    assert sum(note.startswith("This is a contest") for note in notes) == is_contest
    assert all(bool(each.confinement) == (is_contest and not each.builtin) for each in planned.sources)


def test_revisions_are_one_program_and_a_url_is_somebody_elses():
    address = url("mine")
    assert not plan("mine", "mine@HEAD", "mine@HEAD~0", "a.py").settings.contest
    assert plan_match([address, "greedy"], {}, None, print).settings.contest
    assert for_one_bot(Settings(), find_source(address), None, print).sandbox == "on"
    assert for_one_bot(Settings(), find_source("mine"), None, print) == Settings()


def test_two_programs_are_told_how_to_be_a_contest_and_one_is_told_nothing():
    notes = []
    plan("a.py", "greedy", notes=notes)
    assert notes == []
    plan("a.py", "b.py", notes=notes)
    assert "--contest" in notes[0]
    assert plan("a.py", "b.py", contest=True).sources[0].confinement
    assert plan("entries", contest=False).settings.contest


def test_each_guard_is_waived_alone_and_none_changes_an_id():
    usual = plan("entries", seed=1)
    assert ids(usual) == ids(plan("entries/ann", "entries/bo"))
    for waiver, words in {
        "sandbox": "no sandbox",
        "packages": "in sight",
        "build_network": "the network",
    }.items():
        notes, value = [], {"sandbox": "off", "packages": "any"}.get(waiver, True)
        waived = plan("entries", seed=1, notes=notes, **{waiver: value})
        assert words in notes[-1] and ids(waived) == ids(usual)
        assert bool(waived.sources[0].confinement) == (waiver != "packages")
        assert waived.settings.sandbox == ("off" if waiver == "sandbox" else "on")


def test_a_new_seed_depends_on_every_entrants_version_and_on_nothing_else():
    notes = []
    seed = plan("a.py", "b.py", "c.py", notes=notes).settings.seed
    assert plan("z=c.py", "a.py", "b.py", out="other", packages="sdk").settings.seed == seed
    assert str(seed) not in " ".join(notes)
    write(Path("b.py"), "# changed")
    assert plan("a.py", "b.py", "c.py").settings.seed != seed


@pytest.mark.parametrize("out", ["club", "results/latest"])
def test_a_folder_keeps_its_seed_and_its_guards_as_entrants_come_change_and_go(out):
    first = remember(plan("a.py", "b.py", "c.py", "greedy", out=out))
    assert ids(plan("a.py", "b.py", "c.py", "d.py", "greedy", out=out)) > ids(first)
    remember(plan("a.py", "b.py", "c.py", out=out, seed=5))
    write(Path("a.py"), "# changed")
    shutil.move("b.py", "entries/b.py")
    for bots in (("a.py", "greedy"), ("entries/b.py", "greedy"), ("a.py", "c.py", "d.py")):
        later = plan(*bots, out=out).settings
        assert (later.contest, later.seed) == (True, first.settings.seed)
    match = plan_match(["c.py", "greedy"], {"out": out}, None, print).settings
    assert (match.contest, match.seed) == (True, first.settings.seed)


def test_a_contest_names_the_versions_that_came_after_its_openings_were_drawn():
    remember(plan("a.py", "b.py", "c.py", out="club"))
    notes = []
    plan("a.py", "b.py", "c.py", "greedy", out="club", notes=notes)
    assert len(notes) == 1
    write(Path("b.py"), "# changed")
    plan("a.py", "b.py", "c.py", "d.py", out="club", notes=notes)
    assert "openings were drawn: b, d." in notes[-1]


def test_the_default_folder_mixes_no_trial_with_a_contest():
    out, seed = "results/latest", plan("entries", "greedy", "expert").settings.seed
    remember(plan(out=out))
    remember(plan("entries/ann", "expert", out=out))
    assert remember(plan("entries", "greedy", "expert", out=out)).settings.seed == seed
    own = plan("a.py", "greedy", out=out).settings
    assert (own.contest, own.seed) == (False, 1)


@pytest.mark.parametrize("out", ["club", "results/latest"])
@pytest.mark.parametrize(("seeds", "kept"), [([1], 1), ([7], 7), ([7, 1], 1), ([1, 7], 1)])
def test_a_folder_of_release_2_keeps_its_seed_and_its_ids(out, seeds, kept):
    for seed in seeds:
        as_release_2(plan("entries", out=out), seed)
    notes = []
    resumed = remember(plan("entries", out=out, notes=notes))
    assert resumed.settings.contest and ids(resumed) == ids(plan("entries/ann", "entries/bo", seed=kept))
    assert "without a contest's guards" in notes[-1]
    assert plan("entries", out=out).settings.seed == kept


@pytest.mark.parametrize("out", ["club", "results/latest"])
@pytest.mark.parametrize("trial", [("random", "greedy"), ("a.py", "b.py")])
def test_a_trial_gives_a_contest_neither_its_seed_nor_its_games(out, trial):
    before = remember(plan(*trial, out=out))
    contest = plan("a.py", "b.py", "c.py", out=out)
    assert contest.settings.seed == plan("a.py", "b.py", "c.py").settings.seed != before.settings.seed
    assert ids(contest).isdisjoint(ids(before))


def test_an_attached_bot_has_new_games_in_each_run_unless_its_old_ones_are_kept():
    def again(**given):
        return ids(remember(plan("attach:me", "greedy", "random", out="club", **given)))

    first, second, kept, last = again(), again(), again(keep_attached=True), again()
    unattached = ids(plan("greedy", "random"))
    assert first & second == first & last == second & last == unattached
    assert kept == second


def test_every_entrant_that_cannot_be_read_is_named_and_the_rest_can_play():
    Path("hollow").mkdir()
    empty = f"git+{commit_all(Path('empty'), commit=False).absolute().as_uri()}"
    gone = f"git+{Path('gone/bot').absolute().as_uri()}"
    listed = [f"ann={empty}", gone, "hollow", "a.py", "greedy"]
    write(Path("club.toml"), f"bots = {listed}")
    with pytest.raises(InputError, match=r"(?s)is empty.*gone/bot.*hollow.*--skip-unbuildable"):
        plan("club.toml")
    notes = []
    planned = plan("club.toml", skip_unbuildable=True, notes=notes)
    assert [each.name for each in planned.sources] == ["a", "greedy"] and planned.settings.contest
    assert [name.rpartition("/")[2] for name in planned.left_out(planned.sources)] == ["ann", "bot", "hollow"]
    assert sum("is left out" in note for note in notes) == 3


def test_a_team_with_a_bot_that_cannot_be_read_is_left_out_whole():
    teams = {"Owls": ["a.py", "gone.py"], "Ants": ["b.py", "greedy"], "Bees": ["random", "mirror"]}
    tables = (f"[[team]]\nname = '{name}'\nbots = {bots}\n" for name, bots in teams.items())
    planned = plan(write(Path("teams.toml"), "".join(tables)), players=4, skip_unbuildable=True)
    assert (set(planned.lineup.rows()), list(planned.lineup.left_out)) == ({"Ants", "Bees"}, ["Owls"])


def test_a_contest_takes_no_seed_from_a_run_in_which_every_repository_was_missing():
    bots = (f"git+{Path('late').absolute().as_uri()}", "greedy", "random")
    early = remember(plan(*bots, out="club", skip_unbuildable=True))
    url("late")
    assert plan(*bots, out="club").settings.seed == plan(*bots).settings.seed != early.settings.seed
