"""The report's data. Whatever a page must not show is left out here, not hidden by a script."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

from diam_arena.game.book import is_named
from diam_arena.game.records import GameRecord
from diam_arena.report.debug_command import debug_commands
from diam_arena.report.notes import notes
from diam_arena.report.page import figures
from diam_arena.report.page.collector import Collector
from diam_arena.report.page.document import to_json
from diam_arena.report.page.faults import causes_data
from diam_arena.report.page.figures import PER_DECADE
from diam_arena.report.page.formats import format_data, format_name
from diam_arena.report.page.headline import headline
from diam_arena.report.page.viewer import replay_data
from diam_arena.results.analysis.summary import count_mistakes
from diam_arena.results.analysis.wording import scope_of
from diam_arena.results.match_score import MatchScore
from diam_arena.results.store import Run, Store, analyses
from diam_arena.results.tables import Standing, Tables
from diam_arena.system.processes import shell_command
from diam_arena.text import printable

REPLAYS = 1000
LIVE_REPLAYS = 200
REPLAY_BYTES = 6 << 20
_MOST_FORFEITS = 1000
_MOST_LIVE_FORFEITS = 100

# Named one by one, so that a new setting, which may be a path or a secret, is private until it is added.
_PUBLIC_SETTINGS = (
    *("players", "partners", "openings", "max_plies", "move_time", "clock"),
    *("start_time", "memory", "fresh_process", "sandbox", "anchor"),
    *("format", "rounds", "games", "top", "tie_breaks"),
)


def league_data(
    store: Store,
    run: Run,
    scheduled: int,
    tables: Tables,
    collector: Collector,
    *,
    match: MatchScore | None = None,
    public: bool = False,
    live: str | None = None,
) -> dict[str, Any]:
    """The `Data` of static/report/league.js. `tables` and `collector` have seen the same games of `run`.

    `live` is "playing" or "ended" for a page that is being served.
    """
    listing, finished = collector.listing, tables.games >= scheduled
    wanted = _wanted_replays(tables, collector, live)
    found = {game: analysis for game in wanted if (analysis := analyses.analysis_of(store, game))}
    depth = None if live else max((each.depth for each in found.values()), default=None)
    reviews = _reviews(store, depth, tables.teams) if depth else {}
    ratings = _ratings(tables, collector)

    def replays() -> Iterator[dict[str, Any]]:
        for record in records(store, wanted):
            if public:
                data = replay_data(record.seen_from(), found.get(record.id))
            else:
                debug = debug_commands(store.folder.absolute(), run, record)
                data = replay_data(record, found.get(record.id), debug=debug)
            is_upset = collector.kind_of(record).upset(ratings) is not None
            yield data | team_names(record, tables.teams) | {"upset": is_upset}

    return {
        "title": printable(run.settings.title)
        if run.settings.title
        else f"Diam {format_name(tables, run.kind)} of {run.started[:10]}",
        "headline": [*map(printable, headline(tables, match, finished))],
        "public": public,
        "entrant": None,
        "live": live,
        "finished": finished,
        "players": run.settings.players,
        "games": tables.games,
        "scheduled": scheduled,
        "forfeits": sum(row.forfeits for row in tables.standings),
        "folder": None if public else printable(shell_command([str(store.folder.absolute())])),
        "settings": [[name, printable(value)] for name, value in _settings(run, public)],
        "limits": asdict(run.settings.limits()),
        "notes": [printable(note) for note in notes(tables, run, scheduled, public=public)],
        "names": [printable(name) for name in collector.rows],
        "bots": [
            bot | {"analysis": reviews.get(row.bot)}
            for row, bot in zip(tables.standings, _bots(store, tables, collector, public, live), strict=True)
        ],
        "partnerships": [
            {"names": [*map(printable, side)]} | figures.score_data(score)
            for side, score in tables.partnerships
        ],
        "endings": figures.endings(listing),
        "first_player": figures.first_player(listing),
        "lengths": figures.lengths(collector.lengths),
        "per_decade": PER_DECADE,
        "format": format_data(tables, run.kind, match, finished),
        **listing.data(),
        "replays": list(within(REPLAY_BYTES, replays())),
    }


def records(store: Store, ids: Iterable[str]) -> Iterator[GameRecord]:
    return filter(None, map(store.get, ids))


def team_names(record: GameRecord, teams: Mapping[str, tuple[str, ...]]) -> dict[str, list[str]]:
    """What a replay gains if fixed teams played it."""
    sides = [name for side in (0, 1) for name, bots in teams.items() if {*bots} == {*record.side(side)}]
    return {"team_names": [*map(printable, sides)]} if len(sides) == 2 else {}


def within(room: int, replays: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield as many replays as fit in `room` bytes."""
    for replay in replays:
        room -= len(to_json(replay))
        if room < 0:
            return
        yield replay


