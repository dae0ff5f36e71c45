"""Runs pip in a build's sandbox. It uses the standard library alone, since a build may not see the arena.

Its arguments are `install` or `download`, pip's path, a folder that lasts, the file of requirements, and the
folder to fill.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

# pip has no option against a wheel that requires an address, whose code it would fetch and run. So such a
# requirement is made one that no version meets, and so is one for the arena, which would bring the solver.
# That leans on pip's insides, so pip must show that it works before anything is fetched. Whatever pip then
# does, it can start no program, and so can neither build a package nor call git.
_REGISTRY_ONLY = """
import os, re, runpy, sys

def start_nothing(event, _):
    if event in ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system"):
        raise PermissionError("no program may run while libraries are fetched")

def parse_strictly(self, text):
    parse(self, text)
    if self.url or re.fullmatch("(?i)diam[-_.]+arena", self.name):
        self.url, self.specifier = None, SpecifierSet("<0")

sys.addaudithook(start_nothing)
sys.path.insert(0, os.path.dirname(sys.argv.pop(1)))
try:
    from pip._vendor.packaging.requirements import Requirement
    from pip._vendor.packaging.specifiers import SpecifierSet
    parse, Requirement.__init__ = Requirement.__init__, parse_strictly
    from pip._internal.req.constructors import install_req_from_req_string
    sample = install_req_from_req_string("a @ http://127.0.0.1/a.zip")
    is_guarded = sample.link is None and str(sample.specifier) == "<0"
except Exception:
    is_guarded = False
if not is_guarded:
    sys.exit("This version of pip cannot be kept to the registry. Install an earlier pip.")
runpy.run_module("pip", run_name="__main__")
"""


def _pip(arguments: list[str], log: Path) -> int:
    log.write_text("")
    options = ["--no-input", "--disable-pip-version-check", "--progress-bar=off", "--log", str(log)]
    status = subprocess.call(
        [sys.executable, *arguments, *options],
        env=os.environ | {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_USER": "0", "PIP_ROOT_USER_ACTION": "ignore"},
    )
    # Only its log tells an index that is down from one that lacks the package.
    for line in re.findall("Could not fetch URL .*", log.read_text("utf-8", "replace")) if status else ():
        if " 404 Client Error" not in line:
            print(line)
    return status


def _install(pip: str, cache: str, listing: str, target: str) -> int:
    wanted = Path(listing).read_text("utf-8-sig")
    kept = Path(cache, "packages", hashlib.sha256(f"{sys.version}{wanted}".encode()).hexdigest()[:16])
    shutil.rmtree(target, ignore_errors=True)
    if kept.is_dir():
        shutil.copytree(kept, target)
        return 0
    status = _pip(
        [pip, "install", "--no-warn-conflicts", "-t", target, "-r", listing], Path(cache, "pip.log")
    )
    # Kept for the next edit, unless a line may point to a file of the bot, which that edit can change.
    if not status and not re.search(r"^[ \t]*[-.]|[/\\]|\.(whl|zip|gz)\b", wanted, re.MULTILINE):
        shutil.rmtree(kept.parent, ignore_errors=True)
        os.makedirs(target, exist_ok=True)
        shutil.copytree(target, kept.with_name("draft")).rename(kept)
    return status


def _download(pip: str, cache: str, listing: str, target: str) -> int:
    download = ["download", "--quiet", "--only-binary=:all:", "-d", target, "-r", listing]
    return _pip(["-Pc", _REGISTRY_ONLY, pip, *download], Path(cache, "pip.log"))


if __name__ == "__main__":
    sys.exit({"install": _install, "download": _download}[sys.argv[1]](*sys.argv[2:]))
