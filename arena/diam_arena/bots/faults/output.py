"""A log or a build's output as lines, the stack frames in it, and the lines that are worth showing."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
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
_LONGEST_SHOWN = 200
_GAP = "..."
_NOISE = re.compile(
    r"Node\.js v\d|\s*\d+: 0x[0-9a-f]+ |goroutine \d+ .*:$|\s+\.\.\. \d+ more$|stack backtrace:$"
    r"|note: (run with `RUST_BACKTRACE|Some details are omitted)|\(Use `node --trace"
    r"|\[ERROR\]( -> \[Help| To see the full| Re-run Maven| For more information| \[Help|$)"
)


class Frame(NamedTuple):
    """One place in a stack trace."""

    path: str
    line: str
    rows: range
    """The lines of the output that show this frame."""


class Finding(NamedTuple):
    """An error, as one tool reports it."""

    cause: str
    row: int
    """The line of the output that gives the cause."""
    frames: Sequence[Frame] = ()
    """The places that led to the error, with the nearest first."""


def lines_of(output: str, *folders: Path) -> list[str]:
    """Split `output` into lines without colours, in which the bot's own paths are relative.

    `folders` are where it may have been.
    """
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
    """Make a Frame from a match that has the groups `path` and `line`."""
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


def excerpt(
    lines: Sequence[str],
    vital: Collection[int],
    dropped: Collection[int],
    size: int,
    start: int | None = None,
) -> str:
    """The `vital` rows, and as many others as fit in `size` bytes: from row `start` on, or else the last."""
    rows = [
        row
        for row, line in enumerate(lines)
        if row in vital or (line.strip() and row not in dropped and not _NOISE.match(line))
    ]

    def cost(row: int) -> int:
        return len(_short(lines[row]).encode()) + 1

    chosen = set(vital)
    size -= sum(cost(row) + len(_GAP) + 1 for row in chosen)
    for row in reversed(rows) if start is None else (row for row in rows if row >= start):
        if row not in chosen:
            if (size := size - cost(row)) < 0:
                break
            chosen.add(row)
    shown: list[str] = []
    for before, row in zip([None, *rows], rows, strict=False):
        if row in chosen:
            shown += [_GAP] if shown and before not in chosen else []
            shown.append(_short(lines[row]))
    return "\n".join(shown)


def _short(line: str) -> str:
    data = line.encode()
    return line if len(data) <= _LONGEST_SHOWN else data[: _LONGEST_SHOWN - 3].decode(errors="ignore") + "..."
