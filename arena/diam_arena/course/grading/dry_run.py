"""What `grade --dry-run` says. It runs no bot, and changes nothing."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain

from diam_arena.bots.downloads import full_name
from diam_arena.bots.source import Source
from diam_arena.builds.builder import Builder, MissingToolchainError
from diam_arena.course.grading.class_league import league_of, round_robin
from diam_arena.course.grading.plan import STAFF_LIMITS, Candidate, Plan, distinct
from diam_arena.referee.records import GameSpec
from diam_arena.settings import Limits, Settings
from diam_arena.store import STORE_NAME, Store
from diam_arena.system.machine import usable_cores
from diam_arena.text import count, printable, span
from diam_arena.tournaments.games import longest_game

_STAFF_AT_MOST = Limits(move_ms=1000, start_ms=1000)
# A check is about ten starts and twenty moves, which is less than this many games.
_GAMES_IN_A_CHECK = 4


def describe_plan(plan: Plan, notify: Callable[[str], None]) -> str:
    lines, sources = [], {}
    for candidate in plan.candidates:
        submission, source = candidate.submission, candidate.source
        missing = source and _missing_toolchain(source, plan.settings)
        if source and not missing:
            sources[submission.id] = source
        late = ", late" if candidate.late else ""
        lines.append(
            f"{full_name(submission)}{late}: {f'pending. {missing}' if missing else _found(candidate)}"
        )
        lines += [f"    {note}" for note in submission.notes]
    schedule = plan.schedule(sources.values())
    total, missing_games = len(schedule), list(_unstored(plan.settings, iter(schedule)))
    if plan.assignment.league and len(distinct(sources.values())) > 1:
        settings, entrants = league_of(plan, plan.assignment.league, sources)
        league = round_robin(settings, distinct(entrants.values()), notify)
        total += len(league)
        missing_games += _unstored(settings, iter(league))
    left = len(missing_games)
    work = f"{count(total, 'game')}: {total - left:,} already stored, {left:,} to play."
    return printable("\n".join(chain(lines, [""], plan.notes, [work], _bound(missing_games, plan, sources))))


def _missing_toolchain(source: Source, settings: Settings) -> str:
    try:
        Builder(None, lambda _: None, settings.build_time, settings.offline).require(source)
    except MissingToolchainError as error:
        return str(error)
    return ""


def _found(candidate: Candidate) -> str:
    submission, source = candidate.submission, candidate.source
    if source is None or submission.bot is None:
        return f"{'undecided' if submission.undecided else 'no bot'}. {candidate.problem}"
    folder = submission.bot if submission.bot.is_dir() else submission.bot.parent
    entry = next((folder / name for name in ("bot.toml", "bot.py") if name in source.files), submission.bot)
    built = f", built by {' '.join(source.recipe.build)}" if source.recipe.build else ""
    return f"{entry.relative_to(submission.folder).as_posix()} ({count(len(source.files), 'file')}{built})"


def _unstored(settings: Settings, schedule: Iterator[GameSpec]) -> Iterator[GameSpec]:
    with ExitStack() as resources:
        exists = (settings.out / STORE_NAME).exists()
        store = resources.enter_context(Store.open(settings.out)) if exists else None
        yield from (spec for spec in schedule if not (store and store.has(spec.id)))


def _bound(games: list[GameSpec], plan: Plan, sources: dict[str, Source]) -> Iterator[str]:
    if not games:
        return
    bounds = [
        longest_game(
            replace(spec, limits=tuple(_STAFF_AT_MOST if s == STAFF_LIMITS else s for s in spec.limits))
        )
        for spec in games
    ]
    if math.isinf(max(bounds)):
        yield "There is no bound on the time, because a time limit is off."
        return
    jobs = plan.settings.jobs or (1 if plan.settings.cluster else len(usable_cores()))
    first = (sum(bounds) - max(bounds)) / jobs + max(bounds)
    names = {name for spec in games for name in spec.seats}
    checks = sum(source.name in names for source in sources.values()) * _GAMES_IN_A_CHECK * max(bounds)
    yield (
        f"At most {span(checks + first)} with {count(jobs, 'job')}, builds aside, if every game goes to "
        "the ply limit, every student's bot uses all its time and a rung takes 1 s a move; "
        f"{span(checks + first + sum(bounds))} if every game needs a second try too. Expect far less."
    )
