"""Leagues on the shared cluster, whose one worker stays. test_cluster_troubles.py changes the workers."""

import asyncio
import json
import logging
import os
import signal
import socket
import warnings
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from diam_arena.bots.source import attached_source
from diam_arena.engine.cluster.background import Background
from diam_arena.engine.cluster.shipping import Outbox
from diam_arena.engine.session import Session
from diam_arena.errors import InputError, MachineError
from diam_arena.report.live import sparing_a_core
from diam_arena.results.store import Store
from diam_arena.settings import Settings
from tests.engine.dask_cluster import all_end, finish, needing, playing
from tests.engine.playing import enter, executor_on, telling
from tests.support import arena, games, league, need_sandbox, sdk_bot, stored, table, wait_until, write

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

RUBRIC = """
    move_time = "60s"
    start_time = "60s"
    [[rung]]
    bot = "random"
    points = 10
    target = "90%"
    openings = 3
"""


@pytest.mark.slow
def test_bots_are_built_on_the_worker_and_their_logs_come_back(cluster, tmp_path):
    need_sandbox()
    made = tmp_path / "made"
    sdk_bot(made / "bot.py", setup="print(open('built').read(), os.readlink('link'))")
    # The scheduler has no TLS, so no build may reach this machine's ports.
    listener = socket.create_server(("127.0.0.1", 0))
    knock = f"import socket; assert socket.socket().connect_ex({listener.getsockname()})"
    write(made / "deep" / "é" / "build.py", f"{knock}; open('built', 'w').write('was built')")
    write(made / "bot.toml", 'build = ["{python}", "deep/é/build.py"]\nrun = ["{python}", "bot.py"]')
    (made / "link").symlink_to("/nowhere")
    broken = tmp_path / "broken"
    write(broken / "bot.toml", 'build = ["{python}", "-c", "exit(\'no good\')"]\nrun = ["./bot"]')
    out, cache = tmp_path / "out", tmp_path / "cache"
    entrants = [made, broken, "random", needing(tmp_path / "exotic", "no-such-tool")]
    run = cluster.start_league(
        out, *entrants, "--skip-unbuildable", "--trace", env={"DIAM_ARENA_CACHE": cache}
    )
    with listener:
        said = finish(run)

    assert "Building made" in said and not list(cache.glob("bots/*"))
    assert "exotic is left out. Worker " in said and ":steady: exotic needs no-such-tool" in said
    assert len(games(out)) == 6
    for game in games(out):
        faults = [(game["seats"][f["seat"]], f["reason"], "no good" in f["detail"]) for f in game["faults"]]
        assert faults == ([("broken", "no_start", True)] if "broken" in game["seats"] else [])
    assert any("was built /nowhere" in log.read_text() for log in out.glob("logs/made/*.log"))
    traced = (json.loads(line) for file in out.glob("logs/*.jsonl") for line in file.read_text().splitlines())
    assert any(line["message"]["type"] == "move" for line in traced)
    wait_until(lambda: not cluster.steady.children())


@pytest.mark.slow
def test_files_travel_once_for_each_content(cluster, tmp_path, monkeypatch):
    sent, piece = [], Outbox.piece
    monkeypatch.setattr(Outbox, "piece", lambda *call: sent.append(call[1].source.name) or piece(*call))
    bot = telling(tmp_path, "mine")
    with executor_on(cluster) as executor:
        enter(executor, bot, replace(bot, name="twin"))
    with executor_on(cluster) as executor:
        enter(executor, bot, telling(tmp_path / "edited", "edited"))
    assert sent == ["mine", "edited"]


def test_the_outbox_stays_in_proportion_to_the_bots_that_it_holds(tmp_path):
    with closing(Outbox()) as outbox:
        held = []
        for number in range(30):
            packed = outbox.pack(telling(tmp_path / str(number), "bot"))
            held.append((packed, outbox.piece(packed, 0)))
            if len(held) > 3:
                outbox.release(held.pop(1)[0])
            assert all(outbox.piece(packed, 0) == archive for packed, archive in held)
            assert outbox._file.seek(0, os.SEEK_END) <= 7 * packed.size


