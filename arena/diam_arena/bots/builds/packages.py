"""Installs a Python bot's requirements.txt into its built copy.

Installing can run a package's code, so it is a step of the build.
"""

import os
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from diam_arena.system.commands import Access, worth_showing
from diam_arena.system.python import import_path, python_paths
from diam_arena.system.sandbox import BOT_FOLDER

LISTING = ".requirements.txt"
"""The lines of the bot's file that ask for something."""
PACKAGES = ".packages"


def find_pip() -> Path | None:
    """Something that Python runs as pip. An environment made by uv or pipx has only the bundled wheel."""
    if (spec := find_spec("pip")) and spec.origin:
        return Path(spec.origin).parent
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    folder = Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled)
    return next((wheel / "pip" for wheel in folder.glob("pip-*.whl")), None)


def pip_access() -> Access:
    return Access({}, (*python_paths(), *worth_showing(filter(None, [find_pip()]))))


def environment(folder: Path | None, *, sandboxed: bool) -> dict[str, str]:
    """What lets Python import the SDK, and before it the packages installed in `folder`, if one is given."""
    own = os.path.join(BOT_FOLDER if sandboxed else folder, PACKAGES) if folder else ""
    path = os.pathsep.join(filter(None, [own, import_path()]))
    return {"PYTHONPATH": path} if path else {}


def pip_command(verb: str, cache: str, target: str = PACKAGES) -> tuple[str, ...]:
    """The command to `install` or `download` what LISTING names. `cache` lasts from build to build."""
    script = Path(__file__).with_name("pip_step.py").read_text("utf-8")
    return sys.executable, "-Pc", script, verb, str(find_pip()), cache, LISTING, target
