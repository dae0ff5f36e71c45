"""The autograder's two scripts, run as Gradescope runs them: as root, with no namespaces."""

import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
import zipfile
from datetime import datetime
from pathlib import Path

import pytest

import diam_arena
from diam_arena.bots.starters import starter_files
from diam_arena.course.platforms.gradescope import TOOLCHAINS, setup_script
from diam_arena.course.platforms.gradescope import __main__ as autograding
from diam_arena.course.platforms.gradescope.__main__ import is_closed
from diam_arena.course.platforms.gradescope.needs import describe_needs
from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.errors import MachineError
from tests.course.fake_grading import CRASHES, WINS
from tests.course.helpers import RUNG, SEED, rubric
from tests.course.made_up_class import bot, starter, tar_of, write_tree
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
        assert {"rungs/2/boss.py", "packages/diam_arena/game/book/books/standard-2.txt"} <= {
            *archive.namelist()
        }
        package = Path(diam_arena.__file__).parent
        pages = {
            f"packages/{page.relative_to(package.parent).as_posix()}" for page in package.rglob("*.html")
        }
        assert pages and pages <= {*archive.namelist()}
        assert b"AUTOGRADER_SECONDS:-555}" in archive.read("run_autograder")
        assert b"pyzmq" in archive.read("requirements.txt") and b"numba" not in archive.read(
            "requirements.txt"
        )


@pytest.mark.parametrize(
    ("top", "move_time", "minutes", "said"),
    [
        ("", "100ms", 10, r"1 CPU with 1.5 GB, and a timeout of 10 minutes. A game may take 812 MB.* s\.$"),
        ('players = 4\nmemory = "1GB"', "100ms", 10, "2 CPUs with 3 GB.*2,348 MB"),
        ("", "20s", 10, "about 16.7 min.*add --minutes 20"),
        ("", "20s", 20, r"about 16.7 min\.$"),
        ("", "60s", 40, "lower move_time"),
    ],
)
def test_the_teacher_is_told_what_the_rubric_needs(tmp_path, top, move_time, minutes, said):
    assignment = read_assignment(rubric(tmp_path, top, move_time=move_time))
    assert re.search(said, " ".join(describe_needs(assignment, minutes)))


def test_the_toolchains_are_as_new_as_the_starters_ask():
    for language, name, pattern in (
        ("javascript", "package.json", r'"node": ">=([\d.]+)"'),
        ("go", "go.mod", r"\ngo ([\d.]+)"),
        ("rust", "Cargo.toml", r'rust-version = "([\d.]+)"'),
    ):
        oldest, installed = TOOLCHAINS[language]
        assert re.search(pattern, starter_files(language)[name].decode())[1] == oldest
        assert [*map(int, installed.split("."))] >= [*map(int, oldest.split("."))]


def test_setup_replaces_only_the_toolchains_that_are_too_old(tmp_path):
    """The downloads are stand-ins, in the layout of the real ones."""
    need("bash", "curl")
    cpu = platform.machine()
    node_cpu, go_cpu = ("arm64", "arm64") if cpu == "aarch64" else ("x64", "amd64")
    says = "#!/bin/sh\necho {}\n".format
    present = {"node": says("v12.22.9"), "cargo": says("cargo 1.75.0"), "go": says("go version go1.100.1")}
    for path in write_tree(tmp_path / "bin", present).iterdir():
        path.chmod(0o755)
    write_tree(tmp_path / "node/bin", {"node": says("v22.12.0")}).joinpath("node").chmod(0o755)
    node = f"node-v{TOOLCHAINS['javascript'][1]}-linux-{node_cpu}.tar.gz"
    subprocess.run(["tar", "-czf", node, "node"], cwd=tmp_path, check=True)
    install = 'cargo="${1#--prefix=}/bin/cargo"; echo "echo cargo 1.89.0" > "$cargo"; chmod +x "$cargo"'
    rust = f"rust-{TOOLCHAINS['rust'][1]}-{cpu}-unknown-linux-gnu.tar.gz"
    write_tree(tmp_path, {rust: tar_of({"rust/install.sh": install})})
    script = setup_script(["javascript", "go", "rust"])
    assert f"go_cpu={go_cpu}" in script
    part = script[script.index('tools="') : script.index('"$root/venv/bin/python" -m pip')]
    environment = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "TOOLCHAIN_MIRROR": tmp_path.as_uri()}
    subprocess.run(
        ["bash", "-euo", "pipefail", "-c", f"root={tmp_path}\n{part}"], env=environment, check=True
    )
    assert sorted(path.name for path in (tmp_path / "venv/toolchains/bin").iterdir()) == ["cargo", "node"]


