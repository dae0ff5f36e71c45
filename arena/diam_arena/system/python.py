"""Where the arena's own Python and its packages are, so that a bot can be given them."""

import os
import sys
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_PACKAGES = ("diam_protocol", "diam_arena", "zmq", "msgpack")
# Parts, not the whole prefix: a virtual environment may be the very folder that holds bots and results.
_PREFIX_PARTS = ("bin", "include", "lib", "lib64", "pyvenv.cfg")


def folders_of(packages: Iterable[str]) -> list[Path]:
    """Find where this Python has these packages, without importing them."""
    specs = (find_spec(name) for name in packages)
    return [Path(spec.origin).parent for spec in specs if spec and spec.origin]


@cache
def python_paths() -> tuple[Path, ...]:
    """What the sandbox must show for this Python to run and import the SDK."""
    prefixes = [Path(sys.base_prefix), Path(sys.base_prefix).resolve(), Path(sys.prefix)]
    paths = [prefix / part for prefix in prefixes for part in _PREFIX_PARTS]
    link = Path(sys.executable)
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent / link.readlink()))
        paths.append(link)
    # Beside an editable package lies the rest of a checkout, which stays hidden.
    for path in folders_of(_PACKAGES):
        paths.append(path.parent if path.parent.name.endswith("-packages") else path)
    return tuple(path for path in dict.fromkeys(paths) if path.exists())


@cache
def import_path() -> str:
    """A PYTHONPATH for packages that a clean environment would lose, as after `pip install --user`."""
    roots = (path.parent for path in folders_of(_PACKAGES) if not path.is_relative_to(sys.prefix))
    return os.pathsep.join(map(str, dict.fromkeys(roots)))
