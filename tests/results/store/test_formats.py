"""Stores as releases wrote them. formats/1-runs holds these four runs of release 1, and an analysis:

league random greedy --openings 1 --move-time 50s
league random greedy mirror --openings 2 --move-time 50s
match greedy random --openings 2 --move-time 40s
league random greedy mirror --openings 1 --gauntlet greedy --move-time 30s
"""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from diam_arena import InputError, open_results, play_league
from diam_arena.bots.finding import find_source
from diam_arena.game.book import load_book
from diam_arena.leagues.dry_run import describe
from diam_arena.leagues.planning import plan_league
from diam_arena.report.replay import load_replay
from diam_arena.report.runs import runs_text
from diam_arena.results.store import RosterRow, Run, Store, upgrade
from diam_arena.results.store.analyses import analysis_of
from diam_arena.results.store.search import GameFilter, count_games
from diam_arena.settings import Settings
from diam_arena.tournaments.games import Contender, starts_for
from diam_arena.tournaments.round_robin import RoundRobin
from diam_arena.workbench.question import from_game
from tests.support import ARENA, ROOT, arena, games, need_sandbox, table

FORMATS = ROOT / "tests/results/store/formats"


def copy_of(name, tmp_path):
    (tmp_path / "out").mkdir()
    shutil.copy(FORMATS / name / "league.sqlite", tmp_path / "out")
    return tmp_path / "out"


def format_of(out):
    with closing(sqlite3.connect(out / "league.sqlite")) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def assert_whole(out, name):
    now = [json.loads(game.to_json()) for game in open_results(out).games()]
    for game, stored in zip(now, games(FORMATS / name), strict=True):
        assert {field: game[field] for field in stored} == stored


@pytest.fixture(params=["as it was", "migrated", "by release 2", "by release 2, and migrated"])
def club(request, tmp_path):
    out = copy_of("1-runs", tmp_path)
    if "release 2" in request.param:
        as_release_2_migrated_it(out)
    if "migrated" in request.param:
        Store.open_to_write(out).close()
    return out


@pytest.mark.parametrize("name", sorted(path.parent.name for path in FORMATS.glob("*/games.jsonl")))
def test_a_store_opens_whole_and_only_a_writer_migrates_it(tmp_path, name):
    out = copy_of(name, tmp_path)
    assert_whole(out, name)
    assert (out / "league.sqlite").read_bytes() == (FORMATS / name / "league.sqlite").read_bytes()
    Store.open_to_write(out).close()
    assert format_of(out) == 2
    assert_whole(out, name)


@pytest.mark.parametrize("run", [None, 2])
def test_a_reader_goes_on_while_a_league_migrates_the_store(tmp_path, monkeypatch, run):
    monkeypatch.setattr("diam_arena.results.store.database._PAGE", 3)
    monkeypatch.setattr("diam_arena.results.store.connection._PATIENCE", 0)
    out = copy_of("1-runs", tmp_path)
    results = open_results(out, run=run)
    expected, reading = list(results.games()), results.games()
    first = next(reading)
    Store.open_to_write(out).close()
    assert (format_of(out), [first, *reading], len(expected)) == (2, expected, 12 if run else 4)


def test_a_read_only_folder_of_format_1_opens(tmp_path):
    need_sandbox()
    out = copy_of("1-runs", tmp_path)
    read_only = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", out, out, *ARENA]
    game = games(FORMATS / "1-runs")[0]["id"]
    for words, shown in ((["replay", out, game], game), (["report", out, "--runs"], "--gauntlet greedy")):
        assert shown in subprocess.run([*read_only, *words], capture_output=True, text=True).stdout


KILLED = """
import os, sys
from pathlib import Path
from diam_arena.results.store import Store, database

def connect(folder, mode, real=database.connect):
    connection, left = real(folder, mode), iter(range(int(sys.argv[2])))
    # A tiny cache makes the unfinished transaction reach the disk.
    connection.execute("PRAGMA cache_size = 1")
    connection.set_trace_callback(lambda _: next(left, None) is None and os._exit(9))
    return connection

database.connect = connect
Store.open_to_write(Path(sys.argv[1])).close()
"""


