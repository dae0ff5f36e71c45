"""Decides whether a run is a contest, which is one with other people's code, and gives it its seed.

Three rules tie a run to the earlier ones in its results folder:

1. A folder that the user named holds one event. The default folder is reused for anything, so there an
   earlier run belongs to this event only if it had the same programs.
2. Once an event is a contest, its programs' later runs are contests too, and so is its next stage.
3. An event keeps the seed of its first contest. A trial gives it none, since everyone knows that seed.
   Releases 1 and 2 did not tell contests from trials, so a run of theirs always gives its seed.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from diam_arena.bots.builds.confinement import quiet_if_trusted
from diam_arena.bots.builtin import is_builtin
from diam_arena.bots.revisions import URL_PREFIX
from diam_arena.bots.source import ATTACHED, Source
from diam_arena.leagues.entrants import Lineup
from diam_arena.results.store import RosterRow, Run
from diam_arena.settings import Settings
from diam_arena.system.folders import cache_folder
from diam_arena.system.sandbox import choose_sandbox
from diam_arena.text import count, one_line

_FEWEST_PROGRAMS = 3
_WAIVERS = ("sandbox", "packages", "build_network")


def runs_of_the_event(settings: Settings, sources: Sequence[Source], runs: Sequence[Run]) -> list[Run]:
    """Pick the results folder's `runs` that belong to the same event as these entrants (rule 1)."""
    runs = [run for run in runs if run.kind in ("league", "match")]
    if settings.out != Settings.out:
        return runs
    roster = [*map(RosterRow.of, sources)]
    # One shared program ties a run to a contest. It does not tie several programs to a trial of that one.
    with_a_trial = 2 if len(_programs(roster)) > 1 else 1
    return [run for run in runs if _shared(roster, run) >= (1 if _was_contest(run) else with_a_trial)]


def with_guards(
    settings: Settings, lineup: Lineup, earlier: Sequence[Run], notify: Callable[[str], None]
) -> Settings:
    """Return `settings`, as a contest's if this run is one. It says in one line what then applies.

    `earlier` are the event's runs, and the stage that seeds this one.
    """
    roster = [*map(RosterRow.of, lineup.sources)]
    programs = len(_programs(roster)) + len(lineup.left_out)
    # An old run that looks like a contest guards its next stage. Its entrants may still be tried alone.
    contests = [run for run in earlier if run.settings.contest or (settings.seeding and _was_contest(run))]
    if settings.contest:
        why = "--contest was given"
    elif lineup.gathered or any(map(_is_fetched, roster)):
        why = "other people's code is entered"
    elif programs >= _FEWEST_PROGRAMS:
        why = f"{count(programs, 'program')} are entered"
    elif any(_shared(roster, run) for run in contests):
        why = "it goes on from one"
    else:
        if programs > 1:
            notify("This is no contest, so bots can use the solver. If one is not yours, add --contest.")
        return settings
    settings = settings.for_contest()
    seed = "yours" if "seed" in settings.given else "the results folder's own"
    notify(f"This is a contest, since {why}: {', '.join(_guards(settings))}, and the seed is {seed}.")
    return settings


def with_seed(
    settings: Settings, sources: Sequence[Source], earlier: Sequence[Run], notify: Callable[[str], None]
) -> Settings:
    """Return `settings` with the event's seed (rule 3), unless one was given.

    `earlier` has the latest run first.
    """
    # While all of a contest's repositories were empty, its seed came from versions that everyone knows.
    contests = [run for run in earlier if run.settings.contest and _programs(run.roster)]
    old = [run for run in earlier if not run.knows_contests]
    if settings.contest and not contests:
        _note_unguarded_games(earlier, notify)
    if "seed" in settings.given or not (settings.contest or contests):
        return settings
    if contests:
        _note_new_versions(sources, contests, notify)
    # An old run that tried another --seed does not change what the folder's own command plays.
    usual = [run for run in old if run.settings.seed == Settings.seed]
    if usual or contests:
        return replace(settings, seed=(usual or contests)[-1].settings.seed)
    if old:
        return replace(settings, seed=old[0].settings.seed)
    versions = " ".join(sorted(source.version for source in sources))
    return replace(settings, seed=int(hashlib.sha256(versions.encode()).hexdigest(), 16) % 10**18)


