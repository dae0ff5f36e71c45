"""What a graded bot can import. Each made-up bot reports what it found in its first move's `info`."""

import json
import os
import shutil
import site
import subprocess
import venv

import pytest

from diam_arena.bots.builtin import SAMPLES
from tests.course.helpers import feedback, grade, rows, rubric, text_of
from tests.support import ROOT, games, need_sandbox, sdk_bot, write

IMPORTS = """
import json
from importlib.util import find_spec

NAMES = ("diam_arena", "diam_sample_bots", "numba", "pydantic", "jinja2", "markupsafe", "diam_protocol")
found = [name for name in NAMES if find_spec(name)]
"""
ALLOWED = ["jinja2", "markupsafe", "diam_protocol"]
JINJA = 'packages = ["Jinja2"]'


def findings(out):
    (found,) = {info for game in games(out) for info in game["infos"] if info}
    return json.loads(found)


@pytest.mark.parametrize("portable", ["", pytest.param("1", marks=pytest.mark.slow)])
def test_a_bot_and_its_children_import_only_the_listed_packages(tmp_path, portable):
    children = """
import jinja2
for python in (sys.executable, "python"):
    found.append(subprocess.call([python, "-c", "import diam_arena"], stderr=subprocess.DEVNULL))
"""
    own = sdk_bot(tmp_path / "own.py", "turn.info = json.dumps(found)", IMPORTS + children)
    grade(own, tmp_path / "out", rubric(tmp_path, JINJA), env={"DIAM_ARENA_PORTABLE": portable})
    assert findings(tmp_path / "out") == [*ALLOWED, 1, 1]


@pytest.mark.slow
def test_allowing_a_package_grades_the_bot_again(tmp_path):
    own, out = sdk_bot(tmp_path / "own.py", "import numpy"), tmp_path / "out"
    grade(own, out, rubric(tmp_path))
    assert rows(out)["own"]["points"] == "0"
    page = text_of(feedback(out, "own") / "feedback.html")
    assert "Do without numpy" in page and "requirements.txt" not in page
    grade(own, out, rubric(tmp_path, 'packages = ["numpy"]'))
    assert (rows(out)["own"]["check"], rows(out)["own"]["no_forfeits"]) == ("15", "15")


@pytest.mark.slow
def test_a_bots_own_requirements_are_not_installed(tmp_path):
    sdk_bot(tmp_path / "own/bot.py")
    write(tmp_path / "own/requirements.txt", "./no-such-folder\n")
    grade(tmp_path / "own", tmp_path / "out", rubric(tmp_path))
    assert rows(tmp_path / "out")["own"]["check"] == "15"


def test_a_listed_package_that_the_teacher_lacks_costs_no_student_a_point(tmp_path):
    for name in ("ann", "bo"):
        sdk_bot(tmp_path / f"class/{name}.py")
    assignment = rubric(tmp_path, 'packages = ["made-up-package"]')
    said = grade(tmp_path / "class", tmp_path / "out", assignment, "--sandbox", "off", status=1).stderr
    assert "pip install made-up-package" in said and not (tmp_path / "out/grades.csv").exists()


@pytest.mark.slow
def test_the_sandbox_hides_the_arena_even_where_it_shares_site_packages_with_the_sdk(tmp_path):
    """The arena is laid out as a wheel installs it. Both the build and the bot look for its files."""
    need_sandbox()
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = (tmp_path / "env/lib").glob("*/site-packages")
    for package in (ROOT / "arena/diam_arena", ROOT / "protocol/diam_protocol", SAMPLES):
        shutil.copytree(package, packages / package.name)
    write(packages / "dependencies.pth", site.getsitepackages()[0])
    search = f"""
import glob, json
found = sorted(path.split("/")[-2] for path in glob.glob("{tmp_path}/env/lib*/*/site-packages/*/__init__.py"))
found += glob.glob("{tmp_path}/*.toml") + glob.glob("{tmp_path}/out/*") + glob.glob("{tmp_path}/class/*")
"""
    write(tmp_path / "class/ann/look.py", f"{search}json.dump(found, open('built.json', 'w'))\n")
    write(
        tmp_path / "class/ann/bot.toml",
        'build = ["{python}", "look.py"]\nrun = ["{python}", "bot.py"]\ntransport = "tcp"\n',
    )
    sdk_bot(
        tmp_path / "class/ann/bot.py",
        "turn.info = json.dumps([json.load(open('built.json')), found])",
        search,
    )
    command = ["grade", tmp_path / "class", "--out", tmp_path / "out", "--assignment", rubric(tmp_path)]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([tmp_path / "env/bin/python", "-m", "diam_arena", *command], check=True, env=environment)
    assert findings(tmp_path / "out") == [["diam_protocol"], ["diam_protocol"]]


@pytest.mark.slow
def test_grading_on_a_cluster_confines_bots_on_the_workers(tmp_path):
    need_sandbox()
    pytest.importorskip("distributed")
    from tests.engine.dask_cluster import Cluster

    sdk_bot(tmp_path / "class/ann.py", "turn.info = json.dumps(found)", IMPORTS)
    cluster = Cluster(tmp_path / "cluster")
    try:
        cluster.worker("made-up-worker")
        grade(tmp_path / "class", tmp_path / "out", rubric(tmp_path, JINJA), "--cluster", cluster.address)
    finally:
        cluster.close()
    assert findings(tmp_path / "out") == ALLOWED
    assert "local" not in {game["host"] for game in games(tmp_path / "out")}
