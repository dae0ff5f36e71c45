"""Finds the error in what a tool printed, as each runtime and compiler reports one.

A process's last error is the one that ended it. A compiler's first error is the one that matters.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from diam_arena.bots.faults.output import PATH, Finding, Frame, frame_at

Lines = Sequence[str]
_Reader = Callable[[Lines, Sequence[Frame]], Finding | None]

# An error with more lines than this after it and its frames was survived.
_MOST_AFTER = 12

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


def last_error(lines: Lines, frames: Sequence[Frame]) -> Finding | None:
    """The error that a log ends with. `frames` are all that it holds."""
    found = [finding for read in _READERS if (finding := read(lines, frames))]
    if not found:
        return None
    finding = max(found, key=lambda each: each.row)
    end = max([finding.row, *(frame.rows.stop for frame in finding.frames)])
    is_final = "out of memory" in finding.cause or sum(map(bool, lines[end:])) <= _MOST_AFTER
    return finding if is_final else None


def _last(pattern: str, lines: Lines) -> Iterator[tuple[int, re.Match[str]]]:
    """Each line that begins with `pattern`, from the last to the first."""
    match = re.compile(pattern).match
    return ((row, found) for row in reversed(range(len(lines))) if (found := match(lines[row])))


def _after(row: int, frames: Sequence[Frame]) -> list[Frame]:
    return [frame for frame in frames if frame.rows.stop > row]


def _line(lines: Lines, row: int) -> str:
    return lines[row] if row < len(lines) else ""


def _python(lines: Lines, frames: Sequence[Frame]) -> Finding | None:
    stack: list[Frame] = []
    for frame in reversed(frames):
        if stack and frame.rows.stop != stack[-1].rows.start:
            break
        if lines[frame.rows.start].startswith('  File "'):
            stack.append(frame)
    if stack and re.match(r"[\w.<>]+(: |$)", cause := _line(lines, stack[0].rows.stop)):
        return Finding(cause.removeprefix("diam_protocol."), stack[0].rows.stop, stack)
    return None


def _python_before_running(lines: Lines, _: Sequence[Frame]) -> Finding | None:
    for row, found in _last(
        r"(SyntaxError: Non-UTF-8 code) .*? in file (?P<path>.+) on line (?P<line>\d+)", lines
    ):
        return Finding(found[1], row, [frame_at(found, row)])
    for row, found in _last(r"(?:[A-Za-z]:)?[^:]+: (can't open file .*)", lines):
        return Finding(found[1], row)
    for row, found in _last(r"\S+ returned (?:None|.*\(([\w.]+)\)), but a bot must return a string", lines):
        got = f"a value of type {found[1]}" if found[1] else "None"
        return Finding(f"returned {got}, but a bot must return a string", row)
    return None


def _jvm_or_node(lines: Lines, frames: Sequence[Frame]) -> Finding | None:
    """Find the last error of the JVM or of Node.

    Both name the error, perhaps go on with its message, and then list frames that begin with "at".
    """
    header = (
        r'(?:Exception in thread "[^"]*" |Caused by: )?((?:[\w$]+\.)*)([A-Z][\w$]*(?: \[\w+\])?(?:: .*)?)$'
    )
    for row, found in _last(header, lines):
        following = [line.lstrip().startswith("at ") for line in lines[row + 1 : row + 9]]
        is_named = found[1] or re.match(r"\w*(Error|Exception)\b", found[2])
        if any(following if is_named else following[:1]):
            # Node quotes the source above the error, and a Java cause leaves out the frames it shares.
            return Finding(found[2], row, [*_after(row, frames), *_earlier(row, lines, frames)])
    for row, found in _last(
        r"Error: (Could not find or load main class.*|Unable to access jarfile.*)", lines
    ):
        return Finding(found[1], row)
    for row, _ in _last(r"FATAL ERROR: .*JavaScript heap out of memory", lines):
        return Finding("JavaScript heap out of memory", row)
    for row, _ in _last(r"\(Use `node --trace-uncaught", lines):
        return Finding(f"uncaught: {lines[row - 1]}", max(0, row - 1), _earlier(row, lines, frames))
    return None


def _earlier(row: int, lines: Lines, frames: Sequence[Frame]) -> list[Frame]:
    if lines[row].startswith("Caused by: "):
        return [frame for frame in frames if frame.rows.stop <= row]
    return [frame for frame in frames if row - 2 <= frame.rows.stop <= row and len(frame.rows) == 3]


def _go(lines: Lines, frames: Sequence[Frame]) -> Finding | None:
    for row, found in _last(r"(?:panic|fatal error): .+", lines):
        return Finding(found[0].replace("runtime error: ", ""), row, _after(row, frames))
    return None


def _rust(lines: Lines, frames: Sequence[Frame]) -> Finding | None:
    for row, found in _last(rf"thread '[^']*' (?:\(\d+\) )?panicked at {PATH}:(?P<line>\d+):\d+:$", lines):
        message = min(row + 1, len(lines) - 1)
        return Finding(f"panic: {lines[message]}", message, [frame_at(found, row), *_after(message, frames)])
    for row, _ in _last(r"fatal runtime error: stack overflow", lines):
        return Finding("stack overflow", row)
    return None


def _ruby(lines: Lines, frames: Sequence[Frame]) -> Finding | None:
    start = rf"{PATH}:(?P<line>\d+):"
    for row, found in _last(rf"(?:\S+:in [`'][^']*': |\S*ruby\S*: )?{start} (syntax errors?\b.*)", lines):
        return Finding(found[3].removesuffix(" (SyntaxError)"), row, [frame_at(found, row)])
    for row, found in _last(rf"{start}(?:in [`'][^']*':)? (.*) \(([A-Z][\w:]*)\)$", lines):
        return Finding(f"{found[4]}: {found[3]}", row, [frame_at(found, row), *_after(row + 1, frames)])
    # Without a frame, or with one inside Ruby, as for `require`.
    for row, found in _last(
        r"(?:<internal:[^>]*>:\d+:in [`'][^']*'|\S*ruby\S*): (.*) \(([A-Z][\w:]*)\)$", lines
    ):
        return Finding(f"{found[2]}: {found[1]}", row, _after(row + 1, frames))
    return None


def _c(lines: Lines, frames: Sequence[Frame]) -> Finding | None:
    for row, found in _last(rf"[^:\s]+: {PATH}:(?P<line>\d+): .*: (Assertion .* failed)\.$", lines):
        return Finding(found[3], row, [frame_at(found, row)])
    for row, found in _last(r"terminate called after throwing an instance of '(.*)'$", lines):
        if said := re.match(r"  what\(\):  (.*)", _line(lines, row + 1)):
            return Finding(f"{found[1]}: {said[1]}", row + 1)
        return Finding(f"uncaught {found[1]}", row)
    return None


def _script(lines: Lines, _: Sequence[Frame]) -> Finding | None:
    """Find the last error of Perl or of a shell.

    Their warnings look just the same, so only the very end counts.
    """
    ending = max(0, len(lines) - 3)
    perl = r"(?!BEGIN failed|Compilation failed)(?P<cause>.+) at (?P<path>\S+) line (?P<line>\d+)[.,]"
    shell = r"(?P<path>[^:\s]+): (?:line )?(?P<line>\d+): (?P<cause>.+)"
    for pattern in (perl, shell):
        for row, found in _last(pattern, lines[ending:]):
            return Finding(found["cause"], ending + row, [frame_at(found, ending + row)])
    for row, found in _last(
        r"(?:bwrap: execvp|/usr/bin/env:) (.*: No such file or directory)", lines[ending:]
    ):
        return Finding(f"cannot run {found[1]}", ending + row)
    return None


_READERS: tuple[_Reader, ...] = (
    _python,
    _python_before_running,
    _jvm_or_node,
    _go,
    _rust,
    _ruby,
    _c,
    _script,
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
