"""The user's terminal, while a bot runs under a command that was typed in it."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from diam_arena.system.process_tree import ProcessTree


def typed_arguments() -> list[str]:
    """The command's arguments. Windows' shells leave the * of bots\\*.py for the program to expand."""
    if sys.platform != "win32":
        return sys.argv[1:]
    from glob import escape, glob

    def expanded(word: str) -> list[str]:
        # No file has a * in its name there, but one may have brackets.
        return sorted(glob("*".join(map(escape, word.split("*"))))) if "*" in word else []

    return [path for word in sys.argv[1:] for path in expanded(word) or [word]]


def stop_on_hang_up() -> None:
    """Treat a closed terminal, or Ctrl-Break, as Ctrl-C. Bots are detached, and would not notice either."""
    if sys.platform == "win32":
        number = signal.SIGBREAK
    else:
        number = signal.SIGHUP
    if signal.getsignal(number) == signal.SIG_DFL:
        signal.signal(number, signal.default_int_handler)


@contextmanager
def restored_terminal() -> Iterator[None]:
    """Put echo and line editing back afterwards: a debugger that is killed at its prompt leaves them off."""
    with ExitStack() as undo:
        if sys.platform != "win32" and os.isatty(0):
            import termios

            modes = termios.tcgetattr(0)
            undo.enter_context(suppress(termios.error))
            undo.callback(termios.tcsetattr, 0, termios.TCSANOW, modes)
        yield


def pass_on_interrupt(tree: ProcessTree, wait: float) -> None:
    """Give a detached program the user's Ctrl-C, and `wait` seconds to say where it was. Windows cannot."""
    if sys.platform != "win32" and tree.exit_status() is None:
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(tree.root.pid, signal.SIGINT)
            tree.root.wait(wait)
