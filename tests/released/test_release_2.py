"""The names that release 2 gave its users, and the folders that its commands wrote.

A later release may add names, and may not remove or rename one. README.md says how the fixtures were made.
"""

import json
import shutil
from functools import cache

import pytest

from diam_arena import open_results, solve
from tests.released import observing
from tests.released.observing import EVENTS, GRADING, RELEASE, differences, recorded, unpack
from tests.released.served import unanswered_address
from tests.support import arena, games, need_sandbox, table, write

NAMES, LEAGUES, GRADED = recorded("names"), recorded("leagues"), recorded("grading")
python_names = cache(observing.python_names)


def missing(released, now):
    return sorted(set(released) - set(now))


def test_every_command_stays():
    assert missing(filter(None, NAMES["flags"]), observing.commands()) == []


@pytest.mark.parametrize(("command", "flags"), NAMES["flags"].items(), ids=list(NAMES["flags"]))
def test_every_flag_stays(command, flags):
    assert differences(flags, observing.flags(command)) == []


@pytest.mark.parametrize(("name", "released"), NAMES["python"].items(), ids=list(NAMES["python"]))
def test_python_takes_every_call_that_it_took(name, released):
    now = python_names()[name]
    if released is not None:
        by_place = [each for each in released if each[1].startswith("POSITIONAL")]
        assert now[: len(by_place)] == by_place
        assert [each for each in released if each not in now] == []
        added = [each for each in now if each not in released and not each[1].startswith("VAR")]
        assert [each for each in added if each[2] is None] == []


@pytest.fixture
def leagues(tmp_path):
    """The league files of each format, beside the results that release 2 played from them."""
    return unpack("leagues", tmp_path)


@pytest.mark.parametrize("event", EVENTS)
def test_each_format_plays_the_same_games_and_writes_every_field(leagues, event):
    shutil.rmtree(leagues / event)
    released, now = LEAGUES["events"][event], observing.play(event, leagues)
    assert (now["games"], now["table"]) == (released["games"], released["table"])
    assert missing(released["names"], now["names"]) == []


@pytest.mark.parametrize("event", EVENTS)
def test_each_format_resumes_and_plays_no_game_again(leagues, event):
    before = games(leagues / event)
    assert observing.play(event, leagues)["table"] == LEAGUES["events"][event]["table"]
    assert differences(before, games(leagues / event)) == []


@pytest.mark.parametrize(("command", "names"), LEAGUES["printed"].items(), ids=list(LEAGUES["printed"]))
def test_every_printed_field_stays(leagues, command, names):
    assert missing(names, observing.printed_names(command, leagues)) == []


def test_results_in_python_have_every_field(leagues):
    def absent(names, prefix, value):
        own = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
        assert own
        return [name for name in own if "." not in name and not hasattr(value, name)]

    names, results = LEAGUES["events"]["gauntlet"]["names"], open_results(leagues / "gauntlet")
    game = next(game for game in results.games() if game.faults)
    assert absent(names, "standings.csv ", results.standings[0]) == []
    assert absent(names, "game ", game) == []
    assert absent(["seat", "reason", "detail", "headline"], "", game.faults[0]) == []
    assert (results.verdict, results.finished, results.folder) == (None, True, leagues / "gauntlet")
    printed = [name.removeprefix("--json ") for name in names if name.startswith("--json ")]
    assert missing(printed, observing.fields(json.loads(json.dumps(results.to_dict())))) == []
    solved = LEAGUES["printed"]["analyse --moves O@a --depth 2 --json"]
    assert absent(solved, "", solve("OR/B/-/-/M/-/-/- 2 4", depth=1)) == []


def test_a_league_file_may_name_a_cluster(tmp_path):
    with unanswered_address() as address:
        write(tmp_path / "league.toml", f'bots = ["random", "greedy"]\ncluster = "tcp://{address}"')
        assert "10 games" in arena("league", "league.toml", "--dry-run", cwd=tmp_path).stdout


def test_an_override_may_name_a_member(tmp_path):
    shutil.copytree(RELEASE / "inputs/leagues/own", tmp_path / "class/pair")
    shutil.copytree(RELEASE / "inputs/leagues/own", tmp_path / "class/other")
    write(
        tmp_path / "grades/overrides.toml",
        '[[override]]\nid = "pair"\nmember = "7"\nextra = 1\nreason = "Made up."',
    )
    assert "pair" in arena("grade", "class", "--out", "grades", "--dry-run", cwd=tmp_path).stdout


def test_a_grading_folder_regrades_to_the_same_grades_and_plays_no_game_again(tmp_path):
    need_sandbox()
    grades = unpack("grading", tmp_path) / "grades"
    to_upload = [(row["Identifier"], row["Grade"]) for row in table(grades / "gradebook-changed.csv")]
    # The second time meets the folder as the first has upgraded it.
    for downloads in ["class.zip", "late.zip"], ["late.zip"]:
        arena("grade", *downloads, *GRADING, cwd=tmp_path)
        now = observing.graded(grades)
        assert differences(GRADED["kept"], now) == []
        assert now["gradebook"] == GRADED["kept"]["gradebook"]
        assert [
            row for key, row in now["grades"].items() if key not in GRADED["kept"]["grades"] and row["points"]
        ] == []
    assert [(row["Identifier"], row["Grade"]) for row in table(grades / "gradebook-changed.csv")] == to_upload
    for file, headings in GRADED["columns"].items():
        assert missing(headings, observing.columns(grades)[file]) == []
