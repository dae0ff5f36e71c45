"""How a student repeats grading at home: the commands that they are given, and what `check` needs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from diam_arena.bots.builds.library_rules import kept_to
from diam_arena.bots.finding import typed_source
from diam_arena.bots.source import Source
from diam_arena.course.grading.plan import installed_packages
from diam_arena.course.rubric.assignment import Assignment, read_assignment
from diam_arena.errors import InputError
from diam_arena.submissions import Intake, is_download, staged
from diam_arena.submissions.sources import bot_of
from diam_arena.system.processes import shell_command

RUBRIC = "rubric.toml"
DEFAULT = "default"
"""What `check --assignment` takes for the default rubric."""


def own_command(verb: str, bot: str, rubric: str | None, entry: str | None = None) -> str:
    """Return the command `check` or `grade` for a bot. Without a `rubric` it is for the default one."""
    rubric = rubric or (DEFAULT if verb == "check" else None)
    flags = [*(["--assignment", rubric] if rubric else []), *(["--entry", entry] if entry else [])]
    return shell_command(["diam-arena", verb, bot, *flags])


def _read(typed: str) -> Assignment:
    path = Path(typed).expanduser()
    return read_assignment(None if typed == DEFAULT and not path.exists() else path)


def assignment_flags(typed: str, notify: Callable[[str], None]) -> dict[str, Any]:
    """Return the assignment's limits and packages, as settings. Raises InputError."""
    assignment = _read(typed)
    return assignment.check_flags() | {
        "packages": list(installed_packages(assignment.packages, notify)) or "sdk"
    }


@contextmanager
def handed_in(bot: str, entry: str | None, assignment: str) -> Iterator[Source]:
    """Yield the bot that grading finds in a zip or an untidy folder, and else BOT as it is.

    It is kept to the assignment's libraries. Raises InputError.
    """
    path, libraries = Path(bot).expanduser(), _read(assignment).libraries
    if not (entry or is_download(path)):
        yield kept_to(typed_source(bot), libraries)
        return
    with (
        TemporaryDirectory() as scratch,
        staged([path], Path(scratch), Intake(single=True, entry=entry)) as stage,
    ):
        (submission,) = stage.download.submissions
        found = bot_of(submission)
        if isinstance(found, str):
            raise InputError(found, "To name it, add --entry FILE." if submission.candidates else "")
        yield kept_to(replace(found, name=submission.id), libraries)
