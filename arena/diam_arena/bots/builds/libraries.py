"""The libraries that the arena gets on a bot's behalf, and lends to its build.

A sealed build, which has no network, is lent those that its manifest names. Any build that was made from a
starter is lent that starter's, compiled. Each gets a copy, so none can change what another is given.
"""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from diam_arena.bots.builds.cache import CacheEntry
from diam_arena.bots.builds.fetching import FETCHERS, clean_for_lending, require_lendable
from diam_arena.bots.builds.manifests import FORMATS, Library, ManifestError, named_in
from diam_arena.bots.builds.mirrors import read_mirrors
from diam_arena.bots.builds.registries import CHECK_THE_NETWORK, REGISTRIES, any_complaint
from diam_arena.bots.builds.shell import Bounds, BuildShell, CommandResult
from diam_arena.bots.builds.toolchains import MissingToolchainError, commands_for, how_to_update, is_missing
from diam_arena.bots.builds.trials import Trials, too_old, why_not_fetched
from diam_arena.bots.builtin import SAMPLES
from diam_arena.bots.faults import diagnose_build
from diam_arena.bots.finding import find_source
from diam_arena.bots.source import Confinement, Source
from diam_arena.errors import MachineError, RegistryError
from diam_arena.system.commands import access_to
from diam_arena.system.file_trees import fill_in, make_way, take_out
from diam_arena.system.folders import cache_folder
from diam_arena.system.shortages import shortage
from diam_arena.text import one_line

_STARTER_BOUNDS = Bounds(1_800_000, 4 << 30, 4 << 30)
_FETCH_BOUNDS = Bounds(600_000, 4 << 30, 2 << 30)
_BY_HAND = "diam-arena check ."


class Starter(NamedTuple):
    """A starter whose libraries are worth getting and compiling once for all bots."""

    title: str
    binding: str
    """The starter's ZeroMQ library. What the starter cannot do, no bot with the same version of it can."""
    compiled: tuple[str, ...] = ()
    """Where in a home folder the language's tools keep compiled libraries."""
    by_hand: tuple[str, ...] = ()
    """The command that starts the starter, where a build does not show that the toolchain understands it."""
    stubs: Mapping[str, str] = {}
    """Files to replace, where the starter's own code is slow to compile and the libraries' shows as much."""


STARTERS = {
    "rust": Starter("Rust", "zeromq", ("cargo-build",), stubs={"src/main.rs": "fn main() {}\n"}),
    "go": Starter("Go", "github.com/pebbe/zmq4", (".cache/go-build",)),
    "java": Starter("Java", "org.zeromq:jeromq"),
    "javascript": Starter("JavaScript", "zeromq", by_hand=("node", "bot.js")),
}


@cache
def untouched_starter(language: str) -> Source:
    return find_source(SAMPLES / "starters" / language)


@cache
def _untouched(language: str) -> tuple[Source, list[Library]]:
    source = untouched_starter(language)
    return source, list(named_in(source, language))


def wanted_by(source: Source, *, strictly: bool) -> dict[str, list[Library]]:
    """The libraries of each language that the bot's build may use. Raises ManifestError or OSError.

    A manifest's faults count only `strictly`, or where the bot is allowed only some libraries.
    """
    recipe, wanted = source.recipe, {}
    tools = {each.tool for each in FETCHERS.values()}
    for language, fetcher in FETCHERS.items():
        if language == "python":
            installs_them = FORMATS[language].file in " ".join(recipe.build)
            is_used = recipe.requirements or (installs_them and not source.is_kept_to_a_list)
        else:
            is_used = bool(recipe.build) and (recipe.build[0] == fetcher.tool or recipe.build[0] not in tools)
        allowed, libraries = (source.libraries or {}).get(language), list[Library]()
        try:
            libraries.extend(named_in(source, language) if is_used else ())
        except ManifestError:
            if strictly or allowed is not None:
                raise
        if libraries:
            wanted[language] = libraries if allowed is None else _within(allowed, language, libraries)
    return wanted


def _within(allowed: Sequence[str], language: str, libraries: list[Library]) -> list[Library]:
    allowed = [*map(canonicalize_name, allowed)] if language == "python" else allowed
    names = {*allowed, *(each.name for each in _untouched(language)[1])}
    if others := [each.name for each in libraries if each.kind != "pin" and each.name not in names]:
        raise ManifestError(f"asks for {one_line(', '.join(others))}, which the rules do not allow")
    # Any package could come in as a lock file's pin.
    return [each for each in libraries if each.kind != "pin"]


