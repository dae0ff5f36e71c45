"""What `grade --dry-run` says. It runs no bot, and changes nothing."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from diam_arena.bots.builds.builder import Builder, MissingToolchainError
from diam_arena.bots.source import Source
from diam_arena.course.grading.class_league import league_of, round_robin
from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.grading.plan import Plan, distinct
from diam_arena.game.records import GameSpec
from diam_arena.settings import Limits, Settings
from diam_arena.submissions.sources import full_name
from diam_arena.text import count, printable, span
from diam_arena.tournaments.workload import NO_BOUND, Workload, jobs_for, unstored

_STAFF_AT_MOST = Limits(move_ms=1000, start_ms=1000)
# A check is about ten starts and twenty moves, which is less than this many games.
_GAMES_IN_A_CHECK = 4


def describe_plan(plan: Plan, notify: Callable[[str], None]) -> str:
    lines, sources = [], {}
    for examinee in plan.wanted:
        submission, source = examinee.submission, examinee.source
        missing = source and _missing_toolchain(source, plan.settings)
        if source and not missing:
            sources[submission.id] = source
        late = f", {examinee.late}" if examinee.late else ""
        lines.append(
            f"{full_name(submission)}{late}: {f'pending. {missing}' if missing else _found(examinee)}"
        )
        said = (*submission.notes, *(concern.text for concern in submission.concerns))
        lines += [f"    {note}" for note in dict.fromkeys(said)]
    schedule = plan.schedule(sources.values())
    total, missing_games = len(schedule), list(unstored(schedule, plan.settings.out))
    again = {source.name for key, source in sources.items() if key in plan.retry}
    missing_games = [spec for spec in missing_games if again.isdisjoint(spec.seats)]
    missing_games += [spec for spec in schedule if again.intersection(spec.seats)]
    if plan.assignment.league and not plan.only and len(distinct(sources.values())) > 1:
        settings, entrants = league_of(plan, plan.assignment.league, sources)
        league = round_robin(settings, distinct(entrants.values()), notify)
        total += len(league)
        missing_games += unstored(league, settings.out)
    left = len(missing_games)
    work = f"{count(total, 'game')}: {total - left:,} already stored, {left:,} to play."
    return printable("\n".join(chain(lines, [""], plan.notes, [work], _bound(missing_games, plan, sources))))


def _missing_toolchain(source: Source, settings: Settings) -> str:
    try:
        Builder(None, lambda _: None, settings.build_time, settings.offline).require(source)
    except MissingToolchainError as error:
        return str(error)
    return ""


def _found(examinee: Examinee) -> str:
    submission, source = examinee.submission, examinee.source
    if source is None or submission.bot is None:
        return f"{'undecided' if submission.undecided else 'no bot'}. {examinee.problem}"
    folder = submission.bot if submission.bot.is_dir() else submission.bot.parent
    entry = next((folder / name for name in ("bot.toml", "bot.py") if name in source.files), submission.bot)
    built = f", built by {' '.join(source.recipe.build)}" if source.recipe.build else ""
    return f"{entry.relative_to(submission.folder).as_posix()} ({count(len(source.files), 'file')}{built})"


def _bound(games: list[GameSpec], plan: Plan, sources: dict[str, Source]) -> Iterator[str]:
    if not games:
        return
    students = plan.settings.limits()
    work = Workload.of(
        replace(spec, limits=tuple(each if each == students else _STAFF_AT_MOST for each in spec.limits))
        for spec in games
    )
    if not work.is_bounded:
        yield NO_BOUND
        return
    jobs = jobs_for(plan.settings)
    names = {name for spec in games for name in spec.seats}
    checks = sum(source.name in names for source in sources.values()) * _GAMES_IN_A_CHECK * work.longest
    first = work.seconds(jobs)
    yield (
        f"At most {span(checks + first)} with {count(jobs, 'job')}, builds aside, if every game goes to "
        "the ply limit, every student's bot uses all its time and a rung takes 1 s a move; "
        f"{span(checks + first + work.total)} if every game needs a second try too. Expect far less."
    )
