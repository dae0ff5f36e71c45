import json
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import psutil
import pytest

from diam_arena.game.solver import Solver
from diam_arena.results.analysis import review_game
from diam_arena.results.analysis.league import analyse_games, unanalysed
from diam_arena.results.analysis.wording import mark_text
from diam_arena.results.store import Store
from diam_arena.results.store.analyses import analysis_of
from tests.support import ARENA, ROOT, arena, games, league, wait_until

pytest.importorskip("numba", reason="needs the [solver] extra")

POSITION = "OM/-/R/-/-/-/B/- 2 4"


def read_analyses(out, ids=None):
    with Store.open(out) as store:
        ids = ids or [game_id for (game_id,) in store.query("SELECT id FROM analyses")]
        return {game_id: found for game_id in ids if (found := analysis_of(store, game_id))}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    out = tmp_path_factory.mktemp("league")
    league(out, "random", "greedy", "--openings", 5)
    return out


@pytest.fixture
def out(played, tmp_path):
    return shutil.copytree(played, tmp_path / "out")


def test_a_quiet_position_as_text():
    text = arena("analyse", f"--position={POSITION.lower()}", "--depth", 11).stdout
    assert "a [OM..]" in text
    assert "Neither team can force a diam within 11 plies." in text
    assert "  loses in 4   a1b\n  loses in 2   O@e R@e\n" in text


def test_a_forced_win_as_text_and_as_json():
    data = json.loads(arena("analyse", "--moves", "o@a, M@a R@c B@g a1b", "--json").stdout)
    assert (data["position"], data["winner"], data["plies"]) == ("-/OM/R/-/-/-/B/- 2 5", 1, 3)
    assert data["moves"][0] == {"move": data["best_move"], "winner": 1, "plies": 3}
    assert (len(data["line"]), data["line"][0]) == (3, data["best_move"])
    text = arena("analyse", "--position", POSITION, "--moves", "a1b").stdout
    assert f"Team 1 forces a diam in 3 plies.\nBest line: {' '.join(data['line'])}\n" in text


def test_no_winner_is_null():
    data = json.loads(arena("analyse", "--moves", "", "--players", 4, "--depth", 3, "--json").stdout)
    assert (data["winner"], data["plies"], data["depth"], data["line"], len(data["moves"])) == (
        None,
        None,
        3,
        [],
        8,
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "nothing to analyse"),
        (["--position", "OOOOO/-/-/-/-/-/-/- 2 9"], "holds 5 pieces"),
        (["--position", POSITION, "--players", "3"], "Leave --players out"),
        (["--moves", "O@a O@b"], "illegal at ply 1"),
        (["--moves", "O@a", "M@b"], "in quotes"),
        (["--moves", "", "--depth", "100"], "from 1 to 99"),
        (["--moves", "", "--memory", "none"], "like 64MB"),
        (["--moves", "", "--memory", "999999GB"], "this machine has"),
        (["."], "has no league.sqlite"),
    ],
)
def test_bad_input(arguments, said, tmp_path):
    assert said in arena("analyse", *arguments, status=2, cwd=tmp_path).stderr


def test_ctrl_c_stops_a_search_that_would_never_end():
    command = [*ARENA, "analyse", "--moves", "", "--players", "3", "--depth", "99"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("No forced diam within") for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_a_league_is_analysed_stored_and_shown(out):
    assert read_analyses(out) == {}
    data = json.loads(arena("analyse", out, "--depth", 7, "--jobs", 2, "--json").stdout)
    assert [game["id"] for game in data["games"]] == [game["id"] for game in games(out)]
    assert [(row["bot"], row["games"]) for row in data["bots"]] == [("greedy", 10), ("random", 10)]

    solver, stored = Solver(1 << 20), read_analyses(out)
    with Store.open(out) as store:
        assert stored == {record.id: review_game(solver, record, 7) for record in store.games()}
    game_id, mark = next((key, mark) for key in stored for mark in stored[key].marks if mark.blunder)
    (seats,) = (game["seats"] for game in games(out) if game["id"] == game_id)
    assert f"ply {mark.ply}, {seats[mark.ply % 2]}: {mark_text(mark)}" in arena("replay", out, game_id).stdout

    again = arena("analyse", out, "--depth", 7)
    assert "10 games" not in again.stderr
    assert "searched to 7 plies" in " ".join(again.stdout.split())
    assert str(data["bots"][1]["blunders"]) in again.stdout.splitlines()[3].split()


def test_an_analysis_that_is_cut_short_resumes(out):
    with Store.open(out) as store:
        ids = unanalysed(store, 5)
        with closing(analyse_games(store, ids, [Solver(1 << 20)], 5)) as done:
            first = {next(done), next(done), next(done)}
        assert set(unanalysed(store, 5)) == set(ids) - first
    assert "10 games, of which 3 are already analysed" in arena("analyse", out, "--depth", 5).stderr
    assert set(read_analyses(out)) == set(ids)


def test_ctrl_c_stops_every_job(out):
    command = [*ARENA, "analyse", out, "--depth", "99", "--jobs", "2"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("10 games") for line in process.stderr)
            # Each job is a thread.
            wait_until(lambda: psutil.Process(process.pid).num_threads() >= 3)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
            assert "Run the same command again" in process.stderr.read()
        finally:
            process.kill()


def test_the_deepest_sound_analysis_is_shown_and_a_damaged_one_is_made_again(out):
    with Store.open(out) as store:
        ids = unanalysed(store, 1)
        for depth in (3, 1):
            assert sorted(analyse_games(store, ids, [Solver(1 << 20)], depth)) == sorted(ids)
    with closing(sqlite3.connect(out / "league.sqlite")) as connection, connection:
        connection.execute("UPDATE analyses SET analysis = '{' WHERE id = ? AND depth = 3", (ids[0],))
    depths = {key: each.depth for key, each in read_analyses(out, [*ids[:2], "unknown"]).items()}
    assert depths == {ids[0]: 1, ids[1]: 3}
    with Store.open(out) as store:
        assert unanalysed(store, 3) == ids[:1]


def test_the_analysis_of_an_old_store_is_kept(tmp_path):
    shutil.copy(ROOT / "tests/results/store/formats/1/league.sqlite", tmp_path)
    arena("analyse", tmp_path, "--depth", 3)
    assert len(read_analyses(tmp_path)) == 4
