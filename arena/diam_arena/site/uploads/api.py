"""The API's routes for uploads and their verdicts."""

from datetime import datetime
from typing import Any, Literal

from django.http import FileResponse, HttpRequest
from ninja import File, Router, Schema, Status, UploadedFile

from diam_arena.site import access, repeats
from diam_arena.site.api import WITH_TOKEN, answers, caller, visit_of
from diam_arena.site.courses.models import score_of
from diam_arena.site.courses.picks import hand_in_note
from diam_arena.site.limits import site_limits
from diam_arena.site.people.entrants import with_names
from diam_arena.site.questions import confirm
from diam_arena.site.storage import deleting
from diam_arena.site.uploads import rules
from diam_arena.site.uploads.models import Version

router = Router()
_FILE = {"responses": {200: {"description": "OK", "content": {"application/octet-stream": {}}}}}


class ScoreOut(Schema):
    status: Literal["waiting", "graded", "no_start", "no_code", "undecided"]
    points: float | None = None
    maximum: float | None = None


class VersionOut(Schema):
    id: int
    number: int
    entrant: str
    status: Version.Status
    uploaded_at: datetime
    is_cancelled: bool = False
    is_deleted: bool = False
    detail: str = ""
    score: ScoreOut | None = None
    hand_in: str = ""


def _shown(visit: access.Visit, version: Version) -> dict[str, Any]:
    entrant = version.entrant
    data = {
        "id": version.id,
        "number": version.number,
        "entrant": entrant.name,
        "status": version.status,
        "is_cancelled": version.is_cancelled,
        "is_deleted": version.is_deleted,
        "uploaded_at": version.uploaded_at,
    }
    if visit.sees_version(version):
        data["detail"] = with_names(visit.competition, version.detail)
        if visit.competition.is_course and version.sha256:
            data["score"] = score_of(version) or {"status": "waiting", "points": None, "maximum": None}
            data["hand_in"] = hand_in_note(visit, version)
    return data


@router.post(
    "/competitions/{slug}/versions", response=answers(VersionOut, 202), auth=WITH_TOKEN, exclude_unset=True
)
def upload_version(request: HttpRequest, slug: str, file: File[UploadedFile]) -> Status[dict[str, Any]]:
    """Upload a bot: one file, or an archive. The answer comes once it is safely on disk."""
    visit = visit_of(request, slug)
    repeats.acts_on(request, lambda: rules.state_for_uploading(visit_of(request, slug)))
    return Status(202, _shown(visit, rules.upload(visit, file.name or "", file.read())))


@router.get("/versions/{id}", response=answers(VersionOut), exclude_unset=True)
def get_version(request: HttpRequest, id: int) -> dict[str, Any]:
    """An upload's status. Its owner also gets `detail`, on a rejection, and in a course the `score`."""
    return _shown(*access.visit_version(caller(request), id))


@router.post("/versions/{id}/cancel", response=answers(VersionOut), auth=WITH_TOKEN, exclude_unset=True)
@repeats.safe_by_state
def cancel_version(request: HttpRequest, id: int) -> dict[str, Any]:
    """End the check of an upload that has no verdict. It is then `rejected`, with `is_cancelled`."""
    visit, version = access.visit_version(caller(request), id)
    repeats.about(request, "versions", version.entrant.key)
    rules.cancel(visit, version)
    confirm(request, "Cancel its check?", rules.losses_of_cancelling(visit), "Cancel the check")
    return _shown(visit, version)


@router.post("/versions/{id}/check", response=answers(VersionOut), auth=WITH_TOKEN, exclude_unset=True)
@repeats.safe_by_state
def check_version(request: HttpRequest, id: int) -> dict[str, Any]:
    """Have a cancelled upload checked after all. It keeps the time at which it was uploaded."""
    visit, version = access.visit_version(caller(request), id)
    repeats.about(request, "versions", version.entrant.key)
    rules.check_after_all(visit, version)
    repeats.limit_subject(request, site_limits().uploads_an_hour, "changes to uploads")
    return _shown(visit, version)


@router.delete("/versions/{id}", response=answers(None, 204), auth=WITH_TOKEN, url_name="get_version")
@repeats.safe_by_state
def delete_version(request: HttpRequest, id: int) -> Status[None]:
    """Delete an upload that no round or grade needs. Its source is gone for good, and its games stay."""
    deleting.delete_one(*access.visit_version(caller(request), id), lambda *_: None)
    return Status(204, None)


@router.get("/versions/{id}/source", response=answers(None), openapi_extra=_FILE)
def get_source(request: HttpRequest, id: int) -> FileResponse:
    """The upload as it was sent, for its owner and the staff."""
    visit, version = access.visit_version(caller(request), id)
    return FileResponse(
        rules.open_source(visit, version),
        as_attachment=True,
        filename=version.file_name,
        content_type="application/octet-stream",
    )
