import pytest

from diam_arena.text import span
from tests.support import games, latin1_locale, league, sdk_bot, write


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [
        *((0, "0 ms"), (2e-8, "0 ms"), (0.00025, "0.25 ms"), (0.9994, "999 ms"), (0.9997, "1 s")),
        *((119.4, "119 s"), (119.9, "2 min"), (7199, "2 h"), (172_799, "2 days"), (1e9, "11,574 days")),
    ],
)
def test_a_span_takes_the_unit_of_its_rounded_number(seconds, shown):
    assert span(seconds) == shown


@pytest.mark.slow
def test_names_that_the_locale_cannot_spell(tmp_path):
    write(tmp_path / "bot/bot.toml", 'name = "Łukasz"\nrun = ["{python}", "łoś.py"]')
    sdk_bot(tmp_path / "bot/łoś.py", "return {}['ż']")
    league(tmp_path / "out", tmp_path / "bot", "random", "--jobs", 1, env=latin1_locale(tmp_path))
    faults = [fault for game in games(tmp_path / "out") for fault in game["faults"]]
    assert [(fault["cause"], fault["place"]) for fault in faults] == [("KeyError: 'ż'", "łoś.py line 5")] * 2
    assert len(list(tmp_path.glob("out/logs/Łukasz~*/*.log"))) == 2
