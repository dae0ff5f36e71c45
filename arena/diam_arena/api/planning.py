"""What a league or a match is to play. Planning builds and runs no bot, and changes no results folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from diam_arena.api.entrants import league_entrants
from diam_arena.api.league_file import Bot, read_league
from diam_arena.bots.source import Source
from diam_arena.builds.confinement import confined
from diam_arena.errors import InputError
from diam_arena.execution.tournament import Tournament
from diam_arena.results.ratings import Sprt
from diam_arena.settings import Settings
from diam_arena.text import count, one_line, span
from diam_arena.tournaments.games import Start, contenders_of, starts_for
from diam_arena.tournaments.match import Match
from diam_arena.tournaments.round_robin import RoundRobin
from diam_arena.tournaments.workload import NO_BOUND, Workload, jobs_for, unstored

MATCH_OPENINGS = 50
SPRT_OPENINGS = 1000


@dataclass(frozen=True)
class LeaguePlan:
    kind: str
    settings: Settings
    sources: Sequence[Source]
    starts: Sequence[Start]
    gauntlet: str | None = None
    sprt: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        # What the tournament refuses is refused before any bot is built.
        self.tournament(self.sources)

    def tournament(self, sources: Sequence[Source]) -> Tournament:
        """Among those of its entrants that can play. Raises InputError."""
        games = RoundRobin(contenders_of(sources, self.settings), self.starts, self.settings, self.gauntlet)
        return Match(games, self.sprt and Sprt(*self.sprt)) if self.kind == "match" else games

    def describe(self) -> str:
        """For --dry-run: the number of games, how many are stored, and a bound on the time."""
        tournament, out = self.tournament(self.sources), self.settings.out
        total, work = tournament.length, Workload.of(unstored(tournament.next_games(), out))
        text = (
            f"{count(total, 'game')}: {total - work.games:,} already stored in {out}, {work.games:,} to play."
        )
        if not work.games:
            return text
        if not work.is_bounded:
            return f"{text}\n{NO_BOUND}"
        jobs = jobs_for(self.settings)
        return (
            f"{text}\nAt most {span(work.seconds(jobs))} with {count(jobs, 'job')}, builds aside, if every "
            "game goes to the ply limit and every bot uses all its time. Expect far less."
        )


def plan_league(bots: Sequence[Bot], given: Mapping[str, Any], notify: Callable[[str], None]) -> LeaguePlan:
    """`given` are settings as written. Raises InputError."""
    settings, entrants = read_league(bots, given)
    sources, gauntlet = league_entrants(entrants, settings, notify)
    sources = [confined(source, settings) for source in sources]
    return LeaguePlan("league", settings, sources, starts_for(settings, notify), gauntlet)


def plan_match(
    bots: Sequence[Bot], given: Mapping[str, Any], sprt: object, notify: Callable[[str], None]
) -> LeaguePlan:
    """`sprt` is None or two Elo differences, as numbers or as typed. Raises InputError."""
    bounds = None if sprt is None else sprt_bounds(sprt)
    settings, entrants = read_league(bots, given)
    if settings.gauntlet or settings.partners != "same":
        raise InputError("A match has no gauntlet and no mixed partners. Drop that setting, or run a league.")
    settings = Settings.parse({"openings": SPRT_OPENINGS if bounds else MATCH_OPENINGS, **settings.given})
    sources, _ = league_entrants(entrants, settings, notify)
    if len(sources) != 2:
        raise InputError(
            f"A match is between two bots, not {len(sources)}. Give two, like: diam-arena match mybot.py "
            "greedy. To play one bot against many, use: diam-arena league --gauntlet BOT"
        )
    sources = [confined(source, settings) for source in sources]
    return LeaguePlan("match", settings, sources, starts_for(settings, notify), sprt=bounds)


def sprt_bounds(sprt: Any) -> tuple[float, float]:
    words = sprt if isinstance(sprt, list | tuple) else [sprt]
    try:
        elo0, elo1 = map(float, words)
    except (TypeError, ValueError):
        raise InputError(
            f'--sprt "{one_line(" ".join(map(str, words)))}": expected two Elo differences, like --sprt 0 50.'
        ) from None
    return elo0, elo1
