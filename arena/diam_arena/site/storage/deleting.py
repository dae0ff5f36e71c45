"""Deleting uploads. A deleted one keeps its row, for its games and ratings and for the hourly limit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import F, OuterRef, Subquery

from diam_arena.site.access import Visit, signed_in
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses.models import Score
from diam_arena.site.ladder.models import VersionRating
from diam_arena.site.people.models import Entrant
from diam_arena.site.refusals import Conflict, Forbidden
from diam_arena.site.storage.files import remove_unneeded_uploads
from diam_arena.site.storage.needs import needs_in
from diam_arena.site.uploads.models import Version, VersionQuerySet
from diam_arena.site.uploads.quota import stored_by
from diam_arena.text import count, megabytes

Confirm = Callable[[str, Sequence[str], str], None]
"""A function that is given a question, its losses and its button, and raises until the visitor agrees."""
_MOST_NAMED = 20


def may_delete(visit: Visit, entrant: Entrant) -> bool:
    """Whether the visitor may delete an entrant's uploads. A disqualified entrant's are evidence."""
    is_organiser = bool(visit.account and visit.account.is_organiser)
    return is_organiser or (visit.owns(entrant.key) and not entrant.disqualified_for)


def require_say(visit: Visit, entrant: Entrant) -> None:
    signed_in(visit.account)
    if not may_delete(visit, entrant):
        raise Forbidden(
            "You can delete only your own team's uploads, and none once it is disqualified.",
            "Ask an organiser.",
        )


@transaction.atomic
def delete_one(visit: Visit, version: Version, confirm: Confirm) -> None:
    version.refresh_from_db()
    require_say(visit, version.entrant)
    if version.entrant.is_house_bot:
        raise Conflict("A house bot has no upload.", "Take it out in the competition's settings.")
    if version.is_deleted:
        return
    if why := needs_in(visit.competition).get(version.id):
        raise Conflict(f"Version {version.number} cannot be deleted, since {why}.")
    _delete(Version.objects.filter(id=version.id), f"Delete version {version.number}?", confirm)
    if not visit.owns(version.entrant.key):
        log_action(
            visit.account, f"deleted version {version.number}, of {version.entrant.key}", visit.competition
        )


@transaction.atomic
def delete_unneeded(
    versions: VersionQuerySet, whose: str, confirm: Confirm, by: Account | None = None
) -> str:
    """Delete those of `versions` that nothing needs, and say what was done. `by` is an organiser to log.

    One that waits for its verdict is spared, since it is somebody's next bot.
    """
    decided = versions.old()
    chosen: list[int] = []
    spared: set[str] = set()
    for competition in Competition.objects.filter(id__in=decided.values("entrant__competition")):
        old, needs = {*decided.entered_in(competition).values_list("id", flat=True)}, needs_in(competition)
        own = old - needs.keys()
        spared.update(needs[each] for each in old - own)
        chosen += own
        if by and own:
            entrants = Entrant.objects.filter(versions__in=own).distinct().count()
            log_action(
                by, f"deleted {count(len(own), 'old upload')} of {count(entrants, 'entrant')}", competition
            )
    if not chosen:
        why = (
            f"Each old upload stays, since {' or '.join(sorted(spared))}." if spared else "No upload is old."
        )
        return f"Nothing was deleted. {why}"
    uploads = count(len(chosen), "old upload")
    _delete(Version.objects.filter(id__in=chosen), f"Delete {uploads} of {whose}?", confirm)
    return f"Deleted {uploads}."


def _losses(versions: VersionQuerySet) -> Iterator[str]:
    is_one_entrants = versions.values("entrant").distinct().count() == 1

    def name_of(version: Version) -> str:
        return f"v{version.number}" if is_one_entrants else f"{version.entrant.name}'s v{version.number}"

    def named(some: VersionQuerySet) -> str:
        found = list(some.select_related("entrant").defer("steps", "detail").order_by("entrant", "id"))
        return count(len(found), "upload") if len(found) > _MOST_NAMED else ", ".join(map(name_of, found))

    yield (
        f"The source of {named(versions)} ({megabytes(stored_by(versions))}) will be gone for good, "
        "with what the check said. Games and ratings stay."
    )
    if passed := named(versions.passed()):
        yield f"Nobody can go back to {passed}, or have those games played again."
    ratings = VersionRating.objects.filter(entrant=OuterRef("entrant"))
    playing = ratings.filter(
        entrant__versions__status=Version.Status.ACTIVE, entrant__versions__digest=F("digest")
    )
    rated = versions.passed().alias(elo=Subquery(ratings.filter(digest=OuterRef("digest")).values("elo")))
    if stronger := named(rated.filter(elo__gt=Subquery(playing.values("elo")))):
        yield f"The rating of {stronger} is higher than that of the version that plays in its place."
    if waiting := named(versions.undecided()):
        yield f"The check of {waiting} ends with no verdict."
    if in_course := named(versions.exclude(entrant__competition__coursework=None)):
        yield f"{in_course} can never be handed in, even if a deadline changes. Scores and feedback go too."


def _delete(versions: VersionQuerySet, question: str, confirm: Confirm) -> None:
    confirm(question, list(_losses(versions)), "Delete")
    Score.objects.filter(version__in=versions).delete()
    versions.empty()
    transaction.on_commit(_remove_files)


def _remove_files() -> None:
    # The runner's sweep removes whatever cannot be removed now.
    with suppress(OSError, DatabaseError):
        remove_unneeded_uploads(settings.SITE_FOLDER)