def for_one_bot(
    settings: Settings, source: Source, run: Run | None, notify: Callable[[str], None]
) -> Settings:
    """Return `settings` for a command that tries one bot.

    An entrant of the contest `run` is guarded as there.
    """
    if run and _was_contest(run) and _shared([RosterRow.of(source)], run):
        waived = {name: value for name, value in run.settings.given.items() if name in _WAIVERS}
        settings = Settings.parse(waived | dict(settings.given))
    elif not (settings.contest or _is_fetched(RosterRow.of(source))):
        return quiet_if_trusted(settings, [source])
    settings = settings.for_contest()
    notify(f"{source.name} is guarded as in a contest: {', '.join(_guards(settings))}.")
    return settings


def require_sandbox(settings: Settings) -> None:
    """Raise MachineError if the settings need a sandbox that this machine does not have."""
    if settings.sandbox == "on" and not settings.cluster:
        choose_sandbox("on", [], lambda _: None)


def _note_unguarded_games(earlier: Sequence[Run], notify: Callable[[str], None]) -> None:
    if any(not run.knows_contests for run in earlier):
        notify(
            "This folder's earlier games were played without a contest's guards, and its seed may be known. "
            "They still count. To start afresh, choose a new --out."
        )
    if any(run.is_trial and _programs(run.roster) for run in earlier):
        notify("Games from before this was a contest stay stored, but are played again under its guards.")


def _note_new_versions(
    sources: Sequence[Source], contests: Sequence[Run], notify: Callable[[str], None]
) -> None:
    known = {row.version for run in contests for row in run.roster}
    if new := [each.name for each in sources if each.version not in known and not each.builtin]:
        notify(
            f"New or changed since this contest's openings were drawn: {one_line(', '.join(new))}. "
            "If its public report is out, their authors know the openings. "
            "For new openings, choose a new --out."
        )


def _guards(settings: Settings) -> Iterator[str]:
    yield "no sandbox" if settings.sandbox == "off" else "the sandbox is required"
    yield f"the arena and its solver are {'hidden' if settings.hides_arena else 'in sight'}"
    is_cut_off = settings.offline or not (settings.build_network or settings.sandbox == "off")
    yield f"builds have {'no' if is_cut_off else 'the'} network"


def _was_contest(run: Run) -> bool:
    """Whether `run` was a contest, or would have been one if its release had had them."""
    roster = run.roster
    return run.settings.contest or len(_programs(roster)) >= _FEWEST_PROGRAMS or any(map(_is_fetched, roster))


def _is_fetched(row: RosterRow) -> bool:
    """Whether the entrant came from a URL, or is the arena's unpacked copy of a bot in a download."""
    return row.bot.startswith(URL_PREFIX) or Path(row.bot).is_relative_to(cache_folder() / "downloads")


def _program(row: RosterRow) -> str:
    """Where an entrant comes from, which all its settings and git revisions have in common."""
    place = row.bot.replace(f"@{row.commit}", "") if row.commit else row.bot
    return str(Path(place).parent) if Path(place).name in ("bot.py", "bot.toml") else place


def _programs(roster: Iterable[RosterRow]) -> set[str]:
    """The different programs among those entrants that are not built in."""
    return {_program(row) for row in roster if row.is_attached or not is_builtin(row.bot)}


def _shared(roster: Iterable[RosterRow], run: Run) -> int:
    """How many programs of `roster` played in `run`. One that has moved is known by its files."""
    places = _programs(run.roster)
    versions = {row.version.partition("+")[0] for row in run.roster} - {ATTACHED}
    return len(_programs(row for row in roster if _program(row) in places or row.version in versions))
