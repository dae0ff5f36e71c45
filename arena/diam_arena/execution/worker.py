"""The process that plays batches of games on one core, beside its bots.

Orders come pickled on stdin and answers go on stdout. When stdin closes, as it does however the
coordinator dies, the worker ends its bots, removes its folder and exits.
"""

import _thread
import os
import pickle
import queue
import shutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from diam_arena.builds.program import Program
from diam_arena.errors import ArenaError, MachineError
from diam_arena.players.table import Table
from diam_arena.referee.records import BotKey, GameSpec, Played
from diam_arena.system.machine import own_memory, pin, prepare_to_host_bots
from diam_arena.system.pipes import take_stdin
from diam_arena.system.processes import kill_descendants

BATCH_SECONDS = 0.25
"""No game of a batch starts after this, which bounds what a kill can lose."""
_MOST_MEMORY = 256 << 20


def play_batch(table: Table, games: Sequence[GameSpec]) -> list[Played]:
    """Play the first of `games`, and then more while the batch is young."""
    played = []
    deadline = time.monotonic() + BATCH_SECONDS
    for spec in games:
        played.append(table.play(spec))
        if time.monotonic() > deadline:
            break
    # What bots send between their turns stays in the arena's memory until their sockets close.
    if own_memory() > _MOST_MEMORY:
        table.dismiss()
    return played


def _listen(source: BinaryIO, orders: "queue.SimpleQueue[Any]") -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            orders.put(pickle.load(source))
    _thread.interrupt_main()
    orders.put(None)


def _serve(workspace: Path) -> None:
    orders: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(take_stdin(), orders), daemon=True).start()
    sandbox, trace = orders.get()
    programs: dict[BotKey, Program] = {}
    table = Table(programs, sandbox, trace=trace, workspace=workspace)
    while order := orders.get():
        games, new_programs = order
        programs.update(new_programs)
        answer: list[Played] | ArenaError
        try:
            workspace.mkdir(mode=0o700, exist_ok=True)
            answer = play_batch(table, games)
        except ArenaError as error:
            answer = error
        except OSError as error:
            answer = MachineError(f"The machine failed: {error}. Mend that, and run the same command again.")
        except Exception:
            answer = MachineError(f"This is a bug in Diam Arena; please report it.\n{traceback.format_exc()}")
        sys.stdout.buffer.write(pickle.dumps(answer))
        sys.stdout.buffer.flush()
    table.close()


def _stop(*_: object) -> None:
    # Only once, so that the cleaning up is never cut short.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main(workspace: Path, core: int) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    pin(core)
    prepare_to_host_bots()
    with suppress(KeyboardInterrupt):
        with suppress(BrokenPipeError):
            _serve(workspace)
        _stop()
    kill_descendants(workspace.name)
    shutil.rmtree(workspace, ignore_errors=True)
    # A usual exit would wait on sockets, and on the thread that is reading stdin.
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
