"""The games of a run of store format 1, which kept the schedule of its latest run alone."""

from collections.abc import Iterator
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.store import Run
from diam_arena.tournaments.games import Contender, starts_for
from diam_arena.tournaments.round_robin import RoundRobin


def schedule_of(run: Run) -> Iterator[str]:
    """The ids, worked out from its entrants and settings. Raises InputError where those cannot tell."""
    settings = run.settings
    runners = [row.name for row in run.roster if settings.gauntlet in (row.name, row.bot, Path(row.bot).name)]
    if run.kind == "grade" or (settings.gauntlet and len(runners) != 1):
        raise InputError(
            f"Run {run.number} is from release 1, which did not record its games. "
            "Run its command again: the stored games are not played twice."
        )
    contenders = [Contender(row.name, row.version, settings.limits()) for row in run.roster]
    games = RoundRobin(contenders, starts_for(settings, lambda _: None), settings, next(iter(runners), None))
    return (spec.id for spec in games)
