"""Which commands and headers a bot needs of the machine, and how to get those that are missing."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from diam_arena.bots.source import PYTHON, Source
from diam_arena.errors import MachineError
from diam_arena.system.commands import (
    find_command,
    has_header,
    how_to_install,
    interpreter_of,
    is_bare,
    linkers,
)


class MissingToolchainError(MachineError):
    """The machine lacks something that one bot needs, which is not that bot's fault."""

    def __init__(self, cause: str, cure: str = "", missing: Iterable[str] = ()) -> None:
        super().__init__(cause, cure)
        self.missing = tuple(missing)
        """The commands, headers or later versions that the bot asks for. A broken toolchain is not listed."""


class Toolchain(NamedTuple):
    """A compiler, an interpreter or a C library, and where to get it."""

    title: str
    apt: str
    brew: str
    site: str
    trial: str = ""
    """An argument with which each of the toolchain's commands does nothing, and succeeds."""


_XCODE, _MSYS = "xcode-select --install", "MSYS2 (msys2.org)"
_TABLE = {
    "cc gcc": Toolchain("a C compiler", "build-essential", _XCODE, _MSYS, "--version"),
    "c++ g++": Toolchain("a C++ compiler", "build-essential", _XCODE, _MSYS, "--version"),
    "clang clang++": Toolchain("Clang", "clang", _XCODE, "llvm.org", "--version"),
    "make": Toolchain("Make", "build-essential", _XCODE, _MSYS),
    "cmake": Toolchain("CMake", "cmake", "cmake", "cmake.org", "--version"),
    "ninja": Toolchain("Ninja", "ninja-build", "ninja", "ninja-build.org", "--version"),
    "pkg-config": Toolchain("pkg-config", "pkg-config", "pkgconf", _MSYS, "--version"),
    "java javac": Toolchain("a JDK", "default-jdk-headless", "--cask temurin", "adoptium.net", "-version"),
    "mvn": Toolchain("Maven", "maven", "maven", "maven.apache.org", "--version"),
    "gradle": Toolchain("Gradle", "", "gradle", "gradle.org"),
    "kotlinc kotlin": Toolchain("Kotlin", "", "kotlin", "kotlinlang.org"),
    "node npm npx": Toolchain("Node.js", "nodejs npm", "node", "nodejs.org", "--version"),
    "deno": Toolchain("Deno", "", "deno", "deno.com", "--version"),
    "bun": Toolchain("Bun", "", "", "bun.sh", "--version"),
    "go": Toolchain("Go", "", "go", "go.dev/dl", "version"),
    "cargo rustc": Toolchain("Rust", "", "", "rustup.rs", "--version"),
    "ruby bundle": Toolchain("Ruby", "ruby bundler", "ruby", "ruby-lang.org", "--version"),
    "python python3": Toolchain("Python", "python3 python-is-python3", "python", "python.org", "--version"),
    "pypy pypy3": Toolchain("PyPy", "pypy3", "pypy3", "pypy.org", "--version"),
    "dotnet": Toolchain("the .NET SDK", "", "--cask dotnet-sdk", "dot.net"),
    "ghc runghc cabal": Toolchain("Haskell", "ghc cabal-install", "ghc cabal-install", "haskell.org/ghcup"),
    "ocaml ocamlopt dune": Toolchain("OCaml", "ocaml ocaml-dune", "ocaml dune", "ocaml.org"),
    "swift swiftc": Toolchain("Swift", "", _XCODE, "swift.org"),
    "zig": Toolchain("Zig", "", "zig", "ziglang.org", "version"),
    "julia": Toolchain("Julia", "", "julia", "julialang.org"),
    "lua": Toolchain("Lua", "lua5.4", "lua", "lua.org", "-v"),
    "perl": Toolchain("Perl", "perl", "perl", "perl.org", "-v"),
    "php": Toolchain("PHP", "php-cli", "php", "php.net", "-v"),
    "Rscript": Toolchain("R", "r-base-core", "r", "r-project.org"),
    "sh bash": Toolchain("a Unix shell", "bash", "bash", _MSYS),
    "zmq.h": Toolchain("libzmq", "libzmq3-dev", "zeromq", _MSYS),
    "zmq.hpp": Toolchain("cppzmq", "cppzmq-dev", "cppzmq", _MSYS),
    "msgpack.h": Toolchain("msgpack for C", "libmsgpack-dev", "msgpack", _MSYS),
    "msgpack.hpp": Toolchain("msgpack for C++", "libmsgpack-cxx-dev", "msgpack-cxx", _MSYS),
}
KNOWN = {name: toolchain for names, toolchain in _TABLE.items() for name in names.split()}
_IMPLIED = {
    "cargo": ("rustc", *linkers()),
    "rustc": linkers(),
    "mvn": ("java",),
    "gradle": ("java",),
    "kotlinc": ("java",),
    "kotlin": ("java",),
    "npm": ("node",),
    "npx": ("node",),
    "bundle": ("ruby",),
}
_found_headers: set[tuple[str, Path]] = set()


