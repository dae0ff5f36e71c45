"""The errors that reach a user as a message. Each has a type, a cause and a cure."""

from collections.abc import Iterator
from contextlib import contextmanager


class ArenaError(Exception):
    """An error that is printed without a traceback, after which the command exits with `status`.

    `cause` says what is wrong, and `cure` what to do about it. A caller goes by the type, and may show
    either part alone, but never reads or rewrites their words.
    """

    status = 1

    def __init__(self, cause: str, cure: str = "") -> None:
        super().__init__(cause, cure)
        self.cause = cause
        self.cure = cure

    def __str__(self) -> str:
        gap = "\n" if "\n" in self.cause else " "
        return f"{self.cause}{gap}{self.cure}" if self.cure else self.cause


class InputError(ArenaError):
    """The user's arguments or files are wrong."""

    status = 2


class MachineError(ArenaError):
    """The arena or its machine is in trouble. This is never a game's result."""


class FullDiskError(MachineError):
    """A disk filled up. The same work may succeed once there is room."""


class OutOfMemoryError(MachineError):
    """The machine ran out of memory. The same work may succeed once it has more."""


class RegistryError(MachineError):
    """A package registry cannot be reached. The same work may succeed once it answers."""


@contextmanager
def machine_errors() -> Iterator[None]:
    """Turn an OSError into a MachineError, where only the arena's own errors may come out."""
    try:
        yield
    except OSError as error:
        raise MachineError(f"{error}.", "Mend that, and run the same command again.") from error


def missing_extra(extra: str, purpose: str) -> MachineError:
    return MachineError(
        f"{purpose} needs the [{extra}] extra, which is not installed.",
        f'In a copy of Diam Arena\'s repository, run: pip install ".[{extra}]"',
    )
