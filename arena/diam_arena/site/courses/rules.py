"""Making, changing and removing an assignment, and the limits that it gives its competition."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from diam_arena.bots.builds.library_rules import is_narrower
from diam_arena.course.rubric.assignment import Assignment
from diam_arena.settings import Settings
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Competition
from diam_arena.site.competitions.rules import FIRST_HOUSE_BOTS, set_house_bots
from diam_arena.site.courses.hand_ins import hand_ins
from diam_arena.site.courses.models import Course, Coursework, Score, coursework_of, table_in
from diam_arena.site.courses.private_files import give_files, obstacles
from diam_arena.site.courses.reading import on_clock
from diam_arena.site.people.entrants import give_aliases
from diam_arena.site.refusals import Conflict, Missing, Refusal
from diam_arena.text import count, file_name

LONGEST_SLUG = 40
_LIMITS = ("players", "move_time", "clock", "start_time", "memory", "max_plies", "packages")
items_changed = Signal()
"""Sent with `by`, `coursework` and its `old` items. A receiver returns sentences on what follows."""


class Terms(NamedTuple):
    """What an assignment has on the site that its file does not."""

    opens_at: datetime | None = None
    closes_at: datetime | None = None
    team_size: int = 1


def required_coursework(competition: Competition) -> Coursework:
    if (coursework := coursework_of(competition)) is None:
        raise Missing("assignment", "This competition is not part of a course.")
    return coursework


def checked_slug(written: str) -> str:
    slug = written.strip().lower()
    if not slug or len(slug) > LONGEST_SLUG or file_name(slug) != slug:
        raise Refusal(f"A short name has up to {LONGEST_SLUG} of a to z, digits and hyphens, like ai-hw1.")
    return slug


@transaction.atomic
def add_assignment(by: Account, course: Course, slug: str, text: str, terms: Terms) -> Coursework:
    """Make an assignment and its competition. `text` is from `reading`."""
    coursework = Coursework(text=text)
    competition = _competition_for(course, checked_slug(slug))
    competition.opens_at, competition.closes_at, competition.team_size = terms
    competition.title, competition.time_zone = coursework.assignment.title[:100], course.time_zone
    competition.rules = _rules_of(coursework)
    competition.save()
    set_house_bots(competition, FIRST_HOUSE_BOTS)
    coursework.competition = competition
    coursework.save()
    log_action(by, f"made the assignment {competition.title}", competition)
    return coursework


def _competition_for(course: Course, slug: str) -> Competition:
    if course.assignments(removed=True).filter(competition__slug=slug).exists():
        raise Conflict(
            f"A removed assignment still has the short name {slug}.",
            "Bring it back on the course's page and edit it, or choose another name.",
        )
    if Competition.objects.filter(slug=slug).exists():
        raise Conflict(f"The short name {slug} is taken on this site.", f"Try one like {course.slug}-{slug}.")
    return Competition(slug=slug, community=course.community, is_public=False)


@transaction.atomic
def change_assignment(
    by: Account,
    competition: Competition,
    text: str,
    terms: Terms | None = None,
    renamed: Mapping[str, str] | None = None,
) -> list[str]:
    """Give a course's competition this assignment, and say what follows from that, a sentence for each.

    Without `terms` the competition keeps its own. `renamed` has the new names of private rungs.
    """
    old = Coursework.objects.filter(competition=competition).select_related("competition").first()
    new = Coursework.objects.filter(competition=competition).first() or Coursework(competition=competition)
    new.text, competition = text, new.competition
    were_late = _late_students(old) if old else set()
    if terms:
        competition.opens_at, competition.closes_at, competition.team_size = terms
    said = list(_fit_competition(new, old, may_open=terms is None))
    if old and old.competition.title == old.assignment.title[:100]:
        competition.title = new.assignment.title[:100]
    competition.save()
    new.save()
    if not old:
        give_aliases(competition)
        log_action(by, f"set the assignment {new.assignment.title}", competition)
        return [*said, "Students now see one another only by alias."]
    if _scoring_of(old.rubric) != _scoring_of(new.rubric) and _drop_scores(competition):
        said.append("Every upload is scored again, from the games that still apply.")
    if _checking_of(old.assignment) != _checking_of(new.assignment):
        give_files(new, old.private_files.all(), renamed or {})
    for _, sentences in items_changed.send(Coursework, by=by, coursework=new, old=old.assignment.marked):
        said += sentences or ()
    if changes := "; ".join(_changes(old, new)):
        log_action(by, f"changed the assignment: {changes}", competition)
    return [*said, *_for_students(old, new, were_late)]


def state_of(coursework: Coursework) -> list[str]:
    """Say what a teacher who has just saved an assignment should know of it."""
    competition, said = coursework.competition, []
    if competition.opens_at and not coursework.has_opened:
        said.append(f"Students cannot see it until {on_clock(competition.opens_at, competition.zone)}.")
    if deadline := coursework.deadline:
        said.append(f"It is due on {on_clock(deadline, competition.zone)}, on the course's clock.")
    return said + obstacles(coursework)


def _scoring_of(rubric: Assignment) -> object:
    """Return all that a provisional score depends on."""
    rungs = [each for each in rubric.rungs if not each.is_private]
    return (
        rubric.settings(),
        rubric.packages,
        rubric.libraries,
        rubric.check_points,
        rubric.no_forfeit_points,
        rungs,
    )


def _checking_of(assignment: Assignment) -> object:
    """Return all that the verdicts on the private files depend on."""
    rungs = [(each.name, each.patience_ms) for each in assignment.rungs if each.is_private]
    return assignment.settings().max_plies, assignment.has_own_book, rungs


def _late_students(coursework: Coursework) -> set[int]:
    return {each.member.id for each in hand_ins(coursework) if each.late_by}


def _for_students(old: Coursework, new: Coursework, were_late: set[int]) -> Iterator[str]:
    """Say what a change does to the students, and to the work that they have handed in."""
    everyone = hand_ins(new)
    are_late = {each.member.id for each in everyone if each.late_by}
    if now_late := len(are_late - were_late):
        yield f"The work of {count(now_late, 'student')} becomes late."
    if now_timely := len(were_late - are_late):
        yield f"The work of {count(now_timely, 'student')} is no longer late."
    if overtaken := len(old.extended.keys() - new.extended.keys()):
        yield f"With the new date, {count(overtaken, 'extension')} no longer gives more time."
    if not any(each.version for each in everyone):
        return
    if old.has_opened and not new.has_opened:
        yield "Students who have uploaded cannot see the assignment or their work until it opens again."
    if not old.competition.has_closed and new.competition.has_closed:
        yield "Uploads end at once."
    teams = Counter(each.entrant for each in everyone if each.entrant)
    large = sum(new.competition.team_size < size <= old.competition.team_size for size in teams.values())
    if large:
        yield f"Despite the new limit, {count(large, 'larger team')} will stay together."
    if is_narrower(new.assignment.libraries or {}, old.assignment.libraries or {}):
        yield "Work that uses a library which is no longer allowed will fail its build when it is graded."
    if _graded_by(old.assignment) != _graded_by(new.assignment):
        yield "Students' kits go out of date, and any grades stay as they are until you grade again."


def _graded_by(assignment: Assignment) -> object:
    return _scoring_of(assignment), assignment.rungs, assignment.marked, assignment.league, assignment.late


def _changes(old: Coursework, new: Coursework) -> Iterator[str]:
    """Say what has changed, for the log."""

    def values(coursework: Coursework) -> dict[str, Any]:
        competition = coursework.competition
        dates = {"opening": competition.opens_at, "closing": competition.closes_at}
        written = {name: at and on_clock(at, competition.zone) for name, at in dates.items()}
        return table_in(coursework.text) | written | {"team size": competition.team_size}

    before, after = values(old), values(new)
    for key in {**before, **after}:
        if before.get(key) != after.get(key):
            yield "the notes" if key == "notes" else f"{key} to {_in_words(after.get(key))}"


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key} {each}" for key, each in value.items())
    return ", ".join(map(_in_words, value)) if isinstance(value, list) else str(value or "none")


def _rules_of(coursework: Coursework) -> dict[str, Any]:
    """Return the competition's rules under which the site's check is the assignment's."""
    rubric = coursework.rubric
    written = rubric.settings(packages=", ".join(rubric.packages) or "sdk").written()
    return {name: written.get(name, "none") for name in (*_LIMITS, "fresh_process")}


