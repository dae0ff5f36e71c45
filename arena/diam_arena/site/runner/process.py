"""The runner as a child of `serve`, which starts it again if it dies. It ends when its input closes."""

import _thread
import json
import math
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO

import psutil

from diam_arena.engine.helper import interrupt_once
from diam_arena.settings import Settings
from diam_arena.site.config import SiteConfig
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner.crowd import Crowd
from diam_arena.site.settings import set_up_django
from diam_arena.system.children import Child, python_calling
from diam_arena.system.folders import locked
from diam_arena.system.machine import allow_many_files, usable_cores
from diam_arena.system.pipes import take_stdin
from diam_arena.system.processes import describe_exit
from diam_arena.text import printable

_SECONDS_TO_END = 15
_LONGEST_PAUSE = 5.0


def log(text: str) -> None:
    """Print a line with the time. A full disk, or a closed terminal, is no reason to stop."""
    with suppress(OSError):
        print(
            f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S} {printable(text)}", file=sys.stderr, flush=True
        )


@contextmanager
def supervised(
    folder: SiteFolder, settings: Settings, config: SiteConfig, on_loss: Callable[[], None]
) -> Iterator[None]:
    """Keep a runner going for as long as this context lasts."""
    command = python_calling(__name__, folder.path, json.dumps(dict(settings.given)))
    stop = threading.Event()

    def supervise() -> None:
        pause = 0.0
        while not stop.wait(pause):
            began = time.monotonic()
            how = _run_until(stop, command, config)
            if not stop.is_set():
                log(f"The runner {how}, and is started again.")
                on_loss()
            is_sound = time.monotonic() > began + _LONGEST_PAUSE
            pause = 0 if is_sound else min(max(2 * pause, 0.1), _LONGEST_PAUSE)

    thread = threading.Thread(target=supervise, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _run_until(stop: threading.Event, command: list[str], config: SiteConfig) -> str:
    try:
        child = Child(command, grace=_SECONDS_TO_END, detached=True, stdout=None)
    except OSError as error:
        return f"could not start ({error})"
    # It holds a secret, and anyone on the machine can read a command line.
    child.send(pickle.dumps(config))
    while child.poll() is None and not stop.wait(0.2):
        pass
    return describe_exit(child.end())


def _end_with(parent: BinaryIO) -> None:
    parent.read()
    _thread.interrupt_main()
    time.sleep(_SECONDS_TO_END)
    os._exit(1)


def main() -> None:
    folder = SiteFolder(Path(sys.argv[1]))
    settings = Settings.parse(json.loads(sys.argv[2])).for_contest()
    interrupt_once()
    with suppress(KeyboardInterrupt):
        config = pickle.load(parent := take_stdin())
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
        # The runner of a server that was killed may still be ending.
        with locked(folder.lock("runner"), wait=True):
            _run(folder, settings, config)
    # A usual exit would wait on the thread that is reading stdin.
    os._exit(0)


def _cpu_seconds(pid: int) -> float:
    with suppress(psutil.Error):
        return float(sum(psutil.Process(pid).cpu_times()[:2]))
    return 0.0


def _run(folder: SiteFolder, settings: Settings, config: SiteConfig) -> None:
    # The config is the web process's, even if site.toml has been edited since that started.
    set_up_django(folder, SITE_CONFIG=config)
    from diam_arena.engine.opening import open_executor
    from diam_arena.site.runner.loop import Loop
    from diam_arena.site.runner.status import keep_reporting

    # Each built bot holds a lock in the cache.
    allow_many_files()
    opening = partial(open_executor, settings, log, [folder.path], config.limits.room_for_builds)
    crowd = Crowd(partial(_cpu_seconds, os.getppid()))
    cores = len(usable_cores())
    takes_every_core = not settings.cluster and (settings.jobs or cores) >= cores
    build_seconds = (settings.build_time or math.inf) / 1000
    loop = Loop(
        folder,
        opening,
        config.limits.keep_free,
        log,
        lambda: takes_every_core and crowd.is_here(),
        build_seconds,
    )
    with closing(loop):
        keep_reporting(loop, log)
        while True:
            loop.step()
