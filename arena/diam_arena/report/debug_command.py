"""The `debug` command that tables, pages and `check` offer."""

from collections.abc import Mapping
from pathlib import Path

from diam_arena.game.records import GameRecord
from diam_arena.results.store import Run
from diam_arena.settings import flag_of
from diam_arena.system.processes import shell_command
from diam_arena.text import printable


def debug_command(bot: str, limits: Mapping[str, object] | None = None, **options: object) -> str:
    """A line to paste into a shell. `options` are its flags, less those that are None.

    `limits` are settings as written, for a game that does not hold its own: the bot should think as long.
    """
    options |= {name: (limits or {}).get(name) for name in ("move_time", "clock")}
    flags = [word for name, value in options.items() if value is not None for word in (flag_of(name), value)]
    return printable(shell_command(["diam-arena", "debug", bot, *map(str, flags)]))


def debug_commands(folder: Path, run: Run, record: GameRecord) -> dict[str, str]:
    """Each bot's `debug` command for that game, without `--ply`.

    An attached bot has none, since the arena cannot start it.
    """
    attached = {
        name for name, kind in zip(record.seats, record.isolation, strict=False) if kind == "attached"
    }
    return {
        entrant.name: debug_command(entrant.typed, game=folder, id=record.id)
        for entrant in run.roster
        if entrant.name in record.seats and entrant.name not in attached
    }
