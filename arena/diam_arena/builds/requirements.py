"""Installs a Python bot's requirements.txt into its built copy.

Installing can run a package's code, so it is a step of the build, which runs this module as a program.
Usage, in the copy: python -m diam_arena.builds.requirements CACHE_FOLDER
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from diam_arena.bots.requirements import FILE, wanted_in
from diam_arena.files import decode
from diam_arena.system.python import import_path
from diam_arena.system.sandbox import BOT_FOLDER

PACKAGES = ".packages"


def find_pip() -> Path | None:
    """Something that Python runs as pip. An environment made by uv or pipx has only the bundled wheel."""
    if (spec := find_spec("pip")) and spec.origin:
        return Path(spec.origin).parent
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    folder = Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled)
    return next((wheel / "pip" for wheel in folder.glob("pip-*.whl")), None)


def environment(folder: Path | None, *, sandboxed: bool) -> dict[str, str]:
    """What lets Python import the SDK, and before it the packages installed in `folder`, if one is given."""
    own = os.path.join(BOT_FOLDER if sandboxed else folder, PACKAGES) if folder else ""
    path = os.pathsep.join(filter(None, [own, import_path()]))
    return {"PYTHONPATH": path} if path else {}


def _pip(wanted: str, log: Path) -> int:
    listing = Path(f".{FILE}")
    listing.write_text(wanted, "utf-8-sig")
    log.write_text("")
    options = ["--no-input", "--no-warn-conflicts", "--disable-pip-version-check", "--progress-bar=off"]
    status = subprocess.call(
        [sys.executable, str(find_pip()), "install", *options, "--log", log, "-t", PACKAGES, "-r", listing],
        env=os.environ | {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_USER": "0", "PIP_ROOT_USER_ACTION": "ignore"},
    )
    # Only its log tells an index that is down from one that lacks the package.
    for line in re.findall("Could not fetch URL .*", decode(log.read_bytes())) if status else ():
        if " 404 Client Error" not in line:
            print(line)
    return status


def _install(cache: Path) -> int:
    wanted = wanted_in(Path())
    kept = cache / "packages" / hashlib.sha256(f"{sys.version}{wanted}".encode()).hexdigest()[:16]
    shutil.rmtree(PACKAGES, ignore_errors=True)
    if kept.is_dir():
        shutil.copytree(kept, PACKAGES)
        return 0
    status = _pip(wanted, cache / "pip.log")
    # Kept for the next edit, unless a line may point to a file of the bot, which that edit can change.
    if not status and not re.search(r"^[ \t]*[-.]|[/\\]|\.(whl|zip|gz)\b", wanted, re.MULTILINE):
        shutil.rmtree(kept.parent, ignore_errors=True)
        os.makedirs(PACKAGES, exist_ok=True)
        shutil.copytree(PACKAGES, kept.with_name("draft")).rename(kept)
    return status


if __name__ == "__main__":
    sys.exit(_install(Path(sys.argv[1])))
