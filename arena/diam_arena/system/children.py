"""The one way to run a program that the arena trusts: a tool such as git, or a helper of its own.

Bots and their builds are not trusted, and `launching` starts those.
"""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, Any, NamedTuple

__all__ = ["DEVNULL", "Child", "Finished", "python_calling", "run"]

# Its own session keeps a process from the terminal's Ctrl-C, and gives it its own share of the core.
# On Windows it takes a hidden console of its own, because Ctrl-Break reaches all that share one.
if sys.platform == "win32":
    _DETACHED: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    _DETACHED: dict[str, Any] = {"start_new_session": True}


class Child(subprocess.Popen[bytes]):
    """A running program with pipes to and from it, which is ended when its `with` block is left.

    The end of its input tells it to stop, since that also comes when the arena is killed.
    """

    stdin: IO[bytes]
    stdout: IO[bytes]

    def __init__(
        self, command: Sequence[str | Path], *, grace: float = 0, detached: bool = False, **popen: Any
    ) -> None:
        """Start `command`. Raises OSError.

        It has `grace` seconds to stop before it is killed. A `detached` one is out of reach of Ctrl-C.
        The other arguments are Popen's.
        """
        self._grace = grace
        defaults: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, **(_DETACHED if detached else {})}
        super().__init__(command, **(defaults | popen))

    def send(self, data: bytes) -> None:
        """Write all of `data` to it. If it has gone, the next read of its output says so."""
        with suppress(OSError, ValueError):
            self.stdin.write(data)
            self.stdin.flush()

    def hang_up(self) -> None:
        """Close its input, which tells it to stop."""
        with suppress(OSError):
            self.stdin.close()

    def ends_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self.wait(seconds)
        return self.returncode is not None

    def end(self) -> int:
        """Tell it to stop, kill it if it outlasts its grace, and return its exit status."""
        try:
            self.hang_up()
            self.ends_within(self._grace)
        finally:
            self.kill()
        return self.wait()

    def __exit__(self, *_: object) -> None:
        self.end()
        if self.stdout:
            self.stdout.close()


def python_calling(module: str, *arguments: object) -> list[str]:
    """The command that calls `main()` of one of the arena's modules, with `arguments` in its `sys.argv`."""
    return [sys.executable, "-Pc", f"from {module} import main; main()", *map(str, arguments)]


class Finished(NamedTuple):
    status: int
    output: bytes
    errors: bytes


def run(command: Sequence[str | Path], seconds: float, given: bytes = b"", **popen: Any) -> Finished:
    """Run `command` to its end, with a short input. Raises OSError, or its kind TimeoutError."""
    # Files, since a program that it starts, such as ssh, could hold a pipe open after it had been ended.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        with Child(command, stdout=output, stderr=errors, **popen) as child:
            child.send(given)
            child.hang_up()
            if not child.ends_within(seconds):
                raise TimeoutError(f"{command[0]} did not end within {seconds} s")
        output.seek(0)
        errors.seek(0)
        return Finished(child.returncode, output.read(), errors.read())
