"""Forfeits as the pages show them: by their cause, with the end of each log."""

from pathlib import Path
from typing import Any

from diam_arena.game.records import Fault, GameRecord
from diam_arena.report.outcome import FORFEIT_WORDS
from diam_arena.report.page.collector import Conduct
from diam_arena.results.store import Store
from diam_arena.results.store.logs import log_path, read_log
from diam_arena.text import printable

_LOG_LINES = 30
_LOG_CHARACTERS = 2000


def log_end(text: str) -> str:
    return printable("\n".join(text.strip("\n").split("\n")[-_LOG_LINES:])[-_LOG_CHARACTERS:])


def fault_data(fault: Fault) -> dict[str, Any]:
    """A `Fault` of static/components/fault.js."""
    data: dict[str, Any] = {"seat": fault.seat, "reason": fault.reason}
    if not fault.detail:
        return data
    found = fault.diagnosis
    # Without a diagnosis, the log is what follows the detail's first line.
    log = found.log if found.cause else fault.detail.partition("\n")[2]
    return data | {"headline": printable(fault.headline), "cure": printable(found.cure), "log": log_end(log)}


def causes_data(
    store: Store, conduct: Conduct, most: int, private: bool, folder: Path | None
) -> list[dict[str, Any]]:
    """A bot's causes of forfeits, the commonest first, with about `most` examples between them.

    `folder` is shown in the logs' paths.
    """
    causes: dict[tuple[str, str], dict[str, Any]] = {}
    share = max(1, most // max(1, len(conduct.causes)))
    for (reason, headline), cause in conduct.causes.items():
        shown = printable(headline) if private else ""
        words = FORFEIT_WORDS[reason]
        entry = causes.setdefault(
            (reason, shown), {"reason": reason, "words": words, "headline": shown, "games": 0, "forfeits": []}
        )
        entry["games"] += cause.games
        for game, seat in cause.examples[:share]:
            record = store.get(game)
            # A live page may ask just after a game has been played again.
            if record and (fault := next((each for each in record.faults if each.seat == seat), None)):
                entry["forfeits"].append(_forfeit(store, record, fault, private, folder))
                if shown:
                    entry.setdefault("cure", printable(fault.diagnosis.cure))
    return sorted(causes.values(), key=lambda each: -each["games"])


def _forfeit(
    store: Store, record: GameRecord, fault: Fault, private: bool, folder: Path | None
) -> dict[str, Any]:
    rivals = [*map(printable, record.side(1 - record.teams[fault.seat]))]
    data = {"game": record.id, "ply": len(record.moves), "seat": fault.seat, "rivals": rivals}
    if not private:
        return data
    whole = read_log(store.folder, record, fault.seat)
    file = printable(str(log_path(folder, record, fault.seat))) if whole and folder else ""
    return data | {
        "log": log_end(fault.diagnosis.log or whole) or fault_data(fault).get("log", ""),
        "file": file,
    }
