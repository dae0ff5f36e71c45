"""From a teacher's file or form to the text that the site stores. The rubric's own code checks both."""

import tomllib
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import tomli_w

from diam_arena.bots.builds.confinement import require_packages
from diam_arena.config import parse_toml
from diam_arena.course.grading.plan import staff_bot
from diam_arena.course.rubric.assignment import Assignment, assignment_from, default_text
from diam_arena.errors import ArenaError, InputError, missing_extra
from diam_arena.files import CONFIG_BYTES, decode
from diam_arena.game import solver
from diam_arena.site.courses.models import rubric_in
from diam_arena.site.refusals import Refusal, TooLarge
from diam_arena.text import one_line
from diam_arena.tournaments.games import starts_for

PRIVATE = "private"
"""What the stored text has for the teacher's own book, so that the handout says that there is one."""


def from_file(file_name: str, data: bytes, zone: ZoneInfo) -> tuple[str, list[str]]:
    """Return the text to store for an assignment.toml, and a sentence on each part that is not kept."""
    name = one_line(file_name, 80) or "That file"
    if len(data) > CONFIG_BYTES:
        raise TooLarge(f"{name} is larger than {CONFIG_BYTES >> 20} MB.", "Send only assignment.toml.")
    if data.startswith(b"PK\3\4"):
        raise Refusal(
            f"{name} is a zip.", "Send only assignment.toml. Private rungs are uploaded afterwards."
        )
    try:
        lines = decode(data).splitlines()
        table = parse_toml("\n".join(lines), name)
        if not table:
            raise InputError(f"{name} is empty.", "Send the file that `diam-arena assignment` made.")
        if "override" in table:
            raise InputError(
                f"{name} holds overrides, which are no part of an assignment.",
                "Take them out. On the site, give them under Class.",
            )
        assignment = assignment_from(table, name)
        return _stored(assignment, name, zone), list(_not_kept(assignment, lines))
    except ArenaError as error:
        if ".toml" not in name.lower():
            raise Refusal(
                f"{name} is no assignment.", "Choose the assignment.toml that `diam-arena assignment` made."
            ) from None
        raise Refusal(error.cause, error.cure) from None


def from_table(table: Mapping[str, Any], zone: ZoneInfo) -> str:
    """Return the text to store for an assignment that has the keys of an assignment.toml."""
    where = "The assignment"
    try:
        # A form must not be able to store what a file could not hold.
        return _stored(assignment_from(parse_toml(tomli_w.dumps(table), where), where), where, zone)
    except ArenaError as error:
        raise Refusal(error.cause, error.cure) from None


def on_clock(moment: datetime, zone: ZoneInfo) -> str:
    """Write a moment as an assignment in that zone has it. In the hour that comes twice, it says which."""
    local = moment.astimezone(UTC).astimezone(zone)
    return local.isoformat(" ") if local.fold else f"{local:%Y-%m-%d %H:%M:%S}".removesuffix(":00")


def rewritten(text: str, deadline: datetime | None, zone: ZoneInfo) -> str:
    """Return an assignment's stored text with this deadline, on the clock of that zone."""
    table = {key: value for key, value in tomllib.loads(text).items() if key != "deadline"}
    dates = {"deadline": on_clock(deadline, zone)} if deadline else {}
    return tomli_w.dumps(table | dates | {"time_zone": zone.key})


def _stored(assignment: Assignment, where: str, zone: ZoneInfo) -> str:
    """Return an assignment's public part, with its deadline on the course's clock. No path is opened."""
    table = assignment.for_students() | {"notes": assignment.notes}
    if assignment.has_own_book:
        table["book"] = PRIVATE
    deadline = assignment.late.deadline
    text = rewritten(
        tomli_w.dumps(table), deadline and deadline.replace(tzinfo=deadline.tzinfo or zone), zone
    )
    _require_playable(rubric_in(text), where)
    return text


def _require_playable(rubric: Assignment, where: str) -> None:
    settings = rubric.settings(openings=max(rung.openings for rung in rubric.rungs))
    if not (settings.start_time and settings.memory and (settings.move_time or settings.clock)):
        raise InputError(
            f"{where} lifts a limit, so one bot could stop the site.",
            "Set start_time, memory, and move_time or clock.",
        )
    starts_for(settings, lambda _: None)
    require_packages(rubric.packages)
    if not (rungs := [staff_bot(rung) for rung in rubric.rungs if rung.bot]):
        raise InputError(f"{where} has only private rungs, so no score can be given.", "Add a built-in one.")
    if any(each.recipe.uses_solver for each in rungs) and not solver.available():
        raise missing_extra("solver", "A master rung")


def _not_kept(assignment: Assignment, lines: list[str]) -> Iterator[str]:
    if assignment.has_seed:
        yield "The file's seed is not used: the site draws its own, and a teacher's export has it."
    if assignment.has_own_book or any(rung.is_private and rung.bot for rung in assignment.rungs):
        yield "The paths of your own bots and book are not kept, since the site cannot open them."
    for item in assignment.marked:
        if item.file:
            yield f"The marks for {item.name} are not read from {item.file.name}: give them under Marks."
    if {line for line in lines if line.startswith("#")} - {*default_text().splitlines()}:
        yield "The file's comments are not kept."
