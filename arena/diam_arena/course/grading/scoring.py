"""The rubric: from a check and stored games to points, each with its reason."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from diam_arena.course.grading.checks import Checked
from diam_arena.course.grading.class_league import Place
from diam_arena.course.grading.plan import Candidate, Plan
from diam_arena.course.grading.tries import Tries
from diam_arena.course.rubric.assignment import Assignment, Rung
from diam_arena.course.rubric.fields import percent
from diam_arena.referee.records import Fault, GameRecord
from diam_arena.store import Store
from diam_arena.text import count, one_line

Status = Literal["graded", "no_start", "no_code", "undecided", "pending"]
_Z_95 = 1.96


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
    """The score is within sampling error of its target."""


class Adjustment(NamedTuple):
    title: str
    points: float
    reason: str


class Forfeited(NamedTuple):
    """A bot's forfeits for one reason, with the first as an example."""

    games: int
    detail: str


class Loss(NamedTuple):
    rung: Rung
    game: str


@dataclass
class Grade:
    """It holds no game, only ids, so that a large class takes little memory."""

    candidate: Candidate
    status: Status
    problem: str = ""
    """Why it was not graded in full."""
    checked: Checked | None = None
    items: list[Item] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)
    forfeits: dict[str, Forfeited] = field(default_factory=dict)
    second_tries: int = 0
    staff_faults: list[str] = field(default_factory=list)
    """For the teacher alone."""
    place: Place | None = None
    adjustments: list[Adjustment] = field(default_factory=list)

    @property
    def points(self) -> float | None:
        """None while it waits for the machine, or for a teacher who has given no marks of their own."""
        by_hand = any(override.extra is not None for override in self.candidate.overrides)
        if self.status == "pending" or (self.status == "undecided" and not by_hand):
            return None
        earned = sum(item.points for item in self.items)
        return max(0.0, round(earned + sum(each.points for each in self.adjustments), 2))

    @property
    def reason(self) -> str:
        lost = [item.reason for item in self.items if item.points < item.heading.maximum or item.close]
        sentences = [one_line(self.problem, 400)] if self.problem else lost or ["Full marks."]
        sentences += [f"{each.title} ({each.points:+g}): {each.reason}" for each in self.adjustments]
        return one_line(" ".join(sentences), 1500)


def headings(assignment: Assignment) -> list[Heading]:
    """The rubric's items. A bonus comes last, and is no part of the assignment's maximum."""
    found = [Heading("check", "Passes check", assignment.check_points)]
    found.append(Heading("no_forfeits", "Plays without forfeits", assignment.no_forfeit_points))
    found += [Heading(f"vs_{rung.name}", f"Against {rung.name}", rung.points) for rung in assignment.rungs]
    if assignment.league and assignment.league.bonus:
        found.append(Heading("league", "Bonus from the league", assignment.league.bonus))
    return found


def is_close(scores: Sequence[float], target: float) -> bool:
    """Whether the 95% interval of the mean holds `target`. The two games of an opening are one sample."""
    pairs = [(first + second) / 2 for first, second in zip(scores[::2], scores[1::2], strict=True)]
    if len(pairs) < 2:
        return True
    error = _Z_95 * statistics.stdev(pairs) / math.sqrt(len(pairs))
    return abs(statistics.fmean(pairs) - target) <= error + 1e-9


def ungraded(candidate: Candidate, status: Status, problem: str, plan: Plan) -> Grade:
    """The grade of a submission that plays no game."""
    grade = Grade(candidate, status, problem)
    if status in ("no_start", "no_code"):
        grade.items = [Item(each, 0.0, "No bot started.") for each in headings(plan.assignment)]
    return adjusted(grade, plan.assignment)


