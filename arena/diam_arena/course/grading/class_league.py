"""The optional league among the class. It is an ordinary league, in a results folder of its own."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace

from diam_arena.bots.source import Source
from diam_arena.course.grading.plan import Plan, contender, distinct
from diam_arena.course.grading.tries import Progress, play_fairly
from diam_arena.course.rubric.aliases import alias, derived
from diam_arena.course.rubric.assignment import League
from diam_arena.engine.session import Session
from diam_arena.game.records import BotKey
from diam_arena.settings import Settings
from diam_arena.submissions.sources import full_name
from diam_arena.tournaments.games import starts_for
from diam_arena.tournaments.round_robin import RoundRobin

LEAGUE_FOLDER = "league"


@dataclass(frozen=True)
class LeaguePlace:
    name: str
    """The name that the league's tables show."""
    rank: int
    entrants: int
    score: float
    games: int


def league_of(
    plan: Plan, league: League, sources: Mapping[str, Source]
) -> tuple[Settings, dict[str, Source]]:
    """Return the league's settings, and `sources` under the names that they play by."""
    # Its report shows its seed, which therefore must not give the assignment's away.
    seed, out = derived(plan.settings.seed, "league"), str(plan.settings.out / LEAGUE_FOLDER)
    settings = Settings.parse({**plan.settings.given, "seed": seed, "openings": league.openings, "out": out})
    renamed: dict[BotKey, Source] = {}
    taken = set()
    for submission in (each.submission for each in plan.examinees):
        source = sources.get(submission.id)
        if source and source.key not in renamed:
            name = submission.group or full_name(submission)
            name = alias(plan.settings.seed, source.name) if league.aliases else name
            while name in taken:
                name += "+"
            taken.add(name)
            renamed[source.key] = replace(source, name=name)
    return settings.for_contest(), {key: renamed[source.key] for key, source in sources.items()}


def round_robin(settings: Settings, sources: list[Source], notify: Callable[[str], None]) -> RoundRobin:
    return RoundRobin([contender(each, settings) for each in sources], starts_for(settings, notify), settings)


def play_league(
    plan: Plan,
    league: League,
    sources: Mapping[str, Source],
    notify: Callable[[str], None],
    progress: Progress,
) -> dict[str, LeaguePlace]:
    """Play the league among two `sources` or more, and return each id's place.

    A bot with no toolchain has none. Raises MachineError.
    """
    from diam_arena.report.results import write_results

    settings, entrants = league_of(plan, league, sources)
    bots, hidden = distinct(entrants.values()), [plan.settings.out, *plan.private]
    with ExitStack() as stack:
        if lent := plan.executor:
            for bot in bots:
                stack.callback(lent.forget, bot.key)
        session = stack.enter_context(Session(settings, bots, notify, hidden, lent))
        if len(session.sources) < 2:
            return {}
        play_fairly(session, "league", list(round_robin(settings, session.sources, notify)), notify, progress)
        if not plan.executor:
            session.executor.close()
        standings = write_results(session.store, public=True).tables.standings
    places = {
        row.bot: LeaguePlace(row.bot, row.rank, len(standings), row.points / row.games, row.games)
        for row in standings
    }
    return {key: places[source.name] for key, source in entrants.items() if source.name in places}