def metadata(created="2020-03-01T09:00", due="2020-03-06T17:00", late=None, extension=None):
    """Gradescope's submission_metadata.json. By default the deadline has long passed."""

    def dates(due, late=None):
        return {"due_date": f"{due}:00.000000-07:00", "late_due_date": late and f"{late}:00.000000-07:00"}

    users = [{"id": 1, "name": "Ann"}, {"id": 2, "name": "Bo", "assignment": dates(extension or due)}]
    known = {"id": 1, "created_at": f"{created}:32.365935-07:00", "assignment": dates(due, late)}
    return json.dumps(known | {"users": users, "previous_submissions": []})


@pytest.mark.parametrize(
    ("text", "now", "closed"),
    [
        (metadata(), "2020-03-06T17:01-07:00", True),
        (metadata(), "2020-03-06T17:01+00:00", False),
        (metadata(late="2020-03-08T17:00"), "2020-03-07T12:00-07:00", False),
        (metadata(late="2020-03-08T17:00"), "2020-03-08T17:01-07:00", True),
        (metadata(extension="2020-03-09T17:00"), "2020-03-09T12:00-07:00", False),
        (metadata(created="2020-03-06T16:59"), "2020-03-06T17:05-07:00", False),
        (metadata(created="2020-03-06T16:59"), "2020-03-06T18:01-07:00", True),
        (metadata(created="2020-04-01T09:00"), "2020-04-01T09:02-07:00", False),
        ("{}", "2099-01-01T00:00+00:00", False),
        ("[", "2099-01-01T00:00+00:00", False),
    ],
)
def test_only_a_regrade_after_every_deadline_is_final(tmp_path, text, now, closed):
    path = write_tree(tmp_path, {"metadata.json": text}) / "metadata.json"
    assert is_closed(path, datetime.fromisoformat(now)) is closed


def autograde(course, files, text):
    """Every result in turn, and the games that were played, all on made-up games."""
    root = Path(tempfile.mkdtemp(dir=course.folder))
    write_tree(root, {"submission_metadata.json": text, "source/book.txt": "O@a M@c\nO@b M@d\n"})
    write_tree(root / "submission", files)
    rubric(root / "source", 'book = "book.txt"', RUNG.format("random", 70, "50%", 2))
    course.machine.played.clear()
    return [*autograding.results_so_far(root, root / "scratch", None)], [*course.machine.played]


def test_before_the_deadline_a_bot_meets_only_what_its_author_can_play_at_home(course):
    results, practice = autograde(course, {"bot.py": WINS}, metadata(due="2999-01-01T00:00"))
    assert results[-1]["score"] == 100 and "practice score" in results[-1]["output"]
    assert "visibility" not in results[-1]
    write_tree(course.folder, {"mine/bot.py": WINS})
    course.rubric(rungs=RUNG.format("random", 70, "50%", 2))
    course.grade("mine")
    starts = lambda games: {(game.opening, game.seeds) for game in games}  # noqa: E731
    assert starts(practice) == starts(course.machine.played)
    results, final = autograde(course, {"bot.py": WINS}, metadata())
    assert {" ".join(game.opening) for game in final} == {"O@a M@c", "O@b M@d"}
    assert {game.seeds for game in final}.isdisjoint(game.seeds for game in practice)
    assert [each.get("score") for each in results] == [None, 100], "no score rests on some of the games"


