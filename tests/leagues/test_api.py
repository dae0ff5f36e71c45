import asyncio
import json
import logging
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import psutil
import pytest
import threadpoolctl

import diam_arena
from diam_arena import Entrant, InputError, open_results, openings, play_league, play_match, solve
from diam_arena.results.ratings._threads import one_thread
from diam_protocol import Game, Position
from tests.support import arena, games, league, sdk_bot, table, write

GENEROUS = {"move_time": "60s", "start_time": "60s"}


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    """One bot as three entrants, of which the last crashes."""
    folder = tmp_path_factory.mktemp("club")
    on_turn = "turn.info = f'{sys.argv[1:]} {os.environ.get(\"MOOD\")} {round(turn.time_left(), -2)}'"
    bot = sdk_bot(folder / "bot.py", on_turn + "\nassert 'fail' not in sys.argv")
    own = Entrant(bot, name="own", args=["--depth", 6], env={"MOOD": "calm"}, move_time="300s")
    told, notes = [], []
    results = play_league(
        [bot, own, f"bad='{bot}' fail"],
        **GENEROUS | {"move_time": "100s", "openings": 1, "out": folder / "out"},
        progress=lambda *counts: told.append(counts),
        notify=notes.append,
    )
    return results, told, notes


def test_results_have_the_fields_of_the_files(club):
    results, told, notes = club
    rows = table(results.folder / "standings.csv")
    assert [list(asdict(row)) for row in results.standings] == [list(row) for row in rows]
    assert [(row.bot, row.points) for row in results.standings] == [
        (r["bot"], float(r["points"])) for r in rows
    ]
    assert [json.loads(game.to_json()) for game in results.games()] == games(results.folder)
    assert open_results(results.folder).standings == results.standings
    assert (results.finished, results.verdict, "Points against" in str(results)) == (True, None, True)
    assert (told[0], told[-1], told) == (
        (0, 6),
        (6, 6),
        sorted(set(told)),
    ) and "3 entrants, 6 games." in notes


def test_games_are_found_after_a_change_of_working_folder(club, monkeypatch):
    monkeypatch.chdir(club[0].folder.parent)
    results = open_results("out")
    monkeypatch.chdir("out")
    assert len(list(results.games())) == 6


def test_each_entrant_gets_its_own_arguments_variables_and_limits(club):
    said = {
        (game.seats[ply % 2], info, game.limits[ply % 2].move_ms, game.versions[ply % 2])
        for game in club[0].games()
        for ply, info in enumerate(game.infos)
        if info
    }
    plain, own = sorted(said)
    assert plain[:3] == ("bot", "[] None 100.0", 100_000)
    assert own[:3] == ("own", "['--depth', '6'] calm 300.0", 300_000) and own[3] != plain[3]


def test_the_offered_debug_command_repeats_the_fault_with_the_entrants_arguments(club):
    command = str(club[0]).partition("Try that move again: diam-arena ")[2].partition("\n")[0]
    done = subprocess.run(
        f"{sys.executable} -m diam_arena {command}", shell=True, capture_output=True, text=True
    )
    assert done.returncode == 1 and "AssertionError" in done.stderr and "have changed" not in done.stdout


def test_the_command_prints_the_same_results_as_json(club):
    results = club[0]
    bots = [results.folder.with_name("bot.py")] * 2
    data = json.loads(league(results.folder.with_name("other"), *bots, "--json").stdout)
    assert data.keys() == results.to_dict().keys() and [row["games"] for row in data["standings"]] == [2, 2]
    assert [(each["bot"], each["games"]) for each in results.to_dict()["forfeits"]] == [("bad", 4)]


def state():
    import resource

    process = psutil.Process()
    return {
        "cores": process.cpu_affinity(),
        "limits": [
            resource.getrlimit(getattr(resource, f"RLIMIT_{each}")) for each in ("FSIZE", "CORE", "NOFILE")
        ],
        "children": process.children(recursive=True),
        "threads": threading.enumerate(),
        "signals": [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)],
        "logging": logging.root.manager.disable,
        "warnings": list(warnings.filters),
        "environment": dict(os.environ),
        "folder": os.listdir(),
    }


