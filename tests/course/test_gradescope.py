"""The autograder's two scripts, run as Gradescope runs them: as root, with no namespaces."""

import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.course.helpers import RUNG, SEED, rubric
from tests.course.made_up_class import bot, starter, write_tree
from tests.support import arena, need, sdk_bot

# It looks only at the files that this test made, and reports through a build failure or a crash.
LOOK = """
import glob, os
root = {root!r}
def can(path, mode):
    try:
        os.close(os.open(os.path.join(root, path), mode))
    except OSError:
        return False
    return True
secrets = ["source/assignment.toml", "source/rungs/2/boss.py", "submission_metadata.json", {arena!r}]
reached = [name for name in secrets if can(name, os.O_RDONLY)]
reached += [name for name in ("results/results.json", "results/new") if can(name, os.O_WRONLY | os.O_CREAT)]
# The arena's cache holds a copy of the private bot, two folders up from this one.
reached += glob.glob("../../*/*/boss.py")
report = f"user {{os.getuid()}} reached {{reached}}, control {{can('venv/pyvenv.cfg', os.O_RDONLY)}}"
"""
NOTHING_REACHED = "user 65534 reached [], control True"


def autograder(folder):
    sdk_bot(folder / "vault/boss.py")
    rubric(folder, rungs=RUNG.format("random", 40, "1%", 1) + RUNG.format("vault/boss.py", 30, "1%", 1))
    arena("assignment", folder, "--gradescope")
    return zipfile.ZipFile(folder / "autograder.zip")


def test_the_zip_has_both_scripts_at_its_root_and_all_that_they_need(tmp_path):
    with autograder(tmp_path) as archive:
        for name in ("setup.sh", "run_autograder"):
            assert archive.getinfo(name).external_attr >> 16 & 0o111 and b"\r" not in archive.read(name)
        assignment = archive.read("assignment.toml").decode()
        assert f"seed = {SEED}" in assignment and 'bot = "rungs/2/boss.py"' in assignment
        assert {"rungs/2/boss.py", "packages/diam_arena/book/books/standard-2.txt"} <= {*archive.namelist()}
        assert b"pyzmq" in archive.read("requirements.txt") and b"numba" not in archive.read(
            "requirements.txt"
        )


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """/autograder after setup.sh. It starts open to everyone, so that only the scripts can protect it."""
    if os.geteuid() != 0:
        pytest.skip("needs root, as in Gradescope's containers")
    need("setpriv", "/usr/bin/python3")
    if subprocess.call(["/usr/bin/python3", "-c", "import ensurepip, tomllib"]):
        pytest.skip("needs the system's Python 3.11 or later with venv, or setup.sh would install it")
    with tempfile.TemporaryDirectory() as name, autograder(tmp_path_factory.mktemp("teacher")) as archive:
        root = Path(name)
        root.chmod(0o755)
        archive.extractall(root / "source")
        shutil.copy(root / "source/run_autograder", root)
        subprocess.run(
            ["bash", "source/setup.sh"], cwd=root, env=os.environ | {"AUTOGRADER_ROOT": name}, check=True
        )
        yield root


def submit(root, files):
    for name in ("submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
    write_tree(root / "submission", files)
    write_tree(root, {"submission_metadata.json": "{}", "results/stdout": ""})
    (root / "results").chmod(0o777)
    environment = {"AUTOGRADER_ROOT": str(root), "PATH": "/usr/bin:/bin"}
    subprocess.run(["bash", "run_autograder"], cwd=root, env=environment, check=True)
    text = (root / "results/results.json").read_text()
    assert str(SEED) not in text
    return json.loads(text)


def look(root):
    (package,) = root.glob("venv/lib/*/site-packages/diam_arena/__init__.py")
    return LOOK.format(root=str(root), arena=str(package))


@pytest.mark.slow
def test_a_good_bot_gets_its_points(root):
    results = submit(root, {"hw/my_agent.py": bot(3)})
    assert results["score"] == results["leaderboard"][0]["value"] == 100
    tests = [(test["score"], test["max_score"], test["status"]) for test in results["tests"]]
    assert tests == [(points, points, "passed") for points in (15, 15, 40, 30)]


@pytest.mark.slow
def test_a_bot_cannot_read_the_seed_or_write_the_results(root):
    results = submit(root, {"bot.py": look(root).encode() + bot(first="raise ValueError(report)")})
    assert results["score"] == 0 and f"ValueError: {NOTHING_REACHED}" in results["output"]


@pytest.mark.slow
def test_nor_can_its_build(root):
    manifest = 'build = ["{python}", "look.py"]\nrun = ["./bot"]\n'
    results = submit(root, {"bot.toml": manifest, "look.py": look(root) + "exit(report)"})
    assert results["score"] == 0 and NOTHING_REACHED in results["output"]


@pytest.mark.slow
def test_a_compiled_bot_is_built_and_graded(root):
    need("make", "cc")
    assert submit(root, starter("c"))["tests"][1]["score"] == 15


@pytest.mark.slow
def test_unclear_work_is_explained_and_a_missing_toolchain_gets_no_score(root):
    results = submit(root, {"one.py": bot(1), "two.py": bot(2)})
    assert results["score"] == 0 and "one.py, two.py" in results["output"]
    results = submit(root, {"bot.toml": 'needs = ["made-up-compiler"]\nrun = ["made-up-compiler"]\n'})
    assert "score" not in results and "not been graded" in results["output"]
