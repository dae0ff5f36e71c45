"""A contest's guards, with real bots."""

import json
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from diam_arena.results.store import Store
from tests.report.made_up_league import data_of
from tests.support import ROOT, arena, games, league, need_sandbox, sdk_bot, write

LOOK = """
import glob, json, site
from importlib.util import find_spec
from diam_protocol import __file__ as sdk
places = [*site.getsitepackages(), *glob.glob(sys.prefix + "/lib*/*/site-packages"), sdk + "/../../../*"]
files = ("diam_arena/game/solver/*.py", "diam_arena/game/book/*", "diam_sample_bots/builtin/*.py")
seen = [name for name in ("diam_arena", "diam_sample_bots", "numpy") if find_spec(name)]
seen += ["files"] * any(glob.glob(os.path.normpath(f"{place}/{file}")) for place in places for file in files)
if sys.argv[1:]:
    with open("built.json", "w") as file:
        json.dump(seen, file)
    sys.exit()
seen = json.dumps([json.load(open("built.json")), seen])
"""
QUICK = ("--max-plies", 12, "--jobs", 1)


@pytest.fixture
def entries(tmp_path):
    sdk_bot(tmp_path / "entries/looker/bot.py", "turn.info = seen", LOOK)
    manifest = 'run = ["{python}", "bot.py"]\nbuild = ["{python}", "bot.py", "--build"]'
    write(tmp_path / "entries/looker/bot.toml", f"# Built anew for {tmp_path}\n{manifest}")
    sdk_bot(tmp_path / "entries/plain/bot.py")
    return tmp_path / "entries"


def seen(out):
    """What the looker found, which its build must have found too."""
    built, played = json.loads(next(info for game in games(out) for info in game["infos"] if info))
    assert built == played
    return played


@pytest.mark.parametrize(
    ("waiver", "found"),
    [
        ((), ["numpy"]),
        (("--sandbox", "off"), ["numpy", "files"]),
        (("--packages", "any"), ["diam_arena", "numpy", "files"]),
    ],
    ids=str,
)
def test_a_contest_hides_the_arena_and_no_other_package(entries, tmp_path, waiver, found):
    need_sandbox()
    league(tmp_path / "out", entries, *QUICK, *waiver)
    # In an editable install the sandbox never shows the built-in bots.
    assert [each for each in seen(tmp_path / "out") if each != "diam_sample_bots" or not waiver] == found


def test_the_arena_is_hidden_when_it_is_installed_among_the_other_packages(entries, tmp_path):
    need_sandbox()
    venv.create(tmp_path / "env", symlinks=True)
    packages = next(tmp_path.glob("env/lib/*/site-packages"))
    for package in ROOT.glob("*/diam_*"):
        shutil.copytree(package, packages / package.name)
    for other in Path(sysconfig.get_path("purelib")).iterdir():
        # The sandbox shows nothing that a link leads to, so what the SDK needs is copied.
        if other.name in ("zmq", "pyzmq.libs", "msgpack"):
            shutil.copytree(other, packages / other.name)
        elif "diam" not in other.name:
            (packages / other.name).symlink_to(other)
    command = [tmp_path / "env/bin/python", "-m", "diam_arena", "league", entries, *QUICK, "--openings", 1]
    for waiver, found in ([], []), (["--packages", "any"], ["diam_arena", "diam_sample_bots", "files"]):
        out = tmp_path / f"out{len(waiver)}"
        subprocess.run([*map(str, command), "--move-time", "60s", "--out", out, *waiver], check=True)
        assert [each for each in seen(out) if each != "numpy"] == found


def test_without_the_sandbox_a_contest_is_refused_and_other_runs_play(entries, tmp_path):
    out, bare = tmp_path / "out", {"PATH": str(tmp_path)}
    assert "cannot start" in league(out, entries, "--dry-run", env=bare).stdout
    refusal = league(out, entries, env=bare, status=1).stderr
    assert "install bubblewrap" in refusal and "--sandbox off" in refusal and "Building" not in refusal
    assert not out.exists()
    assert "without a sandbox" in league(out, entries / "plain", "random", *QUICK, env=bare).stderr
    assert "a sandbox" not in league(out, "greedy", "random", *QUICK, env=bare).stderr


def test_a_contest_is_published_without_its_seed_and_stays_one_in_its_next_steps(tmp_path):
    need_sandbox()
    secret = write(tmp_path / "secret", "x")
    spy = sdk_bot(tmp_path / "entries/spy/bot.py", f"print('sees', os.path.exists({str(secret)!r}))")
    sdk_bot(tmp_path / "entries/borrower/bot.py", setup="from diam_arena import solve")
    out, final = tmp_path / "out", tmp_path / "final"
    done = league(out, tmp_path / "entries", "random", *QUICK)
    assert "Do without diam_arena" in done.stdout and "report-public.html" in done.stderr
    assert data_of(out / "report-public.html")["games"] == 6
    with Store.open(out) as store:
        seed = str(store.run().settings.seed)
    shown = [(out / name).read_text("utf-8") for name in ("report-public.html", "standings.md")]
    assert seed not in "".join([*shown, done.stdout, done.stderr])

    assert not any(path.stat().st_mode & 0o077 for path in (out, out / "league.sqlite", out / "report.html"))
    assert (out / "report-public.html").stat().st_mode == secret.stat().st_mode

    game = next(game["id"] for game in games(out) if "borrower" not in game["seats"])
    debug = ("debug", spy.parent, "--game", out, "--id", game)
    assert "sees False" in arena(*debug).stdout
    assert "sees True" in arena(*debug, "--sandbox", "off").stdout
    assert "This is a contest" in league(final, "--seeding", out, "--top", 2, "--dry-run").stderr
