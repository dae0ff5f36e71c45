"""A student's day with the installed wheel."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import diam_arena
from tests.support import games, sdk_bot, table
from tests.windows.inside.console import Console
from tests.windows.inside.helpers import GENEROUS, PROGRAM, arena

NAME = "李 & Zoë"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder in which the starter, and a bot that cheats, have played a league."""
    desk = tmp_path_factory.mktemp("desk")
    arena("new", NAME, cwd=desk)
    sdk_bot(desk / "cheat (1).py", "print('思う'); return 'a1c'")
    # cmd.exe and PowerShell leave the star to the program.
    done = arena("league", NAME, "*.py", "--openings", 1, *GENEROUS, cwd=desk)
    (desk / "printed").write_text(done.stdout, "utf-8")
    return desk


def test_it_is_the_wheel_in_a_windows_python():
    assert sys.platform == "win32" and Path(diam_arena.__file__).is_relative_to(sys.prefix)


def test_league(desk):
    rows = table(desk / "results/latest/standings.csv")
    assert [(row["bot"], row["forfeits"]) for row in rows] == [(NAME, "0"), ("cheat (1)", "2")]
    assert "\\u674e & Zoë" in (desk / "printed").read_text("utf-8")


def test_a_forfeits_debug_command_can_be_pasted_into_cmd(desk):
    lines = (desk / "printed").read_text("utf-8").splitlines()
    command = next(line[line.index("diam-arena debug") :] for line in lines if "diam-arena debug" in line)
    env = os.environ | {"PATH": f"{PROGRAM.parent};{os.environ['PATH']}"}
    done = subprocess.run(command, shell=True, capture_output=True, cwd=desk, env=env)
    assert "思う".encode() in done.stdout and b'played "a1c"' in done.stdout, (command, done)


def test_a_contest_is_refused_with_its_cure(tmp_path):
    said = arena("league", *(sdk_bot(tmp_path / f"{name}.py") for name in "abc"), status=1).stderr
    assert "WSL 2" in said and "--sandbox off" in said


def test_check(desk):
    good = arena("check", NAME, "--players", 2, "--json", *GENEROUS, cwd=desk)
    assert json.loads(good.stdout)["passed"]
    assert "a1c" in arena("check", "cheat (1).py", "--players", 2, *GENEROUS, cwd=desk, status=1).stdout


def test_replay_in_a_console_that_is_not_utf8(desk):
    out = desk / "results/latest"
    with Console(PROGRAM, "replay", out, games(out)[0]["id"][:6]) as console:
        screen = console.finish()
    assert "Zoë" in screen and "李" in screen and "illegal_move" in screen


def test_a_file_that_excel_holds_costs_nothing_else(desk):
    out = desk / "results/latest"
    others = [out / name for name in ("crosstable.csv", "standings.md", "report.html", "games.jsonl")]
    for path in others:
        path.unlink()
    # Like Excel, Python does not let a file that it has open be removed or replaced.
    with (out / "standings.csv").open():
        done = arena("league", NAME, "*.py", "--openings", 2, *GENEROUS, cwd=desk, status=1)
    assert "Points against" in done.stdout and "standings.csv was NOT updated" in done.stderr.splitlines()[-1]
    assert all(path.exists() for path in others) and len(games(out)) == 4 and not list(out.glob("*.tmp"))
    assert table(out / "standings.csv")[0]["games"] == "2"
    arena("report", "--public", cwd=desk)
    assert table(out / "standings.csv")[0]["games"] == "4" and (out / "report-public.html").exists()


def test_match_with_a_live_page_and_a_home_that_cannot_be_written(tmp_path):
    (tmp_path / "home").write_text("not a folder")
    env = os.environ | {"LOCALAPPDATA": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    done = arena("match", "greedy", "random", "--openings", 2, "--live", "--out", "out", *GENEROUS, env=env)
    assert done.stderr.count(f"so the cache is in {tmp_path / 'diam-arena-cache'}") == 1
    assert "http://127.0.0.1:" in done.stderr
    assert [game["faults"] for game in games("out")] == [[]] * 4


def test_debug_stops_at_a_breakpoint(tmp_path):
    bot = sdk_bot(tmp_path / "bot.py", "breakpoint()")
    with Console(PROGRAM, "debug", bot, "--moves", "O@a M@b") as console:
        console.wait_for("(Pdb)")
        console.enter("p turn.ply * 1111")
        console.wait_for("2222")
        console.enter("c")
        assert " plays " in console.finish()


def test_play():
    with Console(PROGRAM, "play", "random", "--max-plies", 2, *GENEROUS) as console:
        console.wait_for("Your move:")
        console.enter("o@a")
        assert "draw" in console.finish().lower()
