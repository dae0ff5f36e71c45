"""Reads a failed build's output. A compiler's first error is the one that matters."""

import re
from collections.abc import Sequence

from diam_arena.bots.faults.output import PATH, Finding, Frame, frame_at

_AT = rf"{PATH}:(?P<line>\d+)"
_UNLINKED = r"(?:undefined reference to|multiple definition of) [^;]+"
_LOCATED = tuple(
    re.compile(pattern)
    for pattern in (
        rf"{_AT}(?::\d+)?: (?:fatal )?error: (?P<cause>.+)",  # GCC, Clang, javac
        rf"\[ERROR\] /?{PATH}:\[(?P<line>\d+),\d+\] (?:error: )?(?P<cause>.+)",  # Maven
        r"(?P<path>(?:[A-Za-z]:)?[^:]+(?:\.go|go\.mod)):(?P<line>\d+)(?::\d+)?: (?P<cause>.+)",
        rf"(?:\S*ld: )?{_AT}(?::\([^)]*\))?: (?P<cause>{_UNLINKED})",
        rf"{PATH}\((?P<line>\d+),\d+\): error (?P<cause>.+)",  # TypeScript, C#
        rf"{_AT}: \*\*\* (?P<cause>.+)\.  Stop\.",  # A slip in the Makefile itself.
    )
)
_RUST_ERROR = re.compile(r"error(?:\[E\d+\])?: (?P<cause>.+)")
_RUST_PLACE = re.compile(rf"\s*--> {_AT}")
# How GCC leads from an error inside a library's header to the line that caused it.
_LED_FROM = re.compile(rf"(?:In file included from | +from )?{_AT}(?::\d+)?(?:[:,]$|: +required from)")
_SYMBOL = re.compile(r"(?:\[ERROR\])? +symbol: +(.+)")
# The most telling first.
_UNLOCATED = tuple(
    re.compile(pattern)
    for pattern in (
        rf".*?({_UNLINKED})",
        r"\S*ld: (cannot find .+)",
        r"[^:]+: (?:fatal )?error: (?!ld returned)(.+)",
        r"ERROR: (No matching distribution found for .+)",
        r"(?:ERROR|error(?:\[E\d+\])?|go): (?!downloading )(.+)",
        r"npm (?:error|ERR!) (?!code |errno |syscall |path )(.{12,})",
        r"\[(?:ERROR|FATAL)\] (?!COMPILATION ERROR|Some problems)(.{12,})",
        r"g?make(?:\[\d+\])?: (?:\*\*\* )?(No rule to make target .+|No targets .+|.+: No such file.*)",
    )
)


def first_error(lines: Sequence[str]) -> Finding | None:
    """The first error that names a line."""
    for row, line in enumerate(lines):
        following = lines[row + 1] if row + 1 < len(lines) else ""
        if (error := _RUST_ERROR.match(line)) and (place := _RUST_PLACE.match(following)):
            return Finding(error["cause"], row, [frame_at(place, row + 1)])
        for pattern in _LOCATED:
            if found := pattern.match(line):
                symbol = _SYMBOL.match(following)
                cause = f"{found['cause']}: {symbol[1]}" if symbol else found["cause"]
                return Finding(cause, row, [frame_at(found, row), *_led_from(lines, row)])
    return None


def _led_from(lines: Sequence[str], row: int) -> list[Frame]:
    before = reversed(range(max(0, row - 40), row))
    return [frame_at(found, at) for at in before if (found := _LED_FROM.match(lines[at]))]


def complaint(lines: Sequence[str]) -> Finding | None:
    """What a linker, a package manager or make says went wrong, without a line."""
    for pattern in _UNLOCATED:
        for row, line in enumerate(lines):
            if found := pattern.match(line):
                return Finding(found[1], row)
    return None
