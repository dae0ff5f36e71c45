"""The libraries that the arena gets on a bot's behalf, and lends to its build.

A sealed build, which has no network, is lent those that its manifest names. Any build that was made from a
starter is lent that starter's, compiled. Each gets a copy, so none can change what another is given.
"""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from diam_arena.bots.builds.cache import CacheEntry
from diam_arena.bots.builds.fetching import FETCHERS, clean_for_lending, require_lendable
from diam_arena.bots.builds.manifests import FORMATS, Library, ManifestError, named_in
from diam_arena.bots.builds.mirrors import read_mirrors
from diam_arena.bots.builds.packages import pip_access
from diam_arena.bots.builds.registries import any_complaint
from diam_arena.bots.builds.shell import Bounds, BuildShell, CommandResult
from diam_arena.bots.builds.toolchains import MissingToolchainError, commands_for, how_to_update, is_missing
from diam_arena.bots.builds.trials import Trials
from diam_arena.bots.builtin import SAMPLES
from diam_arena.bots.finding import find_source
from diam_arena.bots.source import Confinement, Source
from diam_arena.errors import MachineError, RegistryError
from diam_arena.system.commands import access_to
from diam_arena.system.file_trees import fill_in, make_way, take_out
from diam_arena.system.folders import cache_folder
from diam_arena.text import one_line

_STARTER_BOUNDS = Bounds(1_800_000, 4 << 30, 4 << 30)
_FETCH_BOUNDS = Bounds(600_000, 4 << 30, 2 << 30)
_BY_HAND = "diam-arena check ."
# What Maven and npm say from here on is about the arena's own command.
_ADVICE = r"-> \[Help|npm \S+ (?:notarget In most cases|A complete log)"
_TOO_NEW = r"requires go >= \S+|feature `edition\d+` is required"


class Starter(NamedTuple):
    language: str
    title: str
    binding: str
    """Its ZeroMQ library. What the starter cannot do, no bot with the same version of that can."""
    compiled: tuple[str, ...] = ()
    """Where in a home folder its tools keep compiled libraries."""
    by_hand: tuple[str, ...] = ()
    """Starts it, where a build does not show that the toolchain understands the code."""
    stubs: Mapping[str, str] = {}
    """Files to replace, where its own code is slow to compile and the libraries' shows as much."""


STARTERS = {
    "rust": Starter("rust", "Rust", "zeromq", ("cargo-build",), stubs={"src/main.rs": "fn main() {}\n"}),
    "go": Starter("go", "Go", "github.com/pebbe/zmq4", (".cache/go-build",)),
    "java": Starter("java", "Java", "org.zeromq:jeromq"),
    "javascript": Starter("javascript", "JavaScript", "zeromq", by_hand=("node", "bot.js")),
}
STARTERS_ONLY: Mapping[str, tuple[str, ...]] = dict.fromkeys(FORMATS, ())
"""As a Source's `libraries`, it allows the starters' and no others."""


class StarterFailure(NamedTuple):
    """What the untouched starter met on this machine."""

    starter: Starter
    source: Source
    result: CommandResult
    was_built: bool


@cache
def _untouched(language: str) -> tuple[Source, list[Library]]:
    source = find_source(SAMPLES / "starters" / language)
    return source, list(named_in(source, language))