def test_a_bots_words_on_the_private_openings_wait_until_the_grades_are_published(course):
    results = autograde(course, {"bot.py": CRASHES}, metadata())[0][-1]
    assert results["visibility"] == "after_published"
    tests = results.pop("tests")
    assert "a crash of its own" in tests[-1]["output"] and not any("visibility" in each for each in tests)
    assert "crash" not in json.dumps(results)


@pytest.mark.parametrize("text", [metadata(), "{}"], ids=["final", "practice"])
def test_work_that_was_not_graded_has_no_score(course, text):
    results = autograde(course, {"one.py": WINS, "two.py": CRASHES}, text)[0][-1]
    assert [*results] == ["output"] and "one.py, two.py" in results["output"]
    assert [*autograde(course, {"work.zip": b"PK"}, text)[0][-1]] == ["output"]
    course.machine.build_errors = {"submission": MachineError("The disk is full.")}
    results = autograde(course, {"bot.py": WINS}, text)[0][-1]
    assert [*results] == ["output"] and "through no fault of its own" in results["output"]


@pytest.mark.slow
def test_there_is_a_result_at_every_stage_and_one_game_at_a_time(tmp_path, monkeypatch):
    rubric(tmp_path / "source", rungs=RUNG.format("random", 40, "1%", 2) + RUNG.format("greedy", 30, "1%", 1))
    write_tree(tmp_path / "submission", {"bot.py": bot(3)})
    jobs, grading = set(), autograding.grading
    monkeypatch.setattr(
        autograding, "grading", lambda plan, *rest: jobs.add(plan.settings.jobs) or grading(plan, *rest)
    )
    nothing, early, whole = autograding.results_so_far(tmp_path, tmp_path / "scratch", None)
    assert "score" not in nothing and "time ran out" in nothing["output"]
    assert early["score"] == 100 and "rests on 4 of the 6 games" in early["output"]
    assert whole["score"] == 100 and "ran out" not in whole["output"]
    assert jobs == {1}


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


def submit(root, files, known="{}", **settings):
    for name in ("submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
    write_tree(root / "submission", files)
    write_tree(root, {"submission_metadata.json": known, "results/stdout": ""})
    (root / "results").chmod(0o777)
    environment = {"AUTOGRADER_ROOT": str(root), "PATH": "/usr/bin:/bin", **settings}
    subprocess.run(["bash", "run_autograder"], cwd=root, env=environment, check=True)
    text = (root / "results/results.json").read_text()
    assert str(SEED) not in text
    results = json.loads(text)
    assert results["output_format"] == results["test_output_format"] == "text"
    return results


def look(root):
    (package,) = root.glob("venv/lib/*/site-packages/diam_arena/__init__.py")
    return LOOK.format(root=str(root), arena=str(package))


@pytest.mark.slow
def test_a_good_bot_gets_its_points(root):
    results = submit(root, {"hw/my_agent.py": bot(3)}, metadata())
    assert results["score"] == results["leaderboard"][0]["value"] == 100
    tests = [(test["score"], test["max_score"], test["status"]) for test in results["tests"][:-1]]
    assert tests == [(points, points, "passed") for points in (15, 15, 40, 30)]


@pytest.mark.slow
def test_it_stops_in_time_and_leaves_a_result(root):
    results = submit(root, {"bot.py": bot(first="time.sleep(30)")}, AUTOGRADER_SECONDS="4")
    assert "score" not in results and "time ran out" in results["output"]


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
def test_unclear_work_and_a_missing_toolchain_are_explained_and_get_no_score(root):
    results = submit(root, {"one.py": bot(1), "two.py": bot(2)})
    assert "score" not in results and "one.py, two.py" in results["output"]
    results = submit(root, {"bot.toml": 'needs = ["made-up-compiler"]\nrun = ["made-up-compiler"]\n'})
    assert "score" not in results and "not been graded" in results["output"]