def toolchain_of(name: str) -> Toolchain | None:
    """Find the toolchain of a command or a header, even if its name has a version, like g++-13."""
    return KNOWN.get(re.sub(r"(-?\d[\d.]*)?(\.(exe|cmd|bat))?$", "", name[:100], count=1))


def is_header(name: str) -> bool:
    return name.endswith((".h", ".hpp"))


def commands_for(source: Source, words: Iterable[str]) -> list[str]:
    """The bare commands behind `words`, with those that they call in turn."""
    names = []
    for word in words:
        script = source.folder / word
        if not is_bare(word) and Path(word).as_posix() in source.files and not script.is_symlink():
            word = os.path.basename(interpreter_of(script) or "")
        if word and is_bare(word) and PYTHON not in word and not is_header(word):
            names += [word, *_IMPLIED.get(word, ())]
    return list(dict.fromkeys(names))


def is_missing(name: str) -> bool:
    """Whether the machine lacks this command or header."""
    if not is_header(name):
        return find_command(name) is None
    candidates = ("cc", "gcc", "clang") if name.endswith(".h") else ("c++", "g++", "clang++")
    if not (compiler := next(filter(None, map(find_command, candidates)), None)):
        return True
    if (name, compiler) not in _found_headers and has_header(name, compiler):
        _found_headers.add((name, compiler))
    return (name, compiler) not in _found_headers


def advice_for(name: str) -> str:
    toolchain = toolchain_of(name)
    if not toolchain:
        return "Its bot.toml lists that under needs: ask its author what to install."
    own = f' Or write "{PYTHON}" in bot.toml, for the arena\'s own.' if toolchain.title == "Python" else ""
    return how_to_install(toolchain.apt, toolchain.brew, toolchain.site) + own


def how_to_update(name: str) -> str:
    """Say where to get a newer version of a known command.

    The system's own package is likely to be the old one.
    """
    return f"Get a newer one from {KNOWN[name].site}."


def lacking(source: Source, names: Iterable[str]) -> MissingToolchainError:
    """The error that names each missing thing, and how to get it."""
    wanted: dict[str, tuple[str, list[str]]] = {}
    for name in names:
        toolchain = toolchain_of(name)
        wanted.setdefault(advice_for(name), (toolchain.title if toolchain else "", []))[1].append(name)
    sentences: list[str] = []
    for advice, (title, missing) in wanted.items():
        what = f"{title} ({', '.join(missing)})" if title else ", ".join(missing)
        opening = "It also needs" if sentences else f"{source.name} needs"
        sentences += f"{opening} {what}, which this machine lacks.", advice
    return MissingToolchainError(
        " ".join(sentences[:-1]), sentences[-1], (name for _, missing in wanted.values() for name in missing)
    )
