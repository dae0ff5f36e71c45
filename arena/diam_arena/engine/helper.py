"""A helper process, which does for its parent what a thread could not: work that can be ended at any moment.

Calls come pickled on its stdin. On its stdout go any notes, and then the result or the error. When stdin
closes, as it does however the parent dies, the helper ends all that it started, removes its folder and exits.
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
from collections.abc import Callable
from contextlib import ExitStack, suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, NoReturn, TypeVar

from diam_arena.errors import ArenaError, MachineError
from diam_arena.system.children import Child, python_calling
from diam_arena.system.folders import temporary_root
from diam_arena.system.machine import pin, prepare_to_host_bots
from diam_arena.system.pipes import take_stdin
from diam_arena.system.processes import describe_exit, kill_descendants, kill_marked
from diam_arena.system.shortages import shortage
from diam_arena.text import span

T = TypeVar("T")

_SECONDS_TO_UNWIND = 3
_SECONDS_TO_EXIT = 10


class WorkerLost(Exception):
    """A worker went away with its work, which can be done again."""


class JobTimeout(MachineError):
    """A job ran past its limit, and its processes were ended."""


class Note(NamedTuple):
    """What a call says on its way to a result."""

    content: Any


class _Ending(Enum):
    FINISH = auto()
    ABORT = auto()


def as_arena_error(error: Exception) -> ArenaError:
    """Return `error` as a message for the user, which is sure to survive pickling."""
    if isinstance(error, ArenaError):
        return error
    if isinstance(error, OSError | RuntimeError) and (lack := shortage(error)):
        return MachineError(lack)
    if isinstance(error, OSError):
        return MachineError(f"The machine failed: {error}.", "Mend that, and run the same command again.")
    trace = "".join(traceback.format_exception(error))
    return MachineError(f"This is a bug in Diam Arena; please report it.\n{trace}")


class Helper:
    """The parent's end of a helper. One thread at a time may `call` or `close`; any may `abort`."""

    def __init__(self, core: int) -> None:
        """Start a helper on `core`. Raises MachineError."""
        self.workspace = temporary_root() / f"diam-{os.urandom(6).hex()}"
        """A folder for the calls' use. Its name begins the marks of the processes that they start."""
        command = python_calling(__name__, self.workspace, core)
        try:
            self._process = Child(command, grace=_SECONDS_TO_EXIT, detached=True)
        except OSError as error:
            cure = shortage(error) or "Close other programs, or lower --jobs."
            raise MachineError(f"Cannot start a worker: {error}.", cure) from None
        self._writing = threading.Lock()

    @property
    def lost(self) -> bool:
        return self._process.stdin.closed or self._process.poll() is not None

    def call(
        self,
        function: Callable[..., T],
        *arguments: object,
        on_note: Callable[[Any], None] | None = None,
        limit: float | None = None,
    ) -> T:
        """Call `function` in the helper. Raises WorkerLost, or an ArenaError for whatever it raised.

        After `limit` seconds the helper is aborted, and this raises JobTimeout.
        """
        if limit is None:
            return self._call(function, arguments, on_note)
        is_late = threading.Event()

        def give_up() -> None:
            is_late.set()
            self.abort()

        timer = threading.Timer(limit, give_up)
        timer.daemon = True
        timer.start()
        try:
            return self._call(function, arguments, on_note)
        except WorkerLost:
            if is_late.is_set():
                raise JobTimeout(f"The job was stopped after {span(limit)}.") from None
            raise
        finally:
            timer.cancel()
            timer.join()

    def _call(
        self, function: Callable[..., T], arguments: tuple[object, ...], on_note: Callable[[Any], None] | None
    ) -> T:
        # Pickled twice, so that a call which cannot be loaded is an error, and no break in the stream.
        self._write(pickle.dumps((function, arguments)))
        try:
            while isinstance(answer := self._read(), Note):
                if on_note:
                    on_note(answer.content)
        except BaseException:
            # Or its answer would be taken for that of the next call.
            self.abort()
            raise
        if isinstance(answer, ArenaError):
            raise answer
        result: T = answer
        return result

    def _write(self, call: bytes | _Ending) -> None:
        with self._writing:
            self._process.send(pickle.dumps(call))

    def _read(self) -> Any:
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.abort()
            self.wait()
            how = f"a worker {describe_exit(self._process.wait())}"
            # ZeroMQ aborts if it cannot make a thread.
            if self._process.returncode and (lack := shortage()):
                raise MachineError(f"The machine failed: {how}. {lack}") from None
            raise WorkerLost(how) from None

    def finish(self) -> None:
        """Have an idle helper wind up in its own time, which lets its bots quit."""
        self._write(_Ending.FINISH)

    def abort(self) -> None:
        """Have it drop everything. A call under way then raises WorkerLost."""
        # Closing alone would not do if the parent has forked, since the fork holds the pipe too.
        self._write(_Ending.ABORT)
        with self._writing:
            self._process.hang_up()

    def wait(self) -> None:
        """Wait for a helper that was told to `finish` or `abort`, and kill one that does not."""
        self._process.ends_within(_SECONDS_TO_EXIT)
        self._process.kill()

    def close(self) -> None:
        """End it, and clear up after one that could not."""
        self.abort()
        if self._process.end():
            kill_marked(self.workspace.name)
        shutil.rmtree(self.workspace, ignore_errors=True)
        self._process.stdout.close()


