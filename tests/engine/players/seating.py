"""Games at a GameTable in the test's own process, between bots that start in a few milliseconds."""

import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from functools import cache

from diam_arena.bots.builds.program import Program
from diam_arena.engine.players.table import GameTable
from diam_arena.game.records import GameSpec
from diam_arena.settings import Limits
from diam_arena.system.python import python_paths
from diam_arena.system.sandbox import choose_sandbox
from tests.support import need_sandbox

GENEROUS = Limits(move_ms=60_000, start_ms=60_000)
_BOT = """
import json, os, sys, time
def compute(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
def send(message):
    print(json.dumps(message), flush=True)
info = identity = os.urandom(8).hex()
games = 0
{setup}
send({{"type": "hello", "protocol": 1, "token": os.environ["DIAM_TOKEN"]}})
for line in sys.stdin:
    turn = json.loads(line)
    if turn["type"] == "quit":
        break
    games += turn["type"] == "start"
    reply = {{"type": "ok", "id": turn["id"]}}
    if turn["type"] == "turn":
{on_turn}
        reply |= {{"type": "move", "move": turn["legal_moves"][0], "info": str(info)}}
    send(reply)
"""


def bot(name, on_turn="pass", setup="", version=""):
    """Each move's info is `info`, which at first tells its processes apart."""
    code = _BOT.format(
        setup=textwrap.dedent(setup), on_turn=textwrap.indent(textwrap.dedent(on_turn), " " * 8)
    )
    folder = python_paths()[0]
    return Program(name, folder, (sys.executable, "-ISc", code), "stdio", version, visible=python_paths())


@cache
def _sandbox():
    return choose_sandbox("on", [], print)


def table_of(*programs, sandboxed=False):
    if sandboxed:
        need_sandbox()
    return GameTable({program.key: program for program in programs}, _sandbox() if sandboxed else None)


def spec(*programs, limits=GENEROUS, plies=2, rival_limits=GENEROUS):
    """`limits` are the first seat's."""
    names, versions = zip(*(program.key for program in programs), strict=True)
    count = len(programs)
    return GameSpec(
        "0" * 16, names, (), 0, (0,) * count, (limits, *[rival_limits] * (count - 1)), plies, versions
    )


def play(program, rival=None, *, sandboxed=False, **options):
    rival = rival or bot("rival")
    with table_of(program, rival, sandboxed=sandboxed) as table:
        return table.play(spec(program, rival, **options))


@contextmanager
def one_core(busy_loops=0):
    """Keep this thread, and the bots that it starts, on a core that they share with `busy_loops`."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    code = "import time\nend = time.time() + 100\nwhile time.time() < end: pass"
    loops = []
    try:
        for _ in range(busy_loops):
            loops.append(subprocess.Popen([sys.executable, "-ISc", code], start_new_session=True))
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
        os.sched_setaffinity(0, cores)
