"""Starts one process of a Program, with its channel and its log."""

import os
import shutil
import socket
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import zmq

from diam_arena import system
from diam_arena.bots.builds.program import Program
from diam_arena.bots.source import with_heap
from diam_arena.engine.players.channels import Channel, IpcChannel, StdioChannel, ZeroMQChannel
from diam_arena.errors import MachineError
from diam_arena.game.player import Forfeit
from diam_arena.system import pipes
from diam_arena.system.launching import UnrunnableError, start
from diam_arena.system.machine import clean_environment
from diam_arena.system.pipes import Log
from diam_arena.system.process_tree import ProcessTree
from diam_arena.system.processes import HOW_TO_BE_RUNNABLE
from diam_arena.system.python import import_path
from diam_arena.system.sandbox import SCRATCH, SCRATCH_BYTES, Sandbox
from diam_arena.system.scheduling import own_threads
from diam_arena.system.shortages import lack_of_room, shortage

_SOCKETS_INSIDE = "/run/diam"
_PORT_INSIDE = 5555
_FILES_TO_LAUNCH = 20
_THREADS_TO_LAUNCH = 3
_SANDBOX_PROCESSES = 2
_TERMINAL_SETTINGS = ("TERM", "TERMINFO", "COLORTERM", "NO_COLOR", "PYTHONBREAKPOINT")


@dataclass
class Launched:
    """A bot's running process. Closing `resources` ends it, and removes its sockets and scratch folder."""

    tree: ProcessTree
    channel: Channel
    log: Log
    token: str
    resources: ExitStack
    wrappers: int
    """How many of the tree's processes are the sandbox's own."""
    threads: set[int]
    """The arena's threads that began with the channel."""

    def couriers(self) -> set[int]:
        """Return the arena's threads that carry this bot's messages."""
        return self.threads if self.channel.has_couriers else set()


def bot_environment(program: Program, home: str) -> dict[str, str]:
    """Return a bot's environment, which is as alike on every machine as can be, so that games repeat."""
    env = clean_environment(home) | {
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        # A game has one core, where a thread for each of the machine's would only get in the way.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    if import_path():
        env["PYTHONPATH"] = import_path()
    if program.transport != "stdio":
        env["PYTHONUNBUFFERED"] = "1"
    return env | program.env


def launch_bot(
    program: Program,
    sandbox: Sandbox | None,
    workspace: Path,
    *,
    terminal: bool = False,
    memory_limit: int | None = None,
) -> Launched:
    """Start a bot. Raises Forfeit if the program is at fault, and MachineError if the machine is.

    The token starts with the name of `workspace`, by which leftover processes can be found.
    With `terminal`, each stream that carries no messages is the arena's own, and the log stays empty.
    """
    if memory_limit:
        program = replace(program, env=program.env | {"DIAM_MEMORY_MB": str(memory_limit >> 20)})
    program = replace(program, command=tuple(with_heap(program.command, program.env)))
    # ZeroMQ aborts the whole process when it cannot have a thread or a descriptor.
    if lack := lack_of_room(_FILES_TO_LAUNCH, _THREADS_TO_LAUNCH):
        raise _cannot_start(program, lack)
    try:
        with ExitStack() as resources:
            launched = _launch(program, sandbox, workspace, terminal, resources)
            if not terminal:
                # Only a backstop: the meter's limit comes first, and the scratch folder counts here too.
                launched.tree.confine(memory_limit and 2 * memory_limit + SCRATCH_BYTES)
            launched.resources = resources.pop_all()
            return launched
    except UnrunnableError as error:
        what = f"could not be run: {program.command[0]}: {error}. {HOW_TO_BE_RUNNABLE}"
        raise Forfeit("no_start", what) from None
    except (OSError, zmq.ZMQError) as error:
        lack = shortage(error, writes=[workspace]) or f"{error}. Close other programs, or lower --jobs."
        raise _cannot_start(program, lack) from None


def _cannot_start(program: Program, lack: str) -> MachineError:
    return MachineError(
        f"The machine could not start {program.name}. {lack}", "Then run the same command again."
    )


def _launch(
    program: Program, sandbox: Sandbox | None, workspace: Path, terminal: bool, resources: ExitStack
) -> Launched:
    private = Path(tempfile.mkdtemp(prefix="", dir=workspace))
    resources.callback(shutil.rmtree, private, ignore_errors=True)
    token = f"{workspace.name}-{os.urandom(12).hex()}"
    env = bot_environment(program, SCRATCH if sandbox else str(private)) | {"DIAM_TOKEN": token}
    command = list(program.command)
    options: dict[str, Any] = {}
    channel: Channel | None = None
    threads_before = own_threads()

    with ExitStack() as bots_ends:
        if terminal:
            options = {"stdin": 0, "stdout": 1, "stderr": 2}
            env |= {name: os.environ[name] for name in _TERMINAL_SETTINGS if name in os.environ}
        if program.transport == "stdio":
            options["stdin"], to_bot = pipes.pipe_to_bot()
            from_bot, options["stdout"] = pipes.pipe_from_bot()
            bots_ends.callback(os.close, options["stdin"])
            bots_ends.callback(os.close, options["stdout"])
            channel = StdioChannel(to_bot, from_bot)
        elif program.transport == "tcp" and sandbox:
            handover, inside = socket.socketpair()
            resources.enter_context(handover)
            options["pass_fds"] = [bots_ends.enter_context(inside).fileno()]
            source = (Path(system.__file__).parent / "listen_inside.py").read_text()
            command = [sys.executable, "-ISc", source, str(inside.fileno()), str(_PORT_INSIDE), *command]
            env["DIAM_ENDPOINT"] = f"tcp://127.0.0.1:{_PORT_INSIDE}"
        elif program.transport == "ipc" and system.LINUX_FACILITIES:
            channel = IpcChannel(private / "arena")
            env["DIAM_ENDPOINT"] = f"ipc://{_SOCKETS_INSIDE}/arena" if sandbox else channel.endpoint
        else:
            channel = ZeroMQChannel("tcp://127.0.0.1:*")
            env["DIAM_ENDPOINT"] = channel.endpoint
        if channel:
            resources.callback(channel.close)
        mounts = ["--ro-bind", str(private), _SOCKETS_INSIDE]
        job = replace(program, command=tuple(command), env=env)
        running = start(job, sandbox, resources, mounts=mounts, **options)

    if channel is None:
        channel = ZeroMQChannel(env["DIAM_ENDPOINT"], _receive_listener(handover, running.log))
        resources.callback(channel.close)
    threads = own_threads() - threads_before
    wrappers = _SANDBOX_PROCESSES if sandbox else 0
    return Launched(running.tree, channel, running.log, token, resources, wrappers, threads)


def _receive_listener(handover: socket.socket, log: Log) -> int:
    """Receive the sandbox's listening socket. No bot has run yet, so a failure is the machine's."""
    if sys.platform != "win32":
        for descriptor in socket.recv_fds(handover, 1, 1)[1]:
            os.set_blocking(descriptor, False)
            return descriptor
    raise OSError(f"no TCP port in the sandbox: {log.text().strip()}")