def test_a_kill_at_any_point_of_the_migration_spoils_nothing(tmp_path):
    formats = []
    for statements in range(6, 999, 37):
        (tmp_path / str(statements)).mkdir()
        out = copy_of("1-runs", tmp_path / str(statements))
        status = subprocess.call([sys.executable, "-c", KILLED, out, str(statements)])
        formats.append(format_of(out))
        assert_whole(out, "1-runs")
        with Store.open_to_write(out) as store:
            assert count_games(store, GameFilter(name="greedy")) == 16
        if status != 9:
            break
    assert (status, formats[0], formats[-1]) == (0, 1, 2) and len(formats) > 4


def test_an_old_game_tells_its_versions_and_limits_but_not_its_time(club):
    for run, move_ms in ((1, 50_000), (3, 40_000), (4, 30_000)):
        for game in open_results(club, run=run).games():
            assert game.versions == [find_source(name).version for name in game.seats]
            assert ([each.move_ms for each in game.limits], game.played_at) == ([move_ms] * 2, None)


def test_each_old_runs_tables_can_be_made_again(club):
    assert [len(list(open_results(club, run=run).games())) for run in (1, 2, 3, 4)] == [2, 12, 4, 4]
    assert "greedy against random, 4 games" in str(open_results(club, run=3))
    with Store.open(club) as store:
        assert [line.split()[3:5] for line in runs_text(store).splitlines()[2:]] == [
            *(["league", "2"], ["league", "12"], ["match", "4"], ["league", "4"])
        ]
        assert {analysis_of(store, game.id).depth for game in store.games()} == {5}


def as_release_2_migrated_it(out):
    """It changed the tables, and left the runs and the games as they were."""
    with closing(sqlite3.connect(out / "league.sqlite")) as connection, connection:
        for statement in upgrade._TO_FORMAT_2:
            connection.execute(statement)


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("gauntlet", [{}, {"gauntlet": "b"}])
def test_an_old_runs_schedule_has_the_ids_of_a_round_robin(players, gauntlet):
    roster = tuple(RosterRow(name, f"v{name}", name) for name in "dbace")
    for partners in ("same", "mixed")[: players - 1]:
        settings = Settings.parse({"players": players, "partners": partners, "openings": 2, **gauntlet})
        contenders = [Contender(row.name, row.version, settings.limits()) for row in roster]
        today = RoundRobin(contenders, starts_for(settings, print), settings, gauntlet.get("gauntlet"))
        ids = upgrade._schedule_of(Run("league", settings, roster), load_book("standard", players))
        assert sorted(ids) == sorted(spec.id for spec in today)


def test_an_old_runs_games_are_found_though_its_own_book_is_gone(tmp_path):
    out = copy_of("1-runs", tmp_path)
    expected = [list(open_results(out, run=run).games()) for run in (1, 2, 3)]
    with closing(sqlite3.connect(out / "league.sqlite")) as connection, connection:
        connection.execute("UPDATE runs SET run = json_set(run, '$.settings.book', 'gone.txt')")
    Store.open_to_write(out).close()
    assert [list(open_results(out, run=run).games()) for run in (1, 2, 3)] == expected


def test_an_old_store_refuses_a_readers_write_that_would_be_lost(tmp_path):
    with Store.open(copy_of("1-runs", tmp_path)) as store, pytest.raises(InputError, match="readonly"):
        store.save_run(store.run())


def test_debug_takes_an_earlier_runs_limit(club):
    game = next(open_results(club, run=1).games())
    assert from_game(find_source("greedy"), load_replay(club, game.id), None, None).limits.move_ms == 50_000


def test_report_shows_an_earlier_run_and_says_so(tmp_path):
    out = copy_of("1-runs", tmp_path)
    assert "now show run 2" in arena("report", out, "--run", 2).stderr
    assert [row["games"] for row in table(out / "standings.csv")] == ["8"] * 3
    assert "numbered from 1 to 4" in arena("report", out, "--run", 5, status=2).stderr


def test_a_league_of_built_in_bots_resumes_without_playing_a_game_again(tmp_path):
    out, told = copy_of("1-runs", tmp_path), []
    bots, progress = ["random", "greedy", "mirror"], lambda *counts: told.append(counts)
    play_league(bots, openings=3, move_time="50s", out=out, progress=progress)
    assert (told[0], told[-1]) == ((12, 18), (18, 18))
    assert sum(game["played_at"] is None for game in games(out)) == 12


def test_a_league_of_files_resumes_under_the_same_ids(tmp_path):
    bots = sorted((FORMATS / "1").glob("*.py"))
    planned = plan_league(bots, {"openings": 2, "out": str(copy_of("1", tmp_path))}, print)
    assert "4 games: 4 already stored" in describe(planned)
