"""Broken and odd bots meet a quick native one from both sides, and get the verdicts that Linux gives."""

import json
import os
import shutil

import pytest

from tests.bots import misbehaving
from tests.bots.misbehaving import folder, sdk
from tests.support import games, table
from tests.windows.inside.helpers import GENEROUS, arena

# Wine's cmd.exe expands % twice, so that sign cannot be tried here.
AWKWARD = ["a b", "", "x&y|z", "<^>", "!OS!", "(a,b;c=d)", "C:\\a b\\", 'say "a&b"', "é"]


def _native(path):
    path.parent.mkdir(exist_ok=True)
    shutil.copy(os.environ["NATIVE_BOT"], path)


def native(*words, more=""):
    manifest = f'run = {json.dumps(words)}\ntransport = "stdio"\n{more}'
    return folder(manifest, **{"bot.exe": _native})


def shared(cases, *names):
    return {name: cases[name] for name in names}


_CHILDREN = "[subprocess.Popen([sys.executable, '-c', {!r}]) for _ in range(3)]; time.sleep(100)"
FAULTY = {
    **shared(misbehaving.FAULTY, "syntax", "missing", "unknown_command", "exits", "illegal", "huge_frame"),
    **shared(misbehaving.FAULTY, "hog", "stdio_endless_line"),
    "hog_children": (
        sdk(_CHILDREN.format("import time; data = b'x' * (90 << 20); time.sleep(100)")),
        "memory",
        "past its limit of 200 MB",
    ),
    "access_violation": (native("./bot", "crash"), "crash", "an access violation"),
    "no_program": (folder('run = ["./bot.exe"]', **{"bot.exe": "text"}), "no_start", "not a Windows program"),
    "failed_build": (
        folder('build = ["./make"]\nrun = ["./bot"]', **{"make.cmd": "@echo no rule for it\n@exit /b 3"}),
        "no_start",
        "no rule for it",
    ),
}
SLOW = shared(misbehaving.SLOW, "sleeps", "spins")
HONEST = {
    **shared(misbehaving.HONEST, "noisy", "reads_stdin"),
    "built": folder(
        'build = ["./make.bat"]\nrun = ["bin/bot.exe"]\ntransport = "stdio"',
        **{"make.bat": "@mkdir bin\n@copy source bin\\bot.exe", "source": _native},
    ),
    "script": folder(
        f"run = {json.dumps(['./start', '{python}', 'main.py', *AWKWARD])}",
        **{"start.cmd": "@%*"},
        main=sdk(setup=f"assert sys.argv[1:] == {AWKWARD!r}, sys.argv"),
    ),
}
FORBIDDEN = {"device": "CON", "marks": 'a:b*c?<"|>\\.'}


def play(place, makers, *arguments):
    bots = [make(place / name) for name, make in makers.items()]
    rival = native("./bot")(place / "rival")
    flags = ["--sandbox", "off", "--openings", 1, "--out", place / "out", *GENEROUS]
    arena("league", *bots, "--gauntlet", rival, *flags, *arguments)
    return place / "out"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    makers = {name: case[0] for name, case in FAULTY.items()} | HONEST
    makers |= {key: native("./bot", "crash", more=f"name = '{name}'") for key, name in FORBIDDEN.items()}
    return play(tmp_path_factory.mktemp("R&D (100%)"), makers, "--memory", "200MB")


@pytest.fixture(scope="module")
def hurried(tmp_path_factory):
    makers = {name: case[0] for name, case in SLOW.items()}
    return play(tmp_path_factory.mktemp("hurried"), makers, "--move-time", "500ms")


def faults_of(out, name):
    found = [game for game in games(out) if name in game["seats"]]
    assert len(found) == 2
    return [(game["seats"][fault["seat"]], fault) for game in found for fault in game["faults"]]


def assert_forfeits(out, name, reason, words):
    faults = faults_of(out, name)
    seen = [(bot, fault["reason"], words in fault["detail"]) for bot, fault in faults]
    assert seen == [(name, reason, True)] * 2, faults


@pytest.mark.parametrize("name", FAULTY)
def test_verdict(out, name):
    assert_forfeits(out, name, *FAULTY[name][1:])


@pytest.mark.parametrize("name", SLOW)
def test_timeout(hurried, name):
    assert_forfeits(hurried, name, "timeout", SLOW[name][1])


@pytest.mark.parametrize("name", HONEST)
def test_an_odd_but_honest_bot_plays_normally(out, name):
    assert faults_of(out, name) == []


@pytest.mark.parametrize("name", FORBIDDEN.values())
def test_a_name_that_no_file_may_have_gets_its_logs(out, name):
    assert name in [row["bot"] for row in table(out / "standings.csv")]
    logs = [path.read_text("utf-8") for path in out.glob("logs/*/*.log")]
    assert sum(f"[arena] crash: {name} (seat" in log for log in logs) == 2


def test_no_scratch_folder_is_left(out, laptop):
    assert list((laptop / "Temp").iterdir()) == []
