"""What can go wrong on a cluster, and its other uses. Each test has a scheduler of its own."""

import os
import re
import shutil
import signal
import socket
import subprocess

import psutil
import pytest

from diam_arena import __version__
from diam_arena.store import Store
from tests.execution.dask_cluster import (
    Cluster,
    all_end,
    finish,
    install_arena,
    moves_of,
    needing,
    playing,
)
from tests.support import (
    ROOT,
    arena,
    games,
    league,
    need,
    need_sandbox,
    sdk_bot,
    stored,
    table,
    wait_until,
    write,
)

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

SAMPLES = ["random", "greedy", "mirror", "--openings", "20"]
RUBRIC = """
    move_time = "60s"
    start_time = "60s"
    [[rung]]
    bot = "random"
    points = 10
    target = "90%"
    openings = 3
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    need_sandbox()
    return install_arena(tmp_path_factory.mktemp("arena"))


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    out = tmp_path_factory.mktemp("local")
    league(out, *SAMPLES)
    return moves_of(out)


@pytest.fixture
def cluster(tmp_path, installed):
    with Cluster(tmp_path / "cluster", installed) as cluster:
        yield cluster


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def sleeper(tmp_path):
    return sdk_bot(tmp_path / "sleeper.py", "time.sleep(150)")


def need_two_cores():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")


def gated(folder):
    """A bot for --sandbox off that moves only once the file `gate` is beside it."""
    is_open = f"os.path.exists({str(folder / 'gate')!r})"
    return sdk_bot(
        folder / "gated.py", f"for _ in range(1200):\n    if {is_open}: break\n    time.sleep(0.05)"
    )


def without_arena(folder):
    write(folder / "bare" / "diam_arena" / "__init__.py", "raise ModuleNotFoundError('No module diam_arena')")
    return {"PYTHONPATH": str(folder / "bare")}


def other_version(folder):
    env = install_arena(folder / "other")
    write(folder / "other" / "diam_arena" / "__init__.py", '__version__ = "0.0.1"')
    return env


def other_code(folder):
    env = install_arena(folder / "other")
    write(folder / "other" / "diam_protocol" / "patched.py", "PATCHED = True")
    return env


def without_sandbox(folder):
    return {"PATH": str(folder / "nothing")}


@pytest.mark.parametrize(
    ("machine", "complaint"),
    [
        (without_arena, "lacks this version of Diam Arena"),
        (other_version, "It has Diam Arena 0.0.1"),
        (other_code, f"It has Diam Arena {__version__} (code "),
        (without_sandbox, ":odd: The sandbox cannot run: bubblewrap is not installed"),
    ],
)
def test_an_unfit_worker_is_a_named_error(cluster, tmp_path, out, machine, complaint):
    cluster.worker("odd", env=machine(tmp_path))
    said = finish(cluster.start_league(out, "random", "greedy"), status=1)
    assert "Error: Worker " in said and complaint in said
    assert not stored(out)


def test_a_toolchain_must_be_on_every_worker_but_not_on_the_coordinator(cluster, tmp_path, out):
    write(tmp_path / "bin" / "rare-tool", "#!/bin/sh\n").chmod(0o755)
    cluster.worker("rich", env={"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"})
    poor = cluster.worker("poor")
    entrants = [needing(tmp_path / "exotic", "rare-tool"), "random"]
    said = finish(cluster.start_league(out, *entrants), status=1)
    assert ":poor: exotic needs rare-tool" in said and "--skip-unbuildable" in said
    assert not stored(out)

    cluster.retire(poor)
    finish(cluster.start_league(out, *entrants))
    assert [game["faults"] for game in games(out)] == [[], []]


def test_a_build_that_fails_on_some_workers_only_is_no_forfeit(cluster, tmp_path, out):
    sdk_bot(tmp_path / "fussy" / "bot.py")
    write(tmp_path / "fussy" / "build.py", "import os\nexit(os.environ.get('COMPLAINT'))")
    write(tmp_path / "fussy" / "bot.toml", 'build = ["{python}", "build.py"]\nrun = ["{python}", "bot.py"]')
    cluster.worker("good")
    cluster.worker("bad", env={"COMPLAINT": "an old library"})
    said = finish(cluster.start_league(out, tmp_path / "fussy", "random", "--sandbox", "off"), status=1)
    assert ":good but not on" in said and "an old library" in said
    assert not stored(out)


def test_an_unfit_worker_that_joins_is_named_and_the_league_goes_on(cluster, tmp_path, out):
    good = cluster.worker("good")
    run = cluster.start_league(out, gated(tmp_path), "random", "--sandbox", "off")
    playing(good, "gated.py")
    cluster.worker("old", env=other_version(tmp_path))
    wait_until(lambda: "It is given no games" in run.said())
    (tmp_path / "gate").touch()
    assert "It has Diam Arena 0.0.1" in finish(run)
    assert [game["host"].rpartition(":")[2] for game in games(out)] == ["good", "good"]


def test_a_league_waits_for_a_worker_and_stops_if_that_is_unfit(cluster, tmp_path, out):
    run = cluster.start_league(out, "random", "greedy")
    wait_until(lambda: f"dask worker {cluster.address}" in run.said())
    cluster.worker("old", env=other_version(tmp_path))
    assert "It has Diam Arena 0.0.1" in finish(run, status=1)


def test_a_worker_that_joins_gets_the_bots_as_they_were_at_the_start(cluster, tmp_path, out):
    bot = sdk_bot(tmp_path / "big" / "bot.py", setup="assert os.path.getsize('weights') == 9 << 20")
    (tmp_path / "big" / "weights").write_bytes(os.urandom(9 << 20))
    run = cluster.start_league(out, bot.parent, "random")
    wait_until(lambda: "Waiting for a worker" in run.said())
    shutil.rmtree(bot.parent)
    cluster.worker("late")
    finish(run)
    assert [game["faults"] for game in games(out)] == [[], []]


def test_files_travel_once_for_each_content(cluster, tmp_path, out):
    cluster.worker("only")
    bot = sdk_bot(tmp_path / "mine.py")
    with distributed.Client(cluster.address, set_as_default=False) as client:

        def uploads(*entrants):
            with distributed.get_task_stream(client) as tasks:
                finish(cluster.start_league(out, *entrants))
            return sum(task["key"].startswith("diam-take") for task in tasks.data)

        assert uploads(bot, bot, "random") == 2
        assert uploads(bot, "random", "--seed", "2") == 0
        sdk_bot(bot, setup="# edited")
        assert uploads(bot, "random") == 1


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_lost_scheduler_leaves_a_league_that_resumes(cluster, tmp_path, installed, out, expected, how):
    worker = cluster.worker("first")
    run = cluster.start_league(out, *SAMPLES)
    wait_until(lambda: stored(out))
    left = worker.children(recursive=True)
    cluster.scheduler.send_signal(how)
    assert "Lost the scheduler" in finish(run, status=1)
    all_end(left)
    before = games(out)
    assert 0 < len(before) < len(expected)

    with Cluster(tmp_path / "second", installed) as second:
        idle = second.worker("second")
        finish(second.start_league(out, *SAMPLES))
        second.retire(idle)
        assert "120 are already stored" in finish(second.start_league(out, *SAMPLES))
    assert moves_of(out) == expected
    assert all(game in games(out) for game in before)


def test_a_scheduler_that_stops_answering_is_lost(cluster, out, sleeper):
    worker = cluster.worker("only")
    run = cluster.start_league(out, sleeper, "random", env={"DASK_DISTRIBUTED__COMM__TIMEOUTS__TCP": "12s"})
    left = playing(worker, "sleeper.py")
    cluster.scheduler.suspend()
    assert "Lost the scheduler" in finish(run, status=1)
    cluster.scheduler.resume()
    all_end(left)


def test_an_address_where_nothing_listens(tmp_path, out):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        done = league(
            out, "--cluster", address, status=1, env={"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
        )
    assert f"Error: Cannot reach a scheduler at tcp://{address}: Connection refused." in done.stderr


def test_ctrl_c_while_waiting_and_while_playing(cluster, out, sleeper):
    run = cluster.start_league(out, sleeper, "random", "--skip-unbuildable")
    wait_until(lambda: "Waiting for a worker" in run.said())
    run.send_signal(signal.SIGINT)
    finish(run, status=130)

    worker = cluster.worker("only")
    run = cluster.start_league(out, sleeper, "random")
    left = playing(worker, "sleeper.py")
    run.send_signal(signal.SIGINT)
    assert "Interrupted" in finish(run, status=130)
    all_end(left)
    assert not stored(out)


@pytest.mark.parametrize("victim", ["coordinator", "worker"])
def test_a_build_does_not_outlive_its_league(cluster, tmp_path, out, victim):
    write(tmp_path / "slow" / "endless.py", "import time\ntime.sleep(150)")
    write(tmp_path / "slow" / "bot.toml", 'build = ["{python}", "endless.py"]\nrun = ["./bot"]')
    worker = cluster.worker("only")
    run = cluster.start_league(out, tmp_path / "slow", "random", "--sandbox", "off")
    left = playing(worker, "endless.py")
    (run if victim == "coordinator" else worker).kill()
    all_end(left)


def test_a_worker_that_its_nanny_restarts_on_the_same_port_plays_on(cluster, out, expected):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    nanny = cluster.worker("phoenix", "--worker-port", port, nanny=True)
    run = cluster.start_league(out, *SAMPLES)
    wait_until(lambda: stored(out))
    next(child for child in nanny.children() if child.children()).kill()
    assert ":phoenix joins" in finish(run)
    assert moves_of(out) == expected


def test_a_worker_that_is_shut_down_politely_costs_no_game(cluster, out, expected):
    leaving = cluster.worker("leaving")
    cluster.worker("staying")
    run = cluster.start_league(out, *SAMPLES)
    wait_until(lambda: stored(out))
    left = leaving.children(recursive=True)
    leaving.terminate()
    all_end([leaving, *left])
    finish(run)
    assert moves_of(out) == expected


def test_a_killed_game_process_is_replaced(cluster, tmp_path, out):
    worker = cluster.worker("only")
    run = cluster.start_league(out, gated(tmp_path), "random", "--sandbox", "off")
    left = playing(worker, "gated.py")
    (referee,) = (each for each in left if "diam_arena.execution.worker" in each.cmdline())
    bots = referee.children(recursive=True)
    referee.kill()
    all_end(bots)
    (tmp_path / "gate").touch()
    assert "played again" in finish(run)
    assert [game["faults"] for game in games(out)] == [[], []]


@pytest.mark.parametrize(("threads", "jobs"), [([2], None), ([1, 1], None), ([64, 64], None), ([2, 2], 1)])
def test_no_two_games_share_a_core(cluster, out, sleeper, threads, jobs):
    need_two_cores()
    two = sorted(os.sched_getaffinity(0))[:2]
    workers = [cluster.worker(f"w{index}", threads=number) for index, number in enumerate(threads)]
    for thread in (thread for worker in workers for thread in worker.threads()):
        os.sched_setaffinity(thread.id, two)
    run = cluster.start_league(out, sleeper, "random", "--openings", "9", *(["--jobs", jobs] if jobs else []))

    def cores_in_use():
        referees = (each for worker in workers for each in worker.children() if each.children())
        return sorted(each.cpu_affinity() for each in referees)

    wait_until(lambda: "Playing on" in run.said())
    assert f"Playing on {jobs or 2} core" in run.said()
    wait_until(lambda: cores_in_use() == [[core] for core in two[:jobs]])


def test_a_match_stops_early_and_as_it_does_locally(cluster, tmp_path, installed, out):
    worker = cluster.worker("only", threads=2)
    match = ["match", "greedy", "random", "--sprt", "0", "100", "--move-time", "60s", "--start-time", "60s"]
    here = arena(*match, "--out", tmp_path / "local")
    there = arena(*match, "--out", out, "--cluster", cluster.address, env=installed)
    assert "Passed" in there.stdout and there.stdout == here.stdout
    assert games(out)[0]["host"].endswith(":only")
    wait_until(lambda: not worker.children())


def test_a_class_gets_the_grades_that_it_gets_locally(cluster, tmp_path, installed, out):
    cluster.worker("only", threads=2)
    sdk_bot(tmp_path / "class" / "ann.py")
    sdk_bot(tmp_path / "class" / "bo.py", setup="import diam_arena")
    grade = ["grade", tmp_path / "class", "--assignment", write(tmp_path / "rubric.toml", RUBRIC)]
    arena(*grade, "--out", tmp_path / "local")
    arena(*grade, "--out", out, "--cluster", cluster.address, env=installed)
    assert table(out / "grades.csv") == table(tmp_path / "local" / "grades.csv")
    with Store.open(out) as store:
        assert {game.host.rpartition(":")[2] for game in store.games()} == {"only"}


def test_the_schedule_is_submitted_a_little_at_a_time(cluster, out, sleeper):
    worker = cluster.worker("only")
    cluster.start_league(out, sleeper, "random", "--openings", "1000")
    playing(worker, "sleeper.py")
    with distributed.Client(cluster.address, set_as_default=False) as client:
        keys = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))
    assert sum(key.startswith("diam-play") for key in keys) == 1


def certificates(folder):
    """Follow the manual. Returns the environment of a coordinator that has the certificates."""
    folder.mkdir()
    manual = (ROOT / "docs" / "cluster.md").read_text("utf-8")
    for command in re.findall(r"^\$ (openssl .*)", manual, re.MULTILINE):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return {name: str(folder / file) for name, file in re.findall(r"\$ export (\w+)=(.*)", manual)}


def test_tls(tmp_path, installed, out):
    need("openssl")
    ours, theirs = certificates(tmp_path / "ours"), certificates(tmp_path / "theirs")
    ca, certificate, key = ours.values()
    options = ["--tls-ca-file", ca, "--tls-cert", certificate, "--tls-key", key]
    with Cluster(tmp_path / "cluster", installed, options) as cluster:
        assert cluster.address.startswith("tls://127.0.0.1:")
        worker = cluster.worker("safe", *options)
        finish(cluster.start_league(out, "random", "greedy", env=ours))
        assert len(games(out)) == 2
        listening = [each for p in (cluster.scheduler, worker) for each in p.net_connections()]
        assert {each.laddr.ip for each in listening if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}

        def refused(env, *arguments, status=1):
            brief = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
            return finish(cluster.start_league(out, "random", "greedy", *arguments, env=env | brief), status)

        assert "needs certificates" in refused({}, status=2)
        assert "Cannot load the certificates" in refused(
            dict.fromkeys(ours, str(tmp_path / "none")), status=2
        )
        assert "certificate verify failed" in refused(theirs)
        assert "one authority" in refused(theirs | {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": ca})
        assert "does not want tls://" in refused({}, "--cluster", cluster.address.replace("tls", "tcp"))
