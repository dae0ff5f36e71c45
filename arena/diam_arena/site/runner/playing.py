"""One results folder of a competition, with the engine's Runner on it."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from diam_arena.engine.runner import Runner
from diam_arena.engine.tournament import Tournament
from diam_arena.game.records import GameRecord, GameSpec
from diam_arena.results.store import RosterRow, Run, Store
from diam_arena.results.store.logs import LogWriter
from diam_arena.results.store.outcomes import unplayed
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner.bots import Bots, Share
from diam_arena.site.runner.duty import OutdatedError
from diam_arena.site.runner.snapshots import Rules, VersionRow

_MOST_UNFINISHED = 50_000


def run_under(store: Store, rules: Rules) -> Run:
    """Return the store's latest run, or a new one if the rules have changed."""
    if store.run_number and rules.plays_like((run := store.run()).settings):
        return run
    return Run("league", rules.settings, ())


def roster_of(folder: SiteFolder, uploads: Iterable[VersionRow]) -> tuple[RosterRow, ...]:
    """Return a run's roster, with each entrant as the last of its versions."""
    rows = {
        each.name: RosterRow(
            each.name, each.digest, each.name if each.is_house_bot else str(folder.unpacked(each.id) / "bot")
        )
        for each in uploads
    }
    return tuple(rows.values())


class Playing:
    def __init__(
        self,
        bots: Bots,
        store: Store,
        run: Run,
        tournament: Tournament,
        log: Callable[[str], None],
        must_wait: Callable[[], bool] = lambda: False,
        secret: int | None = None,
    ) -> None:
        """Take up a run, less what an earlier process scheduled and never played.

        Its games share no bot's process with another folder's. `must_wait` and `secret` are as for a Share.
        """
        self._store = store
        if run.number:
            store.save_run(run, voided=unplayed(store, run.number, _MOST_UNFINISHED))
        self._share = Share(bots, str(store.folder), must_wait, secret)
        self.runner = Runner(tournament, run, store, self._share, log, LogWriter(store.folder, rolling=True))

    def describe(self, rules: Rules, roster: tuple[RosterRow, ...]) -> None:
        """Save the run's rules and roster. `report` needs each entrant there before its first game."""
        run = self.runner.run
        rows = {row.name: row for row in (*run.roster, *roster)}
        if (now := replace(run, settings=rules.settings, roster=tuple(rows.values()))) != run:
            self.runner.run = self._store.save_run(now)

    def unstored(self, games: Iterable[GameSpec]) -> list[GameSpec]:
        """Return the games that are not stored yet, so that after a restart no table holds one twice."""
        return [spec for spec in games if not self._store.has(spec.id)]

    def step(self) -> list[GameRecord]:
        self._share.review()
        try:
            return self.runner.step(timeout=0)
        except Exception as error:
            self._share.review(lost_too_often=True)
            # Those bots now sit out, so the others need not wait.
            if self._share.blamed:
                raise OutdatedError from error
            raise

    def close(self) -> None:
        self._share.close()
