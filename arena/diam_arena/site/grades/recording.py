"""Copies what the grader gave into the database, and passes a decision's effect on to its student."""

import io
import json
import zipfile
from collections.abc import Collection, Iterator, Mapping
from hashlib import sha256
from typing import NamedTuple

from diam_arena.course.grading.copies import IDENTICAL
from diam_arena.course.hosted import Results
from diam_arena.site.grades.models import Feedback, Grade, Likeness, Outcome, Snapshot
from diam_arena.site.grades.releasing import is_setback, show
from diam_arena.site.people.models import Member
from diam_arena.text import printable

_WAITS = "The staff have made a change, which waits for the teacher to release it."


class Fresh(NamedTuple):
    """One student's result, ready to be saved."""

    outcome: Outcome
    feedback: bytes
    attention: list[str]


def _digest(*facts: object) -> str:
    return sha256(json.dumps(facts).encode()).hexdigest()


def fresh_results(snapshot: Snapshot, results: Results, replaced: Mapping[str, int]) -> dict[str, Fresh]:
    """Return each student's result, by the member's key. It reads files, so keep it out of a transaction.

    `replaced` has the uploads that overrides put in the place of a hand-in.
    """
    rows, found = {row.id: row for row in results.rows}, {}
    for key, student in snapshot.students.items():
        if not (row := rows.get(student["id"])):
            continue
        detail = results.details[row.id]
        files = sorted(detail.feedback.iterdir())
        seen = {
            "version_id": replaced.get(key) or (student["work"] or [None])[detail.selection.piece],
            "status": row.status,
            "points": row.points,
            "maximum": results.maximum,
            "cells": row.cells,
            "late": row.late,
            "reason": row.reason,
            "problem": printable(detail.problem),
            "choice": detail.selection.reason,
            "items": [(*figures, printable(reason)) for *figures, reason in detail.items],
            "adjustments": [tuple(each) for each in detail.adjustments],
            "causes": {printable(cause): printable(cure) for cause, cure in row.causes.items()},
        }
        # The files' names hold the lost games' ids, so other openings make another outcome.
        outcome = Outcome(snapshot=snapshot, digest=_digest(seen, [each.name for each in files]), **seen)
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in files:
                archive.write(path, path.name)
        found[key] = Fresh(outcome, data.getvalue(), list(row.attention))
    return found


def _saved(fresh: Fresh, member: Member, *known: Outcome | None) -> Outcome:
    """Return the first of `known` that is the same to the student, or else the fresh outcome, saved."""
    for each in known:
        if each and each.digest == fresh.outcome.digest:
            each.snapshot = fresh.outcome.snapshot
            each.save(update_fields=["snapshot"])
            return each
    fresh.outcome.member = member
    fresh.outcome.save()
    Feedback.objects.create(outcome=fresh.outcome, archive=fresh.feedback)
    return fresh.outcome


def _may_follow(grade: Grade, outcome: Outcome) -> bool:
    """Whether a decision's outcome reaches the student without the teacher.

    It must come from the work and the rubric of the grade that they see. An entry that names no program, or a
    total above the most that can be earned, is more likely a slip than a decision.
    """
    released, snapshot = grade.released, outcome.snapshot
    if released is None or released.snapshot_id != snapshot.id or is_setback(released, outcome):
        return False
    if outcome.points is None:
        is_edited = snapshot.fingerprint != snapshot.coursework.fingerprint
        return released.points is None or not (outcome.status == "undecided" or is_edited)
    return outcome.points <= snapshot.most_points


def record(snapshot: Snapshot, results: Mapping[str, Fresh], decided: Collection[str]) -> None:
    """Save the results as drafts, in the caller's transaction. All goes by the members' keys.

    Those of the `decided` students follow into their released grades, or are said to wait.
    """
    coursework = snapshot.coursework
    known = coursework.grades.select_related("draft", "released")
    grades = {each.member_id: each for each in known}
    for member in coursework.competition.community.members.filter(key__in=results):
        fresh = results[member.key]
        grade = grades.get(member.id) or coursework.grades.create(member=member)
        outcome = _saved(fresh, member, grade.released, grade.draft)
        is_change = member.key in decided and grade.released is not None and outcome != grade.released
        if is_change and _may_follow(grade, outcome):
            show(grade, outcome, None)
        else:
            if is_change and outcome != grade.draft:
                grade.events.create(text=_WAITS, is_for_student=True)
            if grade.draft is None or grade.draft.total != outcome.total:
                grade.events.create(text=f"Draft: {outcome.total}.")
        grade.draft, grade.attention = outcome, fresh.attention
        grade.save()


def record_likenesses(
    snapshot: Snapshot, results: Results, earlier: Mapping[tuple[str, str], Member]
) -> None:
    """Replace the assignment's pairs of similar code. `earlier` has each author by their class and id."""
    coursework = snapshot.coursework
    members = coursework.competition.community.members.in_bulk(snapshot.students, field_name="key")
    authors = {("", snapshot.students[key]["id"]): member for key, member in members.items()}
    looked_at = set(coursework.likenesses.filter(is_looked_at=True).values_list("digest", flat=True))
    coursework.likenesses.all().delete()
    for likeness in _likenesses(results, {**earlier, **authors}):
        pair = (each and each.id for each in (likeness.member, likeness.other))
        likeness.digest = _digest(*pair, likeness.source, likeness.sides)
        likeness.coursework, likeness.is_looked_at = coursework, likeness.digest in looked_at
        likeness.save()


def _likenesses(results: Results, authors: Mapping[tuple[str, str], Member]) -> Iterator[Likeness]:
    listed = set()
    for pair in results.pairs:
        is_shipped = pair.other_kind == "shipped"
        member, other = authors.get(("", pair.id)), authors.get((pair.other_class, pair.other_id))
        if member and (other or is_shipped):
            listed.add(frozenset((member, other)))
            source = pair.other_name if is_shipped else pair.other_class
            sides = [pair.excerpts, pair.other_excerpts]
            yield Likeness(member=member, other=other, source=source, share=pair.share, sides=sides)
    # A program that is too short to compare can still be an exact copy.
    for what, ids in results.copies:
        first, *others = (authors.get(("", each)) for each in ids)
        for other in others if what == IDENTICAL else ():
            if first and other and frozenset((first, other)) not in listed:
                yield Likeness(member=first, other=other, share=1)
