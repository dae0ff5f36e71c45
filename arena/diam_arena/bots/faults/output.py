"""A log or a build's output as lines, and the stack frames in it, in any starter's language."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from diam_arena.system.sandbox import BOT_FOLDER
from diam_arena.text import printable

# These bounds, and patterns that begin where a line does, keep a bot's output from costing much time.
_LONGEST_LINE = 500
_MOST_LINES = 4000

PATH = r"(?P<path>(?:[A-Za-z]:)?[^:()\s][^:()]*)"
_COLOUR = re.compile(r"(?:\x1b|\\x1b)\[[\d;]{0,20}[mK]")
_PYTHON_FRAME = re.compile(r'  File "(?P<path>[^"]+)", line (?P<line>\d+)')
_GO_FRAME = re.compile(rf"\t{PATH}:(?P<line>\d+)(?: \+0x.*)?$")
_RUST_FRAME = re.compile(rf" {{8,}}at {PATH}:(?P<line>\d+):\d+$")
_FRAMES = (
    # The JVM and Node, Node without a function, and Ruby.
    re.compile(r"\s+at [^(]*\((?P<path>[^()]*?)(?::(?P<line>\d+))?(?::\d+)?\)(?: \{)?$"),
    re.compile(r"\s+at (?:async )?(?P<path>\S+?):(?P<line>\d+):\d+(?: \{)?$"),
    re.compile(rf"\s+from {PATH}:(?P<line>\d+):in "),
)
_NODE_SOURCE = re.compile(r"(?P<path>node:\S+|(?:[A-Za-z]:)?[^:]+\.[cm]?[jt]s):(?P<line>\d+)$")


class Frame(NamedTuple):
    path: str
    line: str
    rows: range
    """The lines of the output that show it."""


class Finding(NamedTuple):
    """An error, as one tool reports it."""

    cause: str
    row: int
    """The line of the output that gives the cause."""
    frames: Sequence[Frame] = ()
    """The nearest to the error first."""


def lines_of(output: str, *folders: Path) -> list[str]:
    """Without colours, and with the bot's own paths relative. `folders` are where it may have been."""
    lines = output.replace("\r\n", "\n").rstrip().split("\n")
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES // 2 : -_MOST_LINES // 2] = ["..."]
    roots = [f"{folder}{os.sep}" for folder in folders]
    roots += [f"{folder.absolute().as_uri()}/" for folder in folders]
    root = re.compile(
        rf"(?<![\w./-])(?:(?:file://)?(?:{'|'.join(map(re.escape, [*roots, f'{BOT_FOLDER}/']))})|file://(?!/))"
    )
    plain = (root.sub("", _COLOUR.sub("", line[: 4 * _LONGEST_LINE])) for line in lines)
    return [printable(line)[:_LONGEST_LINE].rstrip() for line in plain]


def frame_at(found: re.Match[str], row: int) -> Frame:
    """Of a match with the groups `path` and `line`."""
    return Frame(found["path"], found["line"], range(row, row + 1))


def frames_in(lines: Sequence[str]) -> Iterator[Frame]:
    for row, line in enumerate(lines):
        first, end = row, row + 1
        if found := _PYTHON_FRAME.match(line):
            while end < len(lines) and lines[end].startswith(("    ", "  [Previous line")):
                end += 1
        elif found := _GO_FRAME.match(line) or _RUST_FRAME.match(line):
            # The function has the line before.
            first = max(0, row - 1)
        elif (found := _NODE_SOURCE.match(line)) and "^" in "".join(lines[row + 2 : row + 3]):
            end = row + 3
        else:
            found = next(filter(None, (pattern.match(line) for pattern in _FRAMES)), None)
        if found:
            yield Frame(found["path"], found["line"] or "", range(first, end))
