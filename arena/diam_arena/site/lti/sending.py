"""Sends a course's waiting grades to its platform. No request is made inside a transaction."""

from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from diam_arena.site.grades.models import Outcome
from diam_arena.site.lti.delivery_models import UNTRIED, Delivery, Outbox
from diam_arena.site.lti.models import CourseLink
from diam_arena.site.lti.scores import MOST_REFUSALS, SCORE_SCOPE, cells_of, note_changes, releases_of
from diam_arena.site.lti.services import DeclinedError, PlatformError, Services, unreadable

_COLUMN_SCOPES = [f"https://purl.imsglobal.org/spec/lti-ags/scope/lineitem{end}" for end in (".readonly", "")]
_FIRST_PAUSE = 15
_LONGEST_PAUSE = 900
_FIRST_PAUSE_AFTER_REFUSAL = 60


def send_waiting(link: CourseLink, is_stopped: Callable[[], bool] = lambda: False) -> None:
    """Send all that is due, until the platform has trouble. All that must last is then in the database."""
    note_changes(link)
    outbox = Outbox.objects.filter(course_link=link).first() or Outbox.objects.create(course_link=link)
    if outbox.is_paused:
        return
    releases = releases_of(link)
    if releases == outbox.looked_for and not _due(link):
        _note_working(outbox)
        return
    try:
        with closing(Services(link)) as services:
            _send_due(services, outbox, is_stopped)
            if releases != outbox.looked_for and not is_stopped():
                _find_columns(services, link)
                Outbox.objects.filter(id=outbox.id).update(looked_for=releases)
                _note_working(outbox)
                note_changes(link)
                _send_due(services, outbox, is_stopped)
    except PlatformError as error:
        _pause(outbox, error)


def _due(link: CourseLink) -> list[Delivery]:
    """Return the rows to send now. Those that have failed come last, so that they hold up no others."""
    rows = link.deliveries.exclude(state=Delivery.State.ARRIVED).order_by("failures", "-changed_at")
    due = [
        row
        for row in rows
        if row.state == Delivery.State.WAITING or (row.failures < MOST_REFUSALS and not row.is_paused)
    ]
    cells = {cell[:2]: cell for cell in cells_of(link)} if due else {}
    return [row for row in due if (cell := cells.get((row.column, row.subject))) and cell.is_in(row)]


def _note_working(outbox: Outbox) -> None:
    if outbox.trouble:
        outbox.failures, outbox.trouble = 0, ""
        Outbox.objects.filter(id=outbox.id).update(is_throttled=False, **UNTRIED)


def _pause(outbox: Outbox, error: PlatformError) -> None:
    """Leave the platform alone for a while. If it says how long, that holds for all its courses."""
    link, asked = outbox.course_link, error.retry_after
    same = {"course_link__issuer": link.issuer, "course_link__client_id": link.client_id}
    Outbox.objects.filter(**same if asked else {"id": outbox.id}).update(
        failures=outbox.failures + 1,
        failed_at=timezone.now(),
        pause=asked or min(_FIRST_PAUSE << min(outbox.failures, 10), _LONGEST_PAUSE),
        is_throttled=bool(asked),
        trouble=str(error),
    )


def _send_due(services: Services, outbox: Outbox, is_stopped: Callable[[], bool]) -> None:
    link = outbox.course_link
    for row in _due(link):
        if is_stopped():
            return
        if not (score := _stamped_score(link, row)):
            continue
        # A teacher may ask to send it again while the request is under way.
        same = Delivery.objects.filter(id=row.id, stamp=row.stamp, changed_at=row.changed_at)
        parts = urlsplit(row.column)
        # Moodle's addresses have a query.
        url = parts._replace(path=f"{parts.path.rstrip('/')}/scores").geturl()
        try:
            services.call(SCORE_SCOPE, url, "application/vnd.ims.lis.v1.score+json", score)
        except DeclinedError as error:
            refusals = 0 if row.state == Delivery.State.WAITING else row.failures
            is_gone = error.status in (404, 410)
            same.update(
                state=Delivery.State.NO_COLUMN if is_gone else Delivery.State.REFUSED,
                failures=refusals + 1,
                failed_at=timezone.now(),
                pause=_FIRST_PAUSE_AFTER_REFUSAL << refusals,
                trouble=f"{error.cause} {_meaning(error)}".strip(),
            )
            if is_gone:
                Outbox.objects.filter(id=outbox.id).update(looked_for="")
        except PlatformError:
            same.update(state=Delivery.State.WAITING, failures=row.failures + 1)
            raise
        else:
            same.update(state=Delivery.State.ARRIVED, arrived_at=timezone.now(), **UNTRIED)
        _note_working(outbox)


