"""The arena works with the oldest Python and the oldest libraries that pyproject.toml allows.

It is installed outside the checkout, and these tests only run its programs. What its libraries need in turn
is the newest that they allow, as it would be for a user.
"""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from oidc_provider_mock import run_server_in_thread
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.oldest.declared import EXTRAS, PROJECT, lower_bounds
from tests.released import observing
from tests.released.served import PASSWORD, Visitor, served
from tests.starters.installed import UV
from tests.support import ROOT, games, need_sandbox, table, wait_until, write

pytestmark = pytest.mark.oldest
QUICK = ["--openings", "1", "--move-time", "60s", "--start-time", "60s"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
BOT = "from diam_protocol import run\nrun(lambda turn: turn.legal_moves[{}])\n"


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Install the arena with all its extras, and give the folder of its programs."""
    python = PROJECT["requires-python"].removeprefix(">=")
    if subprocess.run([*UV, "python", "find", python], capture_output=True).returncode:
        pytest.skip(f"needs Python {python}")
    folder = tmp_path_factory.mktemp("oldest") / "env"
    run(*UV, "venv", "--python", python, folder)
    install = [*UV, "pip", "install", "--python", folder]
    extras = [f"--extra={name}" for name in EXTRAS]
    run(*install, "--resolution", "lowest-direct", "--requirements", ROOT / "pyproject.toml", *extras)
    run(*install, "--no-deps", "--reinstall-package", PROJECT["name"], ROOT)
    yield folder / "bin"
    shutil.rmtree(folder)


@pytest.fixture
def arena(programs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    # Without cached bytecode, each process would compile its imports again.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    return lambda *arguments, **options: run(programs / "diam-arena", *arguments, **options)


def test_each_lower_bound_is_what_is_installed(programs):
    listed = json.loads(run(*UV, "pip", "list", "--python", programs.parent, "--format", "json").stdout)
    installed = {canonicalize_name(each["name"]): Version(each["version"]) for each in listed}
    wanted = {name: Version(version) for name, version in lower_bounds().items()}
    assert {name: installed[name] for name in wanted} == wanted


def test_a_league_is_played(arena, tmp_path):
    said = arena("league", "random", "greedy", "mirror", "--format", "swiss", "--rounds", "2", *QUICK).stdout
    assert [game["faults"] for game in games(tmp_path / "results/latest")] == [[]] * 4
    assert "greedy" in said and "greedy" in (tmp_path / "results/latest/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("league --no-such-flag", "--no-such-flag"),
        ("check", "BOT"),
        ("serve --port x", "--port"),
        ("lage", "lage"),
    ],
)
def test_a_usage_error_is_named(arena, arguments, named):
    error = arena(*arguments.split(), status=2).stderr.partition("Error")[2]
    assert named in error and "None" not in error


def test_help_is_shown(arena):
    assert "grade" in arena("--help").stdout
    assert "--move-time TIME" in arena("league", "--help").stdout


def test_the_solver_finds_a_win(arena, tmp_path):
    # The shared cache may hold a solver that newer libraries compiled.
    env = os.environ | {"DIAM_ARENA_CACHE": str(tmp_path / "cache")}
    found = json.loads(
        arena("analyse", "--position", "OR/B/-/-/M/-/-/- 2 4", "--depth", "3", "--json", env=env).stdout
    )
    assert (found["winner"], found["best_move"]) == (0, "R@e")


def test_the_learning_environments_pass_their_libraries_checks(arena, programs):
    script = """if True:
        from gymnasium.utils.env_checker import check_env
        from pettingzoo.test import api_test
        from diam_arena.learning import env, gym_env

        check_env(gym_env("greedy"))
        api_test(env(players=4), num_cycles=50)
    """
    assert "Passed API test" in run(programs / "python", "-c", script).stdout


def test_a_class_is_graded(arena, tmp_path):
    need_sandbox()
    arena("assignment", "hw")
    assert (tmp_path / "hw/kit/HANDOUT.md").is_file()
    rung = 'move_time = "60s"\nstart_time = "60s"\n[[rung]]\nbot = "random"\npoints = 70\ntarget = "50%"\n'
    write(tmp_path / "hw/assignment.toml", f"seed = 5\n{rung}openings = 1\n")
    write(tmp_path / "class/made-up-ann/bot.py", BOT.format(0))
    write(tmp_path / "class/made-up-bo/bot.py", f"import no_such_module\n{BOT.format(1)}")
    arena("grade", "class", "--assignment", "hw/assignment.toml", "--out", "grades")
    ann, bo = table(tmp_path / "grades/grades.csv")
    assert (ann["status"], bo["status"]) == ("graded", "no_start") and float(ann["points"]) >= 30


def test_a_new_site_takes_an_upload_to_its_verdict(arena, programs, tmp_path):
    with served(tmp_path / "site", [programs / "diam-arena"]) as (url, said):
        olga, ann = Visitor(url), Visitor(url)
        for person, name, page in (
            (olga, "olga", re.search(r"/welcome/\S+", said)[0]),
            (ann, "ann", "/accounts/signup/"),
        ):
            person.submit(page, username=name, password1=PASSWORD, password2=PASSWORD)
        token = re.search(r"diam_[\w-]{20,}", ann.submit("/account", stays=True).text)[0]
        bot = write(tmp_path / "bot.py", BOT.format(0))
        arena("submit", bot, "--to", url, env=os.environ | {"DIAM_API_TOKEN": token})
        assert "ann" in [row["entrant"] for row in ann.api("/competitions/main/standings")["items"]]
        planned = Visitor(url, arena("admin", "site", "token", "olga").stdout.strip()).api(
            "/competitions/main/rounds", json={"format": "swiss", "cut_off": "2099-01-01T12:00"}
        )
        assert planned["number"] == 1
        assert olga.get(re.search(r'"(/static/[^"]+\.css[^"]*)"', olga.get("/").text)[1]).status_code == 200


def test_a_stored_site_shows_every_page(arena, programs, tmp_path):
    site, released = observing.unpack("site", tmp_path) / "site", observing.recorded("site")
    with observing.served_at_rest(site, [programs / "diam-arena"]) as url:
        assert observing.lost_pages(Visitor(url).sign_in("olga"), released["pages"]) == {}
        assert observing.differences(released["answers"], observing.answers_now(url, released)) == []


def test_someone_signs_in_with_openid(arena, programs, tmp_path, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    with run_server_in_thread() as server:
        provider = Visitor(f"http://127.0.0.1:{server.server_port}")
        claims = {"preferred_username": "zoe", "email": "zoe@example.org", "email_verified": True}
        provider.put("/users/1", json=claims).raise_for_status()
        settings = f'[openid]\nserver_url = "{provider.url}"\nclient_id = "a"\nclient_secret = "b"\n'
        write(tmp_path / "site/site.toml", settings)
        with served(tmp_path / "site", [programs / "diam-arena"]) as (url, _):
            zoe = Visitor(url)
            there = zoe.submit("/accounts/oidc/sso/login/", "/accounts/login/").url
            zoe.submit(zoe.post(there, data={"sub": "1"}).url, username="zoe")
            assert "zoe" in zoe.get("/account", allow_redirects=False).text


@contextmanager
def running(*command):
    process = psutil.Popen(command)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


def test_games_are_played_on_dask(arena, programs, tmp_path, monkeypatch):
    need_sandbox()
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    file, dask = tmp_path / "scheduler.json", programs / "dask"
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            running(dask, "scheduler", "--port", "0", "--scheduler-file", file, *LOOPBACK)
        )

        def address():
            assert scheduler.poll() is None
            return file.exists() and re.search(r'"(tcp://127\.0\.0\.1:\d+)"', file.read_text())

        cluster = wait_until(address)[1]
        stack.enter_context(
            running(dask, "worker", cluster, "--name", "far", "--nthreads", "1", "--no-nanny", *LOOPBACK)
        )
        arena("league", "random", "greedy", "--cluster", cluster, *QUICK)
    played = games(tmp_path / "results/latest")
    assert [(game["host"].rpartition(":")[2], game["faults"]) for game in played] == [("far", [])] * 2
