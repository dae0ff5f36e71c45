"""What `grade --dry-run` says. It runs no bot, and changes nothing."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from diam_arena.bots.source import Source
from diam_arena.course.grading.class_league import league_of, round_robin
from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.grading.plan import Plan, distinct
from diam_arena.leagues.workload import Workload, missing_toolchain
from diam_arena.settings import Limits
from diam_arena.submissions.sources import full_name
from diam_arena.text import count, printable, span

_STAFF_AT_MOST = Limits(move_ms=1000, start_ms=1000)
# A check is about ten starts and twenty moves, which is less than this many games.
_GAMES_IN_A_CHECK = 4


def describe_plan(plan: Plan, notify: Callable[[str], None]) -> str:
    lines, sources, fallbacks = [], {}, []
    for examinee in plan.wanted:
        submission, source = examinee.submission, examinee.source
        missing = source and missing_toolchain(source, plan.settings)
        if source and not missing:
            sources[submission.id] = source
        fallbacks += [each.source for each in examinee.fallbacks if each.source]
        late = f", {examinee.late}" if examinee.late else ""
        lines.append(
            f"{full_name(submission)}{late}: {f'pending. {missing}' if missing else _found(examinee)}"
        )
        lines += [f"    Earlier work is graded too: {_found(each)}" for each in examinee.fallbacks]
        said = (*submission.notes, *(concern.text for concern in submission.concerns))
        lines += [f"    {note}" for note in dict.fromkeys(said)]
    work, students = Workload(), plan.settings.limits()
    bounded = (
        replace(spec, limits=tuple(each if each == students else _STAFF_AT_MOST for each in spec.limits))
        for spec in plan.schedule([*sources.values(), *fallbacks])
    )
    again = {source.name for key, source in sources.items() if key in plan.retry}
    work.add_games(bounded, plan.settings.out, again)
    if plan.assignment.league and not plan.only and len(distinct(sources.values())) > 1:
        settings, entrants = league_of(plan, plan.assignment.league, sources)
        league = round_robin(settings, distinct(entrants.values()), notify)
        work.add_games(league, settings.out)
    return printable(
        "\n".join(chain(lines, [""], plan.notes, [work.count_line()], _bound(work, plan, sources)))
    )


def _found(examinee: Examinee) -> str:
    submission, source = examinee.submission, examinee.source
    if source is None or submission.bot is None:
        return f"{'undecided' if submission.undecided else 'no bot'}. {examinee.problem}"
    folder = submission.bot if submission.bot.is_dir() else submission.bot.parent
    entry = next((folder / name for name in ("bot.toml", "bot.py") if name in source.files), submission.bot)
    built = f", built by {' '.join(source.recipe.build)}" if source.recipe.build else ""
    return f"{entry.relative_to(submission.folder).as_posix()} ({count(len(source.files), 'file')}{built})"


def _bound(work: Workload, plan: Plan, sources: dict[str, Source]) -> Iterator[str]:
    if not work.left:
        return
    checks = sum(source.name in work.games_of for source in sources.values()) * _GAMES_IN_A_CHECK
    yield work.bound_line(plan.settings, checks * work.longest)
    if math.isfinite(work.total):
        yield f"That takes a rung's move as 1 s. If every game needs a second try, add {span(work.total)}."
