"""Writes what has become of an upload."""

from collections.abc import Sequence

from django.db import transaction

from diam_arena.compliance import Report, Step, StepFailure
from diam_arena.site.models import Version
from diam_arena.site.runner.rules import Upload

Status = Version.Status
UNPACKED = Step("upload", "holds a bot, in a language that is allowed", "passed")
_LONGEST_DETAIL = 20_000


def _write(upload: Upload, status: str, steps: Sequence[Step], *parts: str, **more: object) -> None:
    detail = "\n\n".join(filter(None, parts))[:_LONGEST_DETAIL].encode(errors="backslashreplace").decode()
    listed = Report(tuple(steps)).to_dict()["steps"]
    undecided = Version.objects.filter(id=upload.id, status__in=Version.UNDECIDED)
    undecided.update(status=status, steps=listed, detail=detail, **more)


def show_progress(upload: Upload, steps: Sequence[Step]) -> None:
    _write(upload, Status.CHECKING, steps)


def hold(upload: Upload, why: str, *, lacks_toolchain: bool = False) -> None:
    text = f"This upload has no verdict yet, and will be tried again. {why}"
    _write(upload, Status.WAITING, (), text, lacks_toolchain=lacks_toolchain)


def reject_unread(upload: Upload, why: str) -> None:
    step = Step(UNPACKED.name, UNPACKED.title, "failed", failure=StepFailure("bad_input", why))
    _write(upload, Status.REJECTED, [step], why)


def reject(upload: Upload, steps: Sequence[Step], notes: Sequence[str]) -> None:
    failures = (f"Failed: {step.title}.\n{step.failure.explain()}" for step in steps if step.failure)
    _write(upload, Status.REJECTED, steps, *failures, "\n".join(notes))


@transaction.atomic
def accept(upload: Upload, digest: str, steps: Sequence[Step], notes: Sequence[str]) -> None:
    """It plays, unless a later upload has passed while it was held up."""
    own = Version.objects.filter(entrant_id=upload.entrant_id)
    if not own.filter(id=upload.id, status__in=Version.UNDECIDED).exists():
        return
    is_late = own.filter(id__gt=upload.id, status__in=(Status.ACTIVE, Status.RETIRED)).exists()
    if not is_late:
        own.filter(status=Status.ACTIVE).exclude(id=upload.id).update(status=Status.RETIRED)
    _write(upload, Status.RETIRED if is_late else Status.ACTIVE, steps, "\n".join(notes), digest=digest)