def _meaning(error: DeclinedError) -> str:
    if error.status in (404, 410):
        return "The column may have been deleted, or the course concluded."
    if error.status == 409 or "before last updated" in error.words:
        return "It holds a newer grade. To replace that, send this one again."
    return "Check that the student is enrolled there, and the assignment published."


@transaction.atomic
def _stamped_score(link: CourseLink, row: Delivery) -> dict[str, Any] | None:
    """Store a row's next timestamp and return its score, or None if it is no longer to be sent.

    The timestamp is that of the change, so that a late try does not pass for news. It rises by a whole
    second at least, since Moodle counts no less, and refuses one that it has seen.
    """
    cells = (cell for cell in cells_of(link, row.member_id) if cell[:2] == (row.column, row.subject))
    unchanged = Delivery.objects.filter(id=row.id, stamp=row.stamp, changed_at=row.changed_at)
    row.stamp = max(row.changed_at, row.stamp + timedelta(seconds=1)) if row.stamp else row.changed_at
    if not (any(cell.is_in(row) for cell in cells) and unchanged.update(stamp=row.stamp)):
        return None
    score: dict[str, Any] = {
        "userId": row.subject,
        "timestamp": _written(row.stamp),
        "activityProgress": "Initialized",
        "gradingProgress": "NotReady",
        # Canvas charges only a submission for lateness, and would count each change as an attempt.
        "https://canvas.instructure.com/lti/submission": {"new_submission": False},
    }
    if row.points is None:
        return score
    outcome = Outcome.objects.filter(
        released_as__coursework=row.coursework, released_as__member=row.member_id
    )
    if uploaded_at := outcome.values_list("version__uploaded_at", flat=True).first():
        # The points include the charge for lateness, so any other platform is told of none.
        submitted_at = min(uploaded_at, row.coursework.deadline or uploaded_at, timezone.now())
        score["submission"] = {"submittedAt": _written(submitted_at)}
    graded = {"activityProgress": "Completed", "gradingProgress": "FullyGraded"}
    return score | graded | {"scoreGiven": row.points, "scoreMaximum": row.maximum}


def _written(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")


def _find_columns(services: Services, link: CourseLink) -> None:
    """Find the columns of links that nobody has opened, and forget those that are gone.

    It makes none: a teacher may have deleted one on purpose, and a second would count twice in the total.
    """
    scope = next((each for each in _COLUMN_SCOPES if each in link.scopes), None)
    if not (scope and link.line_items_url and SCORE_SCOPE in link.scopes):
        return
    kind = "application/vnd.ims.lis.v2.lineitemcontainer+json"
    try:
        items = {
            item["id"]: item for page in services.pages(scope, link.line_items_url, kind) for item in page
        }
    except DeclinedError:
        return
    except (LookupError, TypeError):
        raise unreadable() from None
    with transaction.atomic():
        missed = link.deliveries.filter(state=Delivery.State.NO_COLUMN).values_list("column", flat=True)
        link.assignments.filter(line_item_url__in=set(missed) - items.keys()).update(line_item_url="")
        link.assignments.filter(resource_link_id="", line_item_url="").delete()
        assignments = {each.competition.slug: each for each in link.course.assignments()}
        for url, item in items.items():
            if not services.is_own(str(url)) or link.assignments.filter(line_item_url=url).exists():
                continue
            opened = link.assignments.exclude(resource_link_id="")
            if (known := opened.filter(resource_link_id=str(item.get("resourceLinkId")))).exists():
                known.filter(line_item_url="").update(line_item_url=url)
            elif coursework := assignments.get(str(item.get("resourceId"))):
                link.assignments.create(coursework=coursework, line_item_url=url)
