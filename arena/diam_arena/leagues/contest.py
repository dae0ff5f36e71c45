"""Decides whether a run is a contest, which is one with other people's code, and gives it its seed."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from diam_arena.bots.attached import ATTACHED
from diam_arena.bots.builds.confinement import quiet_if_trusted
from diam_arena.bots.builtin import is_builtin
from diam_arena.bots.revisions import URL_PREFIX
from diam_arena.bots.source import Source
from diam_arena.results.store import RosterRow, Run
from diam_arena.settings import Settings
from diam_arena.system.folders import cache_folder
from diam_arena.text import count

_FEWEST_PROGRAMS = 3
_WAIVERS = ("sandbox", "packages", "build_network")


def decided(
    settings: Settings,
    sources: Sequence[Source],
    earlier: Sequence[Run],
    notify: Callable[[str], None],
    *,
    gathered: bool = False,
    unread: int = 0,
) -> Settings:
    """`settings`, as a contest's if these entrants make one. It says in one line what then applies.

    `earlier` are the runs that this one goes on from. `gathered` is whether a download, a folder of bots
    or a URL was entered, and `unread` is how many entrants were left out.
    """
    roster = [*map(RosterRow.of, sources)]
    programs = len(_programs(roster)) + unread
    if settings.contest:
        why = "--contest was given"
    elif gathered or any(map(_is_fetched, roster)):
        why = "other people's code is entered"
    elif programs >= _FEWEST_PROGRAMS:
        why = f"{count(programs, 'program')} are entered"
    elif any(_shared(roster, run) for run in earlier if _is_binding(run, settings)):
        why = "it goes on from one"
    else:
        if programs > 1:
            notify("This is no contest, so bots can use the solver. If one is not yours, add --contest.")
        return settings
    settings = settings.for_contest()
    notify(f"This is a contest, since {why}: {', '.join(_terms(settings))}.")
    return settings


def for_one_bot(
    settings: Settings, source: Source, run: Run | None, notify: Callable[[str], None]
) -> Settings:
    """For a command that tries one bot out. An entrant of the contest `run` is guarded as it was there."""
    if run and _was_contest(run) and _shared([RosterRow.of(source)], run):
        waived = {name: value for name, value in run.settings.given.items() if name in _WAIVERS}
        settings = Settings.parse(waived | dict(settings.given))
    elif not (settings.contest or _is_fetched(RosterRow.of(source))):
        return quiet_if_trusted(settings, [source])
    settings = settings.for_contest()
    notify(f"{source.name} is guarded as in a contest: {', '.join(_guards(settings))}.")
    return settings


def runs_gone_on_from(settings: Settings, sources: Sequence[Source], runs: Sequence[Run]) -> list[Run]:
    """Those of the results folder's `runs` that belong to the same event as these entrants.

    A folder that the user named holds one event. The default folder is reused for anything, so there a
    trial of one bot, or of the built-in ones, does not give its seed to a contest.
    """
    runs = [run for run in runs if run.kind in ("league", "match")]
    # While all of a contest's repositories were empty, its seed came from versions that everyone knows.
    runs = [run for run in runs if _programs(run.roster) or not run.settings.contest]
    if settings.out != Settings.out:
        return runs
    roster = [*map(RosterRow.of, sources)]
    several = 2 if len(_programs(roster)) > 1 else 1
    return [run for run in runs if _shared(roster, run) >= (1 if _was_contest(run) else several)]


def seeded(
    settings: Settings, sources: Sequence[Source], earlier: Sequence[Run], notify: Callable[[str], None]
) -> Settings:
    """`settings` with a contest's seed, unless one was given. `earlier` has the latest run first."""
    contests = [run for run in earlier if run.settings.contest]
    if settings.contest and earlier and not contests:
        notify(
            "This folder's earlier games were played without a contest's guards, and its seed may be known. "
            "They still count. To start afresh, choose a new --out."
        )
    if "seed" in settings.given or not (settings.contest or contests):
        return settings
    if not earlier:
        versions = " ".join(sorted(source.version for source in sources))
        return replace(settings, seed=int(hashlib.sha256(versions.encode()).hexdigest(), 16) % 10**18)
    # A run that tried another --seed does not change what the folder's own command plays.
    own = [run for run in earlier if run.settings.contest or run.settings.seed == Settings.seed]
    return replace(settings, seed=(own[-1] if own else earlier[0]).settings.seed)


def _guards(settings: Settings) -> Iterator[str]:
    yield "no sandbox" if settings.sandbox == "off" else "the sandbox is required"
    yield f"the arena and its solver are {'hidden' if settings.hides_arena else 'in sight'}"
    is_cut_off = settings.offline or not (settings.build_network or settings.sandbox == "off")
    yield f"builds have {'no' if is_cut_off else 'the'} network"


def _terms(settings: Settings) -> Iterator[str]:
    yield from _guards(settings)
    yield "and the seed is yours" if "seed" in settings.given else "and the seed is the results folder's own"


def _is_binding(run: Run, settings: Settings) -> bool:
    """Whether `run` makes its entrants' later runs contests. Release 2 did not record which runs were."""
    return run.settings.contest or (bool(settings.seeding) and _was_contest(run))


def _was_contest(run: Run) -> bool:
    roster = run.roster
    return run.settings.contest or len(_programs(roster)) >= _FEWEST_PROGRAMS or any(map(_is_fetched, roster))


def _is_fetched(row: RosterRow) -> bool:
    """Whether it came from a URL, or is the arena's unpacked copy of a bot in a download."""
    return row.bot.startswith(URL_PREFIX) or Path(row.bot).is_relative_to(cache_folder() / "downloads")


def _not_built_in(roster: Iterable[RosterRow]) -> list[RosterRow]:
    return [row for row in roster if row.is_attached or not is_builtin(row.bot)]


def _program(row: RosterRow) -> str:
    """Where an entrant comes from, which all its settings and git revisions have in common."""
    place = row.bot.replace(f"@{row.commit}", "") if row.commit else row.bot
    return str(Path(place).parent) if Path(place).name in ("bot.py", "bot.toml") else place


def _programs(roster: Iterable[RosterRow]) -> Collection[str]:
    return {*map(_program, _not_built_in(roster))}


def _shared(roster: Iterable[RosterRow], run: Run) -> int:
    """How many programs of `roster` played in `run`. One that has moved is known by its files."""
    places = _programs(run.roster)
    versions = {row.version.partition("+")[0] for row in run.roster} - {ATTACHED}
    return len(_programs(row for row in roster if _program(row) in places or row.version in versions))
