"""Turns submissions into bots that can be entered, for grading or for a league."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

from diam_arena.bots.finding import find_source, shown_within
from diam_arena.bots.source import Source
from diam_arena.errors import InputError
from diam_arena.submissions import Submission, take_in
from diam_arena.system.folders import cache_folder, locked
from diam_arena.text import one_line


def bot_of(submission: Submission) -> Source | str:
    """Return the submission's bot, or why it has none, in words that name no folder of the teacher's."""
    if submission.bot is None:
        return submission.problem or ""
    try:
        return find_source(submission.bot, shown_within(submission.folder, "The submission"))
    except InputError as error:
        return str(error)


def full_name(submission: Submission) -> str:
    """Return a name for the submission that is unique in its download."""
    student, key = submission.student, submission.id
    return student if student.endswith(key) else f"{student} ({key})"


def download_entrants(
    path: Path, notify: Callable[[str], None], left_out: dict[str, str] | None = None
) -> list[Source]:
    """Return the bots in a download, under their students' names. Raises ArenaError.

    It says who is left out, and enters each with the reason in `left_out`.
    """
    # In the cache, so that a dry run leaves the results folder alone.
    home = cache_folder() / "downloads" / blake2b(os.fsencode(path.resolve()), digest_size=8).hexdigest()
    home.mkdir(parents=True, exist_ok=True)
    with locked(home / "lock", wait=True):
        download = take_in(path, home / "submissions")
    namesakes = Counter(submission.student for submission in download.submissions)
    sources, problems, choices = [], [], []
    for submission in download.submissions:
        name = submission.student if namesakes[submission.student] == 1 else full_name(submission)
        found = bot_of(submission)
        if isinstance(found, Source):
            sources.append(replace(found, name=one_line(name)))
            choices += [f"{name}: {each.text}" for each in submission.concerns]
        else:
            where = f" Its files are in {submission.folder}." if submission.undecided else ""
            problems.append(f"{name} is left out. {found}{where}")
            if left_out is not None:
                left_out[one_line(name)] = found
    if not sources:
        raise InputError(
            f"{path} holds neither a bot.py nor a bot.toml, and no bot was found further in.",
            f"Add one, or name the bot's .py file. {problems[0]}",
        )
    for note in (download.description, *download.notes, *choices, *problems):
        notify(note)
    return sources
