"""The games of a run of store format 1, which kept the schedule of its latest run alone."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.results.store import Run
from diam_arena.tournaments.games import Contender, starts_for
from diam_arena.tournaments.round_robin import RoundRobin


def schedule_of(run: Run) -> Iterator[str]:
    """The ids, worked out from its entrants and settings. Raises InputError where those cannot tell."""
    settings = run.settings
    runners = _runners(run)
    if run.kind == "grade" or (settings.gauntlet and len(runners) != 1):
        raise InputError(
            f"Run {run.number} is from release 1, which did not record its games. "
            "Run its command again: the stored games are not played twice."
        )
    contenders = [Contender(row.name, row.version, settings.limits()) for row in run.roster]
    games = RoundRobin(contenders, starts_for(settings, lambda _: None), settings, runners)
    return (spec.id for spec in games)


def with_state(run: Run) -> Run:
    """`run`, with the state that a gauntlet of format 1 did not store."""
    if run.state or len(runners := _runners(run)) != 1:
        return run
    return replace(run, state={"format": "gauntlet", "gauntlet": runners})


def _runners(run: Run) -> list[str]:
    typed = set(run.settings.gauntlet or ())
    return [row.name for row in run.roster if typed & {row.name, row.bot, Path(row.bot).name}]
