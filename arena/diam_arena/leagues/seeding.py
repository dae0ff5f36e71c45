"""--seeding and --top: one event as the next stage of another."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from diam_arena.bots.builtin import builtin_source, is_builtin
from diam_arena.bots.entrant import Entrant
from diam_arena.bots.source import ATTACH_PREFIX
from diam_arena.errors import InputError
from diam_arena.leagues.entrants import Lineup
from diam_arena.leagues.league_file import Team
from diam_arena.results.store import STORE_NAME, RosterRow, Run, Store
from diam_arena.settings import Settings
from diam_arena.text import count, one_line


@dataclass(frozen=True)
class Seeding:
    """The table of an earlier stage, and how many of its best go on."""

    run: Run
    ranks: dict[str, int]
    """Each entrant's rank in the earlier stage, in the order of its table."""
    top: int | None
    begun: Run | None
    """This stage's latest run, if it is being resumed."""

    def _qualified(self, names: Sequence[str]) -> list[str]:
        """The first `top` of `names`, and all who share the last one's rank, since nothing parts them."""
        kept, rest = list(names[: self.top]), names[self.top or len(names) :]
        level = [name for name in rest if self.ranks.get(name) == self.ranks.get(kept[-1])]
        if self.begun:
            # A stage that has begun keeps its entrants, however such a tie was cut then.
            level = [name for name in level if name in self.begun.names or name in self.begun.teams]
        return kept + level

    def entrants(self) -> list[Entrant | Team]:
        """The qualifiers as they were entered then, for a command that names no entrants."""
        rows, teams = {row.name: row for row in self.run.roster}, self.run.teams
        return [
            Team(name, tuple(_entrant(rows[bot]) for bot in teams[name]))
            if name in teams
            else _entrant(rows[name])
            for name in self._qualified([*self.ranks])
        ]

    def applied_to(self, lineup: Lineup, notify: Callable[[str], None]) -> Lineup:
        """The qualifiers in `lineup`, in the order of the table. Raises InputError."""
        rows = dict.fromkeys(lineup.rows())
        seeds = [name for name in self.ranks if name in rows]
        if not seeds:
            raise InputError(
                "--seeding: none of these entrants is in that table.",
                "Name no bots, to enter those that are.",
            )
        if new := [name for name in rows if name not in self.ranks]:
            notify(f"Not in the table for --seeding, and so seeded last: {one_line(', '.join(new))}.")
        kept = self._qualified(seeds + new)
        last = self.ranks.get(kept[-1], math.inf)
        if absent := [name for name, rank in self.ranks.items() if rank < last and name not in rows]:
            notify(f"In the table for --seeding, but not entered here: {one_line(', '.join(absent))}.")
        if self.top and len(kept) > self.top:
            level = one_line(", ".join(name for name in kept if self.ranks.get(name, math.inf) == last))
            notify(f"Nothing parts {level} for the last place, so --top {self.top} takes {len(kept)}.")
        return lineup.only(kept)


def read_seeding(settings: Settings, own_runs: Sequence[Run]) -> Seeding | None:
    """The table that --seeding names, if any. `own_runs` are the results folder's. Raises InputError."""
    if settings.seeding is None:
        return None
    from diam_arena.report.results import read_tables

    folder = settings.seeding.parent if settings.seeding.name == STORE_NAME else settings.seeding
    with Store.open(folder) as store:
        runs = [store.run(), *store.runs()]
    if "out" in settings.given and folder.resolve() == settings.out.resolve():
        # Or else a resumed stage would be seeded by its own table.
        most = settings.top or math.inf
        runs = [run for run in runs if not run.settings.seeding or (run.settings.top or math.inf) > most]
    if not runs:
        raise InputError(f"--seeding: {folder} holds no earlier stage.", "Choose another --out.")
    with Store.open(folder, runs[0].number) as store:
        found = read_tables(store)
    if not found.finished:
        raise InputError(
            f"--seeding: the {found.run.kind} in {folder} has played {found.tables.games:,} of "
            f"{count(found.scheduled, 'game')}, so its table may change.",
            "Run its command again to finish it.",
        )
    begun = next((run for run in own_runs if run.settings.seeding and run.settings.top == settings.top), None)
    return Seeding(found.run, {row.bot: row.rank for row in found.tables.standings}, settings.top, begun)


def _entrant(row: RosterRow) -> Entrant:
    if row.is_attached:
        return Entrant(ATTACH_PREFIX + row.name, **row.own_limits)  # type: ignore[arg-type]
    # A built-in bot, such as master:10, brings its own arguments again.
    own = len(builtin_source(row.bot).args) if is_builtin(row.bot) else 0
    return Entrant(row.bot, name=row.name, args=row.args[own:], env=row.env, **row.own_limits)
