"""Uploads, and going back to one. The web process writes all but a verdict."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import Max
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.people.models import Entrant

NO_ROOM = "The server is short of room."


class VersionQuerySet(models.QuerySet["Version"]):
    def entered_in(self, competition: Competition) -> Self:
        return self.filter(entrant__competition=competition)

    def uploaded(self) -> Self:
        """Leave out the house bots."""
        return self.filter(entrant__is_house_bot=False)

    def kept(self) -> Self:
        """Leave out the uploads that were deleted or erased, whose rows stay for their games."""
        return self.exclude(sha256="", entrant__is_house_bot=False)

    def undecided(self) -> Self:
        return self.filter(status__in=Version.UNDECIDED)

    def passed(self) -> Self:
        return self.filter(status__in=Version.PASSED)

    def active(self) -> Self:
        return self.filter(status=Version.Status.ACTIVE)

    def eligible(self) -> Self:
        """Keep the versions whose entrant may play."""
        return self.filter(models.Exists(Entrant.objects.eligible().filter(id=models.OuterRef("entrant"))))

    def in_good_standing(self) -> Self:
        """Keep the versions that the server works on. A withdrawn entrant's may still be handed in."""
        entrants = Entrant.objects.attended().filter(disqualified_for="")
        return self.filter(models.Exists(entrants.filter(id=models.OuterRef("entrant"))))

    def playing(self) -> Self:
        """Keep the versions that play now, which is at most one of each entrant."""
        return self.active().eligible().filter(is_trial=False)

    def old(self) -> Self:
        """Keep the uploads that have their verdict and do not play. A round or a grade may yet need them."""
        decided = self.uploaded().kept().exclude(status__in=Version.UNDECIDED)
        return decided.exclude(status=Version.Status.ACTIVE, is_trial=False)

    def empty(self) -> None:
        """Leave of each upload only its date and its digest, by which ratings know its games."""
        discard(self.values_list("sha256", flat=True))
        self.undecided().update(status=Version.Status.REJECTED)
        self.active().update(status=Version.Status.RETIRED)
        self.update(file_name="", sha256="", size=0, copies_size=0, detail="", steps=[], is_cancelled=False)


class Version(models.Model):
    """One upload, or a house bot. The runner gives it its verdict, and the fields from `status` on."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        CHECKING = "checking"
        ACTIVE = "active"
        REJECTED = "rejected"
        RETIRED = "retired"
        """The status of a version that passed its check, while another plays."""

    UNDECIDED = (Status.WAITING, Status.CHECKING)
    PASSED = (Status.ACTIVE, Status.RETIRED)

    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField(default=0)
    """What people call the version. It counts from 1 for each entrant, and routes take the id instead."""
    uploaded_by = models.ForeignKey(Account, models.PROTECT, null=True, related_name="uploads")
    uploaded_at = models.DateTimeField(default=timezone.now)
    file_name = models.CharField(max_length=255, blank=True)
    sha256 = models.CharField(max_length=64, blank=True)
    size = models.BigIntegerField(default=0)
    is_trial = models.BooleanField(default=False)
    """Whether staff sent it before the opening. It is checked and scored, but never plays."""
    status = models.CharField(max_length=16, choices=Status, default=Status.WAITING, db_index=True)
    digest = models.CharField(max_length=200, blank=True)
    """The version's id in stored games. Uploads of identical files share it, and so share games."""
    detail = models.TextField(blank=True)
    """What the version's owner is told: a rejection's cause and cure, or how an untidy upload was read."""
    steps = models.JSONField(default=list)
    """The steps of the check so far, as `check --json` gives them. They are for the version's owner."""
    lacks_toolchain = models.BooleanField(default=False)
    """Whether the last check could not begin, since the server does not have the bot's language."""
    is_cancelled = models.BooleanField(default=False)
    """Whether a rejected upload was only stopped before its verdict. It can still be checked."""
    copies_size = models.BigIntegerField(default=0)
    """The bytes of the unpacked and the built copy, for which room is kept while the version can play."""

    objects = VersionQuerySet.as_manager()

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(
                fields=["entrant"], condition=models.Q(status="active"), name="one_active_version"
            ),
            models.UniqueConstraint(fields=["entrant", "number"], name="one_version_for_a_number"),
        ]

    def save(self, *given: Any, **named: Any) -> None:
        """Save the version, and number a new one. Deleting an upload keeps its row, and so its number."""
        if not self.number:
            self.number = self.entrant.versions.aggregate(last=Max("number", default=0))["last"] + 1
        super().save(*given, **named)

    @property
    def lacks_room(self) -> bool:
        """Whether the server stopped the check for want of room, so that no person cancelled it."""
        return self.is_cancelled and self.detail.startswith(NO_ROOM)

    @property
    def is_deleted(self) -> bool:
        return not self.sha256 and not self.entrant.is_house_bot


class Choice(models.Model):
    """An entrant's going back to a version. For a cut-off, that counts as uploading it again."""

    version = models.ForeignKey(Version, models.PROTECT, related_name="choices")
    at = models.DateTimeField(default=timezone.now)


class DiscardedFile(models.Model):
    """A stored file that a row has given up. Only such a file is ever removed, once no other row names it."""

    sha256 = models.CharField(max_length=64, primary_key=True)


def discard(hashes: Iterable[str]) -> None:
    DiscardedFile.objects.bulk_create((DiscardedFile(each) for each in hashes if each), ignore_conflicts=True)


@receiver(post_delete, sender=Version)
@receiver(post_delete, sender="site.PrivateFile")
def _discard_with_row(instance: Any, **_: object) -> None:
    discard([instance.sha256])