def test_it_prints_nothing_and_leaves_its_caller_as_it_found_it(club, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as own_child:
        before, files = state(), psutil.Process().num_fds()
        results = play_match("greedy", "random", sprt=(0, 800), retry=None, **GENEROUS)
        assert (state(), own_child.poll()) == (before, None) and psutil.Process().num_fds() <= files
    assert capfd.readouterr() == ("", "")
    assert (results.verdict, results.folder) == ("pass", None)
    assert len(list(results.games())) == results.standings[0].games > 0


def test_it_works_in_two_threads_at_once_and_inside_an_event_loop():
    async def notebook_cell():
        return play_league(["random", "greedy"], openings=1, jobs=1, **GENEROUS)

    with ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda _: asyncio.run(notebook_cell()), range(2))
    assert [game.moves for game in one.games()] == [game.moves for game in other.games()] != []


def test_a_script_needs_no_main_guard(tmp_path):
    code = (
        "from diam_arena import *\nprint(play_match('greedy', 'random', openings=1, move_time=None).finished)"
    )
    done = subprocess.run([sys.executable, write(tmp_path / "tune.py", code)], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True\n", "")


def test_a_callback_that_raises_stops_the_league_and_keeps_its_games(tmp_path):
    def impatient(done, _):
        if done:
            raise TimeoutError("enough")

    before = set(psutil.Process().children())
    with pytest.raises(TimeoutError, match="enough"):
        play_league(["random", "greedy"], openings=999, jobs=1, out=tmp_path, progress=impatient, **GENEROUS)
    assert not open_results(tmp_path).finished and len(games(tmp_path)) > 0
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    ("call", "cure"),
    [
        (lambda: play_league(["greedy", "rnadom"]), 'Did you mean "random"'),
        (lambda: play_league(opening=3), 'play_league: unknown key "opening". Did you mean "openings"'),
        (lambda: play_league(move_time=100), 'move_time = "100": a bare number has no unit'),
        (lambda: play_league(["greedy", print]), "must be a name or a path"),
        (lambda: play_league(retry="crash"), "Give the folder"),
        (lambda: play_league(retry=[5]), "retry is .5., but must be a word"),
        (lambda: play_match("greedy"), "between two bots, not 1"),
        (lambda: play_match("greedy", "random", sprt=50), "two Elo differences"),
        (lambda: open_results("no such folder"), "has no league.sqlite"),
        (lambda: solve("OM/- 2 4"), "solve: "),
        (lambda: solve(Position(), depth=0), "from 1 to 99"),
        (lambda: openings(players=5), "from 2 to 4"),
    ],
)
def test_bad_input_raises_the_documented_error(call, cure):
    with pytest.raises(InputError, match=cure):
        call()


@pytest.mark.slow
def test_solve_gives_the_fields_of_analyse():
    pytest.importorskip("numba")
    position = "OM/-/R/-/-/-/B/- 2 4"
    shown = json.loads(arena("analyse", f"--position={position}", "--depth", 7, "--json").stdout)
    assert asdict(solve(position, depth=7)) == shown
    assert solve(Game("O@a M@e R@a B@b").position, depth=1).best_move == "R@e"


def test_a_fit_uses_one_thread_and_gives_the_others_back(monkeypatch):
    def threads():
        return {each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"}

    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    pytest.importorskip("numpy")
    with threadpoolctl.threadpool_limits(2, "blas"):
        with one_thread():
            assert threads() == {1}
        assert threads() == {2}


def test_openings_are_lists_of_legal_moves():
    book = openings("standard", players=3)
    assert len(book) == 2000 and list(Game(book[0], players=3).moves) == book[0]


def test_the_public_names_are_few_and_importing_them_is_cheap():
    assert [name for name in diam_arena.__all__ if not getattr(diam_arena, name).__doc__] == []
    code = "import sys, diam_arena; print(sorted(name for name in sys.modules if name.startswith('diam')))"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert loaded == "['diam_arena', 'diam_arena.errors', 'diam_arena.version']\n"
