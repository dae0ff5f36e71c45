"""What a league or a match is to play. Planning builds and runs no bot, and changes no results folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from diam_arena.bots.builds.confinement import confined
from diam_arena.bots.source import Source
from diam_arena.engine.tournament import Tournament
from diam_arena.errors import InputError
from diam_arena.leagues.contest import runs_of_the_event, with_guards, with_seed
from diam_arena.leagues.entrants import Lineup, check_anchor, league_entrants
from diam_arena.leagues.league_file import OWN_SETTINGS, Bot, read_league
from diam_arena.leagues.seeding import Seeding, read_seeding
from diam_arena.leagues.stored_names import stored_runs, versioned
from diam_arena.results.ratings import Sprt
from diam_arena.results.store import Run, Store
from diam_arena.settings import Settings, flag_of
from diam_arena.text import count, one_line
from diam_arena.tournaments.draws import Draws
from diam_arena.tournaments.field import Field
from diam_arena.tournaments.games import GameStart, contenders_of, starts_for
from diam_arena.tournaments.in_rounds import InRounds, KeptPairings
from diam_arena.tournaments.knockout import Knockout
from diam_arena.tournaments.ladder import Ladder
from diam_arena.tournaments.match import Match
from diam_arena.tournaments.round_robin import RoundRobin
from diam_arena.tournaments.swiss import Swiss

MATCH_OPENINGS = 50
SPRT_OPENINGS = 1000
_PAIRED_BY_RESULTS: dict[str, Callable[[Field, Draws, KeptPairings], Tournament]] = {
    "swiss": Swiss,
    "knockout": Knockout,
    "ladder": Ladder,
}


@dataclass(frozen=True)
class LeaguePlan:
    kind: str
    settings: Settings
    lineup: Lineup
    openings: Sequence[GameStart] | Draws
    """The openings that every pairing plays, or the draws of a format that pairs by results."""
    sprt: tuple[float, float] | None = None

    @property
    def sources(self) -> Sequence[Source]:
        return self.lineup.sources

    def left_out(self, able: Sequence[Source]) -> dict[str, str]:
        """Those who cannot play, with the reason: their work holds no bot, or their partner is not `able`."""
        names = {source.name for source in able}
        alone = {
            bot: f"Its partner in the team {team} cannot play."
            for team, bots in self.lineup.teams.items()
            if not names.issuperset(bots)
            for bot in bots
            if bot in names
        }
        return {name: why for name, why in self.lineup.left_out.items() if name not in names} | alone

    def tournament(self, sources: Sequence[Source], kept: KeptPairings | None = None) -> Tournament:
        """The tournament among `sources`, which are those of its entrants that can play.

        Raises InputError.
        """
        settings, contenders = self.settings, contenders_of(sources, self.settings)
        names = {source.name for source in sources}
        teams = {team: bots for team, bots in self.lineup.teams.items() if names.issuperset(bots)}
        if isinstance(self.openings, Draws):
            field = Field(contenders, settings, teams)
            return _PAIRED_BY_RESULTS[settings.format](field, self.openings, {} if kept is None else kept)
        games = RoundRobin(contenders, self.openings, settings, self.lineup.gauntlet, teams)
        return Match(games, self.sprt and Sprt(*self.sprt)) if self.kind == "match" else games


def paired_anew(tournament: Tournament, store: Store | None) -> list[str]:
    """Return the warning that is due if a Swiss or a knockout will not go on from the folder's rounds."""
    if not (store and store.run_number and isinstance(tournament, InRounds)) or tournament.is_paired():
        return []
    earlier = store.run().state
    if earlier.get("format") != tournament.state()["format"] or not (rounds := earlier.get("rounds")):
        return []
    return [
        "The entrants or the settings have changed, so every round is paired anew from round 1, and the "
        f"{count(len(rounds), 'round')} paired so far will leave the tables. The games stay stored. To go on "
        "from those rounds instead, run the earlier command again."
    ]


def plan_league(bots: Sequence[Bot], given: Mapping[str, Any], notify: Callable[[str], None]) -> LeaguePlan:
    """Plan a league, whose settings are `given` as written. Raises InputError."""
    settings, entrants = read_league(bots, given)
    _check_format(settings, notify)
    runs = _runs_in_folder(settings)
    rosters = [run.roster for run in runs if run.kind == "league"]
    if seeding := read_seeding(settings, runs):
        lineup = league_entrants(
            entrants or seeding.entrants(), settings, notify, [seeding.run.roster, *rosters]
        )
    else:
        lineup = league_entrants(entrants, settings, notify, rosters)
    return _checked_plan("league", *_settled(settings, lineup, runs, seeding, notify), notify)


