"""A Python bot's packages: those that pip installs into its copy, and those that it takes from the machine.

Installing can run a package's code, so it is a step of the build.
"""

import os
import re
import sys
import sysconfig
from contextlib import suppress
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from diam_arena.bots.source import PYTHON, Source
from diam_arena.system.commands import Access, worth_showing
from diam_arena.system.python import import_path, python_paths
from diam_arena.system.sandbox import BOT_FOLDER

LISTING = ".requirements.txt"
"""The file that is given to pip, with the lines of requirements.txt that ask for something."""
PACKAGES = ".packages"
_IMPORT = re.compile(r"^[ \t]*+(?:from ++\.*+([\w.]*+) ++)?import ++([\w., ]*)", re.MULTILINE)
_MOST_READ = 500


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


def imported_by(source: Source, folder: Path) -> frozenset[str]:
    """Return the packages of this Python that the bot imports, and that its built copy in `folder` lacks.

    Only files that its command names or imports are read, so a script for training the bot does not count.
    """
    if PYTHON not in source.recipe.run or source.builtin or source.is_kept_to_a_list:
        return frozenset()
    scripts = islice((name for name in source.files if name.endswith(".py")), _MOST_READ)
    unread = {name: name.removesuffix(".py").split("/") for name in scripts}
    mentioned = {Path(word).name.removesuffix(".py") for word in source.recipe.run}
    imported: set[str] = set()
    while name := next((each for each in unread if mentioned.intersection(unread[each])), None):
        del unread[name]
        for origin, listed in _IMPORT.findall(source.first_text(name)):
            modules = [origin] if origin else listed.split(",")
            imported.update(re.split(r"[. ]", module.strip())[0] for module in modules)
            mentioned.update(re.findall(r"\w+", f"{origin} {listed}"))
    own = {part.partition(".")[0] for name in source.files for part in name.split("/")}
    own.update(path.name.partition(".")[0] for path in folder.glob(f"{PACKAGES}/*"))
    return frozenset(filter(_is_installed, imported - own - sys.stdlib_module_names))


def _is_installed(module: str) -> bool:
    # Some loaded modules, such as `__main__`, come from no package.
    with suppress(ValueError):
        return find_spec(module) is not None
    return False


def pip_command(verb: str, cache: str, target: str = PACKAGES) -> tuple[str, ...]:
    """The command to `install` or `download` what LISTING names. `cache` lasts from build to build."""
    script = Path(__file__).with_name("pip_step.py").read_text("utf-8")
    return sys.executable, "-Pc", script, verb, str(find_pip()), cache, LISTING, target
