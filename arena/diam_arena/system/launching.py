"""Launches a bot or a build, in the sandbox or without one, and watches it until it ends."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

from diam_arena.system import pipes
from diam_arena.system.children import DEVNULL, Child
from diam_arena.system.pipes import Log
from diam_arena.system.process_tree import MARK, ProcessTree
from diam_arena.system.processes import kill_marked, launch
from diam_arena.system.sandbox import Sandbox

_PROGRAM_ERRORS = (errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.ENOTDIR, errno.E2BIG, errno.ELOOP)
# Its input is a process group, and ends when the arena does, however that dies.
_WATCHDOG = 'read group; read _; [ -z "$group" ] || kill -s KILL -- "-$group"; exec "$@"'
_KILL_MARKED = "import sys; from diam_arena.system.processes import kill_marked; kill_marked(sys.argv[1])"

Complaint = TypeVar("Complaint", bound=str)


class Launchable(Protocol):
    """What launching needs of a Program."""

    @property
    def command(self) -> Sequence[str]: ...
    @property
    def env(self) -> Mapping[str, str]: ...
    @property
    def folder(self) -> Path: ...
    @property
    def visible(self) -> Sequence[Path]: ...
    @property
    def hidden(self) -> Sequence[Path]: ...


class UnrunnableError(Exception):
    """The system will not run this program, though it may run others. The argument is its reason."""


@dataclass(frozen=True)
class Running:
    """A bot or a build that has been started, and its log."""

    tree: ProcessTree
    log: Log

    def watch(self, look: Callable[[], Complaint | None], every: float) -> int | Complaint:
        """Wait for the exit status, or a complaint of `look`, which is called `every` so many seconds."""
        next_look = 0.0
        while (status := self.tree.exit_status()) is None:
            if not self.log.drain(10):
                time.sleep(0.002)
            if (now := time.monotonic()) >= next_look:
                next_look = now + every
                if complaint := look():
                    return complaint
        return status


def start(
    program: Launchable,
    sandbox: Sandbox | None,
    resources: ExitStack,
    *,
    mounts: Sequence[str] = (),
    building: bool = False,
    network: bool = False,
    **popen: Any,
) -> Running:
    """Start `program` with exactly its `env`. Raises UnrunnableError, or OSError for the machine's trouble.

    Closing `resources` ends all that it started. It has no input and prints to the log, unless `popen`
    names other streams. `mounts`, `building` and `network` are as for `Sandbox.launch`.
    """
    reading, writing = pipes.pipe_from_bot()
    log = Log(reading)
    resources.callback(log.close)
    popen = {"stdin": DEVNULL, "stdout": writing, "stderr": writing} | popen
    try:
        if sandbox:
            tree = replace(sandbox, hidden=(*sandbox.hidden, *program.hidden)).launch(
                program.command,
                program.env,
                folder=program.folder,
                visible=program.visible,
                mounts=mounts,
                building=building,
                network=network,
                **popen,
            )
        elif building:
            # A bot's host clears up after it. A build has none, and its compilers start servers.
            tether = resources.enter_context(_watchdog(program.env[MARK]))
            tree = _launch_plainly(program, popen)
            tether(tree)
        else:
            tree = _launch_plainly(program, popen)
    finally:
        os.close(writing)
    resources.callback(tree.kill)
    return Running(tree, log)


def _launch_plainly(program: Launchable, popen: dict[str, Any]) -> ProcessTree:
    try:
        return launch(program.command, program.env, cwd=program.folder, **popen)
    except OSError as error:
        if error.errno not in _PROGRAM_ERRORS or not program.folder.is_dir():
            raise
        raise UnrunnableError(error.strerror) from None


@contextmanager
def _watchdog(mark: str) -> Iterator[Callable[[ProcessTree], object]]:
    """End all that bears `mark`, and the tree that is passed in, on leaving or if this process dies."""
    if sys.platform == "win32":
        # A job ends with its last handle.
        yield lambda _: None
    else:
        command = ["/bin/sh", "-c", _WATCHDOG, "sh", sys.executable, "-Pc", _KILL_MARKED, mark]
        with Child(command, detached=True, stdout=DEVNULL, stderr=DEVNULL) as watchdog:
            try:
                yield lambda tree: watchdog.send(b"%d\n" % tree.root.pid)
            finally:
                kill_marked(mark)
                watchdog.kill()