def _differing(coursework: Coursework, competition: Competition) -> list[str]:
    own, due = Settings.parse(competition.rules), Settings.parse(_rules_of(coursework))
    return [name for name in _LIMITS if (getattr(own, name) or None) != (getattr(due, name) or None)]


def keep_limits(competition: Competition) -> None:
    """Give a competition its assignment's limits before it is saved, or refuse settings that differ."""
    if competition.id and (coursework := coursework_of(competition)):
        if differing := _differing(coursework, competition):
            raise Conflict(
                f"Nothing was saved, because the assignment sets {' and '.join(differing)}.",
                "Change that under Manage, then Edit.",
            )
        competition.rules |= _rules_of(coursework)


def _fit_competition(new: Coursework, old: Coursework | None, *, may_open: bool) -> Iterator[str]:
    competition = new.competition
    differing = _differing(new, competition)
    if "players" in differing:
        raise Conflict(
            f"The assignment is for {new.rubric.settings().players} players, and this competition is not.",
            "That cannot change: make another assignment for that many.",
        )
    if differing and competition.rounds.playing().exists():
        raise Conflict("A round is being played under other limits.", "Try again once it has finished.")
    is_new_deadline = (
        new.deadline and new.deadline > timezone.now() and new.deadline != (old and old.deadline)
    )
    if may_open and is_new_deadline and shuts_out(new):
        competition.closes_at = None
        yield "The closing date would have shut out work that it allows, so there is none now."
    if not competition.has_closed:
        competition.rules |= _rules_of(new)
    elif differing:
        raise Conflict(
            "Uploads have ended, and other limits would start the ratings afresh.",
            "To change them, move the end of uploads too.",
        )
    if differing:
        yield f"The new {', '.join(differing)} starts the ratings in the table afresh."
    competition.libraries = new.assignment.libraries
    if competition.languages:
        competition.languages = list(dict.fromkeys([*competition.languages, *new.assignment.languages]))


def shuts_out(coursework: Coursework) -> bool:
    """Whether uploads end before the deadline, or at it though the assignment has terms for late work."""
    policy, closes_at = coursework.assignment.late, coursework.competition.closes_at
    if not (coursework.deadline and closes_at):
        return False
    last = coursework.deadline + policy.grace
    return closes_at <= last if policy.costs else closes_at < last


@transaction.atomic
def set_removed(by: Account, coursework: Coursework, removed: bool) -> None:
    """Remove an assignment from everyone's sight, or bring it back. Nothing is deleted."""
    own = Coursework.objects.filter(id=coursework.id, removed_at__isnull=removed)
    if own.update(removed_at=timezone.now() if removed else None):
        log_action(by, f"{'removed' if removed else 'brought back'} the assignment", coursework.competition)


def _drop_scores(competition: Competition) -> int:
    """Delete and count the scores. Their games stay stored, so new points or targets cost none."""
    return Score.objects.filter(version__entrant__competition=competition).delete()[0]
