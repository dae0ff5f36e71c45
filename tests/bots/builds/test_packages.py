"""`--packages` keeps a league's bots to the SDK and a list."""

import json
from importlib.util import find_spec

import pytest

from diam_arena.bots.builds.confinement import confined
from diam_arena.bots.builtin import BUILTIN_FOLDER
from diam_arena.bots.finding import find_source
from diam_arena.errors import InputError
from diam_arena.settings import Settings
from tests.bots.builds.building import Site, bot
from tests.support import games, league, sdk_bot, write

LOOK = f"""
import json, os
from importlib.util import find_spec
names = ("diam_arena", "diam_sample_bots", "numba", "jinja2", "diam_protocol")
paths = ({find_spec("diam_arena.game.solver").origin!r}, {str(BUILTIN_FOLDER / "expert.py")!r})
found = json.dumps([*filter(find_spec, names), *filter(os.path.exists, paths)])
print(found, file=open("out", "w") if os.access(".", os.W_OK) else None)
"""


def settings(packages):
    return Settings.parse({"packages": packages})


@pytest.mark.parametrize(
    ("written", "fingerprint"),
    [
        ("any", ""),
        ("sdk", "packages=sdk"),
        ([], "packages=sdk"),
        ("SciPy, numpy,sdk", "packages=numpy,scipy"),
        (["scikit_learn", "numpy"], "packages=numpy,scikit-learn"),
    ],
)
def test_each_list_has_one_mark_in_a_games_id(written, fingerprint):
    assert settings(written).limits().fingerprint() == fingerprint
    assert Settings.parse(settings(written).written()) == settings(written)


@pytest.mark.parametrize("written", ["", "none", "numpy==2", "../a", "any,numpy", "diam_arena", True, [1]])
def test_a_bad_list_is_refused(written):
    with pytest.raises(InputError, match="--packages"):
        settings(written)


def test_only_built_in_bots_are_exempt(tmp_path):
    own = find_source(write(tmp_path / "expert.py", ""))
    assert confined(own, Settings()) is own
    assert confined(own, settings("sdk")).confinement.packages == ()
    assert confined(find_source("master"), settings("sdk")).confinement is None


@pytest.mark.parametrize(("packages", "allowed"), [("sdk", []), ("jinja2", ["jinja2"])])
def test_neither_a_bot_nor_its_build_finds_the_solver_or_a_built_in_bot(tmp_path, packages, allowed):
    look = ["{python}", "look.py"]
    site, source = Site(), find_source(bot(tmp_path, {"look.py": LOOK}, build=look, run=look))
    program = site.builder.prepare(confined(source, settings(packages)))
    assert json.loads((program.folder / "out").read_text()) == [*allowed, "diam_protocol"]
    assert json.loads(site.run(program)) == [*allowed, "diam_protocol"]
    assert find_spec("diam_arena.game.solver").origin in json.loads(site.run(site.builder.prepare(source)))


@pytest.mark.slow
def test_a_league_keeps_a_bot_from_the_arenas_code_in_games_of_their_own(tmp_path):
    cheat, out = sdk_bot(tmp_path / "cheat.py", setup="import diam_arena.errors"), tmp_path / "out"
    league(out, cheat, "expert", "--max-plies", 12)
    free = games(out)
    league(out, cheat, "expert", "--max-plies", 12, "--packages", "sdk")
    kept = games(out)
    assert not any(game["faults"] for game in free)
    assert [[game["seats"][fault["seat"]] for fault in game["faults"]] for game in kept] == [["cheat"]] * 2
    assert "diam_arena" in kept[0]["faults"][0]["detail"] and kept[0]["limits"][0]["packages"] == "sdk"
    assert not {game["id"] for game in free} & {game["id"] for game in kept}


def test_a_program_lists_the_machines_packages_that_its_code_reaches(tmp_path):
    files = {
        "bot.py": "import os, jinja2.ext as j, made_up_absent\nfrom parts import own\nimport psutil\n",
        "parts/own.py": "def late():\n    from packaging.utils import (\n    x)\nfrom . import other\n",
        "psutil.py": "import __main__",
        "train.py": "import pytest",
    }
    folder = bot(tmp_path, files, run=["{python}", "bot.py"])
    assert Site(sandboxed=False).built(folder).imports == {"jinja2", "packaging"}
