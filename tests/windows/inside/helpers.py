import subprocess
import sys
from pathlib import Path

import psutil

from tests.support import wait_until

PROGRAM = Path(sys.executable).with_name("diam-arena.exe")
"""What pip made. It starts the environment's python.exe, which in turn starts the real one."""
GENEROUS = ["--move-time", "60s", "--start-time", "60s"]


def arena(*arguments, status=0, **options):
    """Its output comes as it would to a file: in Windows' Western encoding."""
    command = [PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="cp1252", **options)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done


def processes_in(path):
    """Waits for a bot to write process ids there."""
    wait_until(lambda: path.exists() and path.read_text().endswith("\n"))
    return [psutil.Process(int(pid)) for pid in path.read_text().split()]


def are_gone(processes):
    return not {process.pid for process in processes} & set(psutil.pids())
