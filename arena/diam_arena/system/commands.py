"""Finds commands as the user's shell does, and what of the disk each needs in order to run.

A bot names commands, so nothing is located but through the user's own PATH, and of an installation only
the usual parts are listed: beside them may lie tokens, or the rest of somebody's work.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from diam_arena.system.children import run

_WINDOWS_SUFFIXES = (".exe", ".com", ".cmd", ".bat")
# Each of these puts shims on the PATH, and says what one stands for when asked `which NAME`.
_MANAGERS = ("pyenv", "rbenv", "nodenv", "goenv", "jenv", "asdf", "mise", "volta")
_PARTS = ("bin", "include", "lib", "lib64", "libexec", "share", "pyvenv.cfg", "*-linux-gnu")
_JDK_PARTS = ("conf", "jmods", "release")
_OWN_PARTS = {
    "go": ("pkg", "src", "go.env", "VERSION"),
    "java": _JDK_PARTS,
    "javac": _JDK_PARTS,
    "mvn": ("boot", "conf/logging"),
    "kotlinc": ("build.txt",),
}
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib64", "nix")
_SEARCH_PATHS = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH")


@dataclass(frozen=True)
class Access:
    """What lets a program with a clean environment, and perhaps in the sandbox, use some commands."""

    env: dict[str, str]
    visible: tuple[Path, ...]


def executable(path: Path) -> Path | None:
    """The program that `path` stands for, which on Windows may be `path`.exe or `path`.cmd."""
    if sys.platform == "win32":
        suffixes = [""] if path.suffix.lower() in _WINDOWS_SUFFIXES else _WINDOWS_SUFFIXES
        return next((Path(f"{path}{end}") for end in suffixes if os.path.isfile(f"{path}{end}")), None)
    return path if os.path.isfile(path) and os.access(path, os.X_OK) else None


def is_bare(word: str) -> bool:
    """Whether `word` is looked up on the PATH."""
    return os.path.basename(word) == word


def launchable(word: str, folder: Path) -> str:
    """Return `word` in the form that starts it as a program in `folder`.

    Windows looks for it from the parent's folder, and tries no suffix but .exe.
    """
    if sys.platform == "win32":
        return str((find_command(word) if is_bare(word) else executable(folder / word)) or word)
    return word


def _folders(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if os.path.isabs(entry)]


def _on_path(name: str) -> Path | None:
    return next(filter(None, (executable(folder / name) for folder in _folders("PATH"))), None)


def find_command(name: str) -> Path | None:
    """The program that the bare `name` starts, past any version manager's shim."""
    path = _on_path(name) if is_bare(name) else None
    if path is None:
        return None
    manager = path.parent.parent.name.lstrip(".")
    if manager in _MANAGERS and (path.parent.name == "shims" or manager == "volta"):
        tool = _on_path(manager) or executable(path.parent.parent / "bin" / manager)
        if tool and tool != path:
            return _behind_shim(tool, name)
    return path


@cache
def _behind_shim(manager: Path, name: str) -> Path | None:
    # Asked from the top folder: elsewhere a manager may obey a file that a bot has brought.
    with suppress(OSError):
        if not (answer := run([manager, "which", name], 60, cwd=manager.anchor)).status:
            return executable(Path(os.fsdecode(answer.output.strip())))
    return None


def interpreter_of(script: Path) -> str | None:
    """What the first line of `script` names: a path, or after `env` a bare command."""
    with suppress(OSError), script.open("rb") as file:
        if found := re.match(rb"#![ \t]*(?:\S*/env[ \t]+(?:-S[ \t]*)?)?([\w./+-]+)", file.read(256)):
            return found[1].decode()
    return None


def access_to(names: Iterable[str]) -> Access:
    """Return the Access to the bare commands `names`, and to the libraries in the user's search paths."""
    env = {name: os.environ[name] for name in (*_SEARCH_PATHS, "PKG_CONFIG_PATH") if name in os.environ}
    visible = [folder for variable in _SEARCH_PATHS for folder in _folders(variable)]
    for folder in _folders("PKG_CONFIG_PATH"):
        visible += [folder, folder.parent.parent / "lib", folder.parent.parent / "include"]
    path = _folders("PATH")
    for name in dict.fromkeys(names):
        if not (program := find_command(name)):
            continue
        if program.parent not in path and (shim := _on_path(name)):
            path.insert(path.index(shim.parent), program.parent)
            env["PATH"] = os.pathsep.join(map(str, path))
        visible += _installation(program)
        if (rustup := executable(program.with_name("rustup"))) and rustup.samefile(program):
            env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
            env |= {key: os.environ[key] for key in ["RUSTUP_TOOLCHAIN"] if key in os.environ}
            visible += [Path(env["RUSTUP_HOME"]), *_installation(program.with_name("rustc"))]
        if name == "java" and (home := os.environ.get("JAVA_HOME")):
            env["JAVA_HOME"] = home
            visible += _installation(Path(home, "bin", "java"))
    return Access(env, worth_showing(visible))


