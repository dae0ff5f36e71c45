"""Turns a check, stored games, lateness and the teacher's decisions into points, each with its reason."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Literal, NamedTuple

from diam_arena.check import Report
from diam_arena.course.grading.class_league import LeaguePlace
from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.grading.failures import Failure, check_failures, forfeit_failures
from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.tries import Tries
from diam_arena.course.rubric.assignment import Assignment, Rung
from diam_arena.course.rubric.fields import percent
from diam_arena.course.rubric.late import LatePolicy, length_text, moment_text
from diam_arena.course.rubric.overrides import Override, last_setting
from diam_arena.game.records import Fault
from diam_arena.results.store import Store
from diam_arena.text import count, one_line

Status = Literal["graded", "no_start", "no_code", "undecided", "pending", "missing"]
_Z_95 = 1.96
_MARKED = "mark_"
_LATE = "Late penalty"


class Adjustment(NamedTuple):
    title: str
    points: float | None
    """The points added, or None for a decision that adds nothing by itself or waits for the grade."""
    reason: str

    def __str__(self) -> str:
        amount = f" ({self.points:+g})" if self.points else ""
        return f"{self.title}{amount}: {self.reason}"


def adjustments(
    examinee: Examinee, policy: LatePolicy, earned: float, items: float | None
) -> list[Adjustment]:
    """Return what lateness and the overrides do to a grade.

    `earned` is the bot's part of the `items`, which are None if there can be no total yet.
    """
    overrides = examinee.overrides
    found = [Adjustment(title, None, each.reason) for each in overrides for title in _decisions(each)]
    if extension := examinee.submission.extension:
        found.append(Adjustment("Extension", None, f"The deadline was moved to {policy.written(extension)}."))
    by_hand = last_setting(overrides, "late_penalty")
    if items is None:
        waiting = [(f"{_LATE} of {by_hand.late_penalty}", by_hand)] if by_hand else []
        waiting += [(f"{_extra(e.extra)} of {e.extra:+g}", e) for e in overrides if e.extra is not None]
        return found + [Adjustment(f"{title}, once graded", None, each.reason) for title, each in waiting]
    found += _late_penalty(examinee, policy, earned)
    found += [Adjustment(_extra(e.extra), e.extra, e.reason) for e in overrides if e.extra is not None]
    total = round(items + sum(each.points or 0 for each in found), 2)
    if (final := last_setting(overrides, "points")) and final.points is not None:
        # What was decided for one person alone comes on top of a total that was set for the shared work.
        own = sum(each.extra or 0 for each in overrides if _is_personal(each, examinee))
        goal = max(0, final.points + (0 if _is_personal(final, examinee) else own))
        found.append(Adjustment(f"Total set to {goal:g}", round(goal - total, 2), final.reason))
    elif total < 0:
        found.append(Adjustment("Raised to 0", -total, "No total is below 0."))
    return found


def _extra(points: float) -> str:
    return "Deduction" if points < 0 else "Extra marks"


def _late_penalty(examinee: Examinee, policy: LatePolicy, earned: float) -> Iterator[Adjustment]:
    by_hand = last_setting(examinee.overrides, "late_penalty")
    if by_hand and by_hand.late_penalty is not None:
        yield Adjustment(_LATE, 0 - by_hand.late_penalty.on(earned), by_hand.reason)
    elif examinee.lateness.is_late and policy.costs:
        points, reason = policy.charge(examinee.lateness.by, earned)
        yield Adjustment(_LATE, 0 - points, reason)


def _is_personal(override: Override, examinee: Examinee) -> bool:
    return bool(examinee.shares) and (override.id != examinee.shares or bool(override.member))


def _decisions(override: Override) -> Iterator[str]:
    if override.entry:
        yield f"Entry point {override.entry}"
    if override.file:
        yield "Replacement file"
    if override.handed_in:
        yield f"Counted as handed in at {moment_text(override.handed_in)}"
    if override.partner:
        yield "Shared with a partner"
    if override.late_by is not None:
        yield f"Counted as {length_text(override.late_by)} late"
    if isinstance(override.extension, timedelta):
        yield f"Extension of {length_text(override.extension)}"
    elif override.extension:
        yield f"Extension to {moment_text(override.extension)}"
    if override.settled:
        yield "Looked at"


class Heading(NamedTuple):
    column: str
    title: str
    maximum: float


@dataclass(frozen=True)
class Item:
    heading: Heading
    points: float
    reason: str
    close: bool = False
    """Whether the score is within sampling error of its target."""


class Loss(NamedTuple):
    rung: Rung
    game: str


class Selection(NamedTuple):
    """Which of a student's pieces of work counts."""

    piece: int
    """Its place among the examinee's `pieces`."""
    reason: str


