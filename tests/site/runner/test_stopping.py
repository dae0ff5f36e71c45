"""A real server, with builds and connections that never end by themselves."""

import socket
from contextlib import ExitStack, closing, suppress

import psutil
import pytest

from diam_arena.site.traffic import CONNECTIONS
from diam_arena.system.machine import allow_many_files
from tests.engine.dask_cluster import Cluster
from tests.site.live import RANDOM_BOT, SLEEPS, LiveSite, built_by
from tests.support import all_gone, wait_until

pytestmark = pytest.mark.slow


def sleepers():
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [process] if process.cmdline()[-2:] == SLEEPS else []
    return found


@pytest.mark.parametrize("where", ["here", "on a cluster"])
def test_a_hanging_build_gives_way_and_is_killed_when_it_is_cancelled(tmp_path, where):
    allow_many_files()
    with ExitStack() as stack:
        arguments = []
        if where == "on a cluster":
            cluster = stack.enter_context(closing(Cluster(tmp_path / "cluster")))
            cluster.worker("one")
            arguments = ["--cluster", cluster.address]
        site = LiveSite(tmp_path / "site", *arguments)
        ann, bob = site.token("ann"), site.token("bob")
        site.sql("UPDATE site_entrant SET is_withdrawn = 1")
        stack.enter_context(site)
        hanging = site.upload(ann, "bot.zip", built_by(SLEEPS))
        first = wait_until(sleepers, every=0.2)
        for _ in range(2 * CONNECTIONS + 10):
            stack.enter_context(socket.create_connection(("127.0.0.1", site.port)))
        assert site.verdict(site.upload(bob, "bot.py", RANDOM_BOT)["id"], bob)["status"] == "active"
        assert all_gone(first)
        second = wait_until(sleepers, every=0.2)
        assert site.get(f"/api/v1/versions/{hanging['id']}/cancel", ann, posting={"": ""})[0] == 200
        wait_until(lambda: all_gone(second), every=0.1)
    assert "Traceback" not in site.log() and "waits" not in site.log()
