"""A league's arguments: BOTs or a LEAGUE.toml, and the flags that override it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from diam_arena.book import is_named
from diam_arena.bots.attached import PREFIX
from diam_arena.bots.builtin import BUILTIN
from diam_arena.errors import InputError
from diam_arena.files import check_keys, read_toml
from diam_arena.settings import OPTIONS, Settings


def read_league(arguments: Sequence[str], flags: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """The settings and the BOTs. Bots named after a file join the file's own. Raises InputError."""
    Settings.parse(flags)
    files = [each for each in arguments if each.lower().endswith(".toml") and Path(each).name != "bot.toml"]
    bots = [each for each in arguments if each not in files]
    if not files:
        return Settings.parse(flags), bots
    if len(files) > 1:
        raise InputError(f"{files[0]} and {files[1]} are both league files. Give one.")
    path = Path(files[0]).expanduser()
    table = read_toml(path)
    check_keys(table, [*OPTIONS, "bots"], str(path))
    listed = table.pop("bots", [])
    if not isinstance(listed, list) or not all(isinstance(bot, str) and bot for bot in listed):
        raise InputError(
            f'{path}: bots must be a list of names and paths, like bots = ["greedy", "ann/bot.py"].'
        )
    if not listed and not bots:
        raise InputError(f'{path} enters no bots. Add a line like bots = ["greedy", "ann/bot.py"].')
    Settings.parse(table, str(path))

    def beside(written: str) -> str:
        return str(path.parent.absolute() / Path(written.replace("\\", "/")).expanduser())

    if "out" in table:
        table["out"] = beside(table["out"])
    if "book" in table and not is_named(table["book"]):
        table["book"] = beside(table["book"])
    if "gauntlet" in table and table["gauntlet"] not in BUILTIN and Path(beside(table["gauntlet"])).exists():
        table["gauntlet"] = beside(table["gauntlet"])
    return Settings.parse(table | dict(flags)), [
        bot if bot in BUILTIN or bot.startswith(PREFIX) else beside(bot) for bot in listed
    ] + bots
