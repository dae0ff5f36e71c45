"""A course's assignment: setting it, the limits that it brings, and its kit."""

import tomllib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomli_w
from django.db import transaction
from django.utils import timezone

from diam_arena.bots.builds.confinement import require_packages
from diam_arena.config import parse_toml
from diam_arena.course.grading.plan import staff_bot
from diam_arena.course.kit import KIT, write_kit
from diam_arena.course.rubric.assignment import Assignment, assignment_from
from diam_arena.errors import ArenaError, InputError, missing_extra
from diam_arena.files import CONFIG_BYTES, decode
from diam_arena.game import solver
from diam_arena.settings import Settings
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses.models import Course, Coursework, Score, coursework_of
from diam_arena.site.people.entrants import give_aliases
from diam_arena.site.refusals import Conflict, DiskFull, Missing, Refusal, TooLarge
from diam_arena.text import one_line
from diam_arena.tournaments.games import starts_for

_LIMITS = ("players", "move_time", "clock", "start_time", "memory", "max_plies", "packages")


def required_course(competition: Competition) -> Coursework:
    if (course := coursework_of(competition)) is None:
        raise Missing("assignment", "This competition is not a course.")
    return course


def _public_text(file_name: str, data: bytes) -> str:
    """Return the public part of an assignment.toml.

    No path in it is opened: students are scored without the teacher's bots, book and marks.
    """
    name = one_line(file_name, 80) or "That file"
    if len(data) > CONFIG_BYTES:
        raise TooLarge(f"{name} is larger than {CONFIG_BYTES >> 20} MB.", "Send only assignment.toml.")
    if data.startswith(b"PK\3\4"):
        raise Refusal(
            f"{name} is a zip.", "Send only assignment.toml: the site needs none of the files beside it."
        )
    try:
        if not (table := parse_toml("\n".join(decode(data).splitlines()), name)):
            raise InputError(
                f"{name} is empty.", "Send the assignment.toml that `diam-arena assignment` made."
            )
        assignment = assignment_from(table, name)
        public = assignment.for_students() | {"notes": assignment.notes}
        # The handout says that there is such a book.
        text = tomli_w.dumps(public | ({"book": "private"} if assignment.has_own_book else {}))
        _require_playable(Coursework(text=text).rubric, name)
    except ArenaError as error:
        if ".toml" not in name.lower():
            raise Refusal(
                f"{name} is no assignment.", "Choose the assignment.toml that `diam-arena assignment` made."
            ) from None
        raise Refusal(error.cause, error.cure) from None
    return text


def _require_playable(rubric: Assignment, name: str) -> None:
    settings = rubric.settings(openings=max(rung.openings for rung in rubric.rungs))
    if not (settings.start_time and settings.memory and (settings.move_time or settings.clock)):
        raise InputError(
            f"{name} lifts a limit, so one bot could stop the site.",
            "Set start_time, memory, and move_time or clock.",
        )
    starts_for(settings, lambda _: None)
    require_packages(rubric.packages)
    if not (rungs := [staff_bot(rung) for rung in rubric.rungs if rung.bot]):
        raise InputError(f"{name} has only private rungs, so no score can be given.", "Add a built-in one.")
    if any(each.recipe.uses_solver for each in rungs) and not solver.available():
        raise missing_extra("solver", "A master rung")


def _rules_of(course: Coursework) -> dict[str, Any]:
    """Return the competition's rules under which the site's check is the assignment's."""
    rubric = course.rubric
    written = rubric.settings(packages=", ".join(rubric.packages) or "sdk").written()
    return {name: written.get(name, "none") for name in (*_LIMITS, "fresh_process")}


def _differing(course: Coursework) -> list[str]:
    own, due = Settings.parse(course.competition.rules), Settings.parse(_rules_of(course))
    return [name for name in _LIMITS if (getattr(own, name) or None) != (getattr(due, name) or None)]


def keep_limits(competition: Competition) -> None:
    """Give a course its assignment's limits before it is saved, or refuse settings that part from them."""
    if competition.id and (course := coursework_of(competition)):
        if differing := _differing(course):
            raise Conflict(
                f"Nothing was saved, because the assignment sets {' and '.join(differing)}.",
                "Change that in assignment.toml, and upload it under Course.",
            )
        competition.rules |= _rules_of(course)


