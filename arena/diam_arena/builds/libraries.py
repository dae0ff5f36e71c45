"""The starters' libraries, which the arena fetches and compiles once by building the starter.

Each bot's home is lent its own copy of them. No build sees the original, so none can change it.
"""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from diam_arena.bots.builtin import SAMPLES
from diam_arena.bots.finding import find_source
from diam_arena.bots.source import Confinement, Source
from diam_arena.builds.cache import CacheEntry
from diam_arena.builds.mirrors import read_mirrors
from diam_arena.builds.shell import Bounds, BuildShell, CommandResult
from diam_arena.builds.toolchains import commands_for, is_missing, start_of
from diam_arena.builds.trials import Trials
from diam_arena.system.commands import access_to
from diam_arena.system.file_trees import fill_in, remove, take_out
from diam_arena.system.folders import cache_folder

_BOUNDS = Bounds(1_800_000, 4 << 30, 4 << 30)
_BY_HAND = "diam-arena check ."
# Cargo must never take the starter's own program for a bot's. Maven notes its mirrors' addresses.
_NOT_KEPT = (
    "cargo-build/**/bot",
    "cargo-build/**/bot-*",
    ".m2/**/*.lastUpdated",
    ".m2/**/*-status.properties",
)


class Starter(NamedTuple):
    language: str
    title: str
    manifest: str
    pin: str
    """A pattern for its ZeroMQ library and that one's version, in a manifest without spaces."""
    others: str
    """A pattern for the names of its libraries."""
    parts: tuple[str, ...]
    """Where in a home folder its tools keep libraries. Settings, which may hold passwords, lie elsewhere."""
    by_hand: tuple[str, ...] = ()
    """Starts it, where a build does not show that the toolchain understands the code."""
    stubs: Mapping[str, str] = {}
    """Files to replace, where its own code is slow to compile and the libraries' shows as much."""

    @property
    def folder(self) -> Path:
        return SAMPLES / "starters" / self.language

    def is_origin_of(self, source: Source) -> bool:
        """Whether `source` pins the starter's library, so that what the starter cannot do, it cannot."""
        pin = re.search(self.pin, _squeezed((self.folder / self.manifest).read_text("utf-8")))
        return pin is not None and pin[0] in _squeezed(start_of(source, self.manifest))


STARTERS = (
    Starter(
        "rust",
        "Rust",
        "Cargo.toml",
        r'zeromq="[^"]+"',
        r"\b(zeromq|rand|serde|tokio)\b",
        (".cargo/registry", "cargo-build"),
        stubs={"src/main.rs": "fn main() {}\n"},
    ),
    Starter(
        "go",
        "Go",
        "go.mod",
        r"pebbe/zmq4v[\d.]+",
        r"zmq4|msgpack",
        ("go/pkg", ".cache/go-build"),
    ),
    Starter(
        "java",
        "Java",
        "pom.xml",
        r"jeromq</artifactId><version>[^<]+<",
        r"jeromq|msgpack|maven-(compiler|assembly)",
        (".m2/repository",),
    ),
    Starter(
        "javascript",
        "JavaScript",
        "package.json",
        r'"zeromq":"[^"]+"',
        r"zeromq|msgpack",
        (".npm/_cacache",),
        ("node", "bot.js"),
    ),
)


def _squeezed(text: str) -> str:
    return "".join(text.split())


class StarterFailure(NamedTuple):
    """What the untouched starter met on this machine."""

    starter: Starter
    source: Source
    result: CommandResult
    was_built: bool


@dataclass
class Libraries:
    trials: Trials
    notify: Callable[[str], None]

    @contextmanager
    def lent(self, source: Source, home: Path) -> Iterator[StarterFailure | None]:
        """Meanwhile `home` has the libraries that `source` may use. Raises MachineError or OSError.

        Gives the failure of the starter that `source` was made from. Other bots may do without.
        """
        failure = None
        with ExitStack() as loans:
            for starter in STARTERS:
                is_origin = starter.is_origin_of(source)
                # A bot that can fetch one small library itself need not wait for all of the starter's.
                needs_some = self.trials.offline and re.search(
                    starter.others, start_of(source, starter.manifest)
                )
                if is_origin or needs_some:
                    found = self._lend(starter, source, home, loans)
                    failure = failure or (found if is_origin else None)
            yield failure

    def _lend(self, starter: Starter, source: Source, home: Path, loans: ExitStack) -> StarterFailure | None:
        untouched = find_source(starter.folder)
        recipe = untouched.recipe
        commands = commands_for(untouched, [*recipe.build[:1], *recipe.needs])
        if any(map(is_missing, commands)):
            return None
        # Another user's build has that user's home, so the starter must fill that one.
        user = source.confinement.user if source.confinement else None
        # That home lasts for one grading, so fetching ahead would only double the work.
        if user is not None and not self.trials.offline and not starter.by_hand:
            return None
        versions = [self.trials.version(source, name) for name in commands]
        settings = read_mirrors(passwords=False).files
        facts = ascii((untouched.digest, versions, settings, bool(self.trials.sandbox), user))
        name = f"libraries-{starter.language}-{hashlib.sha256(facts.encode()).hexdigest()[:16]}"
        entry = CacheEntry(cache_folder(), name)
        loans.callback(entry.release)
        with entry.locked(lambda: self.notify(f"Waiting for the {starter.title} starter's libraries.")):
            if not entry.is_ready():
                self.notify(f"Fetching the {starter.title} starter's libraries, once for all bots.")
                with self._shell(untouched, commands, user, entry.place / "work") as shell:
                    if failure := _build(starter, untouched, shell):
                        return failure
                    _keep(starter, shell.home, entry)
        # A copy kept for each bot would soon push the built bots out of the cache.
        loans.callback(take_out, entry.folder, home)
        fill_in(entry.folder, home)
        return None

    @contextmanager
    def _shell(
        self, untouched: Source, commands: list[str], user: int | None, work: Path
    ) -> Iterator[BuildShell]:
        """The starter is the arena's own code, so it has the network even when bots' builds have not."""
        remove(work)
        try:
            shell = BuildShell(
                self.trials.sandbox,
                work / "files",
                work / "home",
                access_to(commands),
                read_mirrors(passwords=True),
                _BOUNDS,
                offline=False,
                confinement=None if user is None else Confinement(user=user),
            )
            shell.begin(untouched)
            yield shell
        finally:
            with suppress(OSError):
                remove(work)


def _build(starter: Starter, untouched: Source, shell: BuildShell) -> StarterFailure | None:
    for name, text in starter.stubs.items():
        (shell.folder / name).write_text(text, "utf-8")
    if (result := shell.run(untouched.recipe.build)).problem:
        return StarterFailure(starter, untouched, result, was_built=False)
    if starter.by_hand and _BY_HAND not in (result := shell.run(starter.by_hand)).output:
        return StarterFailure(starter, untouched, result, was_built=True)
    return None


def _keep(starter: Starter, home: Path, entry: CacheEntry) -> None:
    entry.clear()
    entry.folder.mkdir()
    for pattern in _NOT_KEPT:
        for path in list(home.glob(pattern)):
            remove(path)
    for part in starter.parts:
        if (home / part).is_dir():
            (entry.folder / part).parent.mkdir(parents=True, exist_ok=True)
            (home / part).rename(entry.folder / part)
    entry.finish()
