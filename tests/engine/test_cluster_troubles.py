"""Workers that come, go and differ, on the shared scheduler; and then schedulers that are lost."""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from queue import Queue
from types import SimpleNamespace

import psutil
import pytest

from diam_arena import __version__
from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.bots.finding import find_source
from diam_arena.errors import InputError, MachineError
from diam_arena.results.store import Store
from tests.engine import jobs
from tests.engine.dask_cluster import Cluster, all_end, finish, install_arena, moves_of, needing, playing
from tests.engine.playing import (
    PATIENCE,
    built_by,
    enter,
    executor_on,
    game,
    need_two_cores,
    pids,
    play,
    telling,
    until_there,
)
from tests.support import (
    ROOT,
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

dask = pytest.importorskip("dask")
pytestmark = pytest.mark.slow


def hears(notes, text):
    wait_until(lambda: any(text in note for note in notes))


def host(record):
    return record.host.rpartition(":")[2]


def without_arena(folder):
    write(folder / "bare" / "diam_arena" / "__init__.py", "raise ModuleNotFoundError('No module diam_arena')")
    return {"PYTHONPATH": str(folder / "bare")}


def other_version(folder):
    env = install_arena(folder / "other")
    write(folder / "other" / "diam_arena" / "version.py", '__version__ = "0.0.1"')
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
def test_an_unfit_worker_is_a_named_error(empty_cluster, tmp_path, machine, complaint):
    complaint, notes = f"^Worker .*{re.escape(complaint)}", []
    with executor_on(empty_cluster, notes, sandbox="on") as executor:
        bot = find_source("random")
        entering, batch = executor.enter(bot), executor.submit([game(bot, bot)])
        hears(notes, f"dask worker {empty_cluster.address}")
        empty_cluster.worker("odd", env=machine(tmp_path))
        for future in (entering, batch):
            with pytest.raises(MachineError, match=complaint):
                future.result(PATIENCE)
        assert re.search(complaint, executor.workers()[0].trouble)
    with pytest.raises(MachineError, match=complaint), executor_on(empty_cluster, sandbox="on"):
        pass


def test_workers_that_differ(empty_cluster, tmp_path):
    need_two_cores()
    cluster, notes = empty_cluster, []
    write(tmp_path / "bin" / "rare-tool", "#!/bin/sh\n").chmod(0o755)
    exotic = find_source(str(needing(tmp_path / "exotic", "rare-tool")))
    fussy = built_by(tmp_path / "fussy", "exit(os.environ.get('COMPLAINT'))")
    plain = telling(tmp_path, "plain")
    library = write(tmp_path / "lib" / "rare_package.py", "").parent
    needy = find_source(str(sdk_bot(tmp_path / "needy.py", setup="import rare_package")))
    path = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
    rich = cluster.worker("rich", env={"PATH": path, "PYTHONPATH": str(library)})
    with executor_on(cluster, notes) as executor:
        enter(executor, exotic, fussy, plain)
        cluster.worker("old", env=other_version(tmp_path))
        hears(notes, "It is given no games.")
        cluster.keep_only("rich")
        cluster.worker("poor", env={"COMPLAINT": "an old library"})
        hears(notes, "It is given no games of exotic.")
        hears(notes, "It is given no games of fussy.")
        batches = [executor.submit([game(exotic, fussy)]) for _ in range(3)]
        assert {host(each.result(PATIENCE)[0].record) for each in batches} == {"rich"}

        # With both there from the start, neither bot is accepted.
        with executor_on(cluster) as second:
            with pytest.raises(MissingToolchainError, match=":poor: exotic needs rare-tool"):
                enter(second, exotic)
            with pytest.raises(MachineError, match=r":rich but not on .*:poor(?s:.*)an old library"):
                enter(second, fussy)
            with pytest.raises(MachineError, match="imports rare_package, which only one of"):
                enter(second, needy)

        cluster.retire(rich)
        assert host(play(executor, plain, plain)) == "poor"
        with pytest.raises(MissingToolchainError, match=":poor: exotic needs rare-tool"):
            play(executor, exotic, plain)


def test_workers_on_one_machine_share_out_its_cores_and_keep_their_warm_bots(empty_cluster, tmp_path):
    need_two_cores()
    two = sorted(os.sched_getaffinity(0))[:2]
    for name in ("left", "right"):
        for thread in empty_cluster.worker(name, threads=64).threads():
            os.sched_setaffinity(thread.id, two)
    ann, bo, cores, notes = telling(tmp_path, "ann"), telling(tmp_path, "bo"), Queue(), []
    with executor_on(empty_cluster, notes, jobs=1):
        assert notes == ["Playing on 1 core of 2 workers."]
    with executor_on(empty_cluster) as executor:
        assert [each.cores for each in executor.workers()] == [1, 1]
        enter(executor, ann, bo)
        batches = [executor.submit([game(bot, bot)]) for bot in (ann, bo)]
        first = [each.result(PATIENCE)[0].record for each in batches]
        assert {*map(host, first)} == {"left", "right"}
        assert [pids(play(executor, bot, bot)) for bot in (bo, ann)] == [*map(pids, reversed(first))]
        for _ in range(3):
            executor.run(ann, partial(jobs.wait_for, tmp_path / "gate"), on_note=cores.put)
        assert sorted(cores.get(timeout=PATIENCE) for _ in two) == two
        assert [each.busy for each in executor.workers()] == [1, 1]


def test_a_late_worker_gets_bots_as_they_were_and_a_killed_ones_build_ends(empty_cluster, tmp_path):
    weigh = "assert os.path.getsize('weights') == 9 << 20"
    write(tmp_path / "big" / "weights", "w" * (9 << 20))
    bot = built_by(tmp_path / "big", until_there(tmp_path / "gate"), weigh)
    with executor_on(empty_cluster) as executor:
        entering = executor.enter(bot)
        shutil.rmtree(tmp_path / "big")
        doomed = empty_cluster.worker("doomed")
        left = playing(doomed, "build.py")
        empty_cluster.retire(doomed)
        all_end(left)
        (tmp_path / "gate").touch()
        empty_cluster.worker("late")
        assert not entering.result(PATIENCE).failure
        play(executor, bot, bot)


def test_a_league_equals_a_local_one_whatever_befalls_its_cluster(empty_cluster, tmp_path):
    need_sandbox()
    entrants = ["random", sdk_bot(tmp_path / "slow.py", "time.sleep(0.004)"), "--openings", "40"]
    league(tmp_path / "local", *entrants, "--jobs", 2)
    out = tmp_path / "out"

    def plays_on():
        before = stored(out)
        # Opening the store a hundred times a second would cost more than the games.
        wait_until(lambda: time.sleep(0.1) or stored(out) > before)

    with Cluster(tmp_path / "first") as first:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        nanny = first.worker("phoenix", "--worker-port", port, nanny=True)
        run = first.start_league(out, *entrants)
        plays_on()
        killed = next(child for child in nanny.children() if child.children())
        left = killed.children(recursive=True)
        killed.kill()
        all_end(left)
        wait_until(lambda: ":phoenix joins" in run.said())
        plays_on()
        left = [each for child in nanny.children() for each in child.children(recursive=True)]
        first.scheduler.kill()
        said = finish(run, status=1)
        assert ":phoenix is gone" in said and "Lost the scheduler" in said
        all_end(left)
    before = games(out)

    leaving = empty_cluster.worker("leaving")
    run = empty_cluster.start_league(out, *entrants)
    plays_on()
    left = leaving.children(recursive=True)
    leaving.terminate()
    all_end([leaving, *left])
    wait_until(lambda: "Waiting for a worker" in run.said())
    empty_cluster.worker("last")
    finish(run)
    assert moves_of(out) == moves_of(tmp_path / "local")
    assert table(out / "standings.csv") == table(tmp_path / "local" / "standings.csv")
    assert all(game in games(out) for game in before)
    assert {game["host"].rpartition(":")[2] for game in games(out)} == {"phoenix", "leaving", "last"}
    assert {how for game in games(out) for how in game["isolation"]} == {"sandbox"}
    with Store.open(out) as store:
        assert list(store.query("SELECT count(*) FROM games")) == [(80,)]

    empty_cluster.keep_only()
    assert "80 are already stored" in finish(empty_cluster.start_league(out, *entrants))


def test_ctrl_c_while_waiting_for_a_worker(empty_cluster, tmp_path):
    run = empty_cluster.start_league(tmp_path / "out", "random", "greedy", "--skip-unbuildable")
    wait_until(lambda: "Waiting for a worker" in run.said())
    run.send_signal(signal.SIGINT)
    finish(run, status=130)


def test_a_scheduler_that_stops_answering_or_shuts_down_is_lost(tmp_path, capfd):
    bot = find_source(str(sdk_bot(tmp_path / "sleeper.py", "time.sleep(150)")))
    with Cluster(tmp_path / "cluster") as cluster:
        worker = cluster.worker("only")
        for lose in (cluster.scheduler.suspend, partial(cluster.scheduler.send_signal, signal.SIGINT)):
            with executor_on(cluster) as executor:
                enter(executor, bot)
                batch = executor.submit([game(bot, bot)])
                left = playing(worker, "sleeper.py")
                with dask.config.set({"distributed.comm.timeouts.tcp": "1s"}):
                    lose()
                    wait([batch], PATIENCE)
                for future in (batch, executor.submit([game(bot, bot)])):
                    with pytest.raises(MachineError, match="Lost the scheduler"):
                        future.result(PATIENCE)
                with suppress(psutil.NoSuchProcess):
                    cluster.scheduler.resume()
            all_end(left)
    assert capfd.readouterr() == ("", "")


def certificates(folder):
    """Follow the manual. Returns the environment of a coordinator that has the certificates."""
    folder.mkdir()
    manual = (ROOT / "docs/reference/cluster.md").read_text("utf-8")
    for command in re.findall(r"^\$ (openssl .*)", manual, re.MULTILINE):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return {name: str(folder / file) for name, file in re.findall(r"\$ export (\w+)=(.*)", manual)}


def test_tls(tmp_path):
    need("openssl")
    ours, theirs = certificates(tmp_path / "ours"), certificates(tmp_path / "theirs")
    ca, certificate, key = ours.values()
    options = ["--tls-ca-file", ca, "--tls-cert", certificate, "--tls-key", key]
    with Cluster(tmp_path / "cluster", options) as cluster:
        assert cluster.address.startswith("tls://127.0.0.1:")
        worker = cluster.worker("safe", *options)
        finish(cluster.start_league(tmp_path / "out", "random", "greedy", "--sandbox", "off", env=ours))
        assert len(games(tmp_path / "out")) == 2
        listening = [each for p in (cluster.scheduler, worker) for each in p.net_connections()]
        assert {each.laddr.ip for each in listening if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}

        def refused(env, kind, complaint, address=cluster.address):
            settings = {name[5:].lower().replace("__", "."): value for name, value in env.items()}
            with (
                dask.config.set(settings | {"distributed.comm.timeouts.connect": "3s"}),
                pytest.raises(kind, match=complaint),
                executor_on(SimpleNamespace(address=address)),
            ):
                pass

        refused({}, InputError, "needs certificates")
        refused(dict.fromkeys(ours, str(tmp_path / "none")), InputError, "Cannot load the certificates")
        refused(theirs, MachineError, "certificate verify failed")
        refused(theirs | {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": ca}, MachineError, "one authority")
        refused({}, MachineError, "does not want tls://", cluster.address.replace("tls", "tcp"))