@dataclass
class Grade:
    """One examinee's points and their reasons.

    It holds only ids of games, so that a large class takes little memory.
    """

    examinee: Examinee
    status: Status
    problem: str = ""
    """Why the submission was not graded in full."""
    check: Report | None = None
    items: list[Item] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    second_tries: int = 0
    staff_faults: list[str] = field(default_factory=list)
    """What went wrong with a rung's bot, which is for the teacher alone."""
    place: LeaguePlace | None = None
    unmarked: list[str] = field(default_factory=list)
    """The items for which the teacher has yet to give a mark."""
    adjustments: list[Adjustment] = field(default_factory=list)
    worth: float = 0.0
    """What the bot earned, less what lateness takes off. It is known even while a mark is awaited."""
    selection: Selection | None = None
    is_unpriced: bool = False
    """Whether the work is late, and only the teacher can say what that costs."""

    @property
    def points(self) -> float | None:
        """The items and the adjustments added up, or None while it waits for the machine or the teacher."""
        if self.is_waiting:
            return None
        changes = sum(each.points or 0 for each in self.adjustments)
        return round(sum(item.points for item in self.items) + changes, 2) + 0.0

    @property
    def is_waiting(self) -> bool:
        has = self.examinee.has_override
        is_open = self.status == "pending" or (self.status in ("undecided", "missing") and not has("extra"))
        return (is_open or self.is_unpriced or bool(self.unmarked)) and not has("points")

    @property
    def reason(self) -> str:
        lost = [item for item in self.items if item.points < item.heading.maximum]
        sentences = [one_line(self.problem, 400)] if self.problem else []
        sentences += [item.reason for item in lost if not self.problem or _is_marked(item.heading)]
        sentences += [f"There is no mark for {name} yet." for name in self.unmarked]
        sentences += [each.cure for each in self.failures[:1]]
        if not sentences and not any(each.points for each in self.adjustments):
            sentences.append("Full marks.")
        # The teacher's words are what an appeal turns on, so it is the rest that is cut short.
        selection = [self.selection.reason] if self.selection else []
        if (commit := self.examinee.submission.commit) and not selection:
            chosen = ", which your teacher chose" if self.examinee.submission.is_pinned else ""
            sentences.append(f"The work is commit {commit[:10]}{chosen}.")
        parts = [one_line(" ".join(sentences), 1000), *selection, *map(str, self.adjustments)]
        return one_line(" ".join(parts), 2000)


def _is_marked(heading: Heading) -> bool:
    return heading.column.startswith(_MARKED)


def headings(assignment: Assignment) -> list[Heading]:
    """Return the rubric's items. A bonus is no part of the assignment's maximum."""
    found = [Heading("check", "Passes check", assignment.check_points)]
    found.append(Heading("no_forfeits", "Plays without forfeits", assignment.no_forfeit_points))
    found += [Heading(f"vs_{rung.name}", f"Against {rung.name}", rung.points) for rung in assignment.rungs]
    if assignment.league and assignment.league.bonus:
        found.append(Heading("league", "Bonus from the league", assignment.league.bonus))
    return found + [Heading(f"{_MARKED}{item.name}", item.name, item.points) for item in assignment.marked]


def _bot_headings(assignment: Assignment) -> list[Heading]:
    return [heading for heading in headings(assignment) if not _is_marked(heading)]


def is_close(scores: Sequence[float], target: float) -> bool:
    """Whether the 95% interval of the mean holds `target`. The two games of an opening are one sample."""
    pairs = [(first + second) / 2 for first, second in zip(scores[::2], scores[1::2], strict=True)]
    if len(pairs) < 2:
        return True
    error = _Z_95 * statistics.stdev(pairs) / math.sqrt(len(pairs))
    return abs(statistics.fmean(pairs) - target) <= error + 1e-9


def ungraded(examinee: Examinee, status: Status, problem: str, plan: Plan) -> Grade:
    """Return the grade of a submission whose games, if it has any, do not count."""
    grade = Grade(examinee, status, problem)
    if status in ("no_start", "no_code"):
        grade.items = [Item(each, 0.0, "No bot started.") for each in _bot_headings(plan.assignment)]
    return _finished(grade, plan.assignment)


def unstarted(examinee: Examinee, check: Report, plan: Plan) -> Grade:
    failures = check_failures(check, examinee)
    grade = ungraded(examinee, "no_start", f"The bot does not start: {failures[0].sentence}", plan)
    grade.check, grade.failures = check, failures
    return grade


