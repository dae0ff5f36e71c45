"""The step of a build that runs pip. It uses the standard library alone, since a build may not see the arena.

Its arguments are pip's path, a folder that lasts, the file of requirements, and the folder to install into.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path


def _pip(pip: str, listing: str, target: str, log: Path) -> int:
    log.write_text("")
    options = ["--no-input", "--no-warn-conflicts", "--disable-pip-version-check", "--progress-bar=off"]
    status = subprocess.call(
        [sys.executable, pip, "install", *options, "--log", log, "-t", target, "-r", listing],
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
    status = _pip(pip, listing, target, Path(cache, "pip.log"))
    # Kept for the next edit, unless a line may point to a file of the bot, which that edit can change.
    if not status and not re.search(r"^[ \t]*[-.]|[/\\]|\.(whl|zip|gz)\b", wanted, re.MULTILINE):
        shutil.rmtree(kept.parent, ignore_errors=True)
        os.makedirs(target, exist_ok=True)
        shutil.copytree(target, kept.with_name("draft")).rename(kept)
    return status


if __name__ == "__main__":
    sys.exit(_install(*sys.argv[1:]))