@dataclass
class Libraries:
    """The libraries of one build. Its methods raise MachineError, ManifestError or OSError."""

    source: Source
    trials: Trials
    notify: Callable[[str], None]
    offline: bool
    sealed: bool
    bounds: Bounds
    """The bounds of the build. On a server, they hold for fetching what the bot names too."""
    starter_error: MachineError | None = field(default=None, init=False)
    """Why the starter that the bot was made from does not build here. The bot may do without it."""
    _loans: ExitStack = field(default_factory=ExitStack, init=False)

    @property
    def may_fetch(self) -> bool:
        """Whether the bot can get new libraries. Those that the rules list come even under --offline."""
        return not self.offline or self.source.libraries is not None

    @contextmanager
    def lent_to(self, home: Path) -> Iterator[None]:
        """Put copies of the bot's libraries into `home`, for as long as this lasts."""
        wanted = wanted_by(self.source, strictly=self.sealed and self.may_fetch)
        with self._loans:
            for language, libraries in wanted.items():
                for stock in self._stocks_for(language, libraries):
                    # A copy kept for each bot would soon push the built bots out of the cache.
                    self._loans.callback(take_out, stock, home)
                    fill_in(stock, home)
            yield

    def _stocks_for(self, language: str, libraries: list[Library]) -> list[Path]:
        if self.sealed and self.may_fetch:
            require_lendable(language)
        untouched, its_own = _untouched(language)
        stocks = self._starters_stock(language, libraries) if language in STARTERS else []
        is_alike = set(libraries) <= set(its_own) and self.source.recipe.build == untouched.recipe.build
        if self.sealed and not (stocks and is_alike) and FETCHERS[language].is_installed:
            return self._named_stock(language, libraries, stocks) + stocks
        return stocks

    @contextmanager
    def _stock(self, commands: list[str], facts: object, whose: str, kind: str = "") -> Iterator[CacheEntry]:
        """Lock the cache's entry for the libraries that `facts` name, as these `commands` get them."""
        versions = [self.trials.version(self.source, name) for name in commands]
        key = ascii((facts, versions, read_mirrors(passwords=False).files, bool(self.trials.sandbox)))
        entry = CacheEntry(cache_folder(), f"libraries-{kind}{hashlib.sha256(key.encode()).hexdigest()[:32]}")
        self._loans.callback(entry.release)
        with entry.locked(lambda: self.notify(f"Waiting for {whose}'s libraries.")):
            yield entry

    def _named_stock(self, language: str, libraries: list[Library], seeds: list[Path]) -> list[Path]:
        """Get the libraries that the bot names, once for all that name the same, beginning from `seeds`."""
        source, fetcher = self.source, FETCHERS[language]
        commands = commands_for(source, [fetcher.tool])
        is_on_a_server = bool(self.bounds.keep_free)
        bounds = self.bounds if is_on_a_server else _FETCH_BOUNDS
        with self._stock(commands, (language, libraries, sys.version), source.name, "named-") as entry:
            if entry.is_ready():
                return [entry.folder]
            if not self.may_fetch:
                return []
            # The second try is in case the registry's trouble has passed.
            for _ in range(2):
                self.notify(f"Fetching {source.name}'s libraries.")
                with self.trials.shell(fetcher.access(source), bounds, network=True) as shell:
                    for seed, part in product(seeds, fetcher.parts):
                        fill_in(seed / part, make_way(shell.home, part))
                    if not (result := fetcher.fetch(libraries, shell)).problem:
                        return [_keep(fetcher.parts, shell, entry)]
                    shell.rule_out_shortage(source.name, result)
                if result.took_too_much:
                    raise _fetch_error(source, language, libraries, result, None)
                # A server's rounds wait while a registry is down, so there a slow fetch is not proof enough.
                if result.bound == "time" and not is_on_a_server:
                    trouble: str | None = why_not_fetched(result)
                else:
                    trouble = self.trials.registry_trouble(source, fetcher, _FETCH_BOUNDS)
                if trouble or result.bound:
                    break
        raise _fetch_error(source, language, libraries, result, trouble)

    def _starters_stock(self, language: str, libraries: list[Library]) -> list[Path]:
        """Get the starter's libraries by building it, if the bot needs them. It is the arena's own code."""
        starter, (untouched, its_own) = STARTERS[language], _untouched(language)
        pins = {str(each) for each in its_own if each.name == starter.binding}
        is_origin = not pins.isdisjoint(map(str, libraries))
        shares_some = {each.name for each in its_own} & {each.name for each in libraries}
        # A bot that gets its few libraries in another way need not wait for all of the starter's.
        if not (is_origin or (self.offline and shares_some)):
            return []
        commands = commands_for(untouched, [*untouched.recipe.build[:1], *untouched.recipe.needs])
        # Another user's build has that user's home, so the starter must fill that one.
        user = self.source.confinement.user if self.source.confinement else None
        # That home lasts for one grading, so fetching ahead would only double the work.
        if any(map(is_missing, commands)) or (user is not None and not self.offline and not starter.by_hand):
            return []
        with self._stock(commands, (untouched.digest, user), f"the {starter.title} starter") as entry:
            if entry.is_ready():
                return [entry.folder]
            self.notify(f"Fetching the {starter.title} starter's libraries, once for all bots.")
            with self.trials.shell(access_to(commands), _STARTER_BOUNDS, network=True) as shell:
                shell.confinement = None if user is None else Confinement(user=user)
                shell.begin(untouched)
                for name, text in starter.stubs.items():
                    (shell.folder / name).write_text(text, "utf-8")
                if (result := shell.run(untouched.recipe.build)).problem:
                    if is_origin:
                        self.starter_error = self._starter_failed(language, "build", result)
                elif not starter.by_hand or _BY_HAND in (result := shell.run(starter.by_hand)).output:
                    return [_keep((*FETCHERS[language].parts, *starter.compiled), shell, entry)]
                elif is_origin:
                    raise self._starter_failed(language, "start", result)
        return []

    def _starter_failed(self, language: str, verb: str, result: CommandResult) -> MachineError:
        """Make the error for a bot whose starter does not `verb` on this machine even when untouched."""
        name, title, untouched = self.source.name, STARTERS[language].title, _untouched(language)[0]
        if lack := shortage(writes=[cache_folder()], runs=[cache_folder()]):
            return MachineError(f"The machine could not build {name}.", lack)
        if said := any_complaint(result.output, offline=True):
            return RegistryError(
                f"{name} could not fetch what it needs, and the arena could not fetch the {title} "
                f'starter\'s libraries either: "{said}".',
                CHECK_THE_NETWORK,
            )
        why = diagnose_build(result.output, untouched, Path(os.devnull), f"it {result.problem}")[0].headline
        cause = (
            f"{name} was made from the {title} starter, and on this machine even the untouched "
            f"starter does not {verb} ({why})."
        )
        if found := too_old(untouched, self.trials):
            need, cure = found
            return MissingToolchainError(f"{cause} It {need}", cure)
        return MissingToolchainError(cause, f"Install what {untouched.folder / 'README.md'} lists.")


