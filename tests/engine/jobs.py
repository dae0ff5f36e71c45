"""Jobs for `Executor.run`. Helper processes import this, so it imports little."""

import os
import signal
import subprocess
import time
from pathlib import Path

from diam_arena.engine.helper import say
from diam_arena.errors import InputError


def look_around(program, sandbox, workspace):
    print("This must not be taken for the answer.", flush=True)
    say("looking")
    return {
        "pid": os.getpid(),
        "cores": sorted(os.sched_getaffinity(0)),
        "files": os.listdir(program.folder),
        "folder": program.folder,
        "has workspace": workspace.is_dir(),
    }


def hang(*_):
    say([os.getpid(), subprocess.Popen(["sleep", "60"], start_new_session=True, env={}).pid])
    time.sleep(60)


def wait_for(gate, *_):
    say(min(os.sched_getaffinity(0)))
    for _ in range(3000):
        if Path(gate).exists():
            return
        time.sleep(0.02)


def refuse(*_):
    raise InputError("Not like that.")


def die_once(mark, *_):
    if not Path(mark).exists():
        Path(mark).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return "survived"
