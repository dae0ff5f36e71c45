"""The API's routes that make a course and its assignments."""

from datetime import date, datetime

from django.http import HttpRequest
from ninja import File, Form, Router, Schema, Status, UploadedFile

from diam_arena.site import access
from diam_arena.site.api import WITH_TOKEN, answers, caller
from diam_arena.site.courses import reading, rules, years
from diam_arena.site.courses.forms import CourseForm
from diam_arena.site.courses.models import YEARS, Course
from diam_arena.site.refusals import Refusal

router = Router()


class CourseFields(Schema):
    slug: str
    title: str
    time_zone: str = "UTC"
    ends_on: date | None = None


class AssignmentIn(Schema):
    slug: str
    opens_at: datetime | None = None


class AssignmentOut(Schema):
    slug: str
    title: str
    opens_at: datetime | None
    deadline: datetime | None
    notes: list[str]


@router.post("/courses", response=answers(CourseFields, 201), auth=WITH_TOKEN)
def make_course(request: HttpRequest, course: CourseFields) -> Status[Course]:
    """Make a course. It is for organisers."""
    by, form = access.organiser(caller(request)), CourseForm(Course(), course.model_dump())
    if not form.is_valid():
        raise Refusal(
            " ".join(f"{name}: {' '.join(map(str, errors))}" for name, errors in form.errors.items())
        )
    return Status(201, years.make_course(by, form.course()))


@router.post("/courses/{slug}/assignments", response=answers(AssignmentOut, 201), auth=WITH_TOKEN)
def add_assignment(
    request: HttpRequest,
    slug: str,
    file: File[UploadedFile],
    fields: Form[AssignmentIn],
) -> Status[AssignmentOut]:
    """Make an assignment from its file. It opens at once, or at `opens_at`. Read the answer's `notes`."""
    visit = access.visit_course(caller(request), slug)
    by, course = visit.require_teacher(), visit.course
    text, not_kept = reading.from_file(file.name or "", file.read(), course.zone)
    opens_at = fields.opens_at and fields.opens_at.replace(tzinfo=fields.opens_at.tzinfo or course.zone)
    if opens_at and opens_at.year not in YEARS:
        raise Refusal("opens_at: give the year in full, like 2030.")
    made = rules.add_assignment(by, course, fields.slug, text, rules.Terms(opens_at))
    own = made.competition
    notes = not_kept + rules.state_of(made)
    return Status(
        201,
        AssignmentOut(slug=own.slug, title=own.title, opens_at=opens_at, deadline=made.deadline, notes=notes),
    )
