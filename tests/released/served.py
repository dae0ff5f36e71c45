"""A site as its users meet it: the command `serve`, and HTTP on loopback."""

import re
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urljoin

import psutil
import requests

from tests.support import ARENA, all_gone, need_sandbox, wait_until

API = "/api/v1"
PASSWORD = "a made-up password"


class Visitor(requests.Session):
    """A browser or, with a token, a program."""

    def __init__(self, url, token=None):
        super().__init__()
        self.url, self.trust_env = url, False
        if token:
            self.headers["Authorization"] = f"Bearer {token}"

    def request(self, method, path, **options):
        return super().request(method, urljoin(self.url, path), timeout=120, **options)

    def api(self, route, **sent):
        """Get a route's JSON, or post `sent` to it."""
        answer = self.request("POST" if sent else "GET", API + route, **sent)
        assert answer.ok, answer.text
        return answer.json()

    def submit(self, path, page=None, files=None, stays=False, **fields):
        """Post a form, which is on `page` or else on `path`. Success leads elsewhere, unless it `stays`."""
        form = self.get(page or path)
        form.raise_for_status()
        token = re.search(r'name="csrfmiddlewaretoken"\s+value="(\w+)"', form.text)[1]
        answer = self.post(path, data={"csrfmiddlewaretoken": token, **fields}, files=files)
        assert answer.ok and (answer.history or stays), answer.text
        return answer

    def sign_in(self, name):
        self.submit("/accounts/login/", login=name, password=PASSWORD)
        return self

    def upload(self, slug, source):
        """Upload a bot, and return the version once it has its verdict and any score."""
        number = self.api(f"/competitions/{slug}/versions", files={"file": ("bot.py", source)})["id"]

        def decided():
            version = self.api(f"/versions/{number}")
            states = {version["status"], (version.get("score") or {}).get("status")}
            return not states & {"waiting", "checking"} and version

        return wait_until(decided, every=0.2)


@contextmanager
def served(folder, command=ARENA):
    """Serve a site, and give its address and what it printed at its start."""
    need_sandbox()
    log = folder.with_suffix(".log")
    with log.open("wb") as file:
        arguments = [*command, "serve", folder.name, "--port", "0", "--jobs", "1"]
        process = psutil.Popen(
            arguments, cwd=folder.parent, stdin=subprocess.DEVNULL, stdout=file, stderr=file
        )

    def address():
        said = log.read_text("utf-8")
        assert process.poll() is None and "Traceback" not in said, said
        return re.search(r"http://127\.0\.0\.1:\d+", said)

    try:
        url = wait_until(address)[0]
        wait_until(lambda: address() and Visitor(url).get("/health").ok, every=0.1)
        yield url, log.read_text("utf-8")
    finally:
        if process.poll() is None:
            family = process.children(recursive=True)
            process.terminate()
            process.wait(60)
            wait_until(lambda: all_gone(family))
        # pytest shows this beside a failure.
        print(log.read_text("utf-8"))
    assert "Traceback" not in log.read_text("utf-8")


@contextmanager
def unanswered_address():
    """Hold a port on loopback where nothing listens, for a setting that needs an address."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
