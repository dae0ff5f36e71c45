"""What a results folder knows an entrant by, since a game's id hashes the names and versions."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from diam_arena.bots.source import ATTACHED, Source
from diam_arena.errors import InputError
from diam_arena.results.store import RosterRow, Run, Store
from diam_arena.text import one_line


def stored_runs(folder: Path) -> list[Run]:
    """The folder's runs, the latest first. It changes nothing there."""
    try:
        with Store.open_if_there(folder) as store:
            return list(store.runs()) if store else []
    except InputError:
        # Whatever opens it next says what is wrong with it.
        return []


def versioned(source: Source, runs: Sequence[Run], *, keep_attached: bool) -> Source:
    """Give an attached bot a version for this run, since the arena cannot see whether it changed."""
    if source.recipe.transport != ATTACHED:
        return source
    known = [row.version for run in runs for row in run.roster if row.is_attached and row.name == source.name]
    if not known:
        return source
    return replace(source, digest=known[0] if keep_attached else f"{ATTACHED}+{runs[0].number + 1}")


def kept_names(
    sources: Sequence[Source], chosen: Collection[int], rosters: Sequence[Sequence[RosterRow]]
) -> dict[int, str]:
    """The names that entrants keep from earlier runs, by place in `sources`.

    Those at the places `chosen` were named by the user. Raises InputError.
    """
    rows = [*map(RosterRow.of, sources)]
    stored = {(row.name, row.bot, row.version): row for roster in rosters for row in roster}
    by_key: dict[str, list[RosterRow]] = {}
    for row in stored.values():
        for key in {row.bot, row.version}:
            by_key.setdefault(key, []).append(row)
    # Two entrants may each have had a name, in different runs. It stays with the first.
    first_holder = {row.name: row.bot for row in stored.values()}
    holders = {rows[at].name: at for at in chosen}
    kept: dict[int, str] = {}
    # An entrant is known by its path. Failing that it has moved, and is known by its files.
    for step in ("first holder", "path", "files"):
        for at, row in enumerate(rows):
            if at in chosen or at in kept:
                continue
            for old in by_key.get(row.version if step == "files" else row.bot, ()):
                if (old.args, old.env) != (row.args, row.env) or not _could_be_called(sources[at], old.name):
                    continue
                if (holder := holders.get(old.name)) is None:
                    if step != "first holder" or first_holder[old.name] == row.bot:
                        kept[at], holders[old.name] = old.name, at
                    break
                if holder in chosen and step == "path" and rows[holder].bot != row.bot:
                    _refuse_if_new(rows[holder], old, by_key)
    return kept


def _refuse_if_new(taker: RosterRow, old: RosterRow, by_key: dict[str, list[RosterRow]]) -> None:
    if all(row.name != taker.name for row in by_key.get(taker.bot, ())):
        raise InputError(
            f'The stored games know {old.bot} as "{old.name}", so {taker.bot} cannot take that name.',
            "Give it another.",
        )


def _could_be_called(source: Source, name: str) -> bool:
    """Whether the arena could have made `name` for it. A name that the user once gave it is not kept."""
    return any(re.fullmatch(rf"(.*/)?{re.escape(own)}( \(.*\))?(#\d+)?", name) for own in _own_names(source))


def _own_names(source: Source) -> Iterator[str]:
    yield source.name
    # A download tells two students of one name apart like this.
    yield source.name.rpartition(" (")[0] or source.name
    if source.origin:
        yield one_line(source.origin.name)
