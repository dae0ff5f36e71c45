"""The API's routes for a course's roster and people."""

from typing import Any, Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, File, Router, Schema, UploadedFile
from ninja.pagination import paginate
from pydantic import ConfigDict

from diam_arena.site import access, repeats
from diam_arena.site.access import CourseVisit
from diam_arena.site.api import WITH_TOKEN, answers, caller
from diam_arena.site.grades.merging import left_behind
from diam_arena.site.people import members, roster
from diam_arena.site.people.models import Member, Role
from diam_arena.site.people.roster_file import Person, read_roster
from diam_arena.site.questions import confirm
from diam_arena.site.refusals import Conflict
from diam_arena.submissions.layouts.listed import OFF_ROSTER

router = Router()


class RosterOut(Schema):
    added: list[str]
    brought_back: list[str]
    changed: list[str]
    absent: list[str]
    unread_columns: list[str]
    skipped_rows: list[str]
    notes: list[str]


class PersonIn(Schema):
    model_config = ConfigDict(extra="forbid")

    account: str | None = None
    role: Role | None = None
    dropped: bool | None = None
    id: str | None = None
    name: str | None = None
    email: str | None = None
    work: Literal["row", "account"] = "row"


class PersonOut(Schema):
    id: str
    name: str = Field(alias="roster_name")
    email: str = Field(alias="roster_email")
    account: str | None
    alias: str
    role: str
    dropped: bool = Field(alias="is_dropped")

    @staticmethod
    def resolve_id(member: Member) -> str:
        return member.roster_id or f"{OFF_ROSTER}{member.account}"

    @staticmethod
    def resolve_account(member: Member) -> str | None:
        return member.account.username if member.account else None


@router.get("/courses/{slug}/people", response=answers(list[PersonOut]))
@paginate
def list_people(request: HttpRequest, slug: str) -> QuerySet[Member]:
    """A course's people, for its staff. Someone who is not on the roster has the id account:NAME."""
    visit = access.visit_course(caller(request), slug)
    visit.require_staff()
    return visit.community.members.listed().select_related("account").order_by("id")


@router.post("/courses/{slug}/roster", response=answers(RosterOut), auth=WITH_TOKEN)
@repeats.safe_by_state
def send_roster(
    request: HttpRequest, slug: str, file: File[UploadedFile], dry_run: bool = False
) -> dict[str, Any]:
    """Apply a roster, as a teacher. The lists hold ids, and the absent stay. Any conflict changes nothing."""
    visit = access.visit_course(caller(request), slug)
    by, found = visit.require_teacher(), read_roster(file.name or "", file.read())
    changes = roster.compare(visit.community, found.people)
    if changes.conflicts:
        raise Conflict(
            f"Nothing was changed. {roster.describe(changes.conflicts)}",
            "Correct the file or those rows, or send it on the People page, which asks about each.",
        )
    lists = {
        "added": [each.id for each in changes.added],
        "brought_back": [each.after.id for each in changes.returning],
        "changed": [each.after.id for each in changes.corrected],
        "absent": [each.roster_id for each in changes.absent],
    }
    said = [] if dry_run else roster.apply(by, changes)
    return lists | {
        "unread_columns": found.unread,
        "skipped_rows": found.skipped,
        "notes": said + found.notes,
    }


@router.put("/courses/{slug}/people/{path:id}", response=answers(PersonOut), auth=WITH_TOKEN)
@repeats.safe_by_state
def put_person(request: HttpRequest, slug: str, id: str, wanted: PersonIn) -> Member:
    """Make or change one person's row, as a teacher. What you leave out stays as it is.

    With a new `account` the row keeps its work, unless `work` is "account". A null account frees the row.
    """
    visit = access.visit_course(caller(request), slug)
    visit.require_teacher()
    member = _found_or_made(visit, id)
    repeats.about(request, "person", member.key)
    if corrections := wanted.model_dump(include=set(Person._fields), exclude_none=True):
        members.correct(visit, member, roster.person_of(member)._replace(**corrections))
    if "account" in wanted.model_fields_set:
        account = None if wanted.account is None else members.account_named(wanted.account)
        if wanted.work == "account" and account != member.account:
            confirm(request, "Move the row without these?", left_behind(member), "Move it")
        member = members.move(visit, member, account, with_work=wanted.work == "row")
    if wanted.role is not None:
        members.set_role(visit, member, wanted.role)
    if wanted.dropped is not None:
        confirm(request, "Bring them back?", members.set_dropped(visit, member, wanted.dropped), "Yes")
    return member


def _found_or_made(visit: CourseVisit, known_as: str) -> Member:
    everyone = visit.community.members
    if known_as.startswith(OFF_ROSTER):
        account = members.account_named(known_as.removeprefix(OFF_ROSTER))
        return members.add_account(visit, account)
    return everyone.filter(roster_id=known_as).first() or members.add_row(visit, Person(known_as, "", ""))
