"""A student's own choice of the version to hand in."""

from django.db import transaction

from diam_arena.site.access import Visit
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.hand_ins import hand_in_of
from diam_arena.site.courses.models import Coursework
from diam_arena.site.people.entrants import require_running
from diam_arena.site.uploads.models import Version
from diam_arena.site.uploads.rules import require_kept


def hand_in_note(visit: Visit, version: Version) -> str:
    """Say whether the visitor's own upload is late, or passed over for the version that they chose."""
    if not (visit.member and visit.owns(version.entrant.key)):
        return ""
    return hand_in_of(visit.competition.coursework, visit.member).note_on(version)


@transaction.atomic
def choose(visit: Visit, coursework: Coursework, version: Version) -> None:
    """Hand in one of the visitor's own versions, whatever they upload later."""
    visit.require_own(version.entrant)
    require_running(version.entrant, visit)
    require_kept(version)
    version.entrant.picks.create(version=version, deadline=coursework.deadline_for(visit.member))
    log_action(visit.account, f"chose to hand in v{version.number}", visit.competition)


@transaction.atomic
def undo_choice(visit: Visit) -> None:
    entrant = visit.own_entrant()
    require_running(entrant, visit)
    if (last := entrant.picks.order_by("id").last()) and last.version_id:
        entrant.picks.create()
        log_action(visit.account, "undid the choice of what to hand in", visit.competition)
