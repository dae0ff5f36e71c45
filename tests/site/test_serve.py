"""The commands, against one real server behind the nginx file of the docs."""

import json
import os
import random
import re
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import pytest
import requests

import diam_arena
from diam_arena.bots.builtin import BUILTIN_FOLDER
from diam_arena.errors import InputError
from diam_arena.game import solver
from diam_arena.results.store import Store
from diam_arena.site.backup import back_up, restore
from diam_arena.site.client.calls import Client
from tests.site.live import RANDOM_BOT, LiveSite
from tests.support import ROOT, arena, need, wait_until, write

pytestmark = pytest.mark.slow

NGINX = shutil.which("nginx") or "/usr/sbin/nginx"
WITHOUT_DJANGO = "import sys; sys.modules['django'] = None; from diam_arena.cli import main; main()"


def documented(language):
    return re.search(
        rf"```{language}\n(.*?)```", (ROOT / "docs/reference/hosting.md").read_text("utf-8"), re.S
    )[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def public_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


@pytest.fixture(scope="module")
def live(tmp_path_factory, public_port):
    path = tmp_path_factory.mktemp("live") / "site"
    write(path / "site.toml", '[limits]\nupload_size = "2MB"\n')
    site = LiveSite(path, "--url", f"https://127.0.0.1:{public_port}")
    site.ann = site.token("ann")
    site.sql("UPDATE site_entrant SET is_withdrawn = 1 WHERE key = 'lookahead'")
    with site:
        yield site
    assert "Traceback" not in site.log()


@pytest.fixture(scope="module")
def behind_nginx(live, public_port, tmp_path_factory):
    """The public address, and the variables for a client that trusts its certificate."""
    need(NGINX, "openssl")
    home = tmp_path_factory.mktemp("nginx")
    request = "openssl req -x509 -newkey ed25519 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=site"
    subprocess.run([*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=home, check=True)
    server = documented("nginx").replace("listen 443", f"listen 127.0.0.1:{public_port}")
    server = server.replace(":8000", f":{live.port}").replace(
        "/etc/letsencrypt/live/diam.example.edu", str(home)
    )
    server = server.replace("20m;", "2m;")
    server = server.replace("listen 80", f"listen unix:{home}/plain").replace("/var/log/nginx", str(home))
    assert server.count("listen") == 2
    temporary = "".join(
        f"{kind}_temp_path {home}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    top = f"daemon off; master_process off; pid {home}/pid; events {{}}"
    file = write(home / "nginx.conf", f"{top} http {{ access_log off; {temporary} {server} }}")
    with subprocess.Popen([NGINX, "-p", home, "-e", home / "errors", "-c", file]) as nginx:
        try:
            wait_until(lambda: nginx.poll() is not None or is_listening(public_port))
            assert nginx.poll() is None, (home / "errors").read_text()
            yield f"https://127.0.0.1:{public_port}", {"SSL_CERT_FILE": str(home / "fullchain.pem")}
        finally:
            nginx.terminate()


@pytest.fixture(scope="module")
def submitted(live, behind_nginx, tmp_path_factory):
    """What `submit` printed, where Django cannot be imported. The bot is past nginx's default size."""
    (url, trust), home = behind_nginx, tmp_path_factory.mktemp("author")
    bot = write(home / "mine/bot.py", RANDOM_BOT).parent
    (bot / "weights.bin").write_bytes(random.Random(1).randbytes(1_200_000))
    env = trust | {"XDG_CONFIG_HOME": str(home)}
    command = [sys.executable, "-c", WITHOUT_DJANGO, "submit", bot, "--to", f"{url}/c/main/", "--save-token"]
    done = subprocess.run(
        command, env=os.environ | env | {"DIAM_API_TOKEN": live.ann}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, url, env


def test_a_submitted_bot_is_checked_and_rated_among_the_house_bots(live, submitted):
    assert "of ann passed its check, and plays now." in submitted[0]
    row = live.rated("ann")
    assert row["elo_low"] < row["elo"] < row["elo_high"]
    assert live.standings()["random"]["elo"] == 0 < live.rated("greedy")["elo"]
    assert live.link.startswith(submitted[1])


def test_the_rest_of_an_authors_loop_needs_no_extra_and_no_address(live, submitted):
    env = os.environ | submitted[2]

    def run(*words):
        command = [sys.executable, "-c", WITHOUT_DJANGO, *words]
        done = subprocess.run(command, env=env, cwd=env["XDG_CONFIG_HOME"], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    live.rated("ann")
    assert re.search(r"Rank +\d of \d.*v1 +plays", run("status"), re.S)
    [lost] = json.loads(run("games", "site:", "--result", "loss", "--limit", "1", "--json"))
    assert "in the game" in run("debug", "mine", "--game", "site:", "--id", lost["id"][:8])
    assert "mine passed" in run("check", "mine", "--to", "site:")


def test_a_bot_and_its_build_reach_no_network_solver_or_site_and_its_rejection_changes_nothing(
    live, submitted, tmp_path
):
    _, url, env = submitted
    playing = live.standings()["ann"]["version"]
    private = [
        live.folder.database,
        Path(diam_arena.__file__).parent / "game/solver",
        BUILTIN_FOLDER / "expert.py",
    ]
    assert all(path.exists() for path in private)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert is_listening(port)
        write(tmp_path / "look.py", f"""
            import importlib.util, os, socket
            seen = [path for path in {[*map(str, private)]} if os.path.exists(path)]
            seen += filter(importlib.util.find_spec, ["diam_arena", "diam_sample_bots", "numpy", "django"])
            seen += ["network"] * (socket.socket().connect_ex(("127.0.0.1", {port})) == 0)
            if __name__ == "__main__":
                open("build.txt", "w").write(str(seen))
            """)  # fmt: skip
        write(
            tmp_path / "bot.py",
            "import look\nraise ValueError(f'saw {look.seen} and ' + open('build.txt').read())",
        )
        write(tmp_path / "bot.toml", 'build = ["{python}", "look.py"]\nrun = ["{python}", "bot.py"]')
        done = arena("submit", tmp_path, "--to", url, env=env | {"DIAM_API_TOKEN": ""}, status=1)
    assert "ValueError: saw [] and []" in done.stdout and "bot.py line 2" in done.stdout
    assert live.standings()["ann"]["version"] == playing


def test_refusals_are_told_in_the_sites_words(live, behind_nginx, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", behind_nginx[1]["SSL_CERT_FILE"])
    for token, competition, size, said in (
        ("wrong", "main", 1, "does not know that token"),
        (live.ann, "typo", 1, "competition"),
        (live.ann, "main", 3 << 20, "larger than the site allows"),
    ):
        with pytest.raises(InputError, match=said):
            Client(behind_nginx[0], token).upload(competition, "bot.py", b"#" * size)
    # With no proxy, it is refused by its stated length, before any of it is sent.
    with closing(HTTPConnection("127.0.0.1", live.port)) as direct:
        direct.request("POST", "/api/v1/competitions/main/versions", headers={"Content-Length": 3 << 20})
        refusal = direct.getresponse()
        assert refusal.status == 413 and "limit of 2 MB" in json.load(refusal)["detail"]


def test_nginx_logs_no_link(live, behind_nginx):
    url, certificate = behind_nginx[0], Path(behind_nginx[1]["SSL_CERT_FILE"])
    secret, log = live.link.rpartition("/")[2], certificate.with_name("diam-arena.log")
    ask = partial(requests.request, headers={"Referer": live.link}, verify=certificate, timeout=60)
    # nginx takes this refusal for an error of its own.
    assert ask("POST", live.link, data=bytes(3 << 20)).status_code == 413
    for path in (f"welcome/{secret}", f"join/{secret}", f"accounts/login/?next=/join/{secret}", "api"):
        ask("GET", f"{url}/{path}")
    wait_until(lambda: "GET /api 200" in log.read_text())
    assert "GET /welcome/... 200" in log.read_text()
    assert not [each for each in log.parent.iterdir() if each.is_file() and secret in each.read_text()]


def test_all_that_a_running_site_writes_is_private(live, submitted):
    live.rated("ann")
    files = [live.folder.path, *live.folder.path.rglob("[!.]*")]
    assert {"site.toml", "site.sqlite-wal", "league.sqlite", "weights.bin"} <= {each.name for each in files}
    assert [each for each in files if each.stat().st_mode & 0o077] == []


def test_a_second_server_and_a_restore_are_kept_out(live, tmp_path):
    assert "Another server is using" in arena("serve", live.folder.path, "--port", 0, status=2).stderr
    back_up(live.folder, tmp_path / "backup.zip")
    with pytest.raises(InputError, match="Another server is using"):
        restore(live.folder, tmp_path / "backup.zip")


def test_the_ladder_is_an_ordinary_results_folder(live, submitted):
    live.rated("ann")
    ladder = live.folder.ladder("main")
    with Store.open(ladder) as store:
        game = next(store.games()).id
    assert "greedy" in arena("report", ladder).stdout and (ladder / "report.html").exists()
    assert game in arena("replay", ladder, game).stdout
    if solver.available():
        arena("analyse", ladder, "--depth", 3)


def test_a_backup_of_a_running_site_is_restored_and_plays_on(live, submitted, tmp_path):
    before, copy = live.rated("ann"), LiveSite(tmp_path / "copy")
    arena("admin", live.folder.path, "backup", tmp_path / "backup.zip")
    live.stop()
    arena("admin", copy.folder.path, "restore", tmp_path / "backup.zip")
    source = f"/api/v1/versions/{before['version']}/source"
    copy.sql("""UPDATE site_competition SET rules = '{"move_time": "2s"}'""")
    with Store.open(copy.folder.ladder("main")) as store:
        assert len(list(store.games())) >= before["games"]
    copy.sql("DELETE FROM site_versionrating")
    with copy:
        assert copy.rated("ann")["version"] == before["version"]
        assert copy.get(source, live.ann)[1].startswith(b"PK")


def test_the_systemd_unit_is_sound(tmp_path):
    need("systemd-analyze")
    unit = documented("ini").replace("/opt/diam/.venv/bin", str(Path(sys.executable).parent))
    file = write(tmp_path / "diam-arena.service", unit)
    done = subprocess.run(["systemd-analyze", "verify", file], capture_output=True, text=True)
    assert done.returncode == 0 and file.name not in done.stderr, done.stderr
    assert {"Delegate=yes", "MemoryMax=80%", "CacheDirectoryMode=0700"} <= set(unit.splitlines())
