"""Runs what the docs show.

In each page, in order and in an empty folder: a block that starts with `# NAME.EXT` is written to that
file, a `sh` block is run, and a block with `>>>` is a doctest. `console` blocks need more than that.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from diam_arena.cli import COMMANDS
from diam_arena.game.records import GameRecord
from diam_arena.settings import OPTIONS, flag_of
from tests.support import ROOT, flags_of, write

MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", *MANUAL, ROOT / "CHANGELOG.md", ROOT / "results/example/README.md"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


OTHER_PROGRAMS_FLAGS = {
    "--version",
    "--dashboard-address",
    "--max-old-space-size",
    "--hash",
    "--name",
    "--pids-limit",
    "--tls-ca-file",
}


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if "```sh\n" in page.read_text("utf-8")], ids=name)
def test_commands(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "sh":
            done = subprocess.run(
                ["bash", "-ec", text],
                cwd=tmp_path,
                env=os.environ | {"PATH": path},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, text + done.stdout + done.stderr
        elif file := re.match(r"# ([\w/-]+\.\w+)\n", text):
            write(tmp_path / file[1], text)


@pytest.mark.parametrize("page", [page for page in PAGES if ">>> " in page.read_text("utf-8")], ids=name)
def test_python_examples(page):
    text = "\n".join(text for _, text in BLOCK.findall(page.read_text("utf-8")) if text.startswith(">>> "))
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0))
    assert result.attempted and not result.failed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "protocol/SPEC.md"], ids=name)
def test_links(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8"))
    ):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [name(page) for page in MANUAL if f"({name(page)})" not in readme] == []


def test_every_command_and_flag_that_is_shown_exists():
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", " ")
    shown = re.findall(r"(?<![\w/.])diam-arena ([a-z]+)([^\n`|]*)", text)
    assert {command for command, _ in shown} == set(COMMANDS)
    for command, rest in shown:
        # What stands in quotes is an entrant's own.
        rest = re.sub(r'"[^"]*"', "", rest)
        assert set(re.findall(r"--[a-z-]+", rest)) - flags_of(command) == set(), command
    anywhere = set().union(*map(flags_of, COMMANDS))
    assert set(re.findall(r"(?<!`)`(--[a-z-]+)", text)) - anywhere - OTHER_PROGRAMS_FLAGS == set()


def test_every_setting_and_result_field_is_described():
    leagues, results = (
        (ROOT / "docs/reference" / page).read_text("utf-8") for page in ("leagues.md", "results.md")
    )
    for setting, option in OPTIONS.items():
        (row,) = re.findall(rf"^\| `{flag_of(setting)}[ `].*", leagues, re.M)
        assert not option.default or f"`{option.default}`" in row
    assert [field for field in GameRecord.__dataclass_fields__ if f"`{field}`" not in results] == []
