"""A real Dask scheduler and workers, each a process of its own, bound to 127.0.0.1 alone."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress

import psutil

from tests.support import ARENA, ROOT, games, sdk_bot, wait_until, write

_DASK = [sys.executable, "-m", "dask"]
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def install_arena(folder):
    """Copy the arena, as another machine has it. Returns the environment that selects the copy."""
    for package in ("arena/diam_arena", "protocol/diam_protocol"):
        shutil.copytree(ROOT / package, folder / package.partition("/")[2])
    return {"PYTHONPATH": str(folder)}


class Cluster:
    """Each worker has its own working folder and cache."""

    def __init__(self, folder, options=()):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._processes = []
        self._workers = {}
        file = folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", ["scheduler", "--port", "0", "--scheduler-file", file, *options], {}
        )
        try:
            wait_until(lambda: "Scheduler at" in self.log("scheduler") and file.exists() and _is_json(file))
        except BaseException:
            self.close()
            raise
        self.address = json.loads(file.read_text())["address"]

    def _start(self, name, arguments, env):
        home = self.folder / name
        home.mkdir(exist_ok=True)
        own = {"DIAM_ARENA_CACHE": str(home / "cache"), "DASK_TEMPORARY_DIRECTORY": str(home)}
        with (home / "log").open("w") as log:
            process = psutil.Popen(
                [*_DASK, *map(str, arguments), *_LOOPBACK],
                env=os.environ | own | env,
                cwd=home,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process

    def worker(self, name, *options, threads=1, env=None, nanny=False):
        """Start a worker, unless it runs, and wait until the scheduler has it."""
        if name in self._workers and self._workers[name].poll() is None:
            return self._workers[name]
        arguments = ["worker", self.address, "--name", name, "--nthreads", threads, *options]
        process = self._workers[name] = self._start(
            name, [*arguments, "--nanny" if nanny else "--no-nanny"], env or {}
        )
        wait_until(lambda: "Registered to" in self.log(name) or process.poll() is not None)
        assert process.poll() is None, self.log(name)
        return process

    def retire(self, worker):
        """Kill a worker, and wait until the scheduler knows."""
        _kill(worker)
        self._workers = {name: each for name, each in self._workers.items() if each.poll() is None}

        def registered():
            log = self.log("scheduler")
            return log.count("Register worker") - log.count("Remove worker")

        wait_until(lambda: registered() <= len(self._workers))

    def keep_only(self, *names):
        for name, worker in list(self._workers.items()):
            if name not in names:
                self.retire(worker)

    def log(self, name):
        return (self.folder / name / "log").read_text()

    def start_league(self, out, *arguments, env=None):
        """A league in the background. `said()` gives what it has written to stderr."""
        generous = ["--openings", "1", "--move-time", "60s", "--start-time", "60s"]
        command = [*ARENA, "league", "--out", out, "--cluster", self.address, *generous, *arguments]
        errors = out.with_suffix(".stderr")
        with errors.open("w") as file:
            process = psutil.Popen(
                list(map(str, command)),
                env=os.environ | (env or {}),
                stdout=subprocess.DEVNULL,
                stderr=file,
            )
        process.said = errors.read_text
        self._processes.append(process)
        return process

    def close(self):
        for process in self._processes[::-1]:
            _kill(process)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def _kill(process):
    with suppress(psutil.Error):
        # A nanny's worker would outlive it. The arena's processes end when their worker does.
        nursed = process.children() if "--nanny" in process.args else []
        for each in (process, *nursed):
            each.kill()
    process.wait()


def _is_json(file):
    with suppress(ValueError):
        return json.loads(file.read_text())


def finish(run, status=0):
    """Wait for a league, and return its stderr, which must hold nothing of Dask's own."""
    assert run.wait(200) == status, run.said()
    for noise in ("Traceback", "distributed.core", "Warning", " - ERROR - ", "asyncio"):
        assert noise not in run.said(), run.said()
    return run.said()


def moves_of(out):
    """Each game, without what depends on the machine."""
    return [
        game | dict.fromkeys(("times_ms", "waited_ms", "memory_mb", "host", "played_at"))
        for game in games(out)
    ]


def needing(folder, command):
    sdk_bot(folder / "bot.py")
    write(folder / "bot.toml", f'run = ["{{python}}", "bot.py"]\nneeds = ["{command}"]')
    return folder


def playing(worker, word):
    """All of a worker's processes, once one has `word` on its command line."""

    def found():
        processes = worker.children(recursive=True)
        with suppress(psutil.Error):
            return (
                any(word in each.cmdline() and "bwrap" not in each.name() for each in processes) and processes
            )

    return wait_until(found)


def all_end(processes):
    """Sooner than any time limit of a bot could end them."""

    def lives(process):
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    wait_until(lambda: not any(map(lives, processes)), 30)