def _installation(program: Path, depth: int = 0) -> Iterator[Path]:
    if not os.path.isfile(program):
        return
    link = program
    # A link's text is followed from where the sandbox shows it, and from where it really is.
    while link.is_symlink():
        real = link.parent.resolve() / link.name
        yield from (link, real)
        if os.path.isfile(seeming := Path(os.path.normpath(link.parent / link.readlink()))):
            yield from [seeming] if seeming.is_symlink() else _parts(seeming, program.name)
        link = Path(os.path.normpath(real.parent / link.readlink()))
    for place in {link, program.resolve()}:
        yield from _parts(place, program.name)
    if depth < 3 and (interpreter := interpreter_of(program)):
        found = find_command(interpreter) if is_bare(interpreter) else Path(interpreter)
        yield from _installation(found, depth + 1) if found else ()


def _parts(program: Path, name: str) -> list[Path]:
    prefix, home = program.parent.parent, Path(os.path.expanduser("~"))
    if is_system(program):
        return []
    # An npm package, and all of Homebrew, whose packages lean on each other.
    for folder in program.parents:
        if folder.parent.name == "node_modules":
            return [folder]
        if folder.name == "Cellar":
            return [folder.parent / part for part in ("Cellar", "opt", *_PARTS)]
    if program.parent.name != "bin":
        # Unpacked as ~/.dotnet/dotnet or zig-0.14/zig.
        return [program, *([program.parent] if program.parent.name.lstrip(".").startswith(name) else [])]
    if prefix in (home, home.resolve()):
        return [program]
    if prefix.name == ".local":
        return [program, prefix / "lib", prefix / "libexec", prefix / "include"]
    return [path for part in (*_PARTS, *_OWN_PARTS.get(name, ())) for path in prefix.glob(part)]


def is_system(path: Path) -> bool:
    """Whether the sandbox shows `path` in any case."""
    return (
        len(path.parts) > 1 and path.parts[1] in _SYSTEM and not path.is_relative_to(os.path.expanduser("~"))
    )


def worth_showing(paths: Iterable[Path]) -> tuple[Path, ...]:
    """Keep the `paths` that exist, are not shown anyway, and do not hold the whole home folder."""
    home = Path(os.path.expanduser("~")).resolve()
    plain = dict.fromkeys(Path(os.path.normpath(path)) for path in paths if path.is_absolute())
    return tuple(
        path
        for path in plain
        if not is_system(path) and os.path.exists(path) and not home.is_relative_to(path.resolve())
    )


def has_header(header: str, compiler: Path) -> bool:
    """Whether a C or C++ build can find `header`. If the compiler does not say, the build will."""
    extra = [Path("/opt/homebrew"), *(folder.parent.parent for folder in _folders("PKG_CONFIG_PATH"))]
    if any(os.path.isfile(prefix / "include" / header) for prefix in extra):
        return True
    question = f"#if !__has_include(<{header}>)\nheader_is_missing\n#endif\n".encode()
    language = "c" if header.endswith(".h") else "c++"
    with suppress(OSError):
        return b"header_is_missing" not in run([compiler, "-E", "-x", language, "-"], 60, question).output
    return True


def linkers() -> tuple[str, ...]:
    """The commands that Rust links with. On Windows it finds Visual Studio's by itself."""
    return () if sys.platform == "win32" else ("cc",)


def how_to_install(apt: str, brew: str, site: str) -> str:
    """Advice for this system, given the packages that there are, and where else the thing is to be had."""
    if sys.platform == "darwin" and brew:
        return f"Install it with `{brew if brew.startswith('xcode') else f'brew install {brew}'}`."
    if sys.platform == "linux" and apt:
        where = "" if os.path.exists("/etc/debian_version") else "your package manager, as on Debian with "
        return f"Install it with {where}`sudo apt install {apt}`."
    return f"Get it from {site}."
