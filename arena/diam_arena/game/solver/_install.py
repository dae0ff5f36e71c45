"""What can be known about the solver without loading it."""

import sys
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path

from diam_arena.errors import missing_extra
from diam_arena.system.folders import cache_folder


def available() -> bool:
    """Whether the [solver] extra is installed. This does not import it."""
    return find_spec("numba") is not None


def require(purpose: str) -> None:
    """Raise MachineError, with the command that installs the [solver] extra, if that is missing."""
    if not available():
        raise missing_extra("solver", purpose)


def build_key() -> str:
    """A name that changes whenever code compiled earlier would no longer be loaded, or no longer be right."""
    numba = find_spec("numba")
    files = sorted(Path(__file__).parent.glob("_*.py"))
    if numba and numba.origin:
        files.append(Path(numba.origin))
    facts = [sys.version, *((str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files)]
    return blake2b(ascii(facts).encode(), digest_size=8).hexdigest()


def code_folder() -> Path:
    """The folder of the compiled search.

    Numba notices a change only in a cached function's own file, so this name vouches for the others.
    """
    return cache_folder() / "solver" / build_key()


def is_compiled() -> bool:
    """Whether the compiled search is in the cache, so that a Solver is quick to make."""
    return any(code_folder().rglob("*.nbc"))
