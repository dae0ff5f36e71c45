"""Keeps a contest's results folder from the machine's other users. It holds the seed, logs and faults."""

import stat
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from diam_arena.results.store import STORE_NAME
from diam_arena.system.ownership import make_private

REPORTS = (
    *("entrants", "games.jsonl", "report.html", "standings.md", "standings.csv", "crosstable.csv"),
    *("forfeits.csv", "partnerships.csv", "teams.csv", "gauntlet.csv", "rounds.csv"),
)
"""The private files that `report` writes, and can write again."""
_PRIVATE = (f"{STORE_NAME}*", "logs", *REPORTS)
_OTHER_RESULTS = ("report-public.html", ".lock")


def close_to_others(folder: Path) -> None:
    """Make the results private, and their folder too if it holds nothing else.

    The public report keeps its own rights, so that a web server can read a copy of it. A disk that has no
    such rights, or a folder that is another user's, is left as it is.
    """
    with suppress(OSError):
        inside = [path for path in folder.iterdir() if path.name not in _OTHER_RESULTS]
        private = [path for path in inside if any(fnmatch(path.name, each) for each in _PRIVATE)]
        if private == inside:
            folder.chmod(folder.stat().st_mode & stat.S_IRWXU)
        for path in private:
            make_private(path)
