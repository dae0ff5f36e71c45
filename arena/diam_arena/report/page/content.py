"""The report's data. Whatever the public page must not show is left out here, not hidden by a script."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from diam_arena.analysis.mistakes import count_mistakes
from diam_arena.analysis.wording import scope_of
from diam_arena.book import is_named
from diam_arena.referee.records import Fault, GameRecord
from diam_arena.report.debug_command import debug_commands
from diam_arena.report.page.collector import Collector
from diam_arena.report.page.document import to_json
from diam_arena.report.page.times import PER_DECADE
from diam_arena.report.page.viewer import replay_data
from diam_arena.results.tally import Standing, Tables
from diam_arena.store import Run, Store, analyses
from diam_arena.store.logs import read_log
from diam_arena.system.processes import shell_command
from diam_arena.text import printable

REPLAYS = 1000
LIVE_REPLAYS = 200
REPLAY_BYTES = 6 << 20
_LOG_LINES = 20
_LOG_CHARACTERS = 2000

# Named one by one, so that a new setting, which may be a path or a secret, is private until it is added.
_PUBLIC_SETTINGS = (
    *("players", "partners", "openings", "max_plies", "move_time", "clock"),
    *("start_time", "memory", "fresh_process", "sandbox", "anchor"),
)


def league_data(
    store: Store,
    run: Run,
    scheduled: int,
    tables: Tables,
    collector: Collector,
    *,
    public: bool = False,
    live: str | None = None,
) -> dict[str, Any]:
    """What scripts/league.js reads. `tables` and `collector` have seen the same games of `run`.

    `live` is "playing" or "ended" for a page that is being served.
    """
    listing = collector.listing
    ratings = [getattr(tables.ratings.by_name.get(name), "elo", None) for name in run.names]
    wanted = listing.best_replays(ratings, LIVE_REPLAYS if live else REPLAYS)
    if live:
        wanted = dict(listing.newest()) | wanted
    upsets = {game for game, kind in wanted.items() if listing.kinds[kind].upset(ratings)}
    found = {game: analysis for game in wanted if (analysis := analyses.analysis_of(store, game))}
    reviews = _reviews(store, max(each.depth for each in found.values())) if found and not live else {}

    def replays() -> Iterator[dict[str, Any]]:
        for record in _records(store, wanted):
            debug = None if public else debug_commands(store.folder.absolute(), run, record)
            data = replay_data(record, found.get(record.id), debug=debug, public=public)
            yield data | {"upset": record.id in upsets}

    return {
        "title": run.settings.title or f"Diam {run.kind} of {run.started[:10]}",
        "public": public,
        "live": live,
        "players": run.settings.players,
        "scheduled": scheduled,
        "folder": None if public else printable(shell_command([str(store.folder.absolute())])),
        "settings": [[name, printable(value)] for name, value in _settings(run, public)],
        "limits": asdict(run.settings.limits()),
        "warnings": [printable(warning) for warning in _warnings(run, tables, public)],
        "names": [printable(name) for name in run.names],
        "bots": [
            _bot(store, row, tables, collector, public) | {"analysis": reviews.get(row.bot)}
            for row in tables.standings
        ],
        "partnerships": [
            {
                "names": [*map(printable, side)],
                "wins": score.wins,
                "draws": score.draws,
                "losses": score.losses,
            }
            for side, score in tables.partnerships
        ],
        "perDecade": PER_DECADE,
        "lengths": [collector.lengths[plies] for plies in range(max(collector.lengths, default=-1) + 1)],
        "kinds": [[*kind, games] for kind, games in zip(listing.kinds, listing.counts, strict=True)],
        "list": listing.columns(),
        "replays": list(_within(REPLAY_BYTES, replays())),
    }


def _records(store: Store, ids: Iterable[str]) -> Iterator[GameRecord]:
    return filter(None, map(store.get, ids))


def _within(room: int, replays: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for replay in replays:
        room -= len(to_json(replay))
        if room < 0:
            return
        yield replay


def _settings(run: Run, public: bool) -> Iterator[tuple[str, str]]:
    for name, value in run.settings.written().items():
        if not public or name in _PUBLIC_SETTINGS or (name == "book" and is_named(value)):
            yield name, str(value).lower() if isinstance(value, bool) else str(value)
        elif name == "book":
            yield name, "the organiser's own"
    yield "started", run.started.replace("T", " ").replace("+00:00", " UTC")
    yield "arena version", run.version


def _warnings(run: Run, tables: Tables, public: bool) -> Iterator[str]:
    for name, reason in run.skipped.items():
        yield f"{name} was left out." if public else f"{name} was left out. {reason}"
    yield from tables.ratings.warnings


def _bot(store: Store, row: Standing, tables: Tables, collector: Collector, public: bool) -> dict[str, Any]:
    number = collector.numbers[row.bot]
    conduct = collector.conduct[number]
    return vars(row) | {
        "name": printable(row.bot),
        "group": getattr(tables.ratings.by_name.get(row.bot), "group", None),
        "isolation": sorted(conduct.isolation),
        "memory_mb": conduct.memory_mb,
        "times": collector.times.of(number),
        "fault_counts": conduct.fault_counts,
        "faults": [
            _fault(store, record, fault, public)
            for game, fault in conduct.faults
            for record in _records(store, [game])
        ],
    }


def _fault(store: Store, record: GameRecord, fault: Fault, public: bool) -> dict[str, Any]:
    shown = {"game": record.id, "ply": len(record.moves), "seat": fault.seat, "reason": fault.reason}
    if public:
        return shown
    # The detail and the log each quote the other, and once is enough.
    log = read_log(store.folder, record, fault.seat).rpartition("\n[arena] ")[0].rstrip()
    detail = fault.headline if log else fault.detail
    ending = "\n".join(log.split("\n")[-_LOG_LINES:])[-_LOG_CHARACTERS:]
    return shown | {"detail": printable(detail), "log": ending}


def _reviews(store: Store, depth: int) -> dict[str, dict[str, Any]]:
    """For each bot, what the search to `depth` found in its games."""
    rows = count_mistakes(
        (record, analysis)
        for game, analysis in analyses.scheduled_analyses(store, depth)
        for record in _records(store, [game])
    )
    return {row.bot: row._asdict() | {"scope": scope_of(depth)} for row in rows}
