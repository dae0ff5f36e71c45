"""A real server, on a machine in real trouble."""

import subprocess
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest

from diam_arena.errors import ArenaError
from tests.engine.dask_cluster import Cluster
from tests.site.kills import survive_kills
from tests.site.live import RANDOM_BOT, LiveSite
from tests.support import need, wait_until, write

pytestmark = pytest.mark.slow


def test_kills_of_the_server_the_runner_and_a_worker_lose_nothing(tmp_path):
    uploads, games = survive_kills(tmp_path / "site", kills=3, seed=5)
    assert uploads >= 2 and games >= 40


def test_a_full_disk_refuses_uploads_and_pauses_play_and_both_recover(tmp_path):
    need("unshare", "mount")
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs user namespaces")
    made, disk = LiveSite(tmp_path / "made"), tmp_path / "disk"
    write(made.folder.settings, '[limits]\nkeep_free = "2MB"\n')
    ann = made.token("ann")
    made.sql("UPDATE site_entrant SET is_withdrawn = 1 WHERE key = 'lookahead'")
    disk.mkdir()
    # A small disk that only the server has.
    mount = f'mount -t tmpfs -o size=24m tmpfs "{disk}" && cp -r "{made.folder.path}"/* "{disk}" && exec "$@"'
    with LiveSite(disk, prefix=["unshare", "-rm", "sh", "-c", mount, "sh"]) as site:
        version = site.upload(ann, "bot.py", RANDOM_BOT)
        filler = Path(f"/proc/{site.process.pid}/root{disk}/filler")
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            for _ in range(24 * 16):
                file.write(bytes(1 << 16))
        wait_until(lambda: "Play is paused" in site.log())
        with pytest.raises(ArenaError, match="disk"):
            site.upload(ann, "bot.py", f"{RANDOM_BOT}# refused")
        assert site.get("/api/v1/competitions/main/standings")[0] == 200
        filler.unlink()
        assert site.verdict(version["id"], ann)["status"] == "active"
        site.rated("ann")
        wait_until(lambda: site.get("/health")[1] == {"status": "ok"}, every=0.1)
        assert site.upload(ann, "bot.py", f"{RANDOM_BOT}# taken")["status"] == "waiting"
    assert "Traceback" not in site.log()


def play_a_round_and_score(site, token):
    rounds, rubric = (
        "/api/v1/competitions/main/rounds",
        '[[rung]]\nbot = "random"\npoints = 10\ntarget = 0.8\nopenings = 1',
    )
    assert site.get(rounds, token, posting={"format": "round-robin", "openings": 1})[0] == 201
    table = wait_until(lambda: site.get(f"{rounds}/1")[1]["standings"], every=0.2)
    assert (len(table), sum(row["points"] for row in table)) == (3, 6)
    assert site.get("/api/v1/courses", token, posting={"slug": "ai", "title": "Games"})[0] == 201
    with httpx.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as teacher:
        form = {"data": {"slug": "hw"}, "files": {"file": ("assignment.toml", rubric)}}
        teacher.post(f"{site.url}/api/v1/courses/ai/assignments", **form).raise_for_status()
    site.sql("UPDATE site_entrant SET is_withdrawn = 1")
    site.upload(token, "bot.py", RANDOM_BOT, "hw")
    wait_until(lambda: site.sql("SELECT 1 FROM site_score WHERE passed_check"), every=0.2)


def test_a_cluster_checks_and_plays_and_a_new_scheduler_is_found_again(tmp_path):
    def troubles():
        return "".join(text for (text,) in site.sql("SELECT trouble FROM site_runnerstatus"))

    with closing(Cluster(tmp_path / "first")) as first:
        site = LiveSite(tmp_path / "site", "--cluster", first.address)
        ann = site.token("ann", organiser=True)
        site.sql("UPDATE site_entrant SET is_withdrawn = 1 WHERE key IN ('lookahead', 'mirror')")
        with site:
            version = site.upload(ann, "bot.py", RANDOM_BOT)
            wait_until(lambda: "has no worker" in troubles(), every=0.1)
            first.close()
            wait_until(lambda: "Play is paused" in troubles(), every=0.1)
            with closing(
                Cluster(tmp_path / "second", ["--port", first.address.rpartition(":")[2]])
            ) as second:
                second.worker("one")
                assert site.verdict(version["id"], ann)["status"] == "active"
                site.rated("ann")
                wait_until(lambda: not troubles(), every=0.1)
                play_a_round_and_score(site, ann)
                site.stop()
    assert "Traceback" not in site.log()