def wanted_by(source: Source, *, strictly: bool) -> dict[str, list[Library]]:
    """The libraries of each language that the bot's build may use. Raises ManifestError or OSError.

    A manifest's faults count only `strictly`, or where the bot is allowed only some libraries.
    """
    recipe, wanted = source.recipe, {}
    tools = {each.tool for each in FETCHERS.values()}
    for language, fetcher in FETCHERS.items():
        if language == "python":
            has_list = source.confinement and not source.confinement.all_but_arena
            is_used = recipe.requirements or (
                not has_list and FORMATS[language].file in " ".join(recipe.build)
            )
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
    """Its methods raise MachineError or OSError."""

    trials: Trials
    notify: Callable[[str], None]
    offline: bool
    fetches: bool
    """Whether builds get the libraries that they name, and not only the starters'."""

    @contextmanager
    def lent(self, source: Source, home: Path) -> Iterator[StarterFailure | None]:
        """Meanwhile `home` has the libraries that `source` may use. Raises ManifestError too.

        Gives the failure of the starter that `source` was made from. Other bots may do without.
        """
        failure = None
        with ExitStack() as loans:
            for language, libraries in wanted_by(source, strictly=self.fetches).items():
                if self.fetches:
                    require_lendable(language)
                untouched, its_own = _untouched(language)
                starter, tool = STARTERS.get(language), FETCHERS[language].tool
                pins = {str(each) for each in its_own if starter and each.name == starter.binding}
                is_origin = not pins.isdisjoint(map(str, libraries))
                shares_some = {each.name for each in its_own} & {each.name for each in libraries}
                found = None
                # A bot that gets its few libraries in another way need not wait for all of the starter's.
                if starter and (is_origin or (self.offline and shares_some)):
                    found = self._of_starter(starter, source, loans)
                if is_origin and isinstance(found, StarterFailure):
                    failure = found
                originals = [found] if isinstance(found, Path) else []
                is_alike = set(libraries) <= set(its_own) and source.recipe.build == untouched.recipe.build
                if self.fetches and not (originals and is_alike) and not (tool and is_missing(tool)):
                    originals.insert(0, self._named(source, language, libraries, originals, loans))
                for original in originals:
                    # A copy kept for each bot would soon push the built bots out of the cache.
                    loans.callback(take_out, original, home)
                    fill_in(original, home)
            yield failure

    def _entry(self, source: Source, commands: list[str], facts: object, loans: ExitStack) -> CacheEntry:
        versions = [self.trials.version(source, name) for name in commands]
        key = ascii((facts, versions, read_mirrors(passwords=False).files, bool(self.trials.sandbox)))
        entry = CacheEntry(cache_folder(), f"libraries-{hashlib.sha256(key.encode()).hexdigest()[:32]}")
        loans.callback(entry.release)
        return entry

    def _of_starter(self, starter: Starter, source: Source, loans: ExitStack) -> Path | StarterFailure | None:
        """The starter is the arena's own code, so it is built with the network."""
        untouched = _untouched(starter.language)[0]
        commands = commands_for(untouched, [*untouched.recipe.build[:1], *untouched.recipe.needs])
        # Another user's build has that user's home, so the starter must fill that one.
        user = source.confinement.user if source.confinement else None
        # That home lasts for one grading, so fetching ahead would only double the work.
        if any(map(is_missing, commands)) or (user is not None and not self.offline and not starter.by_hand):
            return None
        entry = self._entry(source, commands, (untouched.digest, user), loans)
        with entry.locked(lambda: self.notify(f"Waiting for the {starter.title} starter's libraries.")):
            if not entry.is_ready():
                self.notify(f"Fetching the {starter.title} starter's libraries, once for all bots.")
                with self.trials.shell(access_to(commands), _STARTER_BOUNDS, network=True) as shell:
                    shell.confinement = None if user is None else Confinement(user=user)
                    shell.begin(untouched)
                    for name, text in starter.stubs.items():
                        (shell.folder / name).write_text(text, "utf-8")
                    if (result := shell.run(untouched.recipe.build)).problem:
                        return StarterFailure(starter, untouched, result, was_built=False)
                    if starter.by_hand and _BY_HAND not in (result := shell.run(starter.by_hand)).output:
                        return StarterFailure(starter, untouched, result, was_built=True)
                    _keep((*FETCHERS[starter.language].parts, *starter.compiled), shell, entry)
        return entry.folder

    def _named(
        self, source: Source, language: str, libraries: list[Library], seeds: list[Path], loans: ExitStack
    ) -> Path:
        """Bots that name the same libraries share one fetch, which begins from those in `seeds`."""
        fetcher = FETCHERS[language]
        commands = commands_for(source, [fetcher.tool])
        access = access_to(commands) if commands else pip_access()
        entry = self._entry(source, commands, (language, libraries, sys.version), loans)
        with entry.locked(lambda: self.notify(f"Waiting for {source.name}'s libraries.")):
            # The second try is in case the registry's trouble has passed.
            for is_last in (False, True):
                if entry.is_ready():
                    break
                self.notify(f"Fetching {source.name}'s libraries.")
                with self.trials.shell(access, _FETCH_BOUNDS, network=True) as shell:
                    for seed, part in product(seeds, fetcher.parts):
                        fill_in(seed / part, make_way(shell.home, part))
                    if not (result := fetcher.fetch(libraries, shell)).problem:
                        _keep(fetcher.parts, shell, entry)
                        break
                    shell.rule_out_shortage(source.name, result)
                with self.trials.shell(access, _FETCH_BOUNDS, network=True) as shell:
                    known = result if result.bound == "time" else fetcher.fetch([fetcher.known], shell)
                if is_last or known.problem or result.bound:
                    raise _fetch_error(source, language, libraries, result, known)
        return entry.folder


def _fetch_error(
    source: Source, language: str, libraries: list[Library], result: CommandResult, known: CommandResult
) -> MachineError | ManifestError:
    """Blame the bot only if the registry gave the `known` library, and showed no trouble of its own."""
    words = set(re.findall(r"@?\w[\w./-]*\w(?::\w[\w.-]*\w)?", result.output))
    asked = [each for each in libraries if each.kind != "pin"]
    names = one_line(", ".join(map(str, [each for each in asked if each.name in words] or asked)))
    trouble = known if known.problem else result
    cause = re.split(_ADVICE, trouble.output)[0]
    said = any_complaint(trouble.output) or one_line(cause, 400) or f"it {trouble.problem}"
    if known.problem or any_complaint(result.output) or result.saw_memory_kill:
        said = "no answer came in time" if result.bound == "time" else said
        return RegistryError(
            f'The arena could not fetch {names} for {source.name}: "{said}". '
            "Check the network, and the mirror and proxy settings."
        )
    if too_new := re.search(_TOO_NEW, result.output):
        tool = FETCHERS[language].tool
        return MissingToolchainError(
            f"{source.name} needs a later {tool} for {names} ({too_new[0]}). {how_to_update(tool)}"
        )
    if result.bound:
        return ManifestError(f"asks for {names}, whose download {result.problem}")
    return ManifestError(f"asks for {names}, which the registry cannot provide ({said})")


def _keep(parts: Sequence[str], shell: BuildShell, entry: CacheEntry) -> None:
    entry.clear()
    entry.folder.mkdir()
    clean_for_lending(shell.home)
    for part in parts:
        if (shell.home / part).is_dir():
            (shell.home / part).rename(make_way(entry.folder, part))
    entry.finish()
