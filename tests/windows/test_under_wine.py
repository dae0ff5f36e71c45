"""Installs the wheel into a Windows Python under Wine, and has that run the tests in inside/."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import ROOT, need

pytestmark = [pytest.mark.windows, pytest.mark.timeout(1800)]
HERE = Path(__file__).parent
COMPILER = "x86_64-w64-mingw32-gcc"


def run(*command, env=None):
    # Pipes, because Wine would take a terminal for its console.
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=os.environ | (env or {}),
        cwd=ROOT,
    )
    assert done.returncode == 0, done.stdout


def test_the_commands_work_in_a_windows_python(tmp_path):
    need("wine", "wineserver", "bwrap", "micromamba", COMPILER)
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder, native, report = caches / "diam-arena-wine", tmp_path / "native.exe", tmp_path / "report.xml"
    run("sh", HERE / "setup.sh", folder, sys.executable)
    run(COMPILER, "-o", native, HERE / "inside/native_bot.c")
    run(
        *("sh", HERE / "wine.sh", folder, folder / "venv/Scripts/python.exe"),
        *("-m", "pytest", "-c", "tests/windows/inside/pytest.ini", "tests/windows/inside"),
        *("--basetemp", f"Z:{tmp_path}/inside", "--junitxml", f"Z:{report}"),
        env={"NATIVE_BOT": f"Z:{native}"},
    )
    (suite,) = ElementTree.parse(report).getroot()
    assert int(suite.get("tests")) > 0 and suite.get("skipped") == "0"