def _ratings(tables: Tables, collector: Collector) -> list[float | None]:
    return [getattr(tables.ratings.by_name.get(name), "elo", None) for name in collector.rows]


def _wanted_replays(tables: Tables, collector: Collector, live: str | None) -> list[str]:
    listing = collector.listing
    # The show needs whole meetings, and the last rounds most.
    shown = [game for each in reversed(tables.rounds) for meeting in each.meetings for game in meeting.games]
    best = listing.best_replays(_ratings(tables, collector), LIVE_REPLAYS if live else REPLAYS)
    wanted = dict.fromkeys([*(listing.newest() if live else ()), *shown[: REPLAYS * 3 // 5], *best])
    return list(wanted)[:REPLAYS]


def _settings(run: Run, public: bool) -> Iterator[tuple[str, str]]:
    for name, value in run.settings.written().items():
        if not public or name in _PUBLIC_SETTINGS or (name == "book" and is_named(value)):
            yield name, str(value).lower() if isinstance(value, bool) else str(value)
        elif name == "book":
            yield name, "the organiser's own"
    yield "started", run.started.replace("T", " ").replace("+00:00", " UTC")
    yield "arena version", run.version


def _bots(
    store: Store, tables: Tables, collector: Collector, public: bool, live: str | None
) -> Iterator[dict[str, Any]]:
    places = {row.bot: place for place, row in enumerate(tables.standings)}
    against = defaultdict(list)
    for (bot, rival), score in tables.crosstable.items():
        against[bot].append((places[rival], score.wins, score.draws, score.losses))
    seats = figures.by_seat(collector.listing)
    at_fault = sum(bool(conduct.causes) for conduct in collector.conduct)
    most = (_MOST_LIVE_FORFEITS if live else _MOST_FORFEITS) // max(1, at_fault)
    for row in tables.standings:
        number = collector.rows[row.bot]
        conduct = collector.conduct[number]
        yield vars(row) | {
            "bot": printable(row.bot),
            "name": printable(row.bot),
            "note": _tie_note(row, tables),
            "members": [*map(printable, tables.teams.get(row.bot, ()))],
            "group": getattr(tables.ratings.by_name.get(row.bot), "group", None),
            "against": sorted(against[row.bot]),
            "seats": seats.get(number, []),
            "isolation": sorted(conduct.isolation),
            "memory_mb": conduct.memory_mb,
            "limits": conduct.limits and asdict(conduct.limits),
            "times": collector.times.of(number),
            "causes": causes_data(store, conduct, most, not public, store.folder.absolute()),
        }


def _tie_note(row: Standing, tables: Tables) -> str:
    if row.tie_break is None or not tables.games or row.reached:
        return ""
    return "Shares its place" if row.tie_break == "shared" else f"Tie-break: {row.tie_break}"


def _reviews(store: Store, depth: int, teams: Mapping[str, tuple[str, ...]]) -> dict[str, dict[str, Any]]:
    """What the search to `depth` found in the games of each bot or team."""
    team_of = {bot: team for team, bots in teams.items() for bot in bots}
    rows = count_mistakes(
        (replace(record, seats=[team_of.get(name, name) for name in record.seats]), analysis)
        for game, analysis in analyses.scheduled_analyses(store, depth)
        for record in records(store, [game])
    )
    return {row.bot: row._asdict() | {"scope": scope_of(depth)} for row in rows}