def scored(
    candidate: Candidate, checked: Checked, place: Place | None, plan: Plan, store: Store, stored: Tries
) -> Grade:
    """The grade of a bot whose games are all stored."""
    source, assignment = candidate.source, plan.assignment
    assert source
    grade = Grade(candidate, "graded", checked=checked, place=place)
    check, no_forfeits, *others = headings(assignment)
    ladder = []
    for rung, heading in zip(assignment.rungs, others, strict=False):
        tries = [[*filter(None, map(store.get, stored[spec.id]))] for spec in plan.games(source, rung)]
        grade.second_tries += sum(len(each) > 1 for each in tries)
        ladder.append(
            _rung_item(heading, rung, [_note(grade, rung, each[-1], source.name) for each in tries])
        )
    games = sum(2 * rung.openings for rung in assignment.rungs)
    grade.items = [_check_item(check, checked), _forfeit_item(no_forfeits, grade, games), *ladder]
    grade.items += [_bonus_item(heading, place) for heading in others[len(ladder) :]]
    return adjusted(grade, assignment)


def own_fault(record: GameRecord, name: str) -> Fault | None:
    return next((fault for fault in record.faults if record.seats[fault.seat] == name), None)


def _note(grade: Grade, rung: Rung, record: GameRecord, name: str) -> float:
    """Enter a game's loss and faults in `grade`, and return the student's score in it."""
    score = record.scores[record.teams[record.seats.index(name)]]
    if not score:
        grade.losses.append(Loss(rung, record.id))
    if fault := own_fault(record, name):
        games, detail = grade.forfeits.get(fault.reason, (0, fault.detail))
        grade.forfeits[fault.reason] = Forfeited(games + 1, detail)
    if fault := own_fault(record, rung.name):
        grade.staff_faults.append(f"In game {record.id}, {fault.detail}")
    return score


def _check_item(heading: Heading, checked: Checked) -> Item:
    for step in checked.report.failures:
        return Item(heading, 0.0, f'Failed the check "{step.title}".')
    return Item(heading, heading.maximum, "Passed every step of the check.")


def _forfeit_item(heading: Heading, grade: Grade, games: int) -> Item:
    forfeited = Counter({reason: each.games for reason, each in grade.forfeits.items()})
    if not forfeited:
        return Item(heading, heading.maximum, f"Forfeited none of {count(games, 'game')}.")
    reasons = ", ".join(reason for reason, _ in forfeited.most_common())
    points = round(heading.maximum * (1 - forfeited.total() / games), 2)
    return Item(heading, points, f"Forfeited {forfeited.total()} of {count(games, 'game')} ({reasons}).")


def _rung_item(heading: Heading, rung: Rung, scores: Sequence[float]) -> Item:
    score, close = statistics.fmean(scores), is_close(scores, rung.target)
    reason = (
        f"Scored {percent(score)} against {rung.name} ({scores.count(1)} won, {scores.count(0.5)} drawn, "
        f"{scores.count(0)} lost); the target is {percent(rung.target)}"
        f"{', and the gap is within sampling error' if close else ''}."
    )
    return Item(heading, round(heading.maximum * min(1, score / rung.target), 2), reason, close)


def _bonus_item(heading: Heading, place: Place | None) -> Item:
    if place is None:
        return Item(heading, 0.0, "Played in no league.")
    reason = f"Scored {percent(place.score)} in the league's {count(place.games, 'game')}."
    return Item(heading, round(heading.maximum * place.score, 2), reason)


def adjusted(grade: Grade, assignment: Assignment) -> Grade:
    if grade.points is not None:
        grade.adjustments = list(_adjustments(grade, assignment))
    return grade


def _adjustments(grade: Grade, assignment: Assignment) -> Iterator[Adjustment]:
    overrides = grade.candidate.overrides
    earned = sum(item.points for item in grade.items)
    for override in overrides:
        if override.late_penalty is not None:
            yield Adjustment("Late penalty", 0 - override.late_penalty.on(earned), override.reason)
        if override.extra is not None:
            yield Adjustment("Extra marks", override.extra, override.reason)
    penalty = assignment.late_penalty
    if grade.candidate.late and penalty and all(override.late_penalty is None for override in overrides):
        yield Adjustment("Late penalty", 0 - penalty.on(earned), f"Late work loses {penalty}.")
