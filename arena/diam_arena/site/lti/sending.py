"""Sends a course's waiting grades to its platform. No request is made inside a transaction."""

from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from diam_arena.site.grades.models import Outcome
from diam_arena.site.lti import columns, scopes
from diam_arena.site.lti.deliveries import MOST_REFUSALS, cells_of, note_changes, releases_of
from diam_arena.site.lti.delivery_models import UNTRIED, Delivery, SendingState
from diam_arena.site.lti.models import CourseLink
from diam_arena.site.lti.services import DeclinedError, PlatformError, Services, unreadable

_FIRST_PAUSE = 15
_LONGEST_PAUSE = 900
_FIRST_PAUSE_AFTER_REFUSAL = 60


def send_waiting(link: CourseLink, is_stopped: Callable[[], bool] = lambda: False) -> None:
    """Send all that is due, until the platform has trouble. All that must last is then in the database."""
    note_changes(link)
    state, _ = SendingState.objects.get_or_create(course_link=link)
    if state.is_paused:
        return
    releases = releases_of(link)
    if releases == state.looked_for and not _due(link):
        _note_working(state)
        return
    try:
        with closing(Services(link)) as services:
            # A column may have been given to another assignment since the last score.
            _find_columns(services, link)
            SendingState.objects.filter(id=state.id).update(looked_for=releases)
            note_changes(link)
            _send_due(services, state, is_stopped)
        _note_working(state)
        note_changes(link)
    except PlatformError as error:
        _pause(state, error)


def _due(link: CourseLink) -> list[Delivery]:
    """Return the rows to send now. Those that have failed come last, so that they hold up no others."""
    rows = link.deliveries.exclude(state=Delivery.State.ARRIVED).order_by("failures", "-changed_at")
    due = [
        row
        for row in rows
        if row.state == Delivery.State.WAITING or (row.failures < MOST_REFUSALS and not row.is_paused)
    ]
    cells = cells_of(link) if due else {}
    return [row for row in due if (cell := cells.get(row.place)) and cell.is_in(row)]


def _note_working(state: SendingState) -> None:
    if state.trouble:
        state.failures, state.trouble = 0, ""
        SendingState.objects.filter(id=state.id).update(is_throttled=False, **UNTRIED)


def _pause(state: SendingState, error: PlatformError) -> None:
    """Leave the platform alone for a while. If it says how long, that holds for all its courses."""
    link, asked = state.course_link, error.retry_after
    same = {"course_link__issuer": link.issuer, "course_link__client_id": link.client_id}
    SendingState.objects.filter(**same if asked else {"id": state.id}).update(
        failures=state.failures + 1,
        failed_at=timezone.now(),
        pause=asked or min(_FIRST_PAUSE << min(state.failures, 10), _LONGEST_PAUSE),
        is_throttled=bool(asked),
        trouble=str(error),
    )


def _send_due(services: Services, state: SendingState, is_stopped: Callable[[], bool]) -> None:
    link = state.course_link
    for row in _due(link):
        if is_stopped():
            return
        if not (score := _stamped_score(link, row)):
            continue
        # A teacher may ask to send this one again while the request is under way.
        same = Delivery.objects.filter(id=row.id, stamp=row.stamp, changed_at=row.changed_at)
        parts = urlsplit(row.column)
        # Moodle's addresses have a query.
        url = parts._replace(path=f"{parts.path.rstrip('/')}/scores").geturl()
        try:
            services.call(scopes.SEND_SCORES, url, "application/vnd.ims.lis.v1.score+json", score)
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
                SendingState.objects.filter(id=state.id).update(looked_for="")
        except PlatformError:
            same.update(state=Delivery.State.WAITING, failures=row.failures + 1)
            raise
        else:
            same.update(state=Delivery.State.ARRIVED, arrived_at=timezone.now(), **UNTRIED)
        _note_working(state)


def _meaning(error: DeclinedError) -> str:
    if error.status in (404, 410):
        return "The column may have been deleted, or the course concluded."
    if error.status == 409 or "before last updated" in error.words:
        return "It holds this grade or a newer one. To replace that, send it again from the student's page."
    return "Check that the student is enrolled there, and the assignment published."


@transaction.atomic
def _stamped_score(link: CourseLink, row: Delivery) -> dict[str, Any] | None:
    """Store a row's next timestamp and return its score, or None if it is no longer to be sent.

    The timestamp is that of the change, so that a late try does not pass for news. It rises by a whole
    second at least, since Moodle counts no less, and refuses one that it has seen.
    """
    cell = cells_of(link, row.subject).get(row.place)
    unchanged = Delivery.objects.filter(id=row.id, stamp=row.stamp, changed_at=row.changed_at)
    row.stamp = max(row.changed_at, row.stamp + timedelta(seconds=1)) if row.stamp else row.changed_at
    if not (cell and cell.is_in(row) and unchanged.update(stamp=row.stamp)):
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
    offered = (each for each in (scopes.LIST_COLUMNS, scopes.MANAGE_COLUMNS) if each in link.scopes)
    scope = next(offered, None)
    if not (scope and link.line_items_url and scopes.SEND_SCORES in link.scopes):
        return
    kind = "application/vnd.ims.lis.v2.lineitemcontainer+json"
    try:
        items = {
            str(item["id"]): item
            for page in services.pages(scope, link.line_items_url, kind)
            for item in page
        }
    except DeclinedError:
        return
    except (LookupError, TypeError):
        raise unreadable() from None
    columns.note_listed(link, {url: item for url, item in items.items() if services.is_own(url)})
