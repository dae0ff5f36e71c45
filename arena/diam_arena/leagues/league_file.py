"""Reads a league's arguments: BOTs or a LEAGUE.toml, and the settings that override it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from diam_arena.bots.builtin import is_builtin
from diam_arena.bots.entrant import Entrant, parse_entrant
from diam_arena.bots.revisions import URL_PREFIX
from diam_arena.bots.source import ATTACH_PREFIX
from diam_arena.config import Section, beside, read_table, read_toml, some_text
from diam_arena.errors import InputError
from diam_arena.game.book import is_named
from diam_arena.settings import OPTIONS, Settings
from diam_arena.text import one_line

Bot = str | os.PathLike[str] | Entrant

OWN_SETTINGS = {"gauntlet": "round-robin", "rounds": "swiss", "tie_breaks": "knockout", "games": "ladder"}
"""The settings that only one format has."""


@dataclass(frozen=True)
class Team:
    """Two bots that play as partners under one name."""

    name: str
    bots: tuple[Entrant, ...]


def _bots(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(bot, str) and bot for bot in value):
        raise ValueError('expected a list of names and paths, like bots = ["greedy", "ann/bot.py"].')
    return tuple(value)


def _two_bots(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError('a team must have two bots, like bots = ["ann.py", "greedy"].')
    return _bots(value)


@dataclass(frozen=True)
class _TeamTable:
    name: Annotated[str, some_text]
    bots: Annotated[tuple[str, ...], _two_bots]


@dataclass(frozen=True)
class _File:
    bots: Annotated[tuple[str, ...], _bots] = ()
    entrant: Annotated[tuple[Entrant, ...], Section(Entrant, repeated=True)] = ()
    team: Annotated[tuple[_TeamTable, ...], Section(_TeamTable, repeated=True)] = ()


def read_league(arguments: Sequence[Bot], given: Mapping[str, Any]) -> tuple[Settings, list[Entrant | Team]]:
    """Return the settings and the entrants. Bots named after a file join its own. Raises InputError."""
    files = [str(each) for each in arguments if _is_league_file(each)]
    entrants = [_entrant(each) for each in arguments if not _is_league_file(each)]
    if not files:
        return Settings.parse(given), [*entrants]
    if len(files) > 1:
        raise InputError(f"{files[0]} and {files[1]} are both league files.", "Give one.")
    path = Path(files[0]).expanduser()
    written, folder = read_toml(path), path.parent.absolute()
    file = read_table(_File, written, str(path), others=OPTIONS)
    table = {name: value for name, value in written.items() if name in OPTIONS}
    listed = [*(parse_entrant(bot, path.parent) for bot in file.bots), *file.entrant]
    teams = [_team(each, folder, {entrant.name for entrant in listed}) for each in file.team]
    if not (listed or entrants or teams or "seeding" in table or "seeding" in given):
        raise InputError(f"{path} enters no bots.", 'Add a line like bots = ["greedy", "ann/bot.py"].')
    own = Settings.parse(table, str(path))
    for name in table.keys() & {"out", "seeding"}:
        table[name] = str(beside(folder, table[name]))
    if "book" in table and not is_named(table["book"]):
        table["book"] = str(beside(folder, table["book"]))
    if own.gauntlet:
        table["gauntlet"] = [
            near if os.path.exists(near := _bot_beside(folder, bot)) else bot for bot in own.gauntlet
        ]
    # One file can serve a league and its final.
    if Settings.parse({"format": given.get("format", own.format)}).format != own.format:
        table = {name: value for name, value in table.items() if OWN_SETTINGS.get(name) != own.format}
    listed = [_entrant_beside(folder, each) for each in listed]
    return Settings.parse(table | dict(given)), [*listed, *teams, *entrants]


def _is_league_file(argument: Bot) -> bool:
    if not isinstance(argument, str | os.PathLike) or Path(argument).name == "bot.toml":
        return False
    # An entrant's last argument may end in .toml too.
    return str(argument).lower().endswith(".toml") and _entrant(argument) == Entrant(argument)


def _entrant(argument: Bot) -> Entrant:
    if isinstance(argument, Entrant):
        return argument
    return parse_entrant(argument) if isinstance(argument, str) else Entrant(argument)


def _team(table: _TeamTable, folder: Path, names: set[str | None]) -> Team:
    """Make a team, each of whose bots may be one of `names`, which the file gives to its entrants."""
    members = (
        Entrant(one_line(bot)) if bot in names else _entrant_beside(folder, parse_entrant(bot, folder))
        for bot in table.bots
    )
    return Team(one_line(table.name), tuple(members))


def _entrant_beside(folder: Path, entrant: Entrant) -> Entrant:
    return replace(entrant, bot=_bot_beside(folder, os.fspath(entrant.bot)))


def _bot_beside(folder: Path, bot: str) -> str:
    return bot if is_builtin(bot) or bot.startswith((ATTACH_PREFIX, URL_PREFIX)) else str(beside(folder, bot))