@pytest.mark.slow
def test_ctrl_c_ends_the_bots_and_the_schedule_was_submitted_a_little_at_a_time(cluster, tmp_path):
    need_sandbox()
    sleeper = sdk_bot(tmp_path / "sleeper.py", "time.sleep(150)")
    run = cluster.start_league(tmp_path / "out", sleeper, "random", "--openings", "1000", "--jobs", "1")
    left = playing(cluster.steady, "sleeper.py")
    with distributed.Client(cluster.address, set_as_default=False) as client:
        keys = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))
    assert sum(key.startswith("diam-play") for key in keys) == 1
    run.send_signal(signal.SIGINT)
    assert "Interrupted" in finish(run, status=130)
    all_end(left)
    assert not stored(tmp_path / "out")


@pytest.mark.slow
@pytest.mark.parametrize("key", ["build", "run"])
def test_a_killed_coordinator_leaves_nothing_running(cluster, tmp_path, key):
    write(tmp_path / "slow" / "endless.py", "import time\ntime.sleep(150)")
    commands = {"run": '["./bot"]', key: '["{python}", "endless.py"]'}
    write(tmp_path / "slow" / "bot.toml", "\n".join(map(" = ".join, commands.items())))
    run = cluster.start_league(tmp_path / "out", tmp_path / "slow", "random", "--sandbox", "off")
    left = playing(cluster.steady, "endless.py")
    run.kill()
    all_end(left)
    wait_until(lambda: not cluster.steady.children())
    assert "Traceback" not in cluster.log("steady")


@pytest.mark.slow
def test_a_match_stops_early_and_as_it_does_locally(
    cluster,
    tmp_path,
):
    out = tmp_path / "out"
    need_sandbox()
    match = ["match", "greedy", "random", "--sprt", "0", "100", "--move-time", "60s", "--start-time", "60s"]
    here = arena(*match, "--out", tmp_path / "local")
    there = arena(*match, "--out", out, "--cluster", cluster.address)
    assert "Passed" in there.stdout and there.stdout == here.stdout
    assert games(out)[0]["host"].endswith(":steady")
    wait_until(lambda: not cluster.steady.children())


@pytest.mark.slow
def test_a_class_gets_the_grades_that_it_gets_locally(
    cluster,
    tmp_path,
):
    out = tmp_path / "out"
    need_sandbox()
    sdk_bot(tmp_path / "class" / "ann.py")
    sdk_bot(tmp_path / "class" / "bo.py", setup="import diam_arena")
    grade = ["grade", tmp_path / "class", "--assignment", write(tmp_path / "rubric.toml", RUBRIC)]
    arena(*grade, "--out", tmp_path / "local")
    arena(*grade, "--out", out, "--cluster", cluster.address)
    assert table(out / "grades.csv") == table(tmp_path / "local" / "grades.csv")
    with Store.open(out) as store:
        assert {game.host.rpartition(":")[2] for game in store.games()} == {"steady"}


def test_an_address_where_nothing_listens(capfd):
    with socket.socket() as reserved, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        reserved.bind(("127.0.0.1", 0))
        nowhere = SimpleNamespace(address=f"127.0.0.1:{reserved.getsockname()[1]}")
        complaint = (
            f"Cannot reach a scheduler at tcp://{nowhere.address}: (Connection refused|no answer in time)."
        )
        with pytest.raises(MachineError, match=complaint), executor_on(nowhere):
            pass
    assert capfd.readouterr() == ("", "")


def test_dask_is_hushed_on_the_executors_thread_alone(caplog, recwarn):
    def complain(text):
        logging.getLogger("distributed.client").error(text)
        warnings.warn(text, stacklevel=1)

    async def on_its_thread():
        complain("theirs")

    logging.getLogger("distributed.client").addHandler(caplog.handler)
    background = Background()
    try:
        background.run(on_its_thread()).result()
        complain("the caller's")
    finally:
        background.close(lambda: asyncio.sleep(0))
        logging.getLogger("distributed.client").removeHandler(caplog.handler)
    assert set(caplog.messages) == {str(each.message) for each in recwarn} == {"the caller's"}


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
    from diam_arena.engine.cluster.link import full_address

    if meant:
        assert full_address(written) == meant
    else:
        with pytest.raises(InputError, match="--cluster"):
            full_address(written)


def test_this_machines_cores_do_not_count_on_a_cluster(tmp_path):
    assert sparing_a_core(Settings.parse({"cluster": "127.0.0.1:1"})).jobs is None
    assert "with 1 job" in league(tmp_path / "out", "--cluster", "127.0.0.1:1", "--dry-run").stdout
