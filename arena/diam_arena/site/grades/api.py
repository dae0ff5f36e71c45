"""The API's routes for grades, overrides and the release."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema, Status

from diam_arena.course.ledger.rows import Row, table_of
from diam_arena.site import access, repeats
from diam_arena.site.api import WITH_TOKEN, answers, visit_of
from diam_arena.site.courses.hand_ins import hand_in_of, hand_ins
from diam_arena.site.courses.models import Coursework
from diam_arena.site.courses.rules import required_coursework
from diam_arena.site.grades import decisions, releasing, rules
from diam_arena.site.grades.listing import GradeList, overrides_in, row_of
from diam_arena.site.refusals import Missing, required

router = Router()
Written = str | int | float


# A misspelt key must not be dropped from a decision that reaches a student.
class OverrideIn(Schema, extra="forbid"):
    id: str | int
    reason: str
    points: Written | None = None
    extra: Written | None = None
    late_penalty: Written | None = None
    late_by: Written | None = None
    extension: Written | None = None
    handed_in: str | None = None
    entry: str | None = None
    version: int | None = None
    partner: str | int | None = None
    settled: bool | None = None
    gradebook_id: str | int | None = None
    keep_grade: bool | None = None
    replace_grade: Written | None = None
    file: str | None = None
    member: str | int | None = None


class OverrideOut(Schema):
    number: int
    id: str
    sets: dict[str, Any]
    reason: str
    by: str | None
    at: datetime


class OverrideAdded(Schema):
    number: int


class GradesOut(Schema):
    status: rules.Status
    items: list[dict[str, Any]]
    progress: str = ""
    trouble: str = ""


def _items(rows: list[Row], columns: list[str]) -> list[dict[str, Any]]:
    header, *lines = table_of(rows, columns)
    return [dict(zip(map(str, header), line, strict=True)) for line in lines]


def _for_staff(coursework: Coursework) -> GradesOut:
    grades = GradeList(coursework)
    grading = grades.grading
    return GradesOut(
        status=rules.status_of(coursework, grading),
        items=_items([line.row for line in grades.lines], grades.columns) if grading.snapshot else [],
        progress=grading.progress,
        trouble=grading.trouble,
    )


@router.get("/competitions/{slug}/grades", response=answers(GradesOut), url_name="api_grades")
def list_grades(request: HttpRequest, slug: str) -> GradesOut:
    """The rows of grades.csv. Staff get every draft, and a student their own grade once released."""
    visit = visit_of(request, slug)
    access.signed_in(visit.account)
    coursework = required_coursework(visit.competition)
    if visit.is_staff:
        return _for_staff(coursework)
    member = rules.student_of(visit)
    if (grade := rules.released_grade(member, coursework)) and grade.released:
        row = row_of(hand_in_of(coursework, member), grade.released)
        grading = rules.grading_of(coursework)
        is_changing = grade.decision > grading.applied and grading.is_behind
        status: rules.Status = "grading" if is_changing or grading.release_after else "released"
        return GradesOut(status=status, items=_items([row], grade.released.snapshot.columns))
    status = rules.status_of(coursework, rules.grading_of(coursework))
    return GradesOut(status="draft" if status == "released" else status, items=[])


@router.post(
    "/competitions/{slug}/grades", response=answers(GradesOut, 202), auth=WITH_TOKEN, url_name="api_grades"
)
@repeats.safe_by_state
def start_grading(request: HttpRequest, slug: str) -> Status[GradesOut]:
    """Grade the work handed in so far, on the private seed. For staff. It makes drafts."""
    visit = visit_of(request, slug)
    by, coursework = visit.require_staff(), required_coursework(visit.competition)
    repeats.about(request, "grading", slug)
    rules.start(by, coursework)
    return Status(202, _for_staff(coursework))


@router.post(
    "/competitions/{slug}/grades/release",
    response=answers(GradesOut),
    auth=WITH_TOKEN,
    url_name="api_release",
)
@repeats.safe_by_state
def release_grades(request: HttpRequest, slug: str) -> GradesOut:
    """Let each student see their draft. For teachers. It is refused while the class is being graded."""
    visit = visit_of(request, slug)
    by, coursework = visit.require_teacher(), required_coursework(visit.competition)
    repeats.about(request, "release", slug)
    releasing.release(by, coursework)
    return _for_staff(coursework)


@router.delete(
    "/competitions/{slug}/grades/release",
    response=answers(GradesOut),
    auth=WITH_TOKEN,
    url_name="api_release",
)
def withdraw_grades(request: HttpRequest, slug: str) -> GradesOut:
    """Hide the released grades from the students again. For teachers."""
    visit = visit_of(request, slug)
    by, coursework = visit.require_teacher(), required_coursework(visit.competition)
    repeats.about(request, "release", slug)
    releasing.withdraw(by, coursework)
    return _for_staff(coursework)


@router.get("/competitions/{slug}/overrides", response=answers(list[OverrideOut]), url_name="api_overrides")
def list_overrides(request: HttpRequest, slug: str) -> list[OverrideOut]:
    """The overrides that hold. For staff."""
    visit = visit_of(request, slug)
    visit.require_staff()
    coursework = required_coursework(visit.competition)
    ids = {each.member.id: each.id for each in hand_ins(coursework)}
    return [
        OverrideOut(
            number=each.id,
            id=ids[each.grade.member_id],
            sets=each.settings,
            reason=each.reason,
            by=each.by.username if each.by else None,
            at=each.at,
        )
        for each in overrides_in(coursework).filter(grade__member__in=ids).select_related("grade")
    ]


@router.post(
    "/competitions/{slug}/overrides",
    response=answers(OverrideAdded, 201),
    auth=WITH_TOKEN,
    url_name="api_overrides",
)
def add_override(request: HttpRequest, slug: str, override: OverrideIn) -> Status[OverrideAdded]:
    """Add an override, with the keys of an [[override]]. For staff."""
    visit = visit_of(request, slug)
    by, coursework = visit.require_staff(), required_coursework(visit.competition)
    member = decisions.student_meant(coursework, override.id, override.member)
    repeats.about(request, "decision", slug, member.key)
    added = decisions.add_override(
        by, coursework, member, override.dict(exclude={"id", "member"}), has_seen_all=False
    )
    return Status(201, OverrideAdded(number=added.id))


@router.delete("/competitions/{slug}/overrides/{int:number}", response=answers(None, 204), auth=WITH_TOKEN)
def delete_override(request: HttpRequest, slug: str, number: int) -> Status[None]:
    """Withdraw an override. For staff."""
    visit = visit_of(request, slug)
    by, coursework = visit.require_staff(), required_coursework(visit.competition)
    override = required(overrides_in(coursework), Missing("override"), id=number)
    repeats.about(request, "decision", slug, override.grade.member.key)
    decisions.withdraw_override(by, override)
    return Status(204, None)
