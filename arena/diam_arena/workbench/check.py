"""`check` for a person to read, or for a program."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from textwrap import indent

from diam_arena.bots.builds.confinement import confined
from diam_arena.bots.contents import left_out
from diam_arena.bots.faults import OwnFiles
from diam_arena.bots.source import Source
from diam_arena.check import Report, Step, StepFailure, check_program
from diam_arena.report.debug_command import debug_command
from diam_arena.settings import Limits, Settings
from diam_arena.system.file_trees import read_only
from diam_arena.system.processes import shell_command
from diam_arena.text import count, one_line, printable, span
from diam_arena.workbench.hosting import hosting

_MANIFEST = Step("manifest", "is found, and any bot.toml is sound", "passed")
_MARKS = {"passed": "ok", "failed": "FAILED", "skipped": "skipped"}
_CLOSE = 0.8


def check_source(
    source: Source,
    settings: Settings,
    players: Sequence[int],
    notify: Callable[[str], None],
    on_step: Callable[[Step], None] | None,
    trace: Callable[[str], None] | None,
    *,
    as_graded: bool = False,
) -> Report:
    """Take a bot through every step, from the manifest on. Raises MachineError.

    `as_graded`, the bot's folder is read-only even where there is no sandbox.
    """
    found = replace(_MANIFEST, note=_not_copied(source))
    if on_step:
        on_step(found)
    with (
        hosting(confined(source, settings), settings, notify) as host,
        read_only(host.program.folder) if as_graded and not host.sandbox else nullcontext(),
    ):
        report = check_program(
            host.program,
            host.sandbox,
            settings.limits(),
            players,
            on_step=on_step,
            trace=trace,
            workspace=host.workspace,
        )
    return replace(report, steps=(found, *report.steps))


def _not_copied(source: Source) -> str:
    """A note on a file that the bot seems to need, and that its copy lacks.

    A bot that does without a missing file fails no step, and only plays worse than at home.
    """
    if source.origin != source.folder:
        return ""
    own = OwnFiles(source.folder)
    named = [name for name in left_out(source.folder, source.files)[:50] if own.mentions(Path(name).name)]
    if named:
        return one_line(f"but {named[0]} is left out of its copy: if the bot reads it, rename it", 300)
    if links := [name for name in own.loose_links() if name in source.files]:
        return one_line(f"but the link {links[0]} leads out of its copy: put the real thing there", 300)
    return ""


def unreadable(error: Exception) -> Step:
    """The failed first step of a bot that could not be found, or whose manifest is bad."""
    return replace(_MANIFEST, status="failed", failure=StepFailure("bad_input", str(error)))


def as_json(name: str, report: Report, limits: Limits, error: str | None = None) -> str:
    """The result as `check --json` prints it.

    `error` is the machine's trouble, with which the bot has neither passed nor failed.
    """
    shown = asdict(limits)
    memory = shown.pop("memory_bytes")
    shown["memory_mb"] = memory and memory / 2**20
    result = {"bot": name, **report.to_dict(), "limits": shown, "error": error}
    return json.dumps(result | {"passed": report.passed and error is None}, indent=2)


def step_line(step: Step) -> str:
    return f"{_MARKS[step.status]:<8}{step.name:<16}{step.title}{', ' if step.note else ''}{step.note}"


def summary(bot: str, name: str, report: Report, settings: Settings) -> str:
    """What follows the list of steps: the measures, each failure in full, and the verdict."""
    parts = ["\n".join(_measures(report, settings))]
    parts += [_failed(bot, step, settings) for step in report.failures]
    if report.passed:
        league = shell_command(["diam-arena", "league", bot, "greedy", "lookahead"])
        parts.append(f"{name} passed. See how strong it is: {league}")
    else:
        names = ", ".join(step.name for step in report.failures)
        parts.append(f"{name} failed {count(len(report.failures), 'step')}: {names}.")
    return printable("\n\n".join(filter(None, parts)))


def _measures(report: Report, settings: Settings) -> Iterator[str]:
    limits = settings.limits()

    def time(milliseconds: float) -> str:
        return span(milliseconds / 1000)

    def size(megabytes: float) -> str:
        return f"{megabytes:,.0f} MB"

    memory_mb = limits.memory_bytes and limits.memory_bytes / 2**20
    for label, value, limit, show in (
        ("Start-up", report.start_ms, limits.start_ms, time),
        ("Slowest move", report.slowest_move_ms, limits.move_ms or limits.clock_ms, time),
        ("Peak memory", report.peak_memory_mb, memory_mb, size),
    ):
        if value is None:
            continue
        against = f"of {show(limit)}" if limit else "with no limit"
        if limit and value > _CLOSE * limit:
            against += ": past the limit" if value > limit else ": close to the limit"
        yield f"{label:<14}{show(value):>9} {against}"


def _failed(bot: str, step: Step, settings: Settings) -> str:
    assert step.failure
    text = step.failure.explain()
    # `debug` sends plain messages to a new process, so it would not show what the other steps found.
    if (turn := step.failure.turn) and step.name not in ("unknown_fields", "unknown_types", "pause"):
        players = None if turn.players == 2 else turn.players
        command = debug_command(
            bot, settings.given, moves=turn.moves, players=players, seed=turn.seed or None
        )
        text += f"\nAsk for that move again: {command}"
    return f"FAILED {step.name}\n{indent(text, '  ')}"