at_finish = ExitStack()
"""What a helper closes if it is told to `finish`."""
while_idle: list[Callable[[], None]] = []
"""What a helper does each second that it has no call."""
_to_parent: BinaryIO


def say(note: object) -> None:
    """Pass `note` from a helper to the `on_note` of the call under way."""
    _send(pickle.dumps(Note(note)))


def _send(message: bytes) -> None:
    _to_parent.write(message)
    _to_parent.flush()


def _next_call(calls: "queue.SimpleQueue[bytes | None]") -> bytes | None:
    while True:
        with suppress(queue.Empty):
            return calls.get(timeout=1)
        for chore in while_idle:
            chore()


def _answer(call: bytes, workspace: Path) -> bytes:
    try:
        workspace.mkdir(mode=0o700, exist_ok=True)
        function, arguments = pickle.loads(call)
        return pickle.dumps(function(*arguments))
    except Exception as error:
        return pickle.dumps(as_arena_error(error))


def _listen(source: BinaryIO, calls: "queue.SimpleQueue[bytes | None]", workspace: Path) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while (call := pickle.load(source)) is not _Ending.ABORT:
            calls.put(None if call is _Ending.FINISH else call)
    # Only a real signal ends a wait, and Windows has none to send.
    if signal_thread := getattr(signal, "pthread_kill", None):
        signal_thread(threading.main_thread().ident, signal.SIGINT)
    else:
        _thread.interrupt_main()
    calls.put(None)
    time.sleep(_SECONDS_TO_UNWIND)
    _leave(workspace, 1)


def interrupt_once() -> None:
    """Make the first SIGINT or SIGTERM raise KeyboardInterrupt. Later ones cannot cut the cleaning short."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)


def _stop(*_: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _leave(workspace: Path, status: int) -> NoReturn:
    kill_descendants(workspace.name)
    shutil.rmtree(workspace, ignore_errors=True)
    # A usual exit would wait on sockets, and on the thread that is reading stdin.
    os._exit(status)


def main() -> None:
    global _to_parent
    workspace = Path(sys.argv[1])
    calls: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    # So that nothing which a call prints is taken for its answer.
    _to_parent = os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    pin(int(sys.argv[2]))
    prepare_to_host_bots()
    with suppress(KeyboardInterrupt):
        interrupt_once()
        with suppress(BrokenPipeError):
            try:
                threading.Thread(target=_listen, args=(take_stdin(), calls, workspace), daemon=True).start()
            except RuntimeError as error:
                _send(pickle.dumps(as_arena_error(error)))
                calls.put(None)
            while call := _next_call(calls):
                _send(_answer(call, workspace))
            at_finish.close()
        _stop()
    _leave(workspace, 0)
