"""Says why a command of bot.toml cannot start, in terms of what its author should change."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from diam_arena.bots.builds.program import BuildFailure
from diam_arena.bots.source import PYTHON, Source
from diam_arena.game import cures
from diam_arena.game.records import Diagnosis
from diam_arena.system.commands import executable, find_command, is_bare, is_system
from diam_arena.system.sandbox import BOT_FOLDER
from diam_arena.text import one_line


def unrunnable(
    source: Source, key: Literal["run", "build"], folder: Path, visible: Sequence[Path] | None
) -> BuildFailure | None:
    """Say why the bot's `run` or `build` command cannot start in `folder`, if it cannot.

    `visible` is None without a sandbox.
    """
    command = source.recipe.run if key == "run" else source.recipe.build
    if not (found := _cause_and_cure(command, folder, visible)):
        return None
    from diam_arena.bots.faults import OwnFiles, diagnose_command

    cause, cure = found
    diagnosis = diagnose_command(
        OwnFiles(source.folder, command), Diagnosis(f"cannot start: {cause}", cure=cure)
    )
    return BuildFailure(f"cannot start: {cause}.", diagnosis=diagnosis)


def _cause_and_cure(
    command: Sequence[str], folder: Path, visible: Sequence[Path] | None
) -> tuple[str, str] | None:
    word = command[0]
    path, shown = folder / word, one_line(word)
    if PYTHON in word:
        return None
    if is_bare(word):
        if find_command(word):
            return None
        cure = cures.CHECK_SPELLING
        if word and os.path.lexists(path):
            cure = cures.OWN_PROGRAM.format(shown)
        elif " " in word:
            cure = cures.SPLIT_WORDS
        return f'there is no command "{shown}"', cure
    if visible is not None:
        if os.path.isabs(word) and not is_system(path) and not any(map(path.is_relative_to, visible)):
            return f'the sandbox does not show "{shown}"', cures.NAME_ALONE
        # Such a link leads nowhere from out here.
        if os.path.islink(path) and path.readlink().is_relative_to(BOT_FOLDER):
            return None
    if executable(path):
        return None
    if os.path.isfile(path):
        return f'its program "{shown}" is not executable', cures.MAKE_EXECUTABLE.format(shown)
    return f'its program "{shown}" is missing', cures.CHECK_COMMANDS
