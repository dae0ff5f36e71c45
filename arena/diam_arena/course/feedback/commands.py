"""The commands with which a student sees what the teacher saw."""

from diam_arena.system.processes import shell_command

RUBRIC = "rubric.toml"
DEFAULT = "default"
"""What `check --assignment` takes for the default rubric."""


def own_command(verb: str, bot: str, rubric: str | None, entry: str | None = None) -> str:
    """Return the command `check` or `grade` for a bot. Without a `rubric` it is for the default one."""
    rubric = rubric or (DEFAULT if verb == "check" else None)
    flags = [*(["--assignment", rubric] if rubric else []), *(["--entry", entry] if entry else [])]
    return shell_command(["diam-arena", verb, bot, *flags])
