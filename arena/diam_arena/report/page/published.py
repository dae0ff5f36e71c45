"""Tells whether a page that was written earlier still shows what the report does."""

import json
import re
from pathlib import Path
from typing import Any

_DATA = re.compile(r'<script type="application/json" id="league-data">(.*?)</script>', re.DOTALL)


def data_of(page: Path) -> dict[str, Any]:
    """What a report holds, whichever release wrote it. Raises OSError or ValueError."""
    found = _DATA.search(page.read_text("utf-8"))
    if found is None:
        raise ValueError(f"{page} is not a report.")
    data: dict[str, Any] = json.loads(found[1])
    return data


def is_stale(published: Path, report: Path) -> bool:
    """Whether `published` is there, and differs from `report` in its games, its table or its title."""
    if not (published.exists() and report.exists()):
        return False
    try:
        old, new = data_of(published), data_of(report)
        # A title that nobody chose holds the day of the run, and a run that plays nothing changes that.
        is_retitled = dict(new["settings"]).get("title") == new["title"] != old["title"]
        was, now = _replays(old), _replays(new)
        return (
            is_retitled or _results(old) != _results(new) or any(was[g] != now[g] for g in was.keys() & now)
        )
    except (OSError, ValueError, LookupError, TypeError):
        return True


def _results(data: dict[str, Any]) -> object:
    table = [
        [bot[key] for key in ("name", "rank", "wins", "draws", "losses", "forfeits")]
        + [bot["elo"] and round(bot["elo"])]
        for bot in data["bots"]
    ]
    games = sorted(zip(data["list"]["ids"].split(), data["list"]["plies"], strict=True))
    return data["scheduled"], table, games


def _replays(data: dict[str, Any]) -> dict[str, object]:
    return {game["id"]: (game["moves"], [mark["ply"] for mark in game["marks"]]) for game in data["replays"]}
