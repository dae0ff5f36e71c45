"""How much of the disk is left for entrants, and how much of that one account may take.

An account may hold a third of the room that it would have with no uploads. So no account can use up the
site's room, and the fuller the site is, the less each further one can take from the rest.
"""

import shutil
from collections import Counter

from django.conf import settings
from django.db.models import Max, Q
from django.utils import timezone

from diam_arena.site.limits import megabytes, site_limits
from diam_arena.site.refusals import DiskFull, TooLarge
from diam_arena.site.uploads.models import Version, VersionQuerySet

_LEAST = 1 << 20
"""The room below which the site is full, so that nobody is told to delete their own few uploads."""


def with_copies(versions: VersionQuerySet) -> VersionQuerySet:
    """Keep the versions whose copies stay on the disk. Those of any other are made when they are needed."""
    return versions.playing().exclude(entrant__competition__closes_at__lte=timezone.now())


def stored_by(versions: VersionQuerySet) -> int:
    """Return the bytes of these uploads. A file that was sent twice is stored once."""
    return sum(size for _, size in versions.order_by().values_list("sha256", "size").distinct())


def copies_by(versions: VersionQuerySet, owner: str) -> Counter[int]:
    """Return the bytes that are kept for copies, for each value of `owner`: of each entrant, the largest.

    An entrant can go back to any version that has passed, or come back, and nobody is asked for room then.
    """
    may_play = (
        versions.passed().filter(is_trial=False).exclude(entrant__competition__closes_at__lte=timezone.now())
    )
    found = Counter[int]()
    for row in may_play.order_by().values(owner, "entrant").annotate(most=Max("copies_size")):
        found[row[owner]] += row["most"]
    return found


def copies_of(versions: VersionQuerySet) -> int:
    return copies_by(versions, "entrant__competition").total()


def used_by(versions: VersionQuerySet) -> int:
    return stored_by(versions) + copies_of(versions)


def room_left() -> int:
    """Return the bytes that entrants may still take, of the quota and of the disk."""
    limits = site_limits()
    free = shutil.disk_usage(settings.SITE_FOLDER.path).free - limits.free_for_uploads
    return min(free, limits.site_size - used_by(Version.objects.all()))


def _allowance(held: int, left: int) -> int:
    """Return the most that can be added to `held`, so that it is at most half of what is then left."""
    return max(0, (left - 2 * held) // 3)


def require_room(account: int, earlier: VersionQuerySet, digest: str, size: int) -> None:
    """Refuse an upload that its entrant, whose uploads are `earlier`, or its account has no room for."""
    if earlier.filter(sha256=digest).exists():
        return
    cure = "Delete old uploads under My bot, or send a smaller file."
    if stored_by(earlier) + size > (most := site_limits().stored_size):
        raise TooLarge(
            f"With this one, your uploads would pass the limit of {megabytes(most)} in all.",
            f"{cure} An organiser can raise stored_size.",
        )
    if (left := room_left()) < _LEAST:
        raise DiskFull
    held = used_by(Version.objects.filter(uploaded_by=account))
    if size > (most := _allowance(held, left)):
        raise TooLarge(
            f"The server is short of room. Your uploads take {megabytes(held)} of it, "
            f"and it can give you {megabytes(most)} more.",
            f"{cure} An organiser can free more room.",
        )


def room_for_copies(version: Version) -> int:
    """Return the most bytes that an upload's copies may take, with the room that its entrant has already."""
    own = Version.objects.filter(Q(uploaded_by=version.uploaded_by_id or 0) | Q(id=version.id))
    kept = copies_of(Version.objects.filter(entrant=version.entrant_id))
    held = used_by(own) - copies_of(own.filter(entrant=version.entrant_id))
    # An upload that was taken is checked, unless it is larger than most.
    return max(_LEAST, kept, _allowance(held, room_left() + kept))
