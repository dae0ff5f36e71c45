import pytest
from hypothesis import given
from hypothesis import strategies as st

from diam_arena.bots.manifest import parse_manifest, read_manifest
from diam_arena.config import parse_toml
from diam_arena.errors import InputError
from diam_arena.settings import OPTIONS, Limits, Settings


@pytest.mark.parametrize(
    ("name", "written", "value"),
    [
        ("move_time", "100ms", 100),
        ("move_time", "0,5 S", 500),
        ("move_time", "1.5\xa0Min", 90_000),
        ("move_time", "None", None),
        ("clock", "10s + 0,1 s", (10_000, 100)),
        ("clock", "1min", (60_000, 0)),
        ("memory", "1,5 gb", 3 << 29),
        ("memory", "512MiB", 512 << 20),
        ("anchor", "a=b=-1,5", ("a=b", -1.5)),
        ("sandbox", "OFF", "off"),
    ],
)
def test_values_as_people_write_them(name, written, value):
    settings = Settings.parse({name: written})
    assert getattr(settings, name) == value
    assert Settings.parse(settings.written()) == settings


@pytest.mark.parametrize(
    ("name", "written", "cure"),
    [
        ("move_time", 100, "bare number has no unit. Write it like 100ms"),
        ("move_time", "1,000ms", "thousands or decimals"),
        ("move_time", "0s", "from 1ms"),
        ("move_time", "-1s", "a number and a unit"),
        ("clock", "10+0.1", "like 10s"),
        ("memory", "512", "like 512MB"),
        ("max_plies", 2001, "from 1 to 2000"),
        ("players", True, "whole number"),
        ("offline", "yes", "true or false"),
        ("partners", "mixd", 'Did you mean "mixed"'),
    ],
)
def test_bad_values_name_the_cure(name, written, cure):
    with pytest.raises(InputError, match=cure):
        Settings.parse({name: written})


@pytest.mark.parametrize(
    ("values", "written"),
    [
        ({"move_time": 100}, "100ms"),
        ({"move_time": None}, "none"),
        ({"clock": (10_000, 50)}, "10s+50ms"),
        ({"memory": 3 << 19}, "1536KB"),
        ({"anchor": ("a=b", 1.5)}, "a=b=1.5"),
        ({"fresh_process": True}, True),
        ({"seed": 0}, "0"),
        ({"openings": 9, "given": {"openings": "3"}}, "9"),
    ],
    ids=str,
)
def test_settings_that_were_not_parsed_are_written_as_they_are(values, written):
    settings = Settings(**values)
    assert settings.written()[next(iter(values))] == written
    assert Settings.parse(settings.written()) == settings


def test_an_entrants_own_limits_replace_the_leagues():
    assert Settings().limits([("clock", "5s")]) == Limits(move_ms=None, clock_ms=5000)
    league = Settings.parse({"move_time": "2s", "memory": "1GB"})
    assert league.limits([("clock", "5s")]) == Limits(2000, 5000, memory_bytes=1 << 30)


def test_a_game_clock_replaces_the_default_limit_per_move_but_not_a_given_one():
    assert Settings.parse({"clock": "10s"}).move_time is None
    assert Settings.parse({"clock": "10s", "move_time": "2s"}).move_time == 2000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_manifest_as_people_save_it(tmp_path, encoding):
    (tmp_path / "bot.toml").write_bytes(
        '# mine\r\n\r\nname = "Zoé"\r\nrun = ["./bot"] # it\r\n'.encode(encoding)
    )
    name, recipe = read_manifest(tmp_path / "bot.toml")
    assert (name, recipe.run) == ("Zoé", ("./bot",))


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        (r'bots = ["C:\Users\ann"]', "forward slashes"),
        (r'bots = ["bots\new.py"]', "forward slashes"),
        (r'bots = ["ann\bot.py"]', "forward slashes"),
        ("move_time = 100ms", "in quotes"),
        ("openings =\xa05", "special space"),
        ('title = "Spring\nCup"', "several lines"),
        ("book = \u201cnone\u201d", "curly quotes"),
        ("a = " + "[" * 5000 + "]" * 5000, "nests too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_broken_toml_names_the_cure(text, cure):
    with pytest.raises(InputError, match=cure):
        parse_toml(text, "league.toml")


VALUES = st.sampled_from(['"a"', "'1 s'", "3", "1e999", "true", "[]", '["a"]', "[1]", "{a=1}", "2026-01-01"])
LINES = st.builds("{} = {}".format, st.sampled_from(["run", "build", "name", "transport", "needs"]), VALUES)


@given(st.lists(LINES | st.text(max_size=20), max_size=3))
def test_the_manifest_parser_raises_only_its_own_error(lines):
    try:
        _, recipe = parse_manifest(parse_toml("\n".join(lines), "bot.toml"), "bot.toml")
    except InputError as error:
        assert "bot.toml" in str(error)
    else:
        assert recipe.run


@given(
    st.sampled_from(list(OPTIONS)), st.text() | st.text("0159.,+= msMB~") | st.floats() | st.lists(st.none())
)
def test_the_settings_parser_raises_only_its_own_error(name, value):
    try:
        settings = Settings.parse({name: value}, "league.toml")
    except InputError as error:
        assert str(error).startswith(f"league.toml: {name} =")
    else:
        assert Settings.parse(settings.written()) == settings


@pytest.mark.parametrize(
    ("given", "sandbox", "hides_arena"),
    [
        ({}, "on", True),
        ({"sandbox": "auto", "packages": "numpy"}, "on", True),
        ({"sandbox": "off"}, "off", True),
        ({"packages": "any"}, "on", False),
    ],
)
def test_a_contest_keeps_each_guard_that_is_not_waived(given, sandbox, hides_arena):
    settings = Settings.parse(given).for_contest()
    assert (settings.contest, settings.sandbox, settings.hides_arena) == (True, sandbox, hides_arena)
    assert Settings.parse(settings.written()).for_contest().hides_arena == hides_arena
    assert settings.limits() == Settings.parse(given).limits()
