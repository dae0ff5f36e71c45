"""The solver without its extra, and its cache of compiled code."""

import os
import shutil
import subprocess
import sys

import pytest

from diam_arena.game import solver
from diam_arena.game.solver._install import code_folder
from tests.support import ROOT, arena, league

ANALYSE = ("analyse", "--moves", "O@a", "--depth", "3")


@pytest.fixture
def without_numba(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['numba'] = None")
    return {"PYTHONPATH": str(tmp_path)}


@pytest.fixture
def warm():
    pytest.importorskip("numba", reason="needs the [solver] extra")
    solver.Solver(1 << 20)


def test_importing_loads_nothing_heavy():
    code = "import sys, diam_arena.results.analysis; diam_arena.game.solver.available(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", f"import diam_arena; {code}"], text=True).split()
    assert "diam_arena.game.solver" in loaded
    assert not {"numba", "numpy"} & set(loaded)


@pytest.mark.parametrize("command", [ANALYSE, ("book",), ("league", "master", "random")], ids=lambda c: c[0])
def test_without_the_extra_a_command_says_how_to_install_it(without_numba, command, tmp_path):
    assert 'pip install ".[solver]"' in arena(*command, env=without_numba, status=1, cwd=tmp_path).stderr


def test_a_league_needs_no_extra(without_numba, tmp_path):
    assert "greedy" in league(tmp_path / "out", "random", "greedy", env=without_numba).stdout


def test_a_second_start_compiles_nothing_and_writes_nothing_into_the_install(warm):
    code = "from diam_arena.game.solver._search import advance; print(sum(advance.stats.cache_hits.values()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"
    assert "Compiling" not in arena(*ANALYSE).stderr
    assert code_folder().is_relative_to(os.environ["DIAM_ARENA_CACHE"])
    assert not list((ROOT / "arena/diam_arena/game/solver").rglob("*.nb[ic]"))


def test_a_change_to_any_compiled_file_changes_the_key(tmp_path, monkeypatch):
    copy = shutil.copytree(ROOT / "arena/diam_arena/game/solver", tmp_path / "solver")
    monkeypatch.setattr("diam_arena.game.solver._install.__file__", str(copy / "_install.py"))
    before = solver.build_key()
    (copy / "_rules.py").write_text("")
    assert solver.build_key() != before


@pytest.mark.slow
def test_a_damaged_cache_is_dropped(warm, tmp_path):
    cache = tmp_path / "cache"
    shutil.copytree(code_folder(), cache / "solver" / code_folder().name)
    (damaged,) = cache.rglob("*.nbc")
    damaged.write_bytes(damaged.read_bytes()[:100])
    assert "Neither team" in arena(*ANALYSE, env={"DIAM_ARENA_CACHE": str(cache)}).stdout
    assert not damaged.exists()
