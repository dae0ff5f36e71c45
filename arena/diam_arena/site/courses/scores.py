"""What provisional scores show: an upload's feedback, and the faults that a class has in common."""

import zipfile
from collections.abc import Sequence
from typing import IO

from django.conf import settings

from diam_arena.course.feedback.student import PAGE
from diam_arena.course.ledger.rows import Row, SharedCause, causes
from diam_arena.site.access import Visit
from diam_arena.site.courses.hand_ins import HandIn, uploads_in
from diam_arena.site.courses.models import Coursework, score_of
from diam_arena.site.people.entrants import with_names
from diam_arena.site.refusals import Missing
from diam_arena.site.uploads.models import Version
from diam_arena.text import one_line


def commonest_faults(coursework: Coursework, everyone: Sequence[HandIn]) -> list[SharedCause]:
    """Count the faults in the students' latest uploads. Until one is scored, its check names them."""
    latest = {each.id: each.uploads[-1] for each in everyone if each.uploads}
    rejected = uploads_in(coursework).filter(
        status=Version.Status.REJECTED, id__in=[each.id for each in latest.values()]
    )
    checked = {
        number: {
            with_names(coursework.competition, one_line(failure["cause"] or failure["headline"])): failure[
                "cure"
            ]
            for step in steps
            if (failure := step["failure"])
        }
        for number, steps in rejected.values_list("id", "steps")
    }
    rows = []
    for student in everyone:
        if upload := latest.get(student.id):
            score = score_of(upload)
            found = (score and score.causes) or checked.get(upload.id, {})
            rows.append(Row(student.id, student.name, "", None, {}, causes=found))
    return causes(rows)


def open_feedback(visit: Visit, version: Version) -> IO[bytes]:
    """Open the zip that holds an upload's feedback page and its lost games."""
    visit.require_version(version)
    if not score_of(version):
        raise Missing("feedback yet", "The version's page shows it once the upload is scored.")
    try:
        file: IO[bytes] = settings.SITE_FOLDER.feedback(visit.slug, version.id).open("rb")
    except FileNotFoundError:
        raise Missing("file on the server", "Ask an organiser to restore it from a backup.") from None
    return file


def feedback_page(visit: Visit, version: Version) -> str:
    with open_feedback(visit, version) as file, zipfile.ZipFile(file) as archive:
        return archive.read(PAGE).decode()