def _fetch_error(
    source: Source, language: str, libraries: list[Library], result: CommandResult, trouble: str | None
) -> MachineError | ManifestError:
    """Make the error for a failed fetch. It is the bot's only if the registry showed no trouble."""
    registry = REGISTRIES[language]
    words = set(re.findall(r"@?\w[\w./-]*\w(?::\w[\w.-]*\w)?", result.output))
    asked = [each for each in libraries if each.kind != "pin"]
    # If the registry is down, it is chance which of them the output names.
    culprits = [] if trouble else [each for each in asked if each.name in words]
    names = one_line(", ".join(map(str, culprits or asked)))
    said = trouble or why_not_fetched(result)
    if result.bound and not trouble:
        return ManifestError(f"asks for {names}, whose download {result.problem}")
    if trouble or result.saw_memory_kill or registry.complaint(result.output):
        return RegistryError(
            f'The arena could not fetch {names} for {source.name}: "{said}".', CHECK_THE_NETWORK
        )
    if too_new := re.search(registry.too_new, result.output):
        tool = registry.tools[0]
        return MissingToolchainError(
            f"{source.name} needs a later {tool} for {names} ({too_new[0]}).",
            how_to_update(tool),
            [f"a later {tool} for {names}"],
        )
    return ManifestError(f"asks for {names}, which the registry cannot provide ({said})")


def _keep(parts: Sequence[str], shell: BuildShell, entry: CacheEntry) -> Path:
    """Move these `parts` of the shell's home into `entry`, and return its folder."""
    entry.clear()
    entry.folder.mkdir()
    clean_for_lending(shell.home)
    for part in parts:
        if (shell.home / part).is_dir():
            (shell.home / part).rename(make_way(entry.folder, part))
    entry.finish()
    return entry.folder
