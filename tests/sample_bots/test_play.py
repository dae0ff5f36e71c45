"""Holds each built-in bot's moves to its version, on which stored games and grades rest.

To change how a bot plays, give it a new version in PLAY_DIGESTS, and add that version's games to play.json
with `python -m tests.sample_bots.test_play`. A version that is there already is never recorded again.
"""

import json
import sys
from pathlib import Path

import pytest

from diam_arena.bots.builtin import BUILTIN, PLAY_DIGESTS, builtin_source
from diam_arena.bots.functions import builtin_bot
from diam_arena.errors import InputError
from diam_arena.game import solver
from diam_protocol import make_turn, play_game

FILE = Path(__file__).with_name("play.json")
RECORDED = json.loads(FILE.read_text())
BOTS = [*BUILTIN, "master:4", "master:8", "master:10"]
AMPLE_MS = 3_600_000


def moves_of(bot, start):
    return " ".join(play_game(bot, bot, time_ms=AMPLE_MS, **start).moves)


def key_of(name):
    return f"{name} {PLAY_DIGESTS[name.partition(':')[0]]}"


def starts_of(name):
    """The slow thinkers start near the end of a game."""
    return RECORDED["starts"].get(name, RECORDED["starts"]["usual"])


@pytest.mark.parametrize("name", BOTS)
def test_a_version_always_plays_the_same_moves(name):
    if name.startswith("master") and not solver.available():
        pytest.skip("needs the [solver] extra")
    bot = builtin_bot(name)
    assert [moves_of(bot, start) for start in starts_of(name)] == RECORDED["games"].get(key_of(name)), __doc__


def test_the_depths_of_master_share_a_build_and_have_versions_of_their_own():
    sources = [builtin_source(name) for name in ("master", "master:8", "master:10")]
    assert len({source.digest for source in sources}) == 1
    assert [source.version for source in sources] == RECORDED["versions of master"]


@pytest.mark.parametrize("name", ["master:", "master:0", "master:21", "master:ten", "master:8:8"])
def test_a_wrong_depth_is_refused(name):
    for find in (builtin_source, builtin_bot):
        with pytest.raises(InputError, match="a whole number from 1 to 20"):
            find(name)


def test_the_functions_neither_use_nor_replace_the_callers_modules(monkeypatch):
    from diam_arena.bots.functions import _script

    _script.cache_clear()
    monkeypatch.setitem(sys.modules, "search", None)
    turn = make_turn("OO/M/-/-/M/-/-/- 2 4")
    assert builtin_bot("expert")(turn) == "O@e"
    assert sys.modules["search"] is None
    with pytest.raises(InputError, match="not a built-in bot: those are random, greedy"):
        builtin_bot("mybot.py")


if __name__ == "__main__":
    for name in BOTS:
        if key_of(name) not in RECORDED["games"]:
            RECORDED["games"][key_of(name)] = [moves_of(builtin_bot(name), each) for each in starts_of(name)]
    FILE.write_text(json.dumps(RECORDED, indent=1) + "\n")