def scored(
    examinee: Examinee, check: Report, place: LeaguePlace | None, plan: Plan, store: Store, stored: Tries
) -> Grade:
    """Return the grade of a bot that has played.

    It is pending if a rung failed in a game, or was given up.
    """
    source, assignment = examinee.source, plan.assignment
    assert source
    grade = Grade(examinee, "graded", check=check, place=place)
    checking, no_forfeits, *others = _bot_headings(assignment)
    ladder, faults = [], []
    for rung, heading in zip(assignment.rungs, others, strict=False):
        tries = [[*filter(None, map(store.get, stored.get(s.id, ())))] for s in plan.games(source, rung)]
        records = [each[-1] for each in tries if each]
        spoilt = [(record, fault) for record in records if (fault := record.faults_by_bot().get(rung.name))]
        grade.staff_faults += [f"In game {record.id}, {rung.name}: {f.headline}" for record, f in spoilt[:1]]
        if len(records) < len(tries):
            grade.staff_faults.append(f"{rung.name} kept hanging, and was given up")
        if len(records) < len(tries) or spoilt:
            problem = f"The opponent {rung.name} failed, so these games cannot be counted yet."
            return replace(ungraded(examinee, "pending", problem, plan), staff_faults=grade.staff_faults)
        scores = [record.scores[record.teams[record.seats.index(source.name)]] for record in records]
        grade.losses += [
            Loss(rung, each.id) for each, score in zip(records, scores, strict=True) if not score
        ]
        grade.second_tries += sum(len(each) > 1 for each in tries)
        faults += [fault for record in records if (fault := record.faults_by_bot().get(source.name))]
        ladder.append(_rung_item(heading, rung, scores))
    failed, forfeited = check_failures(check, examinee), forfeit_failures(faults, examinee)
    games = sum(rung.games for rung in assignment.rungs)
    grade.failures = [*failed, *forfeited]
    grade.items = [
        _check_item(checking, failed),
        _forfeit_item(no_forfeits, faults, forfeited, games),
        *ladder,
    ]
    grade.items += [_bonus_item(heading, place) for heading in others[len(ladder) :]]
    return _finished(grade, assignment)


def _check_item(heading: Heading, failures: Sequence[Failure]) -> Item:
    for failure in failures:
        return Item(heading, 0.0, f"{failure.where}: {failure.sentence}")
    return Item(heading, heading.maximum, "Passed every step of the check.")


def _forfeit_item(heading: Heading, faults: Sequence[Fault], failures: Sequence[Failure], games: int) -> Item:
    if not faults:
        return Item(heading, heading.maximum, f"Forfeited none of {count(games, 'game')}.")
    reasons = ", ".join(reason for reason, _ in Counter(fault.reason for fault in faults).most_common())
    reason = f"Forfeited {len(faults)} of {count(games, 'game')} ({reasons}): {failures[0].sentence}"
    return Item(heading, round(heading.maximum * (1 - len(faults) / games), 2), reason)


def _rung_item(heading: Heading, rung: Rung, scores: Sequence[float]) -> Item:
    score, close = statistics.fmean(scores), is_close(scores, rung.target)
    # One opening gives no estimate of the error, and with full points it has cost nothing.
    is_near_miss = close and len(scores) > 2 and score < rung.target
    reason = (
        f"Scored {percent(score)} against {rung.name} ({scores.count(1)} won, {scores.count(0.5)} drawn, "
        f"{scores.count(0)} lost); the target is {percent(rung.target)}"
        f"{', and the gap is within sampling error' if is_near_miss else ''}."
    )
    return Item(heading, round(heading.maximum * min(1, score / rung.target), 2), reason, close)


def _bonus_item(heading: Heading, place: LeaguePlace | None) -> Item:
    if place is None:
        return Item(heading, 0.0, "Played in no league.")
    reason = f"Scored {percent(place.score)} in the league's {count(place.games, 'game')}."
    return Item(heading, round(heading.maximum * place.score, 2), reason)


def _finished(grade: Grade, assignment: Assignment) -> Grade:
    """Add the teacher's marks and decisions to what the bot earned."""
    earned = sum(item.points for item in grade.items)
    charged = sum(each.points or 0 for each in _late_penalty(grade.examinee, assignment.late, earned))
    grade.worth = round(max(0, earned + charged), 2)
    if grade.status == "graded" and grade.examinee.is_unpriced(assignment.late):
        grade.is_unpriced = True
        grade.problem = (
            f"The bot earns {grade.worth:g} points, but is {grade.examinee.late}. The assignment has no "
            "terms for late work, so the teacher decides what it gets."
        )
    for heading in filter(_is_marked, headings(assignment)):
        if mark := grade.examinee.marks.get(heading.title):
            reason = f"Marked {mark.points:g} of {heading.maximum:g} for {heading.title}. {mark.comment}"
            # Other sentences follow the comment in the student's reason.
            ending = "." if mark.comment[-1:].isalnum() else ""
            grade.items.append(Item(heading, mark.points, reason.strip() + ending))
        elif not grade.examinee.has_override("points"):
            grade.unmarked.append(heading.title)
    total = None if grade.is_waiting else sum(item.points for item in grade.items)
    grade.adjustments = adjustments(grade.examinee, assignment.late, earned, total)
    return grade
