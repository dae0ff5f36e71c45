"""The log of what organisers do."""

from django.db import models
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.text import one_line


class OrganiserAction(models.Model):
    account = models.ForeignKey(Account, models.PROTECT, null=True, related_name="actions")
    """The organiser who acted, or None for `diam-arena admin`."""
    competition = models.ForeignKey(Competition, models.PROTECT, null=True, related_name="actions")
    community = models.ForeignKey(Community, models.PROTECT, null=True, related_name="actions")
    at = models.DateTimeField(default=timezone.now)
    text = models.TextField()


def log_action(by: Account | None, text: str, where: Competition | Community | None = None) -> None:
    """Log an action, in words that follow a name: "disqualified ann". `by` is None for `diam-arena admin`."""
    community: Community | None
    if isinstance(where, Community):
        community, competition = where, None if where.is_course else where.home
    else:
        community, competition = where.community if where else None, where
    OrganiserAction.objects.create(
        account=by, community=community, competition=competition, text=one_line(text, 1000)
    )
