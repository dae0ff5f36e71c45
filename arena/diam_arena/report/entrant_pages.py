"""One private page for each entrant: the public tables, and its own games with its own logs and faults."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from diam_arena.errors import MachineError
from diam_arena.files import replacing
from diam_arena.game.records import GameRecord
from diam_arena.report.debug_command import debug_command
from diam_arena.report.page.content import records, team_names, within
from diam_arena.report.page.document import report_document
from diam_arena.report.page.faults import causes_data, log_end
from diam_arena.report.page.listing import Listing
from diam_arena.report.page.viewer import replay_data
from diam_arena.report.results import read_for_page
from diam_arena.results.store import Run, Store
from diam_arena.results.store.analyses import analysis_of
from diam_arena.results.store.logs import read_log
from diam_arena.text import file_name, printable

REPLAYS = 200
_REPLAY_BYTES = 2 << 20
# They are public, but would make each page as large as the report.
_OF_RIVALS: dict[str, Any] = {"against": [], "seats": [], "causes": [], "times": None, "analysis": None}


def write_entrant_pages(store: Store) -> Path:
    """Write each entrant's page, and return their folder.

    The two bots of a fixed team share a page. Raises ArenaError.
    """
    folder = _made(store.folder / "entrants")
    found, collector = read_for_page(store)
    run, tables = found.run, found.tables
    # Starting from the public page, what is private has to be added to be there.
    public = found.page_data(store, collector, public=True)
    rivals = [bot | _OF_RIVALS for bot in public["bots"]]
    listings = collector.listing.by_bot()
    for place, row in enumerate(tables.standings):
        number, own = collector.rows[row.bot], tables.teams.get(row.bot, (row.bot,))
        listing = listings.get(number, Listing())
        causes = causes_data(store, collector.conduct[number], REPLAYS, private=True, folder=None)
        bots = [*rivals[:place], public["bots"][place] | {"causes": causes}, *rivals[place + 1 :]]
        name = printable(row.bot)
        replays = _replays(store, run, listing.worst_first(number)[:REPLAYS], own, tables.teams)
        data = public | listing.data()
        data |= {
            "entrant": name,
            "public": False,
            "bots": bots,
            "partnerships": [side for side in public["partnerships"] if name in side["names"]],
            "replays": list(within(_REPLAY_BYTES, replays)),
        }
        with replacing(folder / f"{file_name(row.bot)}.html") as file:
            file.write(report_document(data))
    return folder


def _made(folder: Path) -> Path:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise MachineError(
            f"Cannot make the folder {folder}: {error.strerror}.",
            "Move what has its name, or free some space.",
        ) from None
    return folder


def _replays(
    store: Store, run: Run, ids: list[str], own: tuple[str, ...], teams: Mapping[str, tuple[str, ...]]
) -> Iterator[dict[str, Any]]:
    for record in records(store, ids):
        seats = record.seats_of(own)
        logs = [(seat, log_end(read_log(store.folder, record, seat))) for seat in seats]
        yield replay_data(record.seen_from(seats), analysis_of(store, record.id)) | {
            **team_names(record, teams),
            "debug": [_debug(run, record, seat) if seat in seats else None for seat in range(record.players)],
            "debug_by_moves": True,
            "logs": [{"seat": seat, "text": text} for seat, text in logs if text],
        }


def _debug(run: Run, record: GameRecord, seat: int) -> str:
    """The `debug` command of one seat.

    The entrant has no results folder, so the viewer adds `--moves`. Its bot was told that seed.
    """
    return debug_command("YOUR_BOT", run.settings.written(), players=record.players, seed=record.seeds[seat])
