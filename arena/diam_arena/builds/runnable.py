"""Says why a command of bot.toml cannot start, in terms of what its author should change."""

import os
from collections.abc import Sequence
from pathlib import Path

from diam_arena.bots.source import PYTHON
from diam_arena.system.commands import executable, find_command, is_bare, is_system
from diam_arena.system.sandbox import BOT_FOLDER
from diam_arena.text import one_line


def why_unrunnable(
    command: Sequence[str], key: str, folder: Path, visible: Sequence[Path] | None
) -> str | None:
    """Completes a sentence that starts with the bot's name. `visible` is None without a sandbox."""
    word = command[0]
    path, shown = folder / word, one_line(word)
    if PYTHON in word:
        return None
    if is_bare(word):
        if find_command(word):
            return None
        hint = "check its spelling in bot.toml"
        if word and os.path.lexists(path):
            hint = f'write "./{shown}"'
        elif " " in word:
            hint = f"give each word of {key} its own quotes, with commas between"
        return f'cannot start: there is no command "{shown}"; {hint}.'
    if visible is not None:
        if os.path.isabs(word) and not is_system(path) and not any(map(path.is_relative_to, visible)):
            return (
                f'cannot start: the sandbox does not show "{shown}". '
                "Put its folder on the PATH, and name the command alone."
            )
        # Such a link leads nowhere from out here.
        if os.path.islink(path) and path.readlink().is_relative_to(BOT_FOLDER):
            return None
    if executable(path):
        return None
    if os.path.isfile(path):
        return f'cannot start: its program "{shown}" is not executable. Run: chmod +x {shown}'
    return f'cannot start: its program "{shown}" is missing. Check run and build in bot.toml.'
