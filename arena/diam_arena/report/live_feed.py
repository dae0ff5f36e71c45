"""The live page's data, kept up with a store that a league is writing."""

import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

from diam_arena.report.page.collector import Collector
from diam_arena.report.page.content import league_data
from diam_arena.report.page.document import report_document, to_json
from diam_arena.report.results import read_for_page
from diam_arena.results.store import Store
from diam_arena.results.store.search import Arrivals
from diam_arena.results.tally import Tally

_REST_SECONDS = 0.5
_REST_PER_WORK = 10


class Snapshot(NamedTuple):
    version: str
    page: bytes
    data: bytes
    ended: bool = False


class Feed:
    """The league as it stands. It works only when asked, and then rests, however many ask."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with Store.open(folder) as store:
            run = store.run()
        self._run = run
        self._tally = Tally(run.state)
        self._collector = Collector(run.names, run.teams)
        self._arrivals = Arrivals()
        self._games = 0
        self._lock = threading.Lock()
        self._rest_until = 0.0
        self._snapshot = Snapshot("", b"", b"")

    def snapshot(self) -> Snapshot:
        """The latest page and its data. Raises ArenaError."""
        with self._lock:
            if not self._snapshot.ended and time.monotonic() >= self._rest_until:
                began = time.process_time()
                self._update()
                rest = max(_REST_SECONDS, _REST_PER_WORK * (time.process_time() - began))
                self._rest_until = time.monotonic() + rest
            return self._snapshot

    def end(self) -> None:
        """Take the last snapshot, after which the store is left alone. Raises ArenaError."""
        with self._lock, Store.open(self._folder) as store:
            if self._snapshot.ended:
                return
            self._catch_up(store)
            if self._run.kind != "match" and store.progress()[0] == self._games:
                self._take(store, "ended")
                return
            # A match that has decided cuts its schedule short, and its verdict needs the games in pairs.
            found, collector = read_for_page(store)
            data = found.page_data(store, collector, public=True, live="ended")
            self._snapshot = _snapshot('"ended"', data)

    def _update(self) -> None:
        # Opened each time, since a reader that stayed would keep the league from folding its store up.
        with Store.open(self._folder) as store:
            self._catch_up(store)
            self._take(store, "playing")

    def _catch_up(self, store: Store) -> None:
        for record in self._arrivals.fresh(store):
            self._tally.add(record)
            self._collector.add(record)
            self._games += 1
        # After the games, since a round is paired before it is played.
        self._run = store.run()

    def _take(self, store: Store, state: str) -> None:
        run = self._run
        version = f'"{state}-{run.number}-{self._games}-{len(run.state.get("rounds", ()))}"'
        if version != self._snapshot.version:
            tables, (_, scheduled) = self._tally.tables_of(run), store.progress()
            data = league_data(store, run, scheduled, tables, self._collector, public=True, live=state)
            self._snapshot = _snapshot(version, data)


def _snapshot(version: str, data: dict[str, Any]) -> Snapshot:
    page = report_document(data).encode(errors="backslashreplace")
    return Snapshot(version, page, to_json(data).encode(), data["live"] == "ended")
