"""A real `diam-arena serve` on loopback, for any test to start.

with LiveSite(tmp_path / "site") as site:
    ann = site.token("ann")
    version = site.verdict(site.upload(ann, "bot.py", source)["id"], ann)
"""

import io
import json
import os
import re
import sqlite3
import subprocess
import urllib.error
import urllib.request
import zipfile
from contextlib import closing, suppress

import psutil

from diam_arena.site.client.calls import Client
from diam_arena.site.folder import SiteFolder
from tests.support import ARENA, all_gone, arena, need_sandbox, wait_until

RANDOM_BOT = "from diam_protocol import run\nrun(lambda turn: turn.random.choice(turn.legal_moves))\n"
SLEEPS = ["sleep", "900"]
SPINS = ["timeout", "900", "sh", "-c", "while :; do :; done"]


def built_by(command, code=RANDOM_BOT):
    """A zip of a Python bot that has this command for its build."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("bot.py", code)
        archive.writestr("bot.toml", f'run = ["{{python}}", "bot.py"]\nbuild = {json.dumps(command)}\n')
    return data.getvalue()


class LiveSite:
    """`arguments` go to `serve`, and `prefix` before it. `link` makes the organiser, if there is none yet."""

    def __init__(self, path, *arguments, jobs=1, port=0, env=None, prefix=()):
        self.folder = SiteFolder(path)
        self.port, self.process, self.link = port, None, None
        self._command = [*prefix, *ARENA, "serve", path, "--jobs", jobs, *arguments]
        self._env = os.environ | (env or {})
        self._log = path.with_name(f"{path.name}.log")

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def log(self):
        """All that it has printed."""
        return self._log.read_text("utf-8")

    def start(self, *, healthy=True):
        """After a stop or a kill, it takes the same port again."""
        need_sandbox()
        with self._log.open("ab") as log:
            earlier = len(self.log())
            command = [*map(str, self._command), "--port", str(self.port)]
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self._env
            )

        def serving():
            assert self.process.poll() is None, self.log()
            return re.search(r"Serving .* at http://127\.0\.0\.1:(\d+)", self.log()[earlier:])

        try:
            self.port = int(wait_until(serving)[1])
            wait_until(lambda: self.get("/health")[0] == 200 or not healthy)
        except BaseException:
            self.stop()
            raise
        self.link = next(iter(re.findall(r"\S+/welcome/\S+", self.log()[earlier:])), None)
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            family = self.family()
            self.process.terminate()
            self.process.wait(60)
            wait_until(lambda: all_gone(family))

    def family(self):
        """The runner, its workers and their bots."""
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def runner(self):
        return wait_until(lambda: psutil.Process(self.process.pid).children())[0]

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def sql(self, statement):
        """For what no route gives or does."""
        with closing(sqlite3.connect(self.folder.database, timeout=60)) as database, database:
            return database.execute(statement).fetchall()

    def token(self, name, *, organiser=False):
        return arena("admin", self.folder.path, "token", name, *["--organiser"] * organiser).stdout.strip()

    def get(self, path, token=None, *, posting=None):
        """The status, and the body: parsed if it is JSON. With `posting`, it sends that as JSON."""
        data = posting and json.dumps(posting).encode()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            response = urllib.request.urlopen(
                urllib.request.Request(self.url + path, data, headers), timeout=60
            )
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            is_json = response.headers.get_content_type() == "application/json"
            return response.status, json.load(response) if is_json else response.read()

    def upload(self, token, file_name, data, competition="main"):
        data = data.encode() if isinstance(data, str) else data
        return Client(self.url, token).upload(competition, file_name, data).model_dump()

    def verdict(self, number, token):
        def decided():
            version = self.get(f"/api/v1/versions/{number}", token)[1]
            return version["status"] not in ("waiting", "checking") and version

        return wait_until(decided, every=0.1)

    def standings(self, competition="main"):
        """By entrant."""
        route = f"/api/v1/competitions/{competition}/standings?limit=1000"
        first = self.get(route)[1]
        items = first["items"]
        for offset in range(1000, first["count"], 1000):
            items += self.get(f"{route}&offset={offset}")[1]["items"]
        return {row["entrant"]: row for row in items}

    def rated(self, entrant, games=20):
        """Its row, once it has that many games and a rating."""

        def row():
            found = self.standings().get(entrant)
            return found and found["games"] >= games and found["elo"] is not None and found

        return wait_until(row, every=0.1)
