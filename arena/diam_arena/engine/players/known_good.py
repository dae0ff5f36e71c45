"""Tells the machine's fault from a bot's by experiment. What a bot prints is never evidence: it can lie."""

import os
import sys
from contextlib import closing, suppress
from pathlib import Path

from diam_arena.bots.builds.program import Program
from diam_arena.engine.players.conversation import Conversation
from diam_arena.engine.players.launch import launch_bot
from diam_arena.errors import MachineError
from diam_arena.game.player import Forfeit
from diam_arena.system.python import python_paths
from diam_arena.system.sandbox import Sandbox
from diam_arena.system.shortages import shortage
from diam_arena.text import one_line

_PATIENCE = 60.0
# It asks of the machine what a language's runtime does: some threads, some files and a scratch folder.
_KNOWN_GOOD = """
import json, os, sys, threading
done = threading.Event()
for _ in range(24):
    threading.Thread(target=done.wait, daemon=True).start()
files = [open(os.devnull) for _ in range(16)]
with open(os.path.join(os.environ["TMPDIR"], "trial"), "wb") as file:
    file.write(bytes(1 << 16))
hello = {"type": "hello", "protocol": 1, "token": os.environ["DIAM_TOKEN"]}
if "DIAM_ENDPOINT" in os.environ:
    import msgpack, zmq
    socket = zmq.Context().socket(zmq.REQ)
    socket.connect(os.environ["DIAM_ENDPOINT"])
    socket.send(msgpack.packb(hello))
else:
    print(json.dumps(hello), flush=True)
done.wait(100)
"""


def stop_if_short(what: str, workspace: Path, runs: tuple[Path, ...] = ()) -> None:
    """Stop with a MachineError that begins with `what`, if the machine lacks something just now."""
    if lack := shortage(writes=[workspace], runs=runs):
        raise MachineError(f"{what} {lack}", "Then run the same command again.")


def try_known_good(failed: Program, sandbox: Sandbox | None, workspace: Path) -> None:
    """Start a bot that is known to work, as `failed` was started. Raises MachineError if that fails too."""
    what = f"The machine could not start {failed.name}."
    if not failed.folder.is_dir():
        raise MachineError(f"{what} Its copy in {failed.folder} has gone.", "Run the same command again.")
    stop_if_short(what, workspace, (failed.folder,) if _runs_own_machine_code(failed) else ())
    program = Program(
        failed.name,
        workspace,
        (sys.executable, "-Pc", _KNOWN_GOOD),
        failed.transport,
        visible=(*failed.visible, *python_paths()),
    )
    log = ""
    try:
        with closing(
            Conversation(launch_bot(program, sandbox, workspace), None, lambda: None, None)
        ) as trial:
            try:
                trial.is_replay = True
                trial.greet(_PATIENCE)
            finally:
                log = trial.bot.log.text().strip()
    except Forfeit as forfeit:
        stop_if_short(what, workspace)
        said = one_line(log.rpartition("\n")[2] or forfeit.what).rstrip(".")
        raise MachineError(
            f"{what} A bot that is known to work fails in the same conditions: {said}.",
            "Mend that, or "
            "lower --jobs if it speaks of threads, files or memory, and run the same command again.",
        ) from None


def _runs_own_machine_code(program: Program) -> bool:
    """Whether it needs a disk without noexec, as a script that an interpreter reads does not."""
    command = program.folder / program.command[0]
    with suppress(OSError, ValueError):
        if os.path.dirname(program.command[0]) and command.is_relative_to(program.folder):
            return command.is_file()
        return any(path.suffix in (".so", ".node") for path in program.folder.rglob("*"))
    return False
