"""Knows the common slips by their errors and by the bot's files, and gives each its cure."""

import posixpath
import re
import sys
from collections.abc import Sequence

from diam_arena.bots.contents import left_out_part
from diam_arena.bots.faults.output import Finding
from diam_arena.bots.faults.own_files import OwnFiles
from diam_arena.game import cures
from diam_arena.game.records import Diagnosis

_BY_CAUSE = {
    r"^(bdb\.)?BdbQuit": cures.NO_BREAKPOINT,
    r"^EOFError: EOF when reading a line": cures.NO_KEYBOARD,
    r"(?i:read-only file system)|ReadOnlyFilesystem|EROFS": cures.READ_ONLY,
    # The same, where a file's mode stands in for the sandbox. The path is one in the bot's own folder.
    r"^(PermissionError: .*denied:|Error: EACCES: .*, (open|mkdir)) '(?![/\\]|\.\.|\w:)": cures.READ_ONLY,
    r"but a bot must return a string": cures.RETURN_A_MOVE,
    r"(?i:interrupted system call)|EINTR": cures.RETRY_ON_EINTR,
    r"^UnicodeDecodeError: 'utf-8'": cures.DATA_ENCODING,
    r"^(RecursionError|StackOverflowError|SystemStackError)|stack overflow$|Maximum call stack": (
        cures.END_RECURSION
    ),
    r"^(MemoryError|OutOfMemoryError|NoMemoryError|std::bad_alloc)|out of memory$": cures.MEMORY,
    r"^No matching distribution": cures.MEND_REQUIREMENT,
}
_NOT_UTF8 = re.compile(
    r"Non-UTF-8 code|^SyntaxError: \(unicode error\) 'utf-8'|source code (string )?cannot contain null"
    r"|^unmappable character|(invalid|illegal) UTF-8|invalid multibyte char|^couldn't read .*valid UTF-8"
)
_ARENA_MODULE = re.compile(r"(?:No module named '|import of )(diam_arena|diam_sample_bots)\b")
_PYTHON_MODULE = re.compile(r"No module named '([\w.]+)'")
_MISSING = tuple(
    re.compile(pattern)
    for pattern in (
        r"No such file or directory: '([^']+)'",
        r"can't open file '([^']+)': \[Errno 2\]",
        r"^FileNotFoundError: (\S+) not found",
        r"ENOENT: no such file or directory, \w+ '([^']+)'",
        r"Cannot find module '([^']+)'",
        r"cannot load such file -- (\S+)",
        r"No such file or directory (?:@ \w+ )?--? (\S+)",
        r"^NoSuchFileException: (.+)",
        r"^FileNotFoundException: (.+) \(No such file",
        r"^'([^']+)' file not found",
        r"No rule to make target '([^']+)'",
        r"cannot open (\S+): No such file",
        r"(?:^|\s)([^\s:]+): (?:[Nn]o such file or directory|not found)",
    )
)
_SDK_NEEDS = ("diam_protocol", "msgpack", "zmq")
_SHELLS = ("sh", "bash", "dash", "zsh")


def cure_for(finding: Finding, place: str, own: OwnFiles) -> str:
    """The cure for an error, if one is sure to fit. `place` is the bot's file that it arose in, if any."""
    cause = finding.cause
    if _NOT_UTF8.search(cause):
        return cures.SAVE_AS_UTF8.format(place or "the source")
    if found := _ARENA_MODULE.search(cause):
        return cures.NOT_THE_ARENA.format(found[1])
    if name := _hiding_module(finding, own):
        return cures.RENAME_MODULE.format(name)
    if found := _PYTHON_MODULE.search(cause):
        path = found[1].replace(".", "/")
        cure = why_missing([f"{path}.py", path], place, own)
        # The standard library differs between systems, and no package mends that.
        is_standard = found[1].partition(".")[0] in sys.stdlib_module_names
        to_install = cures.LISTED_PACKAGES if own.is_confined else cures.ADD_PACKAGE
        return cure or ("" if is_standard else to_install.format(found[1]))
    for pattern in _MISSING:
        if found := pattern.search(cause):
            name = found[1].replace("\\", "/")
            if cure := why_missing([name, f"{name}.rb", f"{name}.js"], place, own):
                return cure
            is_data = cause.startswith(("FileNotFound", "NoSuchFile", "Errno::ENOENT", "Error: ENOENT"))
            is_outside = re.match(r"\.\./|/home/|/Users/|[A-Za-z]:/", name)
            return cures.OWN_FILES_ONLY if is_data and is_outside else ""
    return next((cure for sign, cure in _BY_CAUSE.items() if re.search(sign, cause)), "")


def why_missing(spellings: Sequence[str], place: str, own: OwnFiles) -> str:
    """The cure for a file that is there for its author and not here. `place` is the file that wants it."""
    bases = dict.fromkeys(["", posixpath.dirname(place)])
    wanted = [posixpath.normpath(posixpath.join(base, name)) for name in spellings for base in bases]
    wanted = [name for name in wanted if not name.startswith(("/", "../"))]
    for link in own.loose_links():
        if any(f"{name}/".startswith(f"{link}/") for name in wanted):
            return cures.REPLACE_LINK.format(link)
    for name in wanted:
        if (top := name.partition("/")[0]).removesuffix(".py") in own.neighbours and not own.own(top):
            return cures.PASS_FOLDER.format(top.removesuffix(".py"))
    if any(own.own(name) == name for name in wanted):
        return ""
    for name in wanted:
        for other in own.names:
            if f"{other}/".lower().startswith(f"{name}/".lower()) and not other.startswith(name):
                return cures.LETTER_CASE.format(other[: len(name)])
    part = next(filter(None, map(left_out_part, wanted)), None)
    return cures.RENAME_LEFT_OUT.format(part) if part else ""


def _hiding_module(finding: Finding, own: OwnFiles) -> str | None:
    """The bot's file that has the name of a module of Python or the SDK, if the error shows the clash."""
    if not finding.cause.startswith(("AttributeError", "ImportError", "ModuleNotFoundError")):
        return None
    suspects = re.findall(r"(?:module|from|;) '(\w+)'", finding.cause)
    # Or else a library imported the bot's file in its place.
    suspects += [
        frame.path.removesuffix(".py")
        for frame, caller in zip(finding.frames, finding.frames[1:], strict=False)
        if own.own(frame.path) and not own.own(caller.path) and frame.path not in own.run
    ]
    for module in suspects:
        name = f"{module}.py"
        # A lone file is kept off the import path, and then the clash is with the helper beside it.
        is_there = module in own.neighbours and not own.own(name) if own.neighbours else own.own(name)
        if is_there and (module in sys.stdlib_module_names or module in _SDK_NEEDS):
            return name
    return None


def windows_script(own: OwnFiles, place: str = "") -> Diagnosis | None:
    """Diagnose Windows line ends in a script, which the system or a shell takes for part of its words."""
    program = own.command[0] if own.command else ""
    scripts = own.run if posixpath.basename(program) in _SHELLS else []
    if (name := own.own(program)) and own.read(name).startswith(b"#!"):
        scripts = [name]
    for name in [*scripts[:1], *([place] if place.endswith(".sh") else [])]:
        if own.read(name).partition(b"\n")[0].endswith(b"\r"):
            return Diagnosis(f"{name} has Windows line ends (CRLF)", cure=cures.LINE_ENDS.format(name))
    return None
