"""A league's arguments: BOTs or a LEAGUE.toml, and the settings that override it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from diam_arena.bots.attached import PREFIX
from diam_arena.bots.builtin import is_builtin
from diam_arena.bots.entrant import Entrant, parse_entrant
from diam_arena.bots.revisions import URL_PREFIX
from diam_arena.errors import InputError
from diam_arena.files import check_keys, read_toml
from diam_arena.game.book import is_named
from diam_arena.settings import OPTIONS, Settings
from diam_arena.text import for_system, one_line

Bot = str | os.PathLike[str] | Entrant

OWN_SETTINGS = {"gauntlet": "round-robin", "rounds": "swiss", "tie_breaks": "knockout", "games": "ladder"}
"""The settings that only one format has."""


@dataclass(frozen=True)
class Team:
    name: str
    bots: tuple[Entrant, ...]


def read_league(arguments: Sequence[Bot], given: Mapping[str, Any]) -> tuple[Settings, list[Entrant | Team]]:
    """The settings and the entrants. Bots named after a file join the file's own. Raises InputError."""
    files = [str(each) for each in arguments if _is_league_file(each)]
    entrants = [_entrant(each) for each in arguments if not _is_league_file(each)]
    if not files:
        return Settings.parse(given), [*entrants]
    if len(files) > 1:
        raise InputError(f"{files[0]} and {files[1]} are both league files. Give one.")
    path = Path(files[0]).expanduser()
    table, folder = read_toml(path), path.parent.absolute()
    check_keys(table, [*OPTIONS, "bots", "entrant", "team"], str(path))
    listed = [*_listed_bots(table.pop("bots", []), path), *_entrant_tables(table.pop("entrant", []), path)]
    teams = _team_tables(table.pop("team", []), path, {each.name for each in listed})
    if not (listed or entrants or teams or "seeding" in table or "seeding" in given):
        raise InputError(f'{path} enters no bots. Add a line like bots = ["greedy", "ann/bot.py"].')
    own = Settings.parse(table, str(path))
    for name in table.keys() & {"out", "seeding"}:
        table[name] = _beside(folder, table[name])
    if "book" in table and not is_named(table["book"]):
        table["book"] = _beside(folder, table["book"])
    if own.gauntlet:
        table["gauntlet"] = [
            beside if os.path.exists(beside := _bot_beside(folder, bot)) else bot for bot in own.gauntlet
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


def _listed_bots(listed: object, path: Path) -> list[Entrant]:
    if not isinstance(listed, list) or not all(isinstance(bot, str) and bot for bot in listed):
        raise InputError(
            f'{path}: bots must be a list of names and paths, like bots = ["greedy", "ann/bot.py"].'
        )
    return [parse_entrant(bot, path.parent) for bot in listed]


def _entrant_tables(tables: object, path: Path) -> list[Entrant]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{path}: start each entrant with [[entrant]], in double brackets.")
    entrants = []
    for number, table in enumerate(tables, 1):
        where = f"{path}, entrant {number}"
        if misplaced := sorted(table.keys() & {*OPTIONS, "bots"} - {each.name for each in fields(Entrant)}):
            raise InputError(
                f"{where}: {misplaced[0]} is the whole league's. Move it above the first [[entrant]]."
            )
        check_keys(table, [each.name for each in fields(Entrant)], where)
        if "bot" not in table:
            raise InputError(
                f'{where} has no bot. Add a line like bot = "{one_line(str(table.get("name", "mybot")))}.py".'
            )
        try:
            entrants.append(Entrant(**table))
        except InputError as error:
            raise InputError(f"{where}. {error}") from None
    return entrants


def _team_tables(tables: object, path: Path, names: set[str | None]) -> list[Team]:
    """A team's bot may be one of `names`, which the file gives to its entrants."""
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{path}: start each team with [[team]], in double brackets.")
    teams = []
    for number, table in enumerate(tables, 1):
        where, name, bots = f"{path}, team {number}", table.get("name"), table.get("bots")
        if misplaced := sorted(table.keys() & OPTIONS.keys()):
            raise InputError(
                f"{where}: {misplaced[0]} is the whole league's. Move it above the first [[team]]."
            )
        check_keys(table, ["name", "bots"], where)
        if not isinstance(name, str) or not name.strip():
            raise InputError(f'{where} has no name. Add a line like name = "Owls".')
        if (
            not isinstance(bots, list)
            or len(bots) != 2
            or not all(isinstance(bot, str) and bot for bot in bots)
        ):
            raise InputError(f'{where} must have two bots, like bots = ["ann.py", "greedy"].')
        members = (
            Entrant(one_line(bot))
            if bot in names
            else _entrant_beside(path.parent.absolute(), parse_entrant(bot, path.parent))
            for bot in bots
        )
        teams.append(Team(one_line(name), tuple(members)))
    return teams


def _entrant_beside(folder: Path, entrant: Entrant) -> Entrant:
    return replace(entrant, bot=_bot_beside(folder, os.fspath(entrant.bot)))


def _bot_beside(folder: Path, bot: str) -> str:
    return bot if is_builtin(bot) or bot.startswith((PREFIX, URL_PREFIX)) else _beside(folder, bot)


def _beside(folder: Path, written: str) -> str:
    return str(folder / Path(for_system(written).replace("\\", "/")).expanduser())
