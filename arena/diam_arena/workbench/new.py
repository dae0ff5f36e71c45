"""Starts an author's bot, and says what to do next."""

import os
from pathlib import Path

from diam_arena.bots.builtin import BUILTIN
from diam_arena.bots.starters import STRATEGY_FILES, language_named, write_starter
from diam_arena.system.processes import shell_command


def new_bot(folder: Path, language: str, *, stdio: bool = False) -> str:
    """Write a starter, and return the next steps. Raises InputError or MachineError."""
    write_starter(folder, language, stdio=stdio)
    bot = str(folder)
    # As it stands, the next command would take it for a built-in bot or an option.
    if bot in BUILTIN or bot.startswith(("-", "~")):
        bot = os.path.join(os.curdir, bot)
    return (
        f"Made a working bot in {folder}. Edit {folder / STRATEGY_FILES[language_named(language)]}, then:\n"
        f"  {shell_command(['diam-arena', 'check', bot])}\n"
        f"  {shell_command(['diam-arena', 'league', bot, 'greedy'])}"
    )
