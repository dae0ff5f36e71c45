"""Builds a league's entrants, on the coordinator's machine or on a cluster's worker."""

from collections.abc import Callable, Sequence

from diam_arena.bots.source import Source
from diam_arena.builds.builder import Builder, MissingToolchainError
from diam_arena.builds.program import Program

Skip = Callable[[str, MissingToolchainError], None]
"""Is given the name of a bot that this machine cannot build. It may raise, to build no more."""


def build_all(builder: Builder, sources: Sequence[Source], skip: Skip) -> dict[str, Program]:
    """By name. What is missing is told before any long build, as far as can be. Raises MachineError."""
    buildable, programs = [], {}
    for source in sources:
        try:
            builder.require(source)
            buildable.append(source)
        except MissingToolchainError as error:
            skip(source.name, error)
    for source in buildable:
        try:
            programs[source.name] = builder.prepare(source)
        except MissingToolchainError as error:
            skip(source.name, error)
    return programs