@transaction.atomic
def set_assignment(by: Account, competition: Competition, file_name: str, data: bytes) -> str:
    """Set a competition's assignment from a file, and say what followed from that."""
    old = Coursework.objects.filter(competition=competition).first()
    course = Coursework(
        id=old.id if old else None, competition=competition, text=_public_text(file_name, data)
    )
    said = ["The assignment is set.", *_fit_competition(course, old)]
    course.save()
    competition.save()
    if not old:
        _make_course(competition)
        give_aliases(competition)
        said.append("Students now see one another only by alias.")
    elif old.rubric != course.rubric:
        _drop_scores(competition)
        said.append("Every upload is scored again.")
    log_action(by, f"set the assignment {course.assignment.title}", competition)
    return " ".join(said)


def _make_course(competition: Competition) -> None:
    named = {name: getattr(competition, name) for name in ("slug", "title", "time_zone")}
    Course.objects.get_or_create(community=competition.community, defaults=named)


def carry_assignment_over(old: Competition, new: Competition) -> str:
    """Copy any assignment to the next season, and say what the teacher must still do."""
    if not (course := coursework_of(old)):
        return ""
    kept = {name: value for name, value in tomllib.loads(course.text).items() if name != "deadline"}
    course = Coursework(competition=new, text=tomli_w.dumps(kept))
    said = ["It has the old assignment, with no deadline: upload yours under Course to set one."]
    said += _fit_competition(course, None)
    course.save()
    new.save()
    _make_course(new)
    return " ".join(said)


def _fit_competition(course: Coursework, old: Coursework | None) -> Iterator[str]:
    competition, differing = course.competition, _differing(course)
    if "players" in differing:
        raise Conflict(
            f"The assignment is for {course.rubric.settings().players} players, and this competition is not.",
            "Change the assignment, or make a competition for that many.",
        )
    if differing and competition.rounds.playing().exists():
        raise Conflict("A round is being played under other limits.", "Upload this once it has finished.")
    deadline = course.deadline
    if deadline and deadline > timezone.now() and deadline != (old and old.deadline) and shuts_out(course):
        competition.closes_at = None
        yield "The closing date would have shut out work that it allows, so there is none now."
    if not competition.has_closed:
        competition.rules |= _rules_of(course)
    elif differing:
        raise Conflict(
            "This competition has closed, and other limits would start its ratings afresh.", "Open it again."
        )
    if differing:
        yield f"The competition takes its {', '.join(differing)} from it, so ratings start afresh."
    if competition.languages:
        competition.languages = list(dict.fromkeys([*competition.languages, *course.assignment.languages]))


def shuts_out(course: Coursework) -> bool:
    """Whether uploads end before the deadline, or at it though the assignment has terms for late work."""
    policy, closes_at = course.assignment.late, course.competition.closes_at
    if not (course.deadline and closes_at):
        return False
    last = course.deadline + policy.grace
    return closes_at <= last if policy.costs else closes_at < last


@transaction.atomic
def remove_assignment(by: Account, competition: Competition) -> None:
    required_course(competition).delete()
    _drop_scores(competition)
    log_action(by, "removed the assignment", competition)


def _drop_scores(competition: Competition) -> None:
    """Delete a course's scores. Their games stay stored, so new points or targets cost none."""
    Score.objects.filter(version__entrant__competition=competition).delete()


def kit_files(course: Coursework) -> dict[str, bytes]:
    """Return the kit's files by their paths in it. Callers must not alter the result."""
    return _kit_files(course.text)


@lru_cache(8)
def _kit_files(text: str) -> dict[str, bytes]:
    try:
        with TemporaryDirectory() as scratch:
            write_kit(Coursework(text=text).assignment, Path(scratch), lambda _: None)
            kit = Path(scratch, KIT)
            return {
                p.relative_to(kit).as_posix(): p.read_bytes() for p in sorted(kit.rglob("*")) if p.is_file()
            }
    except (OSError, ArenaError) as error:
        raise DiskFull from error
