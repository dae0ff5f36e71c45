"""Leagues on a real Dask cluster. test_cluster_troubles.py has the slower cases."""

import json
import signal

import pytest

from diam_arena.bots.attached import attached_source
from diam_arena.errors import InputError
from diam_arena.execution.session import Session
from diam_arena.report.live import sparing_a_core
from diam_arena.settings import Settings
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
from tests.support import games, league, need_sandbox, sdk_bot, stored, table, wait_until, write

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """With no worker to begin with."""
    need_sandbox()
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(folder, install_arena(folder / "arena")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def worker(cluster):
    return cluster.worker("steady", threads=2)


def test_games_equal_a_local_run_though_a_worker_is_killed_and_another_joins(cluster, tmp_path, request):
    entrants = ["random", "greedy", "mirror", "--openings", "10", "--seed", "7"]
    league(tmp_path / "local", *entrants, "--jobs", "1")
    out = tmp_path / "out"
    doomed = cluster.worker("doomed")
    run = cluster.start_league(out, *entrants)
    wait_until(lambda: stored(out))
    left = doomed.children(recursive=True)
    doomed.kill()
    all_end(left)
    wait_until(lambda: "Waiting for a worker" in run.said())
    request.getfixturevalue("worker")
    said = finish(run)

    assert ":doomed is gone" in said and ":steady joins" in said
    assert moves_of(out) == moves_of(tmp_path / "local")
    assert table(out / "standings.csv") == table(tmp_path / "local" / "standings.csv")
    assert {game["host"].rpartition(":")[2] for game in games(out)} == {"doomed", "steady"}
    assert {how for game in games(out) for how in game["isolation"]} == {"sandbox"}
    with Store.open(out) as store:
        assert list(store.query("SELECT count(*) FROM games")) == [(60,)]


def test_bots_are_built_on_the_worker_and_their_logs_come_back(cluster, worker, tmp_path):
    made = tmp_path / "made"
    sdk_bot(made / "bot.py", setup="print(open('built').read(), os.readlink('link'))")
    write(made / "deep" / "é" / "build.py", "open('built', 'w').write('was built')")
    write(made / "bot.toml", 'build = ["{python}", "deep/é/build.py"]\nrun = ["{python}", "bot.py"]')
    (made / "link").symlink_to("/nowhere")
    broken = tmp_path / "broken"
    write(broken / "bot.toml", 'build = ["{python}", "-c", "exit(\'no good\')"]\nrun = ["./bot"]')
    out, cache = tmp_path / "out", tmp_path / "cache"
    entrants = [made, broken, "random", needing(tmp_path / "exotic", "no-such-tool")]
    run = cluster.start_league(
        out, *entrants, "--skip-unbuildable", "--trace", env={"DIAM_ARENA_CACHE": cache}
    )
    said = finish(run)

    assert "use TLS or --offline" in said
    assert "Building made" in said and not list(cache.glob("bots/*"))
    assert "exotic is left out. Worker " in said and ":steady: exotic needs no-such-tool" in said
    assert len(games(out)) == 6
    for game in games(out):
        faults = [(game["seats"][f["seat"]], f["reason"], "no good" in f["detail"]) for f in game["faults"]]
        assert faults == ([("broken", "no_start", True)] if "broken" in game["seats"] else [])
    assert any("was built /nowhere" in log.read_text() for log in out.glob("logs/made/*.log"))
    traced = (json.loads(line) for file in out.glob("logs/*.jsonl") for line in file.read_text().splitlines())
    assert any(line["message"]["type"] == "move" for line in traced)
    wait_until(lambda: not worker.children())


@pytest.mark.slow
def test_a_killed_coordinator_leaves_nothing_running(cluster, worker, tmp_path):
    run = cluster.start_league(
        tmp_path / "out", sdk_bot(tmp_path / "sleeper.py", "time.sleep(150)"), "random"
    )
    left = playing(worker, "sleeper.py")
    run.send_signal(signal.SIGKILL)
    all_end(left)
    wait_until(lambda: not worker.children())
    assert "Traceback" not in cluster.log("steady")


def test_the_extra_is_asked_for(tmp_path):
    write(tmp_path / "sitecustomize.py", "import sys\nsys.modules['distributed'] = None")
    out = tmp_path / "out"
    done = league(out, "--cluster", "127.0.0.1:1", status=1, env={"PYTHONPATH": str(tmp_path)})
    assert 'pip install ".[cluster]"' in done.stderr


def test_an_attached_bot_is_refused(tmp_path):
    settings = Settings.parse({"out": str(tmp_path), "cluster": "127.0.0.1:1"})
    with (
        pytest.raises(InputError, match="Drop --cluster"),
        Session(settings, [attached_source("attach:me")], print),
    ):
        pass


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("head", "tcp://head:8786"),
        (" TCP://10.0.0.5:99/ ", "tcp://10.0.0.5:99"),
        ("[::1]:8000", "tcp://[::1]:8000"),
        *((bad, None) for bad in (":8786", "http://head:8787", "inproc://x", "a:0", "a:65536", "a:b", "a b")),
        ("tls://head", None),
    ],
)
def test_addresses(written, meant):
    from diam_arena.execution.cluster.link import full_address

    if meant:
        assert full_address(written) == meant
    else:
        with pytest.raises(InputError, match="--cluster"):
            full_address(written)


def test_this_machines_cores_do_not_count_on_a_cluster(tmp_path):
    assert sparing_a_core(Settings.parse({"cluster": "127.0.0.1:1"})).jobs is None
    assert "with 1 job" in league(tmp_path / "out", "--cluster", "127.0.0.1:1", "--dry-run").stdout