def _runs_in_folder(settings: Settings) -> list[Run]:
    return stored_runs(settings.out) if "out" in settings.given else []


def _settled(
    settings: Settings,
    lineup: Lineup,
    runs: Sequence[Run],
    seeding: Seeding | None,
    notify: Callable[[str], None],
) -> tuple[Settings, Lineup]:
    """The settings and the entrants as they will play, in a folder that holds `runs`."""
    earlier = runs_of_the_event(settings, lineup.sources, runs)
    settings = with_guards(settings, lineup, [*earlier, seeding.run] if seeding else earlier, notify)
    if seeding:
        lineup = seeding.applied_to(lineup, notify)
    settings = with_seed(settings, lineup.sources, earlier, notify)
    sources = (versioned(each, runs, keep_attached=settings.keep_attached) for each in lineup.sources)
    return settings, replace(lineup, sources=[confined(each, settings) for each in sources])


def _check_format(settings: Settings, notify: Callable[[str], None]) -> None:
    for name, owner in OWN_SETTINGS.items():
        if name in settings.given and settings.format != owner:
            raise InputError(
                f"{flag_of(name)} belongs to --format {owner}, and this is a {settings.format}.",
                f"Drop {flag_of(name)}, or use that format.",
            )
    if settings.top and not settings.seeding:
        raise InputError(
            "--top keeps the best of an earlier table.", "Name its results folder with --seeding."
        )
    if settings.format == "ladder" and "openings" in settings.given:
        notify("A ladder does not use --openings: each meeting draws one opening. Its length is --games.")


def plan_match(
    bots: Sequence[Bot], given: Mapping[str, Any], sprt: object, notify: Callable[[str], None]
) -> LeaguePlan:
    """Plan a match. `sprt` is None or two Elo differences, as numbers or as typed. Raises InputError."""
    bounds = None if sprt is None else sprt_bounds(sprt)
    settings, entrants = read_league(bots, given)
    if settings.gauntlet or settings.partners != "same":
        raise InputError(
            "A match has no gauntlet and no mixed partners.", "Drop that setting, or run a league."
        )
    settings = Settings.parse({"openings": SPRT_OPENINGS if bounds else MATCH_OPENINGS, **settings.given})
    lineup = league_entrants(entrants, settings, notify)
    if lineup.teams or settings.seeding or settings.format != Settings.format:
        raise InputError("A match has no format, seeding or teams.", "Drop that setting, or run a league.")
    _check_format(settings, notify)
    if len(lineup.sources) != 2:
        raise InputError(
            f"A match is between two bots, not {len(lineup.sources)}.",
            "Give two, like: diam-arena match "
            "mybot.py greedy. To play one bot against many, use: diam-arena league --gauntlet BOT",
        )
    settings, lineup = _settled(settings, lineup, _runs_in_folder(settings), None, notify)
    return _checked_plan("match", settings, lineup, notify, bounds)


def _checked_plan(
    kind: str,
    settings: Settings,
    lineup: Lineup,
    notify: Callable[[str], None],
    sprt: tuple[float, float] | None = None,
) -> LeaguePlan:
    check_anchor(settings, lineup)
    openings = Draws(settings) if settings.format in _PAIRED_BY_RESULTS else starts_for(settings, notify)
    plan = LeaguePlan(kind, settings, lineup, openings, sprt)
    # What the tournament refuses is refused before any bot is built.
    tournament = plan.tournament(plan.sources)
    if isinstance(tournament, InRounds) and isinstance(openings, Draws):
        openings.note_reuse(tournament.usual_openings, notify)
    return plan


def sprt_bounds(sprt: Any) -> tuple[float, float]:
    words = sprt if isinstance(sprt, list | tuple) else [sprt]
    try:
        elo0, elo1 = map(float, words)
    except (TypeError, ValueError):
        raise InputError(
            f'--sprt "{one_line(" ".join(map(str, words)))}": expected two Elo differences, like --sprt 0 50.'
        ) from None
    return elo0, elo1
