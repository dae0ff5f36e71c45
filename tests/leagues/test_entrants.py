import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diam_arena import Entrant, InputError
from diam_arena.bots.entrant import parse_entrant, typed
from diam_arena.leagues.planning import plan_league
from tests.support import write


@pytest.fixture(autouse=True)
def bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("bot.py", "my bot.py", "a=b --c.py", "club/ann.py"):
        write(tmp_path / name, f"# {name}")


@pytest.mark.parametrize(
    ("text", "entrant"),
    [
        ("deep=bot.py --depth 6", Entrant("bot.py", name="deep", args=["--depth", "6"])),
        ("bot.py 6 'a b' C:\\x", Entrant("bot.py", args=["6", "a b", "C:\\x"])),
        ("g=greedy", Entrant("greedy", name="g")),
        ("Ann Lee=my bot.py", Entrant("my bot.py", name="Ann Lee")),
        ('x="my bot.py" -v', Entrant("my bot.py", name="x", args=["-v"])),
        (
            "x= A=1 memory=1GB bot.py B=2",
            Entrant("bot.py", name="x", env={"A": "1"}, memory="1GB", args=["B=2"]),
        ),
        *(
            (text, Entrant(text))
            for text in ("a=b --c.py", "attach:a=b", "no such.py", "ann's.py", "./x=y.py")
        ),
    ],
    ids=str,
)
def test_entrants_as_people_type_them(text, entrant):
    assert parse_entrant(text) == entrant


WORDS = st.text(st.sampled_from("a ='\"\\#$é-"), max_size=5)


@given(WORDS.filter(str.strip), st.lists(WORDS, min_size=1, max_size=3), st.dictionaries(st.just("A"), WORDS))
def test_a_typed_entrant_reads_back(name, args, env):
    entrant = parse_entrant(typed("my bot.py", name, args, env))
    assert (entrant.bot, entrant.args, entrant.env) == ("my bot.py", args, env)


def ids(*entrants, **settings):
    plan = plan_league([*entrants, "random"], {"openings": 1, **settings}, print)
    return {spec.id for spec in plan.tournament(plan.sources).next_games()}


def test_whatever_is_an_entrants_own_makes_its_games_new_and_nothing_else_does():
    own = [{}, {"name": "x"}, {"args": [1]}, {"args": [2]}, {"env": {"A": 1}}, {"move_time": "2s"}]
    assert len(set().union(*(ids(Entrant("bot.py", **each)) for each in own))) == 2 * len(own)
    assert ids(Entrant("bot.py", name="bot", move_time="1000ms")) == ids("bot.py")
    assert ids(Entrant("bot.py", env={"A": 1, "B": 2})) == ids("bot= B=2 A=1 bot.py")


def test_a_league_file_names_entrants_relative_to_itself(tmp_path):
    text = (
        'bots = ["one=ann.py --book x.toml"]\n[[entrant]]\nbot = "ann.py"\nname = "two"\nargs = ["-n", 2]\n'
    )
    write(tmp_path / "club/league.toml", text + 'env = { A = "b" }\nclock = "3s"\n')
    one, two, three = plan_league(["club/league.toml", "three=bot.py x.toml"], {}, print).sources
    assert (one.name, one.origin, one.args) == ("one", tmp_path / "club/ann.py", ("--book", "x.toml"))
    assert (two.args, two.env, two.own_limits) == (("-n", "2"), (("A", "b"),), (("clock", "3s"),))
    assert three.args == ("x.toml",)


@pytest.mark.parametrize(
    ("table", "cure"),
    [
        ('name = "x"', "entrant 1 has no bot"),
        ('bot = "bot.py"\narg = []', 'Did you mean "args"'),
        ('bot = "bot.py"\nargs = "--depth 6"', 'args must be a list of words, like ["--depth", "6"]'),
        ('bot = "bot.py"\nopenings = 3', "Move it above the first [[entrant]]"),
        ('bot = "bot.py"\nmove_time = 100', "a bare number has no unit"),
        ('bot = "bot.py"\nenv = { DIAM_TOKEN = "x" }', "are the arena's"),
        ('bot = "bot.py"\nenv = { "A=" = "x" }', "no name for a variable"),
        (f'bot = "bot.py"\nargs = ["{"x" * 30_001}"]', "30,000 characters"),
        ('bot = "attach:me"\nargs = ["x"]', "the arena does not start it"),
        ('bot = "bot.py"\nname = "x"\n[[entrant]]\nbot = "greedy"\nname = "x"', '2 entrants are called "x"'),
    ],
    ids=lambda text: text[-25:],
)
def test_a_bad_entrant_names_the_cure(tmp_path, table, cure):
    write(tmp_path / "league.toml", f"[[entrant]]\n{table}")
    with pytest.raises(InputError, match=re.escape(cure)):
        plan_league(["league.toml", "random"], {}, print)
