import os
import subprocess
import sys

import psutil

from diam_arena.bots.finding import find_source
from diam_arena.engine.players.launch import launch_bot
from diam_arena.settings import Settings
from diam_arena.workbench.hosting import hosting
from tests.engine.caller import state
from tests.support import all_gone, wait_until, write


def test_hosting_ends_the_bot_and_leaves_its_caller_as_it_was(tmp_path):
    source = find_source(str(write(tmp_path / "idle.py", "import time\ntime.sleep(60)")))
    waiting = [sys.executable, "-Sc", "input()"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, start_new_session=True) as own_child:
        before = state()
        with hosting(source, Settings(sandbox="off"), print) as host:
            # As if Ctrl-C had come before anything took note of it.
            launched = launch_bot(host.program, None, host.workspace)
            bot = psutil.Process(launched.tree.root.pid)
            assert len(bot.cpu_affinity()) == 1
            assert bot.rlimit(psutil.RLIMIT_FSIZE)[0] == 1 << 30
        wait_until(lambda: all_gone([bot]), 30)
        launched.resources.close()
        after = state()
        for part in ("cores", "limits", "adopts orphans", "children"):
            assert after[part] == before[part]
        assert own_child.poll() is None and not os.path.exists(host.workspace)
        own_child.communicate(b"\n")
